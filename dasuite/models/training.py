"""Training the classifiers that methods end in."""

from typing import Literal, TypeAlias

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.models.classifiers import Classifier, LinearScores, NearestRow
from dasuite.models.svm import linear_svm, uses_gram
from dasuite.numerics.logistic import logistic_weights
from dasuite.numerics.rows import block_rows, squared_lengths

ClassifierName: TypeAlias = Literal["nn", "svm", "logistic"]

UNIT_ROW_COST = 8.0  # C follows the rows' scale; this makes it 0.01 on 800 z-scored features
LIBSVM_CACHE_FLOATS = 25_000_000  # its default, 200 MB


def train(
    kind: ClassifierName,
    rows: Matrix,
    labels: Labels,
    cost: float | None = None,
    classes: int | None = None,
) -> Classifier:
    """1-NN, a one-against-one linear SVM, or multinomial logistic regression.

    It scores `classes` classes, by default up to the largest label. One with no row never wins.
    """
    classes = classes or int(labels.max()) + 1
    if kind == "nn" or np.ptp(labels) == 0:
        return NearestRow(rows, labels, classes)
    cost = cost or UNIT_ROW_COST / (float(squared_lengths(rows).mean()) or 1.0)
    if kind == "logistic":
        return logistic_regression(rows, labels, cost, classes)
    return linear_svm(rows, labels, cost, classes)


def logistic_regression(rows: Matrix, labels: Labels, cost: float, classes: int) -> LinearScores:
    trained, numbered = np.unique(labels, return_inverse=True)
    weights, intercepts = np.zeros((rows.shape[1], classes)), np.full(classes, -np.inf)
    weights[:, trained], intercepts[trained] = logistic_weights(rows, numbered, cost)
    return LinearScores(weights, intercepts)


def training_floats(kind: ClassifierName, rows: int, width: int, classes: int) -> int:
    """The most floats that `train` and its classifier hold at once, beyond copies of the rows."""
    if kind == "nn":
        return 2 * min(block_rows(rows), rows) * rows
    if kind == "logistic":
        return 4 * rows * classes + 40 * width * classes  # L-BFGS keeps ten pairs of steps
    gram = rows**2 if uses_gram(rows, width) else 0
    return gram + min(rows**2 // 2, LIBSVM_CACHE_FLOATS) + 5 * rows * classes + 10 * classes**2
