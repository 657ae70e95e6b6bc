"""The maximum mean discrepancy matrix M, only ever held as a thin factor E with M = EE'."""

from collections.abc import Callable

import numpy as np

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.numerics.rows import class_averager, class_sums


def marginal(source_rows: int, target_rows: int) -> Vector:
    """The vector e for which X'e is the source's mean minus the target's."""
    return np.repeat([1 / source_rows, -1 / target_rows], [source_rows, target_rows])


def joint_factor(
    labels: Labels, pseudo_labels: Labels | None, target_rows: int, classes: int, mu: float = 0.5
) -> Matrix:
    """E for the marginal term, weighted 1 - mu, and each class's term, weighted mu.

    Before there are pseudo-labels it is the marginal term alone. M has unit Frobenius norm.
    """
    factor = np.sqrt(classes) * marginal(len(labels), target_rows)[:, None]
    if pseudo_labels is not None:
        by_class = np.vstack(
            [class_averager(labels, classes), -class_averager(pseudo_labels, classes)]
        )
        factor = np.hstack([np.sqrt(1 - mu) * factor, np.sqrt(mu) * by_class])
    scaled: Matrix = factor / np.sqrt(np.linalg.norm(factor.T @ factor))  # |EE'| = |E'E|
    return scaled


def gap_part(rows: Matrix, labels: Labels, classes: int) -> Callable[[Matrix], Matrix]:
    """A function from one domain's part of E to X'E, for an E that is constant within classes."""
    present, first_rows = np.unique(labels, return_index=True)
    sums = class_sums(rows, labels, classes)[present].T
    return lambda factor: sums @ factor[first_rows]
