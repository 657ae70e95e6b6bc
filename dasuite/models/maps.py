"""The fitted maps that methods and preprocessing have in common."""

from typing import Annotated

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.fitted import Map
from dasuite.numerics.rows import unit_rows


class UnitRows(Map, tag="UnitRows"):
    """x / |x|. An all-zero row stays as it is."""

    def __call__(self, rows: Matrix) -> Matrix:
        return unit_rows(rows)


class Linear(Map, tag="Linear"):
    """xA + b, for A of shape width x dim."""

    matrix: Annotated[Matrix, "width x dim"]
    offset: Annotated[Vector, "dim"] | None = None

    def __call__(self, rows: Matrix) -> Matrix:
        mapped = rows @ self.matrix
        return mapped if self.offset is None else mapped + self.offset


class JoinedViews(Map, tag="JoinedViews"):
    """The unit rows of [xA, lift] for each view, side by side, as one unit row.

    Each A multiplies the leading columns of x. The bias coordinate `lift` lets a unit row keep a
    trace of its length, which rows of few dimensions need.
    """

    matrices: tuple[Matrix, ...]
    lifts: tuple[float, ...]

    def check(self) -> None:
        if any(A.shape != A.T.shape for A in self.matrices):
            raise ValueError("a view's matrix must be square")

    def __call__(self, rows: Matrix) -> Matrix:
        views = [
            unit_rows(np.c_[rows[:, : len(A)] @ A, np.full(len(rows), lift)])
            for A, lift in zip(self.matrices, self.lifts, strict=True)
        ]
        return unit_rows(np.hstack(views))
