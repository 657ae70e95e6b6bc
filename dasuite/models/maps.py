"""The fitted maps that methods and preprocessing have in common."""

from typing import Annotated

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
