"""The errors that users see, and the wording that they share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """Input that is refused. The message is one line: what, why, and the remedy."""


class RunError(RuntimeError):
    """A method failed on input that was accepted."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    choices = {choice.lower(): choice for choice in known}
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    guess = f"did you mean '{choices[nearest[0]]}'?" if nearest else "check the name"
    listed = ", ".join(choices.values())
    return InputError(f"unknown {kind} '{name}'; {guess} (known: {listed or 'none'})")


def describe(error: BaseException) -> str:
    """Someone else's exception, on one line."""
    return " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")


def some(items: Sequence[object], most: int = 5) -> str:
    """The first few items, for a message."""
    return ", ".join(map(repr, items[:most])) + (", ..." if len(items) > most else "")
