"""Comparing new rows with those that a model was fitted on. It changes no row's label."""

from collections.abc import Iterator

import numpy as np

from dasuite.arrays import AnyArray, Indices, Matrix, Vector
from dasuite.data.tables.questions import Question
from dasuite.data.tables.schema import Schema
from dasuite.data.tables.thresholds import WIDE
from dasuite.errors import InputError, some
from dasuite.spec import NOTHING

OUTSIDE_SHARE, FEWEST_OUTSIDE = 0.2, 5  # A column is refused if more of its values are outside.
STUCK_SHARE, FEWEST_STUCK = 0.05, 30  # It is stuck if so many rows have less of its fitted spread.
MARGIN = 0.25  # A single value gets a note once it is this share of the range beyond it.
NINES = (99, 999, 9999, 99999, 999999, 99.9, 999.9, 99.99, 999.99, 9999.9, 999.25)
USUAL_MARKS = np.array([*NINES, *(-nines for nines in NINES), -1, -9, -32768, 65535])
# In a column with no number this large, -1 is a real value. So is 99 among many pixels or counts.
LARGE, LARGE_IF_WIDE = 9, 256
ACCEPT = "--accept-drift"
OUTSIDE = "outside the fitted range or categories"


def far_marks(values: Vector, lowest: float, highest: float, features: int) -> Vector:
    """The different values, such as -999, that lie apart from the range of a feature's others."""
    marks = np.intersect1d(values, USUAL_MARKS)
    apart = np.maximum(lowest - marks, marks - highest) > highest - lowest
    apart |= (marks <= -99) & (lowest >= 0)
    is_large = np.maximum(np.abs(marks), highest) >= (LARGE_IF_WIDE if features >= WIDE else LARGE)
    return np.asarray(marks[apart & is_large])


class Drift:
    """Running totals over new rows, for each feature of a model."""

    def __init__(self, name: str, schema: Schema) -> None:
        self.name, self.schema, self.starts = name, schema, schema.starts[:-1]
        self.rows = self.lost = 0
        self.gaps, self.outside, self.far = np.zeros((3, schema.features), int)
        self.sums, self.squares = np.zeros((2, schema.features))  # of distances from the medians
        self.marks: dict[float, str] = {}  # each with the feature that holds it

    def count_unknown(self, counts: Indices | int) -> None:
        """Add each feature's number of cells that are none of the fitted categories."""
        if self.schema.fills is not None:
            self.outside += counts
            self.far += counts

    def count_and_fill(self, rows: Matrix, keeps_lost: bool) -> tuple[Matrix, AnyArray]:
        """The rows without gaps, and whether each is set aside for lacking most values."""
        schema, starts = self.schema, self.starts
        if schema.fills is None:
            return self._as_in_format_1(rows), np.zeros(len(rows), bool)
        assert schema.lowest is not None and schema.highest is not None
        assert schema.gap_shares is not None
        usual = starts[schema.gap_shares[starts] < 0.5]  # the features that were mostly filled
        lost = (np.isnan(rows[:, usual]).sum(axis=1) > len(usual) / 2) & (not keeps_lost)
        cells = rows[np.ix_(~lost, starts)]
        lowest, highest = schema.lowest[starts], schema.highest[starts]
        beyond = np.maximum(lowest - cells, cells - highest)
        beyond[:, np.flatnonzero(list(map(len, schema.categories)))] = 0
        outside = beyond > 0
        for at in np.flatnonzero(outside.any(axis=0) & (NOTHING not in schema.marks)):
            for mark in far_marks(cells[outside[:, at], at], lowest[at], highest[at], len(starts)):
                self.marks.setdefault(mark, schema.name(at))
        distances = np.nan_to_num(cells - schema.fills[starts])
        self.rows += len(cells)
        self.lost += len(rows) - len(cells)
        self.gaps += np.isnan(cells).sum(axis=0)
        self.outside += outside.sum(axis=0)
        self.far += (beyond > MARGIN * (highest - lowest)).sum(axis=0)
        self.sums += distances.sum(axis=0)
        self.squares += np.square(distances).sum(axis=0)
        return schema.filled(rows), lost

    def _as_in_format_1(self, rows: Matrix) -> Matrix:
        """Such a model has no medians. A missing category was 0 throughout."""
        for feature in np.flatnonzero(np.isnan(rows[:, self.starts]).any(axis=0)):
            if not (self.schema.categories and self.schema.categories[feature]):
                raise InputError(
                    f"{self.name}: '{self.schema.name(feature)}' has missing values, and this "
                    "model holds nothing to fill them with; fill them, or fit the model again"
                )
        return np.nan_to_num(rows)

    def questions(self) -> Iterator[Question]:
        schema, rows = self.schema, self.rows
        for mark, name in self.marks.items():
            doubt = f"{self.name}: '{name}' holds {mark:g}, which may mark a missing value"
            yield Question("mark", doubt, (f"--missing {mark:g}", ACCEPT))
        moved = self.outside > OUTSIDE_SHARE * (rows - self.gaps)
        for at in np.flatnonzero(moved & (self.outside >= FEWEST_OUTSIDE)):
            yield self._changed("outside", at, f"has {self.outside[at]} of {rows} values {OUTSIDE}")
        if rows >= FEWEST_STUCK and schema.spreads is not None:
            variances = np.abs(self.squares / rows - np.square(self.sums / rows))
            for at in np.flatnonzero(variances < (STUCK_SHARE * schema.spreads[self.starts]) ** 2):
                yield self._changed(
                    "stuck", at, "barely varies, as if stuck, empty or in other units"
                )

    def _changed(self, kind: str, feature: np.intp, doubt: str) -> Question:
        name = self.schema.name(feature)
        edit = f"write '{name}' as it was, or fit a model on these rows, or add {ACCEPT}"
        return Question(kind, f"{self.name}: '{name}' {doubt}", edit=edit, column=name)

    def notes(self) -> Iterator[str]:
        if self.lost:
            yield f"{self.name}: {self.lost} row(s) have lost most values, and get no prediction"
        for what, counts in (
            ("missing value(s) filled", self.gaps),
            (f"value(s) well {OUTSIDE}", self.far),
        ):
            if counts.any():
                names = some([self.schema.name(feature) for feature in np.flatnonzero(counts)])
                yield f"{self.name}: {counts.sum()} {what}, in {names}"
