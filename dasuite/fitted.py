"""Fitted state as data: whatever is learned from rows can be written as arrays and JSON.

A subclass's tag and field names are part of the saved-model format, so changing either needs a
migration. The class itself may be renamed or moved.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, dataclass_transform

from dasuite.arrays import Matrix


@dataclass_transform(frozen_default=True, eq_default=False)
@dataclass(frozen=True, eq=False)
class Fitted:
    """A subclass is a frozen dataclass whose fields hold only what can be saved.

    That is dense or CSR arrays, numbers, text, None, other `Fitted` values, and tuples of these.
    """

    tag: ClassVar[str | None] = None  # its name in a saved model; without one it cannot be saved
    by_tag: ClassVar[dict[str, type["Fitted"]]] = {}

    def __init_subclass__(cls, tag: str | None = None) -> None:
        dataclass(cls, frozen=True, eq=False)
        cls.tag = tag
        if tag:
            Fitted.by_tag[tag] = cls


class Map(Fitted, ABC):
    """A fitted function of rows. What it gives for one row does not depend on the others."""

    @abstractmethod
    def __call__(self, rows: Matrix) -> Matrix: ...


class Chain(Map, tag="Chain"):
    """`steps` in order. With none, the rows are unchanged."""

    steps: tuple[Map, ...] = ()

    def __call__(self, rows: Matrix) -> Matrix:
        for step in self.steps:
            rows = step(rows)
        return rows
