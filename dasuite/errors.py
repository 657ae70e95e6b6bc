"""The errors that users see, and the wording that they share."""

from collections.abc import Iterable, Sequence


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
    from rapidfuzz.distance.OSA import distance  # It counts a swap of neighbours as one slip.

    typed = str(name).lower()
    allowed = (len(typed) + 3) // 6
    by_slips = sorted(known, key=lambda each: distance(typed, each.lower()))
    misspelt = [each for each in by_slips if distance(typed, each.lower()) <= allowed]
    abbreviated = [each for each in by_slips if allowed and each.lower().startswith(typed)]
    return next(iter(misspelt + abbreviated), None)


def describe(error: BaseException) -> str:
    """Someone else's exception, on one line."""
    return " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")


def some(items: Sequence[object], most: int = 5) -> str:
    """The first few items, for a message."""
    return ", ".join(map(repr, items[:most])) + (", ..." if len(items) > most else "")
