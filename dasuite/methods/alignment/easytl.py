"""Easy Transfer Learning (Wang, Chen, Yu, Huang and Yang, ICME 2019).

    minimise sum_j |x_j - mean of class y_j| over the target's labels y, using every class

The x_j are the target's rows. The class means are those of the source after `coral`'s map.

Departure: the paper's linear programme is solved as the assignment problem that it amounts to.
"""

from collections.abc import Iterator

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.fitted import Chain
from dasuite.methods.alignment.coral import Shrinkage, covariances, recoloured
from dasuite.methods.contract import Method, Model, Task
from dasuite.models.classifiers import NearestRow, led_by, log_closeness
from dasuite.numerics.calibration import evenly_spaced, fitted_sharpness
from dasuite.numerics.kernels import squared_distances
from dasuite.numerics.rows import class_means

CALIBRATION_ROWS = 500


class EasyTL(Method):
    """Easy Transfer Learning (Wang et al. 2019)."""

    shares_by_domain = True

    lambda_: Shrinkage = 1.0

    def fit(self, task: Task) -> Iterator[Model]:
        Xs, y, Xt = task.labelled, task.labels, task.target
        Cs, Ct = covariances(task, self.lambda_)
        source_means = class_means(Xs, y, task.classes)
        means = recoloured(source_means, Cs, Ct)
        D = distances(Xt, means)
        labels = cover_classes(D)
        sharpness = _leave_one_out_sharpness(Xs, y, source_means)
        nearest_mean = NearestRow(means, np.arange(task.classes), task.classes, sharpness)
        yield Model(
            labels=labels,
            predict=nearest_mean,
            embed=Chain(),
            arrays=lambda: {"Zs": recoloured(Xs, Cs, Ct), "Zt": Xt},
            probabilities=lambda: led_by(nearest_mean.probabilities(Xt), labels),
            objective=float(D[np.arange(len(D)), labels].sum()),
        )


def distances(rows: Matrix, means: Matrix) -> Matrix:
    centre = means.mean(axis=0)  # A large offset would leave no digits for the differences.
    return np.sqrt(squared_distances(rows - centre, means - centre))


def cover_classes(D: Matrix) -> Labels:
    """The cheapest labels that give each class a row, if there are enough rows."""
    rows, classes = D.shape
    labels: Labels = D.argmin(axis=1)
    if rows >= classes > len(np.unique(labels)):
        from scipy.optimize import linear_sum_assignment

        moved, given = linear_sum_assignment(D - D.min(axis=1, keepdims=True))
        labels[moved] = given
    return labels


def _leave_one_out_sharpness(rows: Matrix, labels: Labels, means: Matrix) -> float:
    """Calibrate on source rows, measuring each one's distance to class means that leave it out."""
    sizes = np.bincount(labels)[labels]
    chosen = np.flatnonzero(sizes > 1)
    chosen = chosen[evenly_spaced(len(chosen), CALIBRATION_ROWS)]
    D = distances(rows[chosen], means)
    D[np.arange(len(D)), labels[chosen]] *= sizes[chosen] / (sizes[chosen] - 1)
    return fitted_sharpness(log_closeness(D**2), labels[chosen])
