"""Fitted state as data: whatever is learned from rows can be written as arrays and JSON.

A subclass's name and fields are part of the saved-model format. Renaming either needs a migration.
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

    kinds: ClassVar[dict[str, type["Fitted"]]] = {}  # the package's own, by name

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, eq=False)
        if cls.__module__.startswith("dasuite."):
            assert cls.__name__ not in Fitted.kinds
            Fitted.kinds[cls.__name__] = cls


class Map(Fitted, ABC):
    """A fitted function of rows. What it gives for one row does not depend on the others."""

    @abstractmethod
    def __call__(self, rows: Matrix) -> Matrix: ...


class Chain(Map):
    """`steps` in order. With none, the rows are unchanged."""

    steps: tuple[Map, ...] = ()

    def __call__(self, rows: Matrix) -> Matrix:
        for step in self.steps:
            rows = step(rows)
        return rows
