"""The no-adaptation multinomial logistic regression.

    minimise c x the cross-entropy of softmax(ZW + b), plus |W|^2 / 2

Z is the labelled rows, centred and scaled to a mean squared length of 1, so that their units do
not matter. Each column is standardised first, unless there are many and of one kind, like pixels:
there it would magnify the columns that hardly vary.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Indices, Labels, Matrix, Vector
from dasuite.methods.contract import Method, Model, Needs, Task
from dasuite.models.classifiers import LinearScores
from dasuite.models.training import logistic_regression
from dasuite.numerics.folds import stratified_folds

FOLDS = 3
MANY_COLUMNS = 64
# Columns are of one kind if none has this many times the median standard deviation.
ONE_KIND = 10


class Logistic(Method):
    """Logistic regression, with no adaptation."""

    needs = Needs(target="optional")
    tuned = True

    c: Annotated[
        float, Meta(gt=0, description="Weight of the loss; lower gives a smoother model.")
    ] = 30.0

    def fit(self, task: Task) -> Iterator[Model]:
        classifier = task.shared(fit_logistic, task.labelled, task.labels, self.c)
        yield Model(labels=classifier(task.target), predict=classifier)


def fit_logistic(X: Matrix, y: Labels, c: float, row_weights: Vector | None = None) -> LinearScores:
    mean, scales = X.mean(axis=0), column_scales(X)
    fit = logistic_regression((X - mean) / scales, y, c, int(y.max()) + 1, row_weights)
    W = fit.weights / scales[:, None]
    return LinearScores(W, fit.intercepts - mean @ W)


def fits_by_fold(
    X: Matrix, y: Labels, c: float, rng: np.random.Generator
) -> list[tuple[LinearScores, Indices]]:
    """Each fold's classifier, with the rows that it did not see. A class's only row is in none."""
    folds = stratified_folds(y, FOLDS, rng)
    return [(fit_logistic(X[seen], y[seen], c), unseen) for seen, unseen in folds]


def column_scales(X: Matrix) -> Vector:
    """The divisor of each centred column. A constant column's is infinite, which makes it 0."""
    deviations, scales = X.std(axis=0), np.full(X.shape[1], np.inf)
    varies = np.ptp(X, axis=0) > 1e-12 * np.abs(X[0])  # by more than rounding error
    deviations = deviations[varies]
    if len(deviations) > MANY_COLUMNS and deviations.max() < ONE_KIND * np.median(deviations):
        scales[varies] = np.linalg.norm(deviations)
    else:
        scales[varies] = deviations * np.sqrt(len(deviations))
    return scales
