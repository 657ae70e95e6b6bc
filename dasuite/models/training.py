"""Training the classifiers that methods end in."""

from typing import Literal, TypeAlias

import numpy as np

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.models.classifiers import Classifier, Embedded, LinearScores, NearestRow
from dasuite.models.scaling import Standardised
from dasuite.models.svm import linear_svm
from dasuite.numerics.cross_entropy import least_cross_entropy
from dasuite.numerics.rows import variances

ClassifierName: TypeAlias = Literal["nn", "svm", "logistic"]

# By default C is this over the rows' total variance, which makes it 0.01 on 800 z-scored features.
UNIT_ROW_COST = 8.0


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
    cost = cost or UNIT_ROW_COST / float(variances(rows).sum())
    if kind == "logistic":
        return logistic_regression(rows, labels, cost, classes)
    # libsvm keeps the rows' products in single precision, where a large offset would swamp them.
    centre = Standardised(rows.mean(axis=0))
    return Embedded(centre, linear_svm(centre(rows), labels, cost, classes))


def logistic_regression(
    rows: Matrix, labels: Labels, cost: float, classes: int, row_weights: Vector | None = None
) -> LinearScores:
    """Minimise cost x the cross-entropy of softmax(XW + b), plus |W|^2 / 2."""
    weights, intercepts = np.zeros((rows.shape[1], classes)), np.full(classes, -np.inf)
    trained, y = np.unique(labels, return_inverse=True)
    intercepts[trained] = 0
    if len(trained) > 1:
        # The solver stops at a fixed size of gradient, so it gets the same problem at unit scale.
        mean, scale = rows.mean(axis=0), np.sqrt(variances(rows).mean())
        standardised = rows - mean
        standardised /= scale
        row_weights = np.ones(len(y)) if row_weights is None else row_weights
        found = least_cross_entropy(standardised, y, cost * scale**2, row_weights)
        free = trained[-len(found) :]
        weights[:, free] = found[:, :-1].T / scale
        intercepts[free] = found[:, -1] - mean @ weights[:, free]
    return LinearScores(weights, intercepts)
