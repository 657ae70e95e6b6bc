"""Temperature scaling (Guo et al. 2017): one factor that turns scores into log-probabilities."""

import numpy as np

from dasuite.arrays import AnyArray, Indices, Labels, Matrix
from dasuite.numerics.rows import softmax

DEFAULT_SHARPNESS = 2.0  # used if there is no row to fit it on, as when each class has only one
LOG_RANGE, HALVINGS = (-4.0, 16.0), 20  # of the bisection that finds the logarithm of the factor


def evenly_spaced(rows: int, most: int) -> Indices:
    """The indices of at most `most` rows, spread evenly from the first to the last."""
    return np.linspace(0, rows - 1, min(rows, most)).round().astype(np.intp)


def doubted_labels(labels: Labels, possible: AnyArray) -> Matrix:
    """As in Platt's scaling, n rows can make a label no surer than (n + 1) / (n + 2).

    The rest is shared among the other classes that are `possible` for its row.
    """
    doubt = 1 / (len(labels) + 2)
    targets = doubt * possible / np.maximum(possible.sum(axis=1, keepdims=True) - 1, 1)
    targets[np.arange(len(labels)), labels] = 1 - doubt
    return targets


def fitted_sharpness(scores: Matrix, labels: Labels) -> float:
    """The a for which softmax(a x scores) has the least log loss. -inf rules a class out."""
    possible = np.isfinite(scores)
    usable = possible[np.arange(len(labels)), labels] & (possible.sum(axis=1) > 1)
    scores, labels, possible = scores[usable], labels[usable], possible[usable]
    if not len(labels):
        return DEFAULT_SHARPNESS
    targets, finite = doubted_labels(labels, possible), np.where(possible, scores, 0)
    low, high = LOG_RANGE
    for _ in range(HALVINGS):  # The loss is convex, so the sign of its slope finds the minimum.
        middle = (low + high) / 2
        slope = np.sum((softmax(np.exp(middle) * scores) - targets) * finite)
        low, high = (middle, high) if slope < 0 else (low, middle)
    return float(np.exp(low))
