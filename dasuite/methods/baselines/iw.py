"""Logistic regression with importance weights (Shimodaira 2000).

A source row x weighs p(target | x) / p(source | x), scaled to a mean of 1. The probabilities are
from a logistic regression between the domains that was not trained on x. A shot weighs 1.
"""

from collections.abc import Iterator

import numpy as np

from dasuite.arrays import Vector
from dasuite.methods.baselines.logistic import Logistic, fit_logistic, fits_by_fold
from dasuite.methods.contract import Model, Needs, Task
from dasuite.numerics.rows import distinct_rows, softmax

# The domain classifier is kept smooth. A sharp one would put all the weight on a few rows.
DOMAIN_COST = 1.0


class IW(Logistic):
    """Logistic regression, with more weight on source rows like the target's (Shimodaira 2000)."""

    needs = Needs()
    tuned = True

    def fit(self, task: Task) -> Iterator[Model]:
        weights = np.r_[importance_weights(task), np.ones(len(task.shots))]
        classifier = fit_logistic(task.labelled, task.labels, self.c, weights)
        yield Model(classifier(task.target), classifier, arrays=lambda: {"weights": weights})


def importance_weights(task: Task) -> Vector:
    distinct, copies = distinct_rows(task.target)
    target = distinct[np.sort(copies)]  # Sorted, so that the folds ignore the rows' order.
    X, sources = np.vstack([task.source, task.shots, target]), len(task.source)
    is_target = (np.arange(len(X)) >= sources).astype(np.intp)
    log_odds = np.zeros(len(X))
    for fit, unseen in fits_by_fold(X, is_target, DOMAIN_COST, task.rng()):
        log_odds[unseen] = fit.scores(X[unseen]) @ [-1, 1]
    return sources * softmax(log_odds[None, :sources])[0]
