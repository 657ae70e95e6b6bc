"""What only the user can settle about a table. One refusal holds every open question."""

import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dasuite.errors import InputError, some
from dasuite.spec import SIDE_PREFIXES, Side

MOST_SHOWN = 12


class Question(NamedTuple):
    doubt: str  # It names the file and the cause.
    remedy: str  # It holds the options to paste.
    column: str = ""  # as --drop names it, if dropping or keeping that column is an answer
    topic: str = ""  # if one answer settles several questions whose remedies differ

    def __str__(self) -> str:
        return f"{self.doubt}; {self.remedy}"


class OpenQuestionsError(InputError):
    """Input that can be read in more than one way."""


def ask(questions: Iterable[Question]) -> None:
    """Refuse, if there is any question. Those that have the same answer are asked once."""
    distinct: dict[str, Question] = {}
    for question in questions:
        distinct.setdefault(question.topic or question.remedy, question)
    if len(distinct) < 2:
        for question in distinct.values():
            raise OpenQuestionsError(str(question))
        return
    found = list(distinct.values())
    parts = [f"({number}) {each}." for number, each in enumerate(found[:MOST_SHOWN], start=1)]
    if later := [each.column for each in found[MOST_SHOWN:] if each.column]:
        parts.append(f"The others are about the columns {shlex.quote(','.join(later))}.")
    raise OpenQuestionsError(f"there are {len(found)} questions: {' '.join(parts)}")


def lacking_columns(name: str, lacking: Sequence[str], spare: Sequence[str]) -> Question:
    instead = f" and has {some(spare)} instead" if spare else ""
    return Question(
        f"{name} lacks the column(s) {some(lacking)}{instead}",
        "give both tables the same headings, or use only the columns that they share with "
        "--shared-columns",
    )


def typed(option: str, *values: str) -> str:
    """An option as it is pasted into a shell."""
    return f"--{option} {shlex.quote(','.join(values))}"


def side_option(what: str, side: Side) -> str:
    return f"{SIDE_PREFIXES[side]}{what}".replace("_", "-")


def how_to_name(what: str, side: Side) -> str:
    return f"with --{side_option(what, side)}, or with `{what}:` under `domains:`"
