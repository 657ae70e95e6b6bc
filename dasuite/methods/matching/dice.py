"""Domain-Irrelevant Class clustEring (Liang, He, Sun and Tan, TPAMI 2019).

    maximise tr(P'X'HXP) against tr(P'(X'(M + L)X + lambda I)P)

X (n x width) is the unit rows of both domains, P is width x dim, H centres, and M is the MMD matrix
of `jda`. L = blockdiag((I - Qs)^2, (I - Qt)^2) draws each class together, where Q averages a
domain's rows within each class. M and L have unit Frobenius norm. The first iteration has no
pseudo-labels, and so neither class terms in M nor Qt. The unit rows of XP are classified.

This is the paper's single projection, not its ensemble. As in its table, eigenvectors have unit
length, and 1e-4 is added to the size of each target class.
"""

from collections.abc import Iterator

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.methods.contract import Model, Size, Task
from dasuite.methods.embedding import Embedding, refine
from dasuite.methods.matching.penalised_projection import PenalisedProjection, projection_floats
from dasuite.methods.parameters import Dim, Iterations, Lambda
from dasuite.numerics.rows import class_sums
from dasuite.numerics.spectra import gram

TARGET_PADDING = 1e-4


class DICE(Embedding):
    """Domain-Irrelevant Class clustEring (Liang et al. 2019)."""

    dim: Dim = 10
    lambda_: Lambda = 0.1
    iterations: Iterations = 10

    def fit(self, task: Task) -> Iterator[Model]:
        problem = PenalisedProjection(task, self.dim, self.lambda_)
        Xs, Xt, XtXt = problem.Xs, problem.Xt, gram(problem.Xt)
        source_part = class_scatter(Xs, gram(Xs), task.labels, padding=0)

        def step(yt: Labels | None) -> Model:
            XLX, squared_norm = source_part
            if yt is not None:
                target_part = class_scatter(Xt, XtXt, yt, TARGET_PADDING)
                XLX, squared_norm = XLX + target_part[0], squared_norm + target_part[1]
            Zs, Zt, P, objective = found = problem.solve(XLX / (np.sqrt(squared_norm) or 1), yt)
            return self.classify(task, Zs, Zt, found.embed, lambda: P, objective)

        first = step(None)
        yield first
        yield from refine(step, first.labels, self.iterations - 1)

    def extra_floats(self, size: Size) -> int:
        return super().extra_floats(size) + projection_floats(size, self.dim) + 3 * size.rank**2


def class_scatter(X: Matrix, XX: Matrix, labels: Labels, padding: float) -> tuple[Matrix, float]:
    """X'LX and |L|^2 for one domain's L = (I - Q)^2, given XX = X'X.

    On a class of m rows, L is the identity except along the constant, where it is `kept`.
    """
    _, groups, m = np.unique(labels, return_inverse=True, return_counts=True)
    kept = (padding / (m + padding)) ** 2
    removed = class_sums(X, groups, len(m)) * np.sqrt((1 - kept) / m)[:, None]
    return XX - gram(removed), float(np.sum(m - 1 + kept**2))
