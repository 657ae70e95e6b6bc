"""The few headings that have a meaning, and which headings of two tables correspond."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

LABEL_WORDS = "labels?|class|target|y|outcome|diagnosis|species"


@lru_cache(1 << 15)  # Each rule asks about each heading of what may be a wide table.
def words(heading: str) -> str:
    """`PatientID`, `patient_id` and ` Patient Id` are all `patient id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", heading))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def is_label_heading(heading: str) -> bool:
    return bool(re.fullmatch(f"({LABEL_WORDS})( id| name)?|.+ label", words(heading)))


def is_id_heading(heading: str) -> bool:
    return bool(re.fullmatch("(.+ )?id", words(heading)))


def are_headings(headings: Sequence[str]) -> bool:
    """Whether they say more than the columns' order, as pandas' default 0, 1, 2, ... does not."""
    return any(heading != str(place) for place, heading in enumerate(filter(None, headings)))


def match(wanted: Sequence[str], headings: Sequence[str]) -> dict[int, int]:
    """From places in `wanted` to places in `headings`.

    Equal headings are paired first, and in order. The rest go by their letters and digits alone.
    """
    pairs: dict[int, int] = {}
    for spelling in (str, _letters_and_digits):
        free = defaultdict(list)
        for place in sorted(set(range(len(headings))) - set(pairs.values()), reverse=True):
            free[spelling(headings[place])].append(place)
        for index, heading in enumerate(wanted):
            if index not in pairs and (places := free[spelling(heading)]):
                pairs[index] = places.pop()
    return pairs


def _letters_and_digits(heading: str) -> str:
    return words(heading).replace(" ", "") or heading


def find_place(word: str, headings: Sequence[str]) -> int | None:
    """The place of the column that is named by heading, by number from 1, or as first or last."""
    numbers = {str(place + 1): place for place in range(len(headings))}
    numbers |= {"first": 0, "last": len(headings) - 1}
    return match([word], headings).get(0, numbers.get(word.strip().lower()))
