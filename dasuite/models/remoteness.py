"""How far rows lie from the source, in units of what is usual for the two domains."""

from typing import Annotated

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.fitted import Fitted
from dasuite.numerics.calibration import evenly_spaced
from dasuite.numerics.neighbours import k_nearest
from dasuite.numerics.rows import distinct_rows
from dasuite.numerics.spectra import principal_components

AXES = 8  # In many more dimensions, all distances are alike.
FAR = 4.0  # steps beyond the median distance, a step being from the median to the 90th percentile
GROUP_ROWS, GROUP_SHARE = 5, 0.05
SAMPLE_ROWS = 2000  # of each domain, when looking for a group


class Remoteness(Fitted, tag="Remoteness"):
    """A row's distance to its nearest source row over `limit`. A row above 1 is far."""

    axes: Annotated[Matrix, "width x axes"]
    source: Annotated[Matrix, "rows x axes"]
    limit: float

    @classmethod
    def fit(cls, source: Matrix, target: Matrix) -> "Remoteness":
        """The limit follows from the distances between neighbouring rows of the source.

        It grows if even the target's nearest quarter is farther off than those, so a target that
        has moved as a whole has no far rows.
        """
        axes = principal_components(AXES, source, target).axes
        source = distinct_rows(source)[0] @ axes  # A duplicate is at distance 0.
        spacing = _distances(source, None) if len(source) > 1 else np.zeros(1)
        median, high = np.quantile(spacing, [0.5, 0.9])
        usual = max(median, np.quantile(_distances(target @ axes, source), 0.25))
        # Rows on a grid are all equally spaced, so the limit is at least twice the usual distance.
        ratio = max(2, 1 + FAR * (high / median - 1)) if median else 2
        return cls(axes, source, float(ratio * usual) or 1.0)

    def __call__(self, rows: Matrix) -> Vector:
        return _distances(rows @ self.axes, self.source) / self.limit


def far_group_share(source: Matrix, target: Matrix) -> float:
    """The share of target rows that are far and lie together, or 0 if they are too few to count.

    Rows lie together if they are twice as near to several others as to the source.
    """
    source, target = (rows[evenly_spaced(len(rows), SAMPLE_ROWS)] for rows in (source, target))
    if len(target) <= GROUP_ROWS or not np.ptp(source, axis=0).any():
        return 0.0
    remoteness = Remoteness.fit(source, target)
    to_others = _distances(target @ remoteness.axes, None, GROUP_ROWS) / remoteness.limit
    share = float(np.mean(remoteness(target) > np.maximum(1, 2 * to_others)))
    return share if share >= GROUP_SHARE else 0.0


def _distances(rows: Matrix, references: Matrix | None, rank: int = 1) -> Vector:
    """To each row's `rank`-th nearest reference, or other row if there are no references."""
    return np.sqrt(k_nearest(rows, references, rank).squared_distances[:, -1])
