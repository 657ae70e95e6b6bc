"""A table's column, and what its cells hold: numbers, text or gaps."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dasuite.arrays import AnyArray, Indices, Vector
from dasuite.data.labels import MISSING, TRUTH_VALUES, labels_from_text
from dasuite.spec import NOTHING

FEWEST_ROWS = 10  # in which a pattern can be seen
FEW_VALUES = 20  # Classes and categories seldom have more.
SAMPLE_CELLS = 200
# These also mark a gap among numbers. Among text they may be categories.
MISSING_NUMBERS = {"-", "--", ".", *(mark.lower() for mark in MISSING)}

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
LONG_CODE = re.compile(r"\d{16,}")  # It has more digits than a float holds.
BOUNDS = ("<", ">", "≤", "≥")
QUANTITY = re.compile(
    r"([<>≤≥]=?\s*)?(?P<sign>[+-]?)(?P<currency>[$€£¥₹]?)\s*(?P<number>[+-]?[\d.,]*\d)"
    r"\s*(?P<unit>([^\W\d_]|[%°$€£¥₹/])[^\s\d]{0,9}((?<=m)[23])?|(?<=\s)[^\W\d]\D{0,24})?"
)
DURATION = re.compile(r"\d+(:[0-5]\d){1,2}([.,]\d+)?")
SPACED_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([\s']\d{3})+([.,]\d+)?")
THOUSANDS = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?"),
}


def parse_number(cell: str, decimal: str = ".") -> float:
    """The number in the cell, or NaN. `decimal` is the file's decimal mark, if it shows one."""
    if SPACED_THOUSANDS.fullmatch(cell):
        cell = re.sub(r"[\s']", "", cell)
    if decimal and THOUSANDS[decimal].fullmatch(cell):
        cell = cell.replace("," if decimal == "." else ".", "")
    if decimal == ",":
        cell = "" if "." in cell else cell.replace(",", ".")
    return float(cell) if NUMBER.fullmatch(cell) else TRUTH_VALUES.get(cell.lower(), math.nan)


def parse_quantity(cell: str, decimal: str) -> tuple[float, str]:
    """The number and the unit of a cell such as 7, $1,200.50, 12 kg, <0.1 or 5:32."""
    if LONG_CODE.fullmatch(cell):
        return math.nan, ""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if not math.isnan(number := parse_number(cell, decimal)):
        return number, ""
    if DURATION.fullmatch(cell):
        parts = reversed(cell.replace(",", ".").split(":"))
        return sum(float(part) * 60**power for power, part in enumerate(parts)), ":"
    if not (found := QUANTITY.fullmatch(cell)):
        return math.nan, ""
    unit = found["currency"] + (found["unit"] or "")
    return parse_number(found["sign"] + found["number"], decimal), unit


