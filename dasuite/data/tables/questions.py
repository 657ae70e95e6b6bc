"""What only the user can settle. One refusal holds every open question."""

import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dasuite.errors import InputError, some
from dasuite.spec import SIDE_PREFIXES, Side

MOST_SHOWN = 12


class Question(NamedTuple):
    kind: str
    doubt: str  # It names the file and the cause.
    options: tuple[str, ...] = ()  # Any one of them answers it.
    edit: str = ""  # a change to the file that answers it too
    column: str = ""  # the one that it is about, as an option would name it

    def __str__(self) -> str:
        added = f"add {' or '.join(self.options)}" if self.options else ""
        return f"{self.doubt}; {', or '.join(filter(None, [self.edit, added]))}"


class OpenQuestionsError(InputError):
    """Input that can be read in more than one way."""

    def __init__(self, message: str, questions: Sequence[Question] = ()) -> None:
        super().__init__(message)
        self.questions = questions


def ask(questions: Iterable[Question]) -> None:
    """Refuse, if there is any question. Those that have the same answers are asked once."""
    first: dict[object, Question] = {}
    for question in questions:
        first.setdefault(question.options or question.doubt, question)
    if not (found := list(first.values())):
        return
    parts = [f"({number}) {each}." for number, each in enumerate(found[:MOST_SHOWN], start=1)]
    if later := [each.column for each in found[MOST_SHOWN:] if each.column]:
        parts.append(f"The others are about the columns {shlex.quote(','.join(later))}.")
    several = f"there are {len(found)} questions: {' '.join(parts)}"
    raise OpenQuestionsError(several if len(found) > 1 else str(found[0]), found)


def lacking_columns(name: str, lacking: Sequence[str], spare: Sequence[str]) -> Question:
    instead = f" and has {some(spare)} instead" if spare else ""
    doubt = f"{name} lacks the column(s) {some(lacking)}{instead}"
    return Question("unshared", doubt, ("--shared-columns",), "give both the same headings")


def typed(option: str, value: str) -> str:
    """An option as it is pasted into a shell."""
    return f"--{option} {shlex.quote(value)}"


def side_option(what: str, side: Side) -> str:
    return SIDE_PREFIXES[side].replace("_", "-") + what


def how_to_name(what: str, side: Side) -> str:
    return f"with --{side_option(what, side)}, or with `{what}:` under `domains:`"


def wrong_width(name: str, found: int, wanted: int) -> InputError:
    return InputError(
        f"{name} has {found} features, but the model is expecting {wanted} features as input; "
        "give a row per sample, with the target's columns and headings"
    )
