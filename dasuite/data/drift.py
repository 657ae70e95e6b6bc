"""Comparing new rows with those that a model was fitted on. It changes no row's label."""

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.data.questions import Question, ask
from dasuite.data.schema import WIDE, Schema, is_far_mark
from dasuite.errors import InputError, some
from dasuite.fitted import Chain, Map
from dasuite.models.scaling import Asinh, Standardised

MARGIN = 0.25  # A number is outside the fitted range once it is this share of the range beyond it.
LEAST_RATIO = 3  # In a positive column, so is one that is this many times smaller than any other.
# Fewer gaps than this, or fewer odd cells among wide features, can be chance and are not refused.
FEWEST_CELLS = 5
DEVIATIONS = 4  # from the mean, which stand in for the range where a model has not kept one
# Without a fitted range, or among wide features, a smaller mark such as 99 may be a real value.
LARGE_MARK = 999


class Drift:
    """Counts the new cells that are missing, or outside the fitted range or categories."""

    def __init__(self, name: str, schema: Schema, preprocessing: Map) -> None:
        self.name, self.schema, self.rows = name, schema, 0
        self.lowest, self.highest = _fitted_range(schema, preprocessing)
        self.starts = np.array([span.start for span in schema.spans])
        self.is_text = np.array(list(map(bool, schema.categories)) or [False] * schema.width)
        self.gaps, self.outside = np.zeros((2, schema.features), int)
        self.marks: dict[int, float] = {}  # by feature

    def count_and_fill(self, rows: Matrix) -> Matrix:
        schema, cells = self.schema, rows[:, self.starts] if self.schema.categories else rows
        lowest, highest = self.lowest[self.starts], self.highest[self.starts]
        margin = MARGIN * (highest - lowest)
        floor = np.where(
            lowest > 0, np.fmax(lowest - margin, lowest / LEAST_RATIO), lowest - margin
        )
        outside = (cells < floor) | (cells > highest + margin)
        if schema.categories:
            outside = np.where(
                self.is_text, np.add.reduceat(rows, self.starts, axis=1) == 0, outside
            )
        odd = (outside | (cells <= -LARGE_MARK) & np.isinf(lowest)) & ~self.is_text
        for feature in np.flatnonzero(odd.any(axis=0)):
            values, low, high = cells[odd[:, feature], feature], lowest[feature], highest[feature]
            low, high = (0, 0) if np.isinf(low) else (low, high)
            for mark in values[is_far_mark(values, low, high)][:1]:
                if schema.features < WIDE or abs(mark) >= LARGE_MARK:
                    self.marks.setdefault(int(feature), mark)
        gaps = np.isnan(cells).sum(axis=0)
        self.rows += len(rows)
        self.outside += outside.sum(axis=0)
        self.gaps += gaps
        if not gaps.any():
            return rows
        if schema.fills is not None:
            return schema.filled(rows)
        if len(lacking := np.flatnonzero(gaps * ~self.is_text)):
            raise InputError(
                f"{self.name}: '{schema.name(int(lacking[0]))}' has missing values, and this model "
                "holds nothing to fill them with; fill them, or fit the model again"
            )
        return np.nan_to_num(rows)

    def refuse(self) -> None:
        """Refuse the rows if a column has mostly drifted, or holds a mark such as -999."""
        schema, accept = self.schema, "or add --accept-drift"
        questions = [
            Question(
                f"{self.name}: '{schema.name(feature)}' holds {mark:g}, which is far outside what "
                "the model was fitted on",
                f"if it marks a missing value, add --missing {mark:g}, {accept}",
            )
            for feature, mark in self.marks.items()
        ]
        fewest = FEWEST_CELLS if schema.features >= WIDE else 1
        drifted = (2 * self.outside > self.rows - self.gaps) & (self.outside >= fewest)
        emptied = (2 * self.gaps > self.rows) & (self.gaps >= FEWEST_CELLS)
        if schema.gap_shares is not None:  # A column that had many gaps before has not changed.
            emptied &= schema.gap_shares[self.starts] < MARGIN
        for feature in map(int, np.flatnonzero(drifted | emptied)):
            name, start = schema.name(feature), self.starts[feature]
            if not drifted[feature]:
                count, what = self.gaps[feature], "are missing"
            elif self.is_text[feature]:
                count = self.outside[feature]
                what = f"are none of the fitted categories ({some(schema.categories[feature])})"
            else:
                count = self.outside[feature]
                ends = f"{self.lowest[start]:.4g} to {self.highest[start]:.4g}"
                what = f"are well outside the fitted range ({ends})"
            questions.append(
                Question(
                    f"{self.name}: {count} of {self.rows} values of '{name}' {what}",
                    f"write '{name}' as it was, fit a model on these rows, {accept}",
                )
            )
        ask(questions)

    @property
    def notes(self) -> list[str]:
        outside = "outside the fitted range or categories"
        kinds = [
            ("missing value was filled", "missing values were filled", self.gaps),
            (f"value is {outside}", f"values are {outside}", self.outside),
        ]
        return [
            f"{self.name}: {counts.sum()} {one if counts.sum() == 1 else several}, in "
            + some([self.schema.name(int(feature)) for feature in np.flatnonzero(counts)])
            for one, several, counts in kinds
            if counts.any()
        ]


def _fitted_range(schema: Schema, preprocessing: Map) -> tuple[Vector, Vector]:
    """A model of format 1 has no ranges, but its preprocessing may hold means and deviations."""
    if schema.lowest is not None and schema.highest is not None:
        return schema.lowest, schema.highest
    match preprocessing:
        case Chain(steps=(Asinh(sizes=sizes), Standardised(mean=mean, spread=spread), *_)):
            if spread is not None:
                reach = DEVIATIONS * spread
                return sizes * np.sinh(mean - reach), sizes * np.sinh(mean + reach)
        case Chain(steps=(Standardised(mean=mean, spread=spread), *_)) if spread is not None:
            return mean - DEVIATIONS * spread, mean + DEVIATIONS * spread
    return np.full(schema.width, -np.inf), np.full(schema.width, np.inf)