@dataclass(frozen=True, eq=False)
class Column:
    place: int  # from 0
    heading: str
    cells: AnyArray  # numbers, with NaN for a blank; or trimmed text, as objects
    decimal: str = "."
    nominal: bool = False  # declared to hold categories, even if they are written as numbers
    marks: tuple[str, ...] = ()  # the user's own marks for a missing value

    @property
    def title(self) -> str:
        return f"'{self.heading}'" if self.heading else f"column {self.place + 1}"

    @property
    def name(self) -> str:
        """What an option such as --drop calls it. A comma would split its heading in two."""
        return self.heading if self.heading and "," not in self.heading else str(self.place + 1)

    @property
    def is_written(self) -> bool:
        """Whether the cells are held as text, though they may spell numbers."""
        return self.cells.dtype.kind == "O"

    @cached_property
    def text(self) -> AnyArray:
        """The cells as written, with nothing in place of a mark for a missing value."""
        if not self.is_written:
            written = ["" if x != x else str(x).removesuffix(".0") for x in self.labels.tolist()]
            return np.array(written, dtype=object)
        usual = () if NOTHING in self.marks else MISSING
        own = {mark.lower() for mark in self.marks if mark != NOTHING}
        cells = self.cells.tolist()
        missing = {x for x in set(cells) if x in usual or (own and x.lower() in own)}
        return np.array(["" if cell in missing else cell for cell in cells], dtype=object)

    @property
    def labels(self) -> AnyArray:
        if self.is_written:
            return labels_from_text(self.text, self.decimal or ".")
        return self.numbers if self.gaps.any() else self.cells

    @cached_property
    def _quantities(self) -> dict[str, tuple[float, str]]:
        """The number and unit of each different cell that is not a gap among numbers."""
        cells = dict.fromkeys(self.text.tolist())
        return {
            x: parse_quantity(x, self.decimal) for x in cells if x.lower() not in MISSING_NUMBERS
        }

    @cached_property
    def unit(self) -> str:
        """The unit that most of its numbers have."""
        if not self.is_written:
            return ""
        units = Counter(unit for number, unit in self._quantities.values() if abs(number) > 0)
        return max(units, key=units.__getitem__, default="")

    @cached_property
    def numbers(self) -> Vector:
        """NaN for a gap, and infinity for a cell that is not a number in the column's unit."""
        if self.is_written:
            parsed = {
                cell: number
                if number == 0 or (unit == self.unit and number == number)
                else math.inf
                for cell, (number, unit) in self._quantities.items()
            }
            numbers = np.array([parsed.get(cell, math.nan) for cell in self.text.tolist()])
        else:
            numbers = self.cells.astype(float, copy=False)
        if self.marks:
            marked = np.isin(numbers, [parse_number(mark) for mark in self.marks])
            numbers = np.where(marked, np.nan, numbers)
        return numbers

    @cached_property
    def is_text(self) -> bool:
        """Whether its different cells are mostly words, or are few, as in 2, 4 and `more`."""
        if not self.is_written or self.nominal:
            return self.is_written
        cells, unread = self._quantities, np.isinf(self.numbers)
        if cells and all(cell.startswith(BOUNDS) for cell in cells):  # as in <50K and >50K
            return True
        words, filled = Counter(self.text[unread]), np.count_nonzero(~np.isnan(self.numbers))
        are_few = len(cells) <= min(FEW_VALUES, filled / 4)
        # A word that comes only once among numbers is a mistake, and no category.
        return bool(2 * len(words) > len(cells) or (are_few and max(words.values(), default=0) > 1))

    @cached_property
    def gaps(self) -> AnyArray:
        return np.asarray(self.text == "" if self.is_text else np.isnan(self.numbers))

    @cached_property
    def values(self) -> AnyArray:
        """The cells that are not gaps, as text or as numbers."""
        cells = self.text if self.is_text else self.numbers
        return cells[~self.gaps] if self.gaps.any() else cells

    @property
    def is_empty(self) -> bool:
        return not len(self.values)

    @cached_property
    def is_discrete(self) -> bool:
        """Whether it holds text or whole numbers."""
        return self.is_text or bool((self.values == np.rint(self.values)).all())

    @cached_property
    def codes(self) -> Indices:
        """A number from 0 for each of `values`, which equal ones share."""
        if not self.is_text:
            return np.unique(self.values, return_inverse=True)[1]
        seen: dict[str, int] = {}
        return np.array([seen.setdefault(x, len(seen)) for x in self.values.tolist()], np.intp)

    @cached_property
    def distinct(self) -> int:
        return int(self.codes.max(initial=-1)) + 1

    @property
    def repeats(self) -> bool:
        """Whether its values recur as classes and categories do: twice each, on average."""
        rows = len(self.values)
        return rows < 3 or self.distinct <= (rows / 2 if rows >= FEWEST_ROWS else rows - 1)

    def mostly(self, pattern: re.Pattern[str]) -> bool:
        """Whether it is text, of which most cells have this form."""
        sample = self.values[:: 1 + len(self.values) // SAMPLE_CELLS] if self.is_text else ()
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in sample) > len(sample)
