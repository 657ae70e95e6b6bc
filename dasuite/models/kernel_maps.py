"""Projections of a row's kernel with the rows that a method was fitted on."""

import numpy as np

from dasuite.arrays import Matrix
from dasuite.fitted import Map
from dasuite.numerics.kernels import KERNELS
from dasuite.numerics.rows import blocks


class KernelProjection(Map, tag="KernelProjection"):
    """k(x) A, k(x) being the kernel between x and each landmark."""

    matrix: Matrix  # A: landmarks x dim
    landmarks: Matrix
    kernel: str  # a key of KERNELS
    gamma: float

    def __call__(self, rows: Matrix) -> Matrix:
        mapped = np.empty((len(rows), self.matrix.shape[1]))
        for block in blocks(len(rows), len(self.landmarks)):
            k = KERNELS[self.kernel](rows[block], self.landmarks, self.gamma)
            mapped[block] = k @ self.matrix
        return mapped
