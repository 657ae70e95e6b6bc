"""The schema: which columns are the features, how they become numbers, and what fills their gaps.

It is fitted on a task's domains and saved with the model, so that new rows are read alike.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Annotated, NamedTuple

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.data.cells import Column
from dasuite.data.contents import Input
from dasuite.data.labels import identity
from dasuite.data.questions import Question, typed
from dasuite.fitted import Fitted

LARGEST_VALUE = 1e60  # Its fourth power, which some methods form, is still a float.
BLOCK_COLUMNS = 32  # They are written together, so that each row's memory is visited less often.
MEDIAN_CELLS = 50_000
WIDE = 64  # A table with this many features or more is taken to hold pixels, spectra or counts.
NINES = (99, 999, 9999, 99999, 999999, 99.9, 999.9, 99.99, 999.99, 9999.9, 999.25)
USUAL_MARKS = np.array([*NINES, *(-nines for nines in NINES), -1, -9, -32768, 65535])
SPREADSHEET_ERROR = re.compile(r"#[A-Z][A-Z/0_]+[!?]")


class Summary(NamedTuple):
    """One domain's features, column by column. A column of nothing but gaps has NaN as its ends."""

    lowest: Vector
    highest: Vector
    gap_shares: Vector


def summarise(rows: Matrix) -> Summary:
    lowest = rows.min(axis=0)
    if not np.isnan(lowest).any():
        return Summary(lowest, rows.max(axis=0), np.zeros(len(lowest)))
    return Summary(np.fmin.reduce(rows), np.fmax.reduce(rows), np.isnan(rows).mean(axis=0))


