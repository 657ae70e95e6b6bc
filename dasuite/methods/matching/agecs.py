"""Adaptive Graph Embedding with Consistency and Specificity (Teng, Zheng, Wu, Teng and Zhang,
IEEE/CAA Journal of Automatica Sinica 2023).

    maximise tr(P'X'HXP) against tr(P'(X'(M + rho L)X + lambda I)P)

X (n x width) is the unit rows of both domains, P is width x dim, H centres, and M is the MMD matrix
of `bda`. S joins each row to its neighbours in its own domain, favouring those with its label, and
L is the normalised Laplacian of S + S'. M and L have unit Frobenius norm. Kernel ridge regression
from the source classifies Z, the unit rows of XP. Each iteration moves S towards the graph of Z.

As in the authors' program, the graph is built from plain distances, not squared ones. These are the
settings that they released. They do not give the figures in their log.
"""

from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.sparse import block_diag, csr_array, diags_array, triu
from scipy.sparse.linalg import norm

from dasuite.arrays import Labels, Matrix
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.methods.embedding import embedded_model
from dasuite.methods.matching.artl import kernel_scores
from dasuite.methods.matching.penalised import PenalisedProjection
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Dim, Iterations, Lambda, Neighbours
from dasuite.models.classifiers import KernelScores
from dasuite.numerics.graphs import edges, laplacian
from dasuite.numerics.kernel_system import kernel_ridge
from dasuite.numerics.kernels import rbf
from dasuite.numerics.neighbours import k_nearest
from dasuite.numerics.rows import one_hot

SMALL_CHANGE = 0.15  # Single precision in a part this small adds an error of about 1e-8.
DEFAULT_BONUS = 0.001  # for a neighbour of the same label, where the data does not determine it


class AGECS(Method):
    """Adaptive Graph Embedding with Consistency and Specificity (Teng et al. 2023)."""

    dim: Dim = 50
    lambda_: Lambda = 0.1
    mu: Annotated[
        float,
        Meta(ge=0, le=1, description="Weight of each class's MMD; the marginal has the rest."),
    ] = 0.3
    rho: Annotated[float, Meta(ge=0, description="Weight of the Laplacian.")] = 5.0
    neighbours: Neighbours = 32
    rate: Annotated[
        float, Meta(ge=0, le=1, description="Fraction of each graph that an iteration replaces.")
    ] = 0.1
    gamma: Annotated[float, Meta(gt=0, description="Bandwidth of the classifier's kernel.")] = 1.0
    eta: Annotated[float, Meta(gt=0, description="Ridge penalty of the classifier.")] = 0.1
    iterations: Iterations = 10

    def extra_floats(self, size: Size) -> int:
        return 5 * size.labelled**2 // 2 + 7 * size.rows * self.neighbours * self.iterations

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        problem = PenalisedProjection(task, self.dim, self.lambda_)
        Xs, Xt, ys = problem.Xs, problem.Xt, task.labels

        def regression(Zs: Matrix) -> KernelScores:
            B = kernel_ridge(rbf(Zs, Zs, self.gamma), self.eta, one_hot(ys, task.classes))
            return kernel_scores(Zs, self.gamma, B)

        Zs, Zt, yt = Xs, Xt, regression(Xs)(Xt)
        form = changing_form(np.vstack([Xs, Xt]))
        source, target = (AdaptiveGraph(self.neighbours, self.rate) for _ in range(2))
        for _ in range(self.iterations):
            S = block_diag([source.update(Zs, ys), target.update(Zt, yt)], "csr")
            L = laplacian(csr_array(S + S.T), "symmetric")
            XLX = form(L) * (self.rho / (norm(L) or 1))
            Zs, Zt, P, objective = found = problem.solve(XLX, yt, self.mu)
            model = embedded_model(regression(Zs), Zs, Zt, found.embed, P, objective)
            yield model
            yt = model.labels


def changing_form(X: Matrix) -> Callable[[csr_array], Matrix]:
    """A function that gives X'LX for a series of similar, symmetric L, by adding up their changes.

    This is the slowest step, so only the triangle U of a change U + U' is multiplied, and a small
    one in single precision.
    """
    (n, width), single = X.shape, X.astype(np.float32)
    last, half = csr_array((n, n)), np.zeros((width, width))

    def form(L: csr_array) -> Matrix:
        nonlocal last, half
        change, last = csr_array(L - last), L
        rows = single if norm(change) <= SMALL_CHANGE * norm(L) else X
        U = csr_array(triu(change) - diags_array(change.diagonal() / 2), dtype=rows.dtype)
        half += rows.T @ (U @ rows)
        return half + half.T

    return form


class AdaptiveGraph:
    """A neighbour graph whose weights are learned, and which favours neighbours of one label.

    Row i's weights on its k neighbours are the projection of v / (r + b) on the simplex:

        v_j = b g_j - d_j / 2        r_i = sum_j (v_j - v_k) - b

    d_j is the distance to its j-th nearest row, and g_j is 1 if that has its label. The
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
        found, squares = k_nearest(rows, None, self.neighbours + 1)
        if found.shape[1] < 2:
            return edges(np.ones(found.shape), found, len(rows))
        d = np.sqrt(squares)
        g = (labels[found] == labels[:, None]).astype(float)
        b, change = np.full(len(rows), DEFAULT_BONUS), g[:, -2] - g[:, -1]
        np.divide(d[:, -2] - d[:, -1], 2 * change, out=b, where=change != 0)
        v = (b[:, None] * g - d / 2)[:, :-1]
        own_r = np.sum(v - v[:, -1:], axis=1) - b
        divisor = (own_r if self.r is None else self.r) + b
        self.r = float(own_r.mean())
        divisor[np.abs(divisor) < 1e-12] = 1  # The neighbours are all equally distant.
        return edges(on_simplex(v / divisor[:, None]), found[:, :-1], len(rows))


def on_simplex(points: Matrix) -> Matrix:
    """For each row, the nearest one that is not negative and sums to 1."""
    falling = -np.sort(-points, axis=1)
    thresholds = (np.cumsum(falling, axis=1) - 1) / np.arange(1, points.shape[1] + 1)
    return np.maximum(points - thresholds.max(axis=1, keepdims=True), 0)
