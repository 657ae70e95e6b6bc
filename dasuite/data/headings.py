"""The few headings that have a meaning, and which headings of two tables correspond."""

import re
from collections.abc import Sequence
from unicodedata import normalize

LABEL_HEADINGS = ("label", "labels", "class", "target", "y", "outcome", "diagnosis", "species")
LABEL = re.compile(f"({'|'.join(LABEL_HEADINGS)})( id| name)?|.+ label")
ID = re.compile(r"(.+ )?id|unnamed \d+")  # pandas writes "Unnamed: 0" for an empty heading.


def words(heading: str) -> str:
    """`PatientID`, `patient_id` and ` Patient Id` are all `patient id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", heading))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def is_label_heading(heading: str) -> bool:
    return bool(LABEL.fullmatch(words(heading)))


def is_id_heading(heading: str) -> bool:
    return bool(ID.fullmatch(words(heading)))


def are_words(headings: Sequence[str]) -> bool:
    """Whether the headings say more than the columns' numbers, which pandas writes by default."""
    given = [heading for heading in headings if heading]
    return not all(heading.isdecimal() and int(heading) <= len(given) + 1 for heading in given)


def match(wanted: Sequence[str], headings: Sequence[str]) -> list[int | None]:
    """Where among `headings` each wanted one is: as written, or else ignoring case and spacing."""
    places: list[int | None] = [None] * len(wanted)
    for spelling in (str, _loose_spelling):
        taken = set(places)
        free: dict[str, list[int]] = {}
        for place in reversed(range(len(headings))):
            if place not in taken:
                free.setdefault(spelling(headings[place]), []).append(place)
        for index, heading in enumerate(wanted):
            if places[index] is None and (found := free.get(spelling(heading))):
                places[index] = found.pop()
    return places


def _loose_spelling(heading: str) -> str:
    return re.sub(r"[\s_]+|(?<=[^\W\d])[.-]", "", normalize("NFKC", heading).casefold())
