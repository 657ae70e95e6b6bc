"""What long work is going on. Any layer announces it here, and the command line draws it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass(eq=False)
class Activity:
    description: str
    unit: str  # "B" for bytes
    total: int | None = None
    done: int = 0
    started: float = field(default_factory=time.monotonic)


under_way: list[Activity] = []  # the innermost last


@contextmanager
def activity(description: str, unit: str, total: int | None = None) -> Iterator[Activity]:
    """The block adds to `done` as it goes."""
    current = Activity(description, unit, total)
    under_way.append(current)
    try:
        yield current
    finally:
        under_way.remove(current)
