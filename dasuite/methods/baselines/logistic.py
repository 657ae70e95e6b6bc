"""The no-adaptation multinomial logistic regression, on standardised columns."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.methods.contract import Method, Model, Needs, Task
from dasuite.models.classifiers import LinearScores
from dasuite.models.training import logistic_regression


class Logistic(Method):
    """Logistic regression, with no adaptation."""

    needs = Needs(target="optional")

    c: Annotated[float, Meta(gt=0, description="Weight of the loss against the penalty.")] = 1.0

    def fit(self, task: Task) -> Iterator[Model]:
        X = task.labelled
        mean, scale = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
        fit = logistic_regression((X - mean) / scale, task.labels, self.c, task.classes)
        W = fit.weights / scale[:, None]
        classifier = LinearScores(W, fit.intercepts - mean @ W)
        yield Model(labels=classifier(task.target), predict=classifier)
