"""The schema: which columns are the features, how they become numbers, and what fills their gaps.

It is fitted on a task's domains and saved with the model, so that new rows are read alike.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import numpy as np

from dasuite.arrays import Indices, Matrix, Vector
from dasuite.data.labels import canonical_label
from dasuite.data.tables.thresholds import FEW_VALUES, WIDE
from dasuite.data.text.texts import Texts
from dasuite.fitted import Fitted

if TYPE_CHECKING:
    from dasuite.data.tables.columns import Column

SAMPLED_ROWS = 60  # of each domain, from which the quartiles of wide features are taken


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
    """A feature is one of the file's columns. One of categories is encoded as several numbers.
    One of text is encoded as 1, or as a gap, and the text itself is kept beside the matrix.

    Places count from 0 among the file's `count` columns. Models of format 1 lack the fields from
    `units` on, and the first models of format 2 lack those from `spreads` on.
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
    spreads: Annotated[Vector, "width"] | None = None  # the target's interquartile ranges
    target_categories: tuple[tuple[str, ...], ...] = ()  # those that no source has
    decimal: Literal["", ".", ","] = ""  # the decimal mark, if the user named it
    texts: tuple[int, ...] = ()  # which of the features are columns of text

    @property
    def features(self) -> int:
        return len(self.categories) or self.width

    @cached_property
    def starts(self) -> Indices:
        """Where each feature starts among the encoded numbers. The last entry is `width`."""
        return np.cumsum([0, *([len(each) or 1 for each in self.categories] or [1] * self.width)])

    def name(self, feature: int | np.intp) -> str:
        """The feature's heading, or else its place in the file."""
        heading = self.headings[feature] if self.headings else ""
        return heading or f"column {(self.places[feature] if self.places else feature) + 1}"

    def check(self) -> None:
        listed = self.headings, self.categories, self.places, self.units, self.target_categories
        if self.starts[-1] != self.width or not set(map(len, listed)) <= {0, self.features}:
            raise ValueError("its columns are not as many as its features")
        statistics = self.fills, self.lowest, self.highest, self.gap_shares
        if (
            len({getattr(x, "shape", None) for x in statistics}) > 1
            or max(self.places, default=-1) >= self.count
            or not set(self.texts) <= set(range(self.features))
        ):
            raise ValueError("its columns' places or ranges are incomplete")

    def transform(self, columns: Sequence["Column"]) -> Matrix:
        """The features as numbers, with NaN for a gap. An unknown category is 0 throughout."""
        parts: list[Vector] = []
        categories = self.categories or [()] * self.width
        for feature, (column, known) in enumerate(zip(columns, categories, strict=True)):
            if feature in self.texts:
                parts.append(np.where(column.text == "", np.nan, 1))
                continue
            if not known:
                parts.append(column.numbers)
                continue
            places = {each: place for place, each in enumerate(known)}
            place_of = {cell: places.get(category(cell, places), -1) for cell in column.spellings}
            codes = np.fromiter(map(place_of.__getitem__, column.text), np.intp)
            # A gap is a category of its own if the source has any.
            unfilled = (column.text == "") & (codes < 0)
            parts += [np.where(unfilled, np.nan, codes == place) for place in places.values()]
        return np.ascontiguousarray(np.array(parts).T)

    def texts_in(self, columns: Sequence["Column"]) -> Texts | None:
        """Each row's cells of text, joined into one."""
        rows = zip(*(columns[feature].text for feature in self.texts), strict=True)
        return Texts.of(["\n".join(filter(None, row)) for row in rows]) if self.texts else None

    def fitted_to(self, domains: Sequence[Summary], seen: Sequence[Matrix]) -> "Schema":
        """Add the ranges of all the `domains`, and quartiles of the rows that may be `seen`."""
        gap_shares = np.max([each.gap_shares for each in domains], axis=0)
        # Without gaps, the quartiles serve only later rows, so for wide features a sample will do.
        samples = [x[:: 1 + len(x) // SAMPLED_ROWS] if self.width >= WIDE else x for x in seen]
        fills = _quantile(np.sort(np.vstack(samples), axis=0), 0.5)
        for place in np.flatnonzero(gap_shares):
            cells = np.concatenate([rows[:, place] for rows in seen])
            fills[place] = 0 if np.isnan(cells).all() else np.nanmedian(cells)
        target = np.sort(np.where(np.isnan(samples[-1]), fills, samples[-1]), axis=0)
        has_many_values = np.count_nonzero(np.diff(target, axis=0), axis=0) >= FEW_VALUES
        return replace(
            self,
            fills=fills,
            lowest=np.fmin.reduce([fills, *(each.lowest for each in domains)]),
            highest=np.fmax.reduce([fills, *(each.highest for each in domains)]),
            gap_shares=gap_shares,
            spreads=has_many_values * (_quantile(target, 0.75) - _quantile(target, 0.25)),
        )

    def filled(self, rows: Matrix) -> Matrix:
        assert self.fills is not None
        return np.where(np.isnan(rows), self.fills, rows)


def _quantile(ordered: Matrix, share: float) -> Vector:
    """Of each sorted column. NumPy's own takes several times as long as the sorting."""
    at = share * (len(ordered) - 1)
    return np.asarray((ordered[int(np.floor(at))] + ordered[int(np.ceil(at))]) / 2)


def category(cell: str, spelt: Collection[str] = ()) -> str:
    """The cell's category. Case and spacing count only in those that are `spelt` as the cell is."""
    return cell if cell in spelt else str(canonical_label(cell))


def unknown_categories(column: "Column", known: Collection[str]) -> dict[str, int]:
    """How often each cell occurs that is none of the `known` categories, nor a gap."""
    known = {"", *known}
    return {cell: n for cell, n in column.spellings.items() if category(cell, known) not in known}
