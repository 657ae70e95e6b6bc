"""The errors that users see, and the wording that they share."""

from collections.abc import Iterable, Sequence
from itertools import product


class InputError(ValueError):
    """Input that is refused. The message is one line: what, why, and the remedy."""


class RunError(RuntimeError):
    """A method failed on input that was accepted."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one if any is close."""
    choices = list({choice.lower(): choice for choice in known}.values())
    listed = ", ".join(choices) or "none"
    return InputError(f"unknown {kind} '{name}'; {advice(name, choices)} (known: {listed})")


def advice(name: object, known: Iterable[str]) -> str:
    """What to tell a user who typed a name that is not among `known`."""
    meant = nearest(name, known)
    return f"did you mean '{meant}'?" if meant else "check the name"


def nearest(name: object, known: Iterable[str]) -> str | None:
    """The known name that `name` misspells or abbreviates, if there is one.

    A misspelling has about one slip in six letters. A looser match would offer `covboost` for
    `xgboost`, which is another method altogether.
    """
    typed = str(name).lower()
    allowed = (len(typed) + 3) // 6
    choices = {choice.lower(): choice for choice in known}
    slips = {
        each: _edit_distance(typed, each)
        for each in choices
        if abs(len(each) - len(typed)) <= allowed
    }
    misspelt = [each for each in sorted(slips, key=slips.__getitem__) if slips[each] <= allowed]
    abbreviated = sorted((each for each in choices if allowed and each.startswith(typed)), key=len)
    return next((choices[each] for each in misspelt + abbreviated), None)


def _edit_distance(first: str, second: str) -> int:
    """The fewest insertions, deletions, changes and swaps of neighbours between two words."""
    # cost[i][j] is the distance between the first i letters of one and the first j of the other.
    cost = [[i + j for j in range(len(second) + 1)] for i in range(len(first) + 1)]
    for i, j in product(range(1, len(first) + 1), range(1, len(second) + 1)):
        changed = first[i - 1] != second[j - 1]
        cost[i][j] = min(cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + changed)
        if i > 1 and j > 1 and first[i - 2 : i] == second[j - 2 : j][::-1]:
            cost[i][j] = min(cost[i][j], cost[i - 2][j - 2] + 1)
    return cost[-1][-1]


def describe(error: BaseException) -> str:
    """Someone else's exception, on one line."""
    return " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")


def some(items: Sequence[object], most: int = 5) -> str:
    """The first few items, for a message."""
    return ", ".join(map(repr, items[:most])) + (", ..." if len(items) > most else "")
