"""Transfer Joint Matching (Long, Wang, Ding, Sun and Yu, CVPR 2014).

    maximise tr(A'KHKA) against tr(A'KMKA) + lambda (|A_source|_2,1 + |A_target|^2)

K is the linear kernel of unit rows and M the marginal MMD. The 2,1-norm, which switches source
rows off, is met by reweighting: lambda I becomes lambda diag(g), with g_i = 1 / |row i of A|.

Departure, which the published row shares: eigenvectors have unit length.
"""

from collections.abc import Iterator

import numpy as np

from dasuite.arrays import Matrix
from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import Embedding, undirected
from dasuite.methods.parameters import Dim, Iterations, Lambda
from dasuite.numerics.mmd import joint_factor
from dasuite.numerics.rows import squared_lengths, unit_columns, unit_rows
from dasuite.numerics.spectra import leading_eigenpairs, principal_components

EPSILON = np.finfo(float).eps


class TJM(Embedding):
    """Transfer Joint Matching (Long et al. 2014)."""

    dim: Dim = 20
    lambda_: Lambda = 1.0
    iterations: Iterations = 10

    def fit(self, task: Task) -> Iterator[Model]:
        split = len(task.labels)
        rows = unit_rows(np.vstack([task.labelled, task.target]))
        # With KHK = FF' and B = lambda diag(g) + qq', a = B^-1 F y for eigenvectors y of F'B^-1 F.
        joint = task.shared(principal_components, None, *map(unit_rows, undirected(task)))
        dim = task.limit("dim", self.dim, len(joint.scatter))
        factor = rows @ (joint.axes * np.sqrt(joint.scatter))
        gap = rows @ (rows.T @ joint_factor(task.labels, None, len(task.target), task.classes))
        target_part = factor[split:].T @ factor[split:] / self.lambda_
        slack = np.full((len(rows), 1), 1 / self.lambda_)  # 1 / (lambda g)
        for _ in range(self.iterations):
            correction = slack * gap / np.sqrt(1 + np.vdot(gap, slack * gap))  # Sherman-Morrison
            weighted, pulled = factor[:split] * np.sqrt(slack[:split]), factor.T @ correction
            small = weighted.T @ weighted + target_part - pulled * pulled.T
            spread = factor @ leading_eigenpairs(small, dim).vectors
            vectors = unit_columns(slack * spread - correction @ (correction.T @ spread))
            yield self._model(task, rows, vectors)
            slack[:split, 0] = np.sqrt(squared_lengths(vectors[:split]) + EPSILON) / self.lambda_

    def _model(self, task: Task, rows: Matrix, vectors: Matrix) -> Model:
        axes = rows.T @ vectors
        source, target = np.split(rows @ axes, [len(task.labels)])
        return self.classify(
            task, source, target, lambda new: unit_rows(new) @ axes, lambda: vectors
        )
