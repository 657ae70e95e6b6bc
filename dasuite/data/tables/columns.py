"""A table's column, and what its cells hold: numbers, text or gaps."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dasuite.arrays import AnyArray, Indices, Vector
from dasuite.data.labels import MISSING, labels_from_text
from dasuite.data.tables.numbers import MEASUREMENT, MISSING_NUMBERS, parse_quantity, without_marks
from dasuite.data.tables.questions import Question, typed
from dasuite.data.tables.thresholds import FEW_VALUES, FEWEST_ROWS
from dasuite.spec import NOTHING

SAMPLED_VALUES = 25


@dataclass(frozen=True, eq=False)
class Column:
    file: str  # the name of its table
    place: int  # from 0
    cells: "pd.Series[Any]"  # named by its heading, and indexed by the numbers of its lines
    decimal: str = "."
    marks: tuple[str, ...] = ()  # the user's own marks for a missing value
    categorical: bool = False  # named as holding categories or text, even if they are numbers

    @cached_property
    def heading(self) -> str:
        return str(self.cells.name)

    @property
    def title(self) -> str:
        return f"'{self.heading}'" if self.heading else f"column {self.place + 1}"

    @property
    def name(self) -> str:
        """What an option such as --drop calls it. A comma would split its heading in two."""
        return self.heading if self.heading and "," not in self.heading else str(self.place + 1)

    def where(self, row: int | np.intp) -> str:
        lines = self.cells.index
        return f"{self.file}: {lines.name} {lines[int(row)]} of {self.title}"

    def question(self, kind: str, doubt: str, *options: str) -> Question:
        """A question that is answered by giving this column to one of the `options`."""
        answers = tuple(typed(option, self.name) for option in options)
        return Question(kind, f"{self.file}: {self.title} {doubt}", answers, column=self.name)

    @cached_property
    def is_written(self) -> bool:
        """Whether the cells are held as text, though they may spell numbers."""
        return self.cells.dtype.kind not in "biuf"

    @cached_property
    def text(self) -> AnyArray:
        """The cells as written, with nothing in place of a mark for a missing value."""
        text = self.cells.astype(str).str.strip()
        if not self.is_written:
            text = text.str.removesuffix(".0")
        missing = text.isin(() if NOTHING in self.marks else MISSING)
        if own := {mark.lower() for mark in self.marks} - {NOTHING}:
            missing |= text.str.lower().isin(own)
        return text.mask(missing).to_numpy(object, na_value="")

    @cached_property
    def spellings(self) -> Counter[str]:
        """How often each different cell of `text` occurs."""
        return Counter(self.text.tolist())

    @property
    def labels(self) -> AnyArray:
        if self.is_written:
            return labels_from_text(self.text, self.decimal or ".")
        return self.numbers if self.gaps.any() else self.cells.to_numpy()

    @cached_property
    def _quantities(self) -> dict[str, tuple[float, str]]:
        """The number and unit of each different cell that is written, and is not a gap."""
        cells = self.spellings if self.is_written else ()
        filled = (cell for cell in cells if cell.lower() not in MISSING_NUMBERS)
        return {cell: parse_quantity(cell, self.decimal) for cell in filled}

    @cached_property
    def unit(self) -> str:
        """The unit that most of its numbers have. A zero needs none."""
        units = Counter(unit for number, unit in self._quantities.values() if abs(number) > 0)
        return max(units, key=units.__getitem__, default="")

    @cached_property
    def _unread(self) -> set[str]:
        """The different cells that are not numbers in the column's unit."""
        return {
            cell
            for cell, (number, unit) in self._quantities.items()
            if number != number or (number and unit != self.unit)
        }

    @cached_property
    def numbers(self) -> Vector:
        """NaN for a gap, and infinity for a cell that is not a number in the column's unit."""
        if self.is_written:
            read = {cell: number for cell, (number, _) in self._quantities.items()}
            read |= dict.fromkeys(self._unread, np.inf)
            numbers = np.array([read.get(cell, np.nan) for cell in self.text.tolist()])
        else:
            numbers = self.cells.to_numpy(float)
        return without_marks(numbers, self.marks)

    @cached_property
    def is_text(self) -> bool:
        """Whether its different cells are mostly words, or are few, as in 2, 4 and `more`."""
        if self.categorical or isinstance(self.cells.dtype, pd.CategoricalDtype):
            return True
        cells = self._quantities
        if cells and all(re.match("[<>≤≥]", cell) for cell in cells):
            return True  # These are bounds alone, as in <50K and >50K.
        if not self._unread:
            return False
        words = sum(not MEASUREMENT.fullmatch(cell) for cell in self._unread)
        are_few = len(cells) <= min(FEW_VALUES, sum(self.spellings[cell] for cell in cells) / 4)
        # A word that comes only once among numbers is a mistake, and no category.
        recurs = any(self.spellings[cell] > 1 for cell in self._unread)
        return 2 * words > len(cells) or (are_few and recurs)

    @cached_property
    def gaps(self) -> AnyArray:
        return np.asarray(self.text == "" if self.is_text else np.isnan(self.numbers))

    @cached_property
    def values(self) -> AnyArray:
        """The cells that are not gaps, as text or as numbers."""
        cells = self.text if self.is_text else self.numbers
        return cells[~self.gaps] if self.gaps.any() else cells

    @cached_property
    def is_discrete(self) -> bool:
        """Whether it holds text or whole numbers."""
        return self.is_text or bool((self.values == np.rint(self.values)).all())

    @cached_property
    def codes(self) -> Indices:
        """A number from 0 for each row, which equal cells share. A gap has -1."""
        cells = self.text if self.is_text or self._unread else self.numbers
        return pd.factorize(np.where(self.gaps, np.nan, cells))[0]

    @cached_property
    def distinct(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def repeats(self) -> bool:
        """Whether its values recur as classes and categories do: twice each, on average."""
        rows = len(self.values)
        return rows < 3 or self.distinct <= (rows / 2 if rows >= FEWEST_ROWS else rows - 1)

    def mostly(self, test: Callable[[str], object]) -> bool:
        """Whether most of its different cells pass the test, going by a sample of them."""
        cells = list(filter(None, self.spellings))
        sample = cells[:: 1 + len(cells) // SAMPLED_VALUES]
        return 2 * sum(bool(test(cell)) for cell in sample) > len(sample)
