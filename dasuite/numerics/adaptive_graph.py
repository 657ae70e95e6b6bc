"""A neighbour graph whose weights are learned, and which favours neighbours of one label."""

import numpy as np
from scipy.sparse import csr_array

from dasuite.arrays import Labels, Matrix
from dasuite.numerics.graphs import edges
from dasuite.numerics.neighbours import k_nearest
from dasuite.numerics.rows import squared_lengths

LEAST_BONUS = 0.001


class AdaptiveGraph:
    """Row i's weights on its k neighbours are the projection of v / (r + b) on the simplex:

        v_j = b g_j - d_j / 2        r_i = sum_j (v_j - v_k) - b

    d_j is the squared distance to its j-th nearest row, and g_j is 1 if that has its label. The
    bonus b makes v_k = v_k+1 if their g differ. r is r_i at first, then the last graph's mean r_i.
    """

    def __init__(self, neighbours: int, rate: float) -> None:
        self.neighbours, self.rate = neighbours, rate
        self.graph: csr_array | None = None
        self.r: float | None = None

    def update(self, rows: Matrix, labels: Labels) -> csr_array:
        """The graph of these rows, or after the first call, one moved `rate` of the way to it."""
        new = self._build(rows, labels)
        self.graph = new if self.graph is None else (1 - self.rate) * self.graph + self.rate * new
        return self.graph

    def _build(self, rows: Matrix, labels: Labels) -> csr_array:
        found = k_nearest(rows, None, self.neighbours + 1)
        if found.shape[1] < 2:
            return edges(np.ones(found.shape), found, len(rows))
        d = np.column_stack([squared_lengths(rows - rows[column]) for column in found.T])
        g = (labels[found] == labels[:, None]).astype(float)
        b, change = np.full(len(rows), LEAST_BONUS), g[:, -2] - g[:, -1]
        np.divide(d[:, -2] - d[:, -1], 2 * change, out=b, where=change != 0)
        v = (b[:, None] * g - d / 2)[:, :-1]
        own_r = np.sum(v - v[:, -1:], axis=1) - b
        divisor = (own_r if self.r is None else self.r) + b
        self.r = float(own_r.mean())
        divisor[np.abs(divisor) < 1e-12] = 1  # equally distant neighbours, such as duplicates
        return edges(on_simplex(v / divisor[:, None]), found[:, :-1], len(rows))


def on_simplex(points: Matrix) -> Matrix:
    """For each row, the nearest one that is not negative and sums to 1."""
    falling = -np.sort(-points, axis=1)
    thresholds = (np.cumsum(falling, axis=1) - 1) / np.arange(1, points.shape[1] + 1)
    projected: Matrix = np.maximum(points - thresholds.max(axis=1, keepdims=True), 0)
    return projected
