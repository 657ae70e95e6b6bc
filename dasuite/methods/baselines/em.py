"""Logistic regression, corrected for the target's class proportions.

The probabilities p(y | x) are calibrated on held-out source rows (Alexandari et al. 2020). With s
the source's class proportions, the target's are estimated by repeating (Saerens et al. 2002)

    q(y | x) = p(y | x) t(y) / s(y), normalised over y        t(y) = the target's mean of q(y | x)
"""

from collections.abc import Iterator

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.methods.baselines.logistic import Logistic, fit_logistic, held_out_scores
from dasuite.methods.contract import Model, Needs, Task
from dasuite.models.classifiers import LinearScores
from dasuite.numerics.calibration import fitted_sharpness
from dasuite.numerics.rows import softmax

MOST_STEPS, TOLERANCE = 1000, 1e-6


class EM(Logistic):
    """Logistic regression, with the target's class proportions estimated (Saerens et al. 2002)."""

    needs = Needs()

    def fit(self, task: Task) -> Iterator[Model]:
        X, y = task.labelled, task.labels
        plain = fit_logistic(X, y, self.c)
        rows, scores = held_out_scores(X, y, self.c, task.rng())
        sharpness = fitted_sharpness(scores, y[rows]) if len(rows) else 1.0
        source = np.bincount(y) / len(y)
        target = estimated_proportions(sharpness * plain.scores(task.target), source)
        classifier = LinearScores(
            sharpness * plain.weights, sharpness * plain.intercepts + np.log(target / source)
        )
        yield Model(classifier(task.target), classifier)


def estimated_proportions(scores: Matrix, source: Vector) -> Vector:
    """The target's proportions, from log-probabilities that hold at the `source`'s proportions.

    One row at the source's proportions is counted in, so that no class is ruled out for new rows.
    """
    target = source
    for _ in range(MOST_STEPS):
        previous, counts = target, softmax(scores + np.log(target / source)).sum(axis=0)
        target = (counts + source) / (len(scores) + 1)
        if np.abs(target - previous).max() < TOLERANCE:
            break
    return target
