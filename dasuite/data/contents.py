"""What a file holds, before anything in it has a role: a table of columns, or named variables."""

import math
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dasuite.arrays import AnyArray, Indices, Vector
from dasuite.data.headings import are_words, match
from dasuite.data.labels import MISSING, TRUTH_VALUES, labels_from_text
from dasuite.data.names import Names
from dasuite.errors import InputError, unknown
from dasuite.spec import Side

SAMPLE_CELLS = 200
NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE)


def parse_number(cell: str, decimal: str = ".") -> float:
    """NaN if it is none. Python's own `float` would also take 1_11."""
    if decimal != ".":
        cell = "" if "." in cell else cell.replace(decimal, ".")
    return float(cell) if NUMBER.fullmatch(cell) else TRUTH_VALUES.get(cell.lower(), math.nan)


@dataclass(frozen=True, eq=False)
class Column:
    place: int
    heading: str
    cells: AnyArray  # numbers, with NaN for a blank; or trimmed text, as objects
    decimal: str = "."
    nominal: bool = False  # declared to hold categories, even if they are written as numbers

    @property
    def title(self) -> str:
        return f"'{self.heading}'" if self.heading else f"column {self.place + 1}"

    @property
    def drop_option(self) -> str:
        return f"--drop {shlex.quote(self.heading) if self.heading else self.place + 1}"

    @property
    def is_written(self) -> bool:
        return self.cells.dtype.kind == "O"

    @cached_property
    def numbers(self) -> Vector:
        """NaN for a cell that holds no number."""
        if not self.is_written:
            return self.cells.astype(float, copy=False)
        cells = self.cells.tolist()
        parsed = {cell: parse_number(cell, self.decimal) for cell in set(cells)}
        return np.fromiter(map(parsed.__getitem__, cells), float, len(cells))

    @cached_property
    def text(self) -> AnyArray:
        if self.is_written:
            return self.cells
        written = ["" if x != x else str(x).removesuffix(".0") for x in self.cells.tolist()]
        return np.array(written, dtype=object)

    @property
    def labels(self) -> AnyArray:
        return labels_from_text(self.cells, self.decimal) if self.is_written else self.cells

    @cached_property
    def sample(self) -> list[str]:
        """Some of the text that is not a mark for a missing value, from all over the column."""
        filled = self.text[self.text != ""]
        spaced = filled[:: max(1, len(filled) // SAMPLE_CELLS)]
        return [cell for cell in spaced if cell.lower() not in MISSING]

    @property
    def blanks(self) -> AnyArray:
        return np.asarray(self.cells == "" if self.is_written else np.isnan(self.cells))

    @cached_property
    def is_empty(self) -> bool:
        return bool(self.blanks.all())

    @cached_property
    def is_text(self) -> bool:
        """Mostly words. A few words among numbers are mistakes."""
        if not self.is_written:
            return False
        words = sum(math.isnan(parse_number(cell, self.decimal)) for cell in self.sample)
        return self.nominal or 2 * words > len(self.sample)

    @cached_property
    def is_whole(self) -> bool:
        if self.is_text:
            return False
        parts = (self.numbers[:SAMPLE_CELLS], self.numbers)  # the first settles most columns
        return not any((np.abs(part - np.rint(part)) > 0).any() for part in parts)

    @property
    def is_discrete(self) -> bool:
        return self.is_text or self.is_whole

    @cached_property
    def codes(self) -> Indices:
        """Each cell's rank among the column's distinct values."""
        values = self.cells.astype(str) if self.is_text else self.numbers
        return np.unique(values, return_inverse=True)[1]

    @cached_property
    def counts(self) -> Indices:
        """Of each distinct value."""
        return np.bincount(self.codes)

    @property
    def repeats(self) -> bool:
        """As classes and categories do."""
        rows, distinct = len(self.cells), len(self.counts)
        return rows < 3 or distinct <= (rows / 2 if rows >= 10 else rows - 1)


@dataclass(frozen=True, eq=False)
class Table:
    columns: Sequence[Column]
    lines: Indices  # each row's number, from 1
    unit: str = "line"  # what those numbers count
    index: AnyArray | None = None  # a data frame's own names for its rows
    sheet: str = ""  # if its file has several

    @cached_property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns]

    @cached_property
    def is_headed(self) -> bool:
        return are_words(self.headings)

    def find(self, word: str) -> Column | None:
        """By heading, by number from 1, or as first or last."""
        (place,) = match([word.strip()], self.headings) if word.strip() else (None,)
        if place is None:
            numbers = {str(number + 1): number for number in range(len(self.columns))}
            place = (numbers | {"first": 0, "last": -1}).get(word.lower())
        return None if place is None else self.columns[place]

    def lacks(self, name: str, word: str) -> InputError:
        known = [*filter(None, self.headings), "first", "last"]
        nearest = get_close_matches(word, known, n=1)
        shown = dict.fromkeys([*nearest, *known[:8], *known[-10:]])
        return InputError(f"{name}: {unknown('column', word, shown)}")

    def where(self, row: int | np.intp, column: Column) -> str:
        return f"{self.unit} {self.lines[row]}, column {column.place + 1}"


class Variables(NamedTuple):
    arrays: Mapping[str, Any]  # dense or sparse
    unreadable: Mapping[str, str] = {}  # why, and how to save it instead
    headings: tuple[str, ...] = ()  # of the features
    indexed: bool = False  # as in libsvm: columns are as numbered, up to the last that is used


@dataclass(frozen=True, eq=False)
class Input:
    """One domain as the user gave it."""

    name: str
    contents: Table | Variables
    side: Side
    names: Names = field(default_factory=Names)
    labels: "Input | AnyArray | None" = None  # if they came on their own
    from_file: bool = True