class Schema(Fitted, tag="Columns"):
    """A feature is one of the file's columns. A text feature is encoded as several numbers.

    Places count from 0 among the file's `count` columns. Models of format 1 lack the fields from
    `units` on.
    """

    width: int  # once categories are encoded
    headings: tuple[str, ...] = ()  # of the features, if they have any
    categories: tuple[tuple[str, ...], ...] = ()  # of each feature; none for one of numbers
    label_heading: str = ""
    id_heading: str = ""
    left_out: tuple[str, ...] = ()  # the headings of the other columns
    count: int = 0
    places: tuple[int, ...] = ()  # of the features
    label_place: int | None = None
    id_place: int | None = None
    variable: str = ""  # that held the features, in a file of several
    sparse: bool = False  # whether the features are too wide to be made dense
    first_index: int = 1  # the first feature's number in a libsvm file
    units: tuple[str, ...] = ()  # of each feature, if any has one
    marks: tuple[str, ...] = ()  # the user's own marks for a missing value
    fills: Annotated[Vector, "width"] | None = None
    lowest: Annotated[Vector, "width"] | None = None
    highest: Annotated[Vector, "width"] | None = None
    gap_shares: Annotated[Vector, "width"] | None = None  # in the domain that had the most

    @property
    def features(self) -> int:
        return len(self.categories) or self.width

    @property
    def spans(self) -> list[slice]:
        """Where each feature is among the encoded numbers."""
        widths = [len(each) or 1 for each in self.categories] or [1] * self.width
        return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]

    def name(self, feature: int) -> str:
        """The feature's heading, or else its place in the file."""
        heading = self.headings[feature] if self.headings else ""
        return heading or f"column {(self.places[feature] if self.places else feature) + 1}"

    def encode(self, columns: Sequence[Column]) -> Matrix:
        """The features as numbers, with NaN for a gap. An unknown category is 0 throughout."""
        parts: list[Vector] = []
        for column, known in zip(columns, self.categories or [()] * self.width, strict=True):
            if not known:
                parts.append(column.numbers)
                continue
            places = {each: place for place, each in enumerate(known)}
            place_of = {cell: places.get(category(cell), -1) for cell in set(column.text.tolist())}
            codes = np.fromiter(map(place_of.__getitem__, column.text), np.intp)
            # A gap is a category of its own if the source has any.
            unfilled = (column.text == "") & (codes < 0)
            parts += [np.where(unfilled, np.nan, codes == place) for place in range(len(known))]
        features = np.empty((len(columns[0].cells), self.width))
        for start in range(0, self.width, BLOCK_COLUMNS):
            block = slice(start, start + BLOCK_COLUMNS)
            features[:, block] = np.array(parts[block]).T
        return features

    def unreadable_cells(self, given: Input, columns: Sequence[Column]) -> Iterator[Question]:
        """A question for each feature that has cells which `encode` cannot take."""
        for feature, column in enumerate(columns):
            drop = f"leave the column out with {typed('drop', column.name)}"
            unit = self.units[feature] if self.units else ""
            if self.categories and self.categories[feature]:
                cells = [x for x in set(column.text.tolist()) if SPREADSHEET_ERROR.fullmatch(x)]
                bad = np.isin(column.text, cells)
            else:
                bad = np.abs(column.numbers) > LARGEST_VALUE
            if bad.any():
                cells = list(dict.fromkeys(column.text[bad].tolist()))
                missing = f"fill such cells as gaps with {typed('missing', *cells)}"
                if len(cells) > 5 or any(re.search(r"\d[\d.,]|^\d", cell) for cell in cells):
                    missing = "write plain numbers, with one unit and no thousands separators"
                yield Question(
                    f"{given.name}: {given.table.where(np.argmax(bad), column)} holds "
                    f"{cells[0]!r}, which is not a usable number",
                    f"{missing}, or {drop}",
                    column.name,
                )
            elif not (self.categories and self.categories[feature]) and _clash(unit, column):
                yield Question(
                    f"{given.name}: {column.title} is in {column.unit or 'plain numbers'}, and "
                    f"was in {unit or 'plain numbers'} in the source",
                    f"write both in one unit, or {drop}",
                    column.name,
                )

    def fitted_to(self, domains: Sequence[Summary], seen: Sequence[Matrix]) -> "Schema":
        """Add the ranges of all the `domains`, and the medians of the rows that may be `seen`."""
        gap_shares = np.max([each.gap_shares for each in domains], axis=0)
        # The medians of wide features without gaps serve only later rows, so a sample will do.
        step = 1 + sum(rows.size for rows in seen) // MEDIAN_CELLS if self.width >= WIDE else 1
        sample = np.sort(np.vstack([rows[::step] for rows in seen]), axis=0)
        fills = (sample[len(sample) // 2] + sample[(len(sample) - 1) // 2]) / 2
        for place in np.flatnonzero(gap_shares):
            cells = np.concatenate([rows[:, place] for rows in seen])
            present = cells[~np.isnan(cells)]
            fills[place] = np.median(present) if len(present) else 0
        return replace(
            self,
            fills=fills,
            lowest=np.fmin.reduce([fills, *(each.lowest for each in domains)]),
            highest=np.fmax.reduce([fills, *(each.highest for each in domains)]),
            gap_shares=gap_shares,
        )

    def count_gaps(self, rows: Matrix) -> dict[str, int]:
        """How many gaps each feature has, of those that have any."""
        counts = np.isnan(rows).sum(axis=0)[[span.start for span in self.spans]]
        return {self.name(int(each)): int(counts[each]) for each in np.flatnonzero(counts)}

    def filled(self, rows: Matrix) -> Matrix:
        assert self.fills is not None
        return np.where(np.isnan(rows), self.fills, rows)


def _clash(unit: str, column: Column) -> bool:
    """A file may leave a unit out. A percentage or a duration could then be on another scale."""
    units = {unit, column.unit}
    if len(units) < 2 or (not column.is_written and not unit) or not np.any(column.values):
        return False
    return "" not in units or bool(units & {"%", ":"})


def category(cell: str) -> str:
    return str(identity(cell))


def categories_in(column: Column) -> set[str]:
    return set(map(category, set(column.text.tolist())))


def is_far_mark(values: Vector, lowest: float | Vector, highest: float | Vector) -> Vector:
    """Whether each value is one such as -999, and lies apart from the others' range."""
    distance = np.maximum(lowest - values, values - highest)
    apart = (distance > highest - lowest) | ((values <= -99) & (lowest >= 0))
    return np.asarray(np.isin(values, USUAL_MARKS) & apart)
