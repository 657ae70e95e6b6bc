"""Finding the records, lines or tasks that a user names in an option."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import TypeVar

from dasuite.errors import unknown
from dasuite.report.wording import without_source

T = TypeVar("T")


def named(items: Sequence[T], name: str, *fields: str) -> list[T]:
    """The items that have this name in the first of the `fields` in which any has it.

    Case only breaks a tie.
    """
    for field in fields:
        if alike := [item for item in items if _name(item, field).lower() == name.lower()]:
            return [item for item in alike if _name(item, field) == name] or alike
    return []


def only_named(items: Sequence[T], option: str, names: Iterable[str], *fields: str) -> list[T]:
    """The items that have any of these names, in their own order. Each name must be known."""
    kept: set[int] = set()
    for name in names:
        if not (found := named(items, name, *fields)):
            raise unknown(option, name, filter(None, (_name(x, fields[0]) for x in items)))
        kept.update(map(id, found))
    return [item for item in items if id(item) in kept]


def _name(item: object, field: str) -> str:
    return without_source(attrgetter(field)(item))
