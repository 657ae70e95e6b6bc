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
from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix
from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import Embedding, refine
from dasuite.methods.matching.penalised import PenalisedProjection
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Iterations, Lambda
from dasuite.numerics.rows import class_means

LEAST_DIM = 10  # the paper's setting for ten classes
TARGET_PADDING = 1e-4  # added to the size of each target class


class DICE(Embedding):
    """Domain-Irrelevant Class clustEring (Liang et al. 2019)."""

    dim: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description="Dimensions of the subspace; auto is one per class, and at least 10."),
    ] = None
    lambda_: Lambda = 0.1
    iterations: Iterations = 10

    def dim_for(self, classes: int) -> int:
        return self.dim or max(LEAST_DIM, classes)

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        problem = PenalisedProjection(task, self.dim_for(task.classes), self.lambda_)
        Xs, Xt = problem.Xs, problem.Xt
        source_terms, source_norm = class_terms(Xs, task.labels, padding=0)
        of_source, target_gram = Xs.T @ Xs - source_terms, Xt.T @ Xt

        def step(yt: Labels | None) -> Model:
            XLX, norm = of_source, source_norm
            if yt is not None:
                target_terms, target_norm = class_terms(Xt, yt, TARGET_PADDING)
                XLX, norm = XLX + target_gram - target_terms, np.hypot(norm, target_norm)
            Zs, Zt, P, objective = found = problem.solve(XLX / (norm or 1), yt)
            return self.classify(task, Zs, Zt, found.embed, P, objective)

        first = step(None)
        yield first
        yield from refine(step, first.labels, self.iterations - 1)


def class_terms(X: Matrix, labels: Labels, padding: float) -> tuple[Matrix, float]:
    """X'X - X'LX, and |L|, for L = (I - Q)^2.

    On a class of m rows, L is the identity except along the constant, where it is `kept`.
    """
    _, groups, m = np.unique(labels, return_inverse=True, return_counts=True)
    kept = (padding / (m + padding)) ** 2
    means = class_means(X, groups, len(m))
    return (means.T * (1 - kept) * m) @ means, float(np.sqrt(np.sum(m - 1 + kept**2)))
