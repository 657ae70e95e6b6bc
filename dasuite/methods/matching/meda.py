"""Manifold Embedded Distribution Alignment (Wang, Feng, Chen, Yu, Huang and Yu, ACM MM 2018).

    minimise |J(Y - KB)|^2 + eta tr(B'KB) + tr(B'K (lambda M + rho L) KB)
    so that   B = ((J + lambda M + rho L) K + eta I)^-1 Y

K is the Gaussian kernel of the unit `gfk` features, J marks the labelled rows, L is a normalised
neighbour Laplacian, and M is the MMD of `bda`. Its mu is estimated again at each iteration, from
how well a linear SVM tells the domains apart, overall and within each class.

Departures: as in the authors' program, every row is also its own neighbour. Their SVM is MATLAB's
randomised one; this one has the squared hinge loss and is solved to convergence.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse import diags_array, eye_array

from dasuite.arrays import Labels, Matrix
from dasuite.methods.alignment.gfk import flow_root
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.methods.embedding import paired_axes, refine
from dasuite.methods.parameters import Dim, Iterations, Neighbours
from dasuite.models.training import train
from dasuite.numerics.graphs import laplacian, neighbour_graph
from dasuite.numerics.kernels import rbf
from dasuite.numerics.mmd import joint_factor
from dasuite.numerics.ridge import add_to_diagonal
from dasuite.numerics.rows import blocks, one_hot, unit_rows

GAMMA = 0.5  # exp(x.y - 1) on unit rows


class MEDA(Method):
    """Manifold Embedded Distribution Alignment (Wang et al. 2018)."""

    dim: Dim = 20
    mu: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        Meta(description="Weight of the class terms; estimated at each iteration if not given."),
    ] = None
    lambda_: Annotated[float, Meta(ge=0, description="Weight of the MMD.")] = 10.0
    rho: Annotated[float, Meta(ge=0, description="Weight of the Laplacian.")] = 1.0
    eta: Annotated[float, Meta(gt=0, description="Ridge penalty.")] = 0.1
    neighbours: Neighbours = 10
    iterations: Iterations = 10

    def fit(self, task: Task) -> Iterator[Model]:
        root = flow_root(*paired_axes(task, self.dim))
        source, target = task.labelled @ root, task.target @ root
        rows, split = unit_rows(np.vstack([source, target])), len(source)
        marked = diags_array((np.arange(len(rows)) < split).astype(float))
        graph = neighbour_graph(rows, self.neighbours) + eye_array(len(rows))
        penalty = marked + self.rho * laplacian(graph, "symmetric")
        fixed = np.empty((len(rows), len(rows)))  # the one n x n matrix: K is made as it is needed
        for block in blocks(len(rows), len(rows)):
            fixed[block] = (penalty @ rbf(rows, rows[block], GAMMA)).T
        add_to_diagonal(fixed, self.eta)
        # Only M changes, and it is thin: factor the rest once and apply Woodbury's identity.
        factors = lu_factor(fixed.T, overwrite_a=True, check_finite=False)
        wanted = np.pad(one_hot(task.labels, task.classes), ((0, len(target)), (0, 0)))
        unaligned = lu_solve(factors, wanted, check_finite=False)
        unaligned_scores = _kernel_times(rows, rows, unaligned)
        estimate_mu = MuEstimate(source, task.labels, target)

        def step(pseudo_labels: Labels) -> Model:
            mu = estimate_mu(pseudo_labels) if self.mu is None else self.mu
            gap = joint_factor(task.labels, pseudo_labels, len(target), task.classes, mu)
            solved = self.lambda_ * lu_solve(factors, gap, check_finite=False)
            moves = _kernel_times(rows, rows, solved)
            amounts = np.linalg.solve(add_to_diagonal(gap.T @ moves, 1), gap.T @ unaligned_scores)
            labels = (unaligned_scores - moves @ amounts)[split:].argmax(axis=1)
            return _model(labels, root, rows, split, unaligned - solved @ amounts)

        first_guess = train("nn", rows[:split], task.labels)(rows[split:])
        yield from refine(step, first_guess, self.iterations)

    def extra_floats(self, size: Size) -> int:
        return size.rows * (size.rows + 1024)


def _kernel_times(queries: Matrix, rows: Matrix, weights: Matrix) -> Matrix:
    product = np.empty((len(queries), weights.shape[1]))
    for block in blocks(len(queries), len(rows)):
        product[block] = rbf(queries[block], rows, GAMMA) @ weights
    return product


def _model(labels: Labels, root: Matrix, rows: Matrix, split: int, weights: Matrix) -> Model:
    def embed(new: Matrix) -> Matrix:
        return unit_rows(new @ root)

    def predict(new: Matrix) -> Labels:
        found: Labels = _kernel_times(embed(new), rows, weights).argmax(axis=1)
        return found

    return Model(
        labels, predict, embed, lambda: {"Zs": rows[:split], "Zt": rows[split:], "B": weights}
    )


class MuEstimate:
    """mu = dc / (dc + dm): the mean A-distance within classes, against the domains' own."""

    def __init__(self, source: Matrix, labels: Labels, target: Matrix) -> None:
        self.by_class = [source[labels == label] for label in range(labels.max() + 1)]
        self.target = target
        self.marginal = a_distance(source, target)

    def __call__(self, pseudo_labels: Labels) -> float:
        pairs = ((rows, self.target[pseudo_labels == c]) for c, rows in enumerate(self.by_class))
        conditional = float(np.mean([a_distance(*pair) for pair in pairs]))
        total = conditional + self.marginal
        return conditional / total if total else 0.5


def a_distance(source: Matrix, target: Matrix) -> float:
    """2 (1 - 2 e), where e is the training error of a linear SVM that tells the two apart."""
    from sklearn.svm import LinearSVC

    if not len(target):
        return 2.0  # with one side empty there is no error to make
    rows, domains = np.vstack([source, target]), np.repeat([0, 1], [len(source), len(target)])
    error = np.mean(LinearSVC(dual=False).fit(rows, domains).predict(rows) != domains)
    return max(0.0, float(2 * (1 - 2 * error)))
