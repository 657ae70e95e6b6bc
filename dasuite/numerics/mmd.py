"""The maximum mean discrepancy matrix M, only ever held as a thin factor E with M = EE'."""

import numpy as np

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.numerics.rows import class_averager, class_means, class_sums


def marginal(source_rows: int, target_rows: int) -> Vector:
    """The vector e for which X'e is the source's mean minus the target's."""
    return np.repeat([1 / source_rows, -1 / target_rows], [source_rows, target_rows])


def joint_factor(
    labels: Labels, pseudo_labels: Labels | None, target_rows: int, classes: int, mu: float = 0.5
) -> Matrix:
    """E (rows x 1 + classes): the marginal term, weighted 1 - mu, then each class's, weighted mu.

    Before there are pseudo-labels it is the marginal term alone. M has unit Frobenius norm.
    """
    factor = np.sqrt(classes) * marginal(len(labels), target_rows)[:, None]
    if pseudo_labels is not None:
        by_class = np.vstack(
            [class_averager(labels, classes), -class_averager(pseudo_labels, classes)]
        )
        factor = np.hstack([np.sqrt(1 - mu) * factor, np.sqrt(mu) * by_class])
    return factor / np.sqrt(np.linalg.norm(factor.T @ factor))  # |EE'| = |E'E|


def times_factor(X: Matrix, E: Matrix, groups: Labels) -> Matrix:
    """X'E, given groups within which E's rows are equal. Sums are far quicker than a product."""
    count = groups.max() + 1
    return class_sums(X, groups, count).T @ class_means(E, groups, count)
