"""Easy Transfer Learning (Wang, Chen, Yu, Huang and Yang, ICME 2019).

    minimise sum_j |x_j - mean of class y_j| over the target's labels y, using every class

The class means are those of the source after `coral`'s map.

Departure: the paper's linear programme is solved as the assignment problem that it amounts to.
"""

from collections.abc import Iterator

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.fitted import Chain
from dasuite.methods.alignment.coral import Shrinkage, colouring
from dasuite.methods.contract import Method, Model, Task
from dasuite.models.training import train
from dasuite.numerics.kernels import squared_distances
from dasuite.numerics.rows import class_means


class EasyTL(Method):
    """Easy Transfer Learning (Wang et al. 2019)."""

    lambda_: Shrinkage = 1.0

    def fit(self, task: Task) -> Iterator[Model]:
        recolour = colouring(task, self.lambda_)
        means = recolour(class_means(task.labelled, task.labels, task.classes))
        yield Model(
            labels=cover_classes(np.sqrt(squared_distances(task.target, means))),
            predict=train("nn", means, np.arange(task.classes)),
            embed=Chain(),
            arrays=lambda: {"Zs": recolour(task.labelled), "Zt": task.target},
        )


def cover_classes(distances: Matrix) -> Labels:
    """The cheapest labels that give each class a row, if there are rows enough."""
    rows, classes = distances.shape
    labels: Labels = distances.argmin(axis=1)
    if rows >= classes > len(np.unique(labels)):
        from scipy.optimize import linear_sum_assignment

        moved, given = linear_sum_assignment(distances - distances.min(axis=1, keepdims=True))
        labels[moved] = given
    return labels
