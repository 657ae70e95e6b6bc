"""Several views of the same rows, joined into one embedding or one score."""

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.fitted import Map
from dasuite.models.classifiers import Classifier
from dasuite.numerics.rows import unit_rows


class JoinedViews(Map, tag="JoinedViews"):
    """The unit rows of [xA, lift] for each view, side by side, as one unit row.

    Each A multiplies the leading columns of x. The constant `lift` lets a unit row keep a trace of
    its length, which rows of few dimensions need.
    """

    matrices: tuple[Matrix, ...]
    lifts: tuple[float, ...]

    def __call__(self, rows: Matrix) -> Matrix:
        views = [
            unit_rows(np.c_[rows[:, : len(A)] @ A, np.full(len(rows), lift)])
            for A, lift in zip(self.matrices, self.lifts, strict=True)
        ]
        return unit_rows(np.hstack(views))


class SummedScores(Classifier, tag="SummedScores"):
    """`sharpness` times the sum of the parts' scores, plus `intercepts`."""

    parts: tuple[Classifier, ...]
    sharpness: float
    intercepts: Vector

    def scores(self, rows: Matrix) -> Matrix:
        total: Matrix = np.sum([part.scores(rows) for part in self.parts], axis=0)
        return self.sharpness * total + self.intercepts
