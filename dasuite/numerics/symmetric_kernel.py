"""The Gaussian kernel of some rows with themselves, of which only the upper half is held."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.kernels import distance_factors
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.rows import blocks, squared_lengths

TILE_COLUMNS = 1024
BATCHES = 4  # into which a product's strips are dealt; each batch keeps a sum of its own


@dataclass(frozen=True, eq=False)
class SymmetricKernel:
    rows: Matrix
    gamma: float
    strips: list[tuple[slice, Matrix]]  # for each block of rows, its columns from the diagonal on

    @classmethod
    def of(cls, rows: Matrix, gamma: float) -> "SymmetricKernel":
        left, right = distance_factors(rows, rows)
        left *= -gamma

        def strip(block: slice) -> tuple[slice, Matrix]:
            exponents = left[block] @ right[block.start :].T
            return block, np.exp(exponents, out=exponents)

        return cls(rows, gamma, in_parallel(strip, blocks(len(rows), len(rows))))

    def in_single_precision(self) -> "SymmetricKernel":
        strips = in_parallel(lambda each: (each[0], each[1].astype(np.float32)), self.strips)
        return replace(self, strips=strips)

    def __matmul__(self, V: Matrix) -> Matrix:
        V = V.astype(self.strips[0][1].dtype, order="C")

        def batch_times(first: int) -> Matrix:
            product = np.zeros_like(V)
            for block, strip in self.strips[first::BATCHES]:
                product[block] += strip[:, : len(strip)] @ V[block]
                # A tile is used twice, and the second time it is still in the processor's cache.
                for start in range(len(strip), strip.shape[1], TILE_COLUMNS):
                    tile = strip[:, start : start + TILE_COLUMNS]
                    beyond = slice(block.start + start, block.start + start + TILE_COLUMNS)
                    product[block] += tile @ V[beyond]
                    product[beyond] += tile.T @ V[block]
            return product

        total = np.zeros(V.shape)
        for part in in_parallel(batch_times, range(min(BATCHES, len(self.strips)))):
            total += part
        return total

    def whole_rows(self, block: slice) -> Matrix:
        """Some consecutive rows of the matrix."""
        found = np.empty((block.stop - block.start, len(self.rows)))
        for own, strip in self.strips:
            start, stop = max(own.start, block.start), min(own.stop, block.stop)
            if start < stop:
                within = slice(start - block.start, stop - block.start)
                found[within, own.start :] = strip[start - own.start : stop - own.start]
            if (start := max(own.stop, block.start)) < block.stop:
                mirrored = strip[:, start - own.start : block.stop - own.start]
                found[start - block.start :, own] = mirrored.T
        return found

    def screen(self, block: slice) -> tuple[Matrix, Vector]:
        """The matrix as a screen for `k_nearest`, with a bound on its rounding error."""
        largest_exponent = 4 * self.gamma * self._longest_square
        error = 4 * (self.rows.shape[1] + 4) * np.finfo(float).eps * (1 + largest_exponent)
        return self.whole_rows(block), np.full(block.stop - block.start, error)

    @cached_property
    def _longest_square(self) -> float:
        return float(squared_lengths(self.rows).max())
