"""Logistic regression with importance weights (Shimodaira 2000).

A source row x weighs p(target | x) / p(source | x), scaled to a mean of 1. The probabilities are
from a logistic regression between the domains that was not trained on x. A shot weighs 1.
"""

from collections.abc import Iterator

import numpy as np

from dasuite.arrays import Matrix, Vector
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
    """A weight for each source row. They depend on no setting, so a grid's points share them."""
    return task.shared(_fit_weights, task.source, task.shots, task.target, task.seed)


def _fit_weights(source: Matrix, shots: Matrix, target: Matrix, seed: int) -> Vector:
    distinct, copies = distinct_rows(target)
    # The target is sorted, so that the folds ignore its order.
    X = np.vstack([source, shots, distinct[np.sort(copies)]])
    is_target = (np.arange(len(X)) >= len(source)).astype(np.intp)
    log_odds = np.zeros(len(X))
    for fit, unseen in fits_by_fold(X, is_target, DOMAIN_COST, np.random.default_rng(seed)):
        log_odds[unseen] = fit.scores(X[unseen]) @ [-1, 1]
    return len(source) * softmax(log_odds[None, : len(source)])[0]
