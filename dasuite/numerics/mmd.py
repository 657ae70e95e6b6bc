"""The maximum mean discrepancy matrix M, only ever held as a thin factor E with M = EE'."""

import numpy as np

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.numerics.rows import class_averager, class_sums, one_hot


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
    scaled: Matrix = factor / np.sqrt(np.linalg.norm(factor.T @ factor))  # |EE'| = |E'E|
    return scaled


class FactorProducts:
    """X'E for one domain's rows X and its part of any E, which is constant within each class.

    That needs only X's class sums. Few pseudo-labels change between iterations, so the sums are
    kept, and corrected by the rows that have moved.
    """

    def __init__(self, rows: Matrix, classes: int) -> None:
        self.rows, self.classes = rows, classes
        self.labels: Labels = np.zeros(len(rows), np.intp)
        self.sums: Matrix | None = None

    def __call__(self, labels: Labels | None, factor: Matrix) -> Matrix:
        labels = np.zeros_like(self.labels) if labels is None else labels
        moved = np.flatnonzero(labels != self.labels)
        if self.sums is None or 4 * len(moved) > len(labels):
            self.sums = class_sums(self.rows, labels, self.classes)
        elif len(moved):
            change = one_hot(labels[moved], self.classes) - one_hot(
                self.labels[moved], self.classes
            )
            self.sums += change.T @ self.rows[moved]
        self.labels = labels
        present, first_rows = np.unique(labels, return_index=True)
        return self.sums[present].T @ factor[first_rows]
