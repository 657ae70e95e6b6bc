"""Logistic regression, corrected for the target's class proportions.

The probabilities p(y | x) are calibrated on held-out source rows, with a temperature and a bias for
each class (Alexandari et al. 2020). With s their mean over those rows, the target's proportions are
estimated by repeating (Saerens et al. 2002)

    q(y | x) = p(y | x) t(y) / s(y), normalised over y        t(y) = the target's mean of q(y | x)
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import log_softmax

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.methods.baselines.logistic import Logistic, fit_logistic, fits_by_fold
from dasuite.methods.contract import Model, Needs, Task
from dasuite.models.classifiers import LinearScores
from dasuite.numerics.calibration import doubted_labels
from dasuite.numerics.rows import softmax

MOST_STEPS, TOLERANCE = 1000, 1e-6


class EM(Logistic):
    """Logistic regression, with the target's class proportions estimated (Saerens et al. 2002)."""

    needs = Needs()
    tuned = True

    def fit(self, task: Task) -> Iterator[Model]:
        X, y = task.labelled, task.labels
        plain = fit_logistic(X, y, self.c)
        # If no row can be held out, the rows that were fitted must serve.
        fits = fits_by_fold(X, y, self.c, task.rng()) or [(plain, np.arange(len(y)))]
        held_out = np.vstack([fit.scores(X[rows]) for fit, rows in fits])
        labels = np.concatenate([y[rows] for _, rows in fits])
        slope, biases = fitted_slope_and_biases(held_out, labels)
        source = softmax(slope * held_out + biases).mean(axis=0)
        # The target is scored by the same fits. Another fit's scores would differ in their mean,
        # which would pass for a change in the proportions.
        scores = np.vstack([fit.scores(task.target) for fit, _ in fits])
        target = estimated_proportions(slope * scores + biases, source, len(fits))
        intercepts = slope * plain.intercepts + biases + np.log(target / source)
        classifier = LinearScores(slope * plain.weights, intercepts)
        # The runner puts each class's name in the place of its number in braces.
        shares = ", ".join(f"{{{label}}} {share:.1%}" for label, share in enumerate(target))
        yield Model(
            classifier(task.target), classifier, finding=f"estimated class proportions: {shares}"
        )


def fitted_slope_and_biases(scores: Matrix, labels: Labels) -> tuple[float, Vector]:
    """The a and b for which softmax(a scores + b) has the least log loss."""
    from scipy.optimize import minimize

    targets = doubted_labels(labels, np.ones(scores.shape, dtype=bool))

    def loss_and_gradient(parameters: Vector) -> tuple[float, Vector]:
        log_p = log_softmax(parameters[0] * scores + parameters[1:], axis=1)
        errors = np.exp(log_p) - targets
        return -np.vdot(targets, log_p), np.r_[np.vdot(errors, scores), errors.sum(axis=0)]

    classes = scores.shape[1]
    bounds = [(0, None)] + [(None, None)] * classes
    best = minimize(loss_and_gradient, np.r_[1.0, np.zeros(classes)], jac=True, bounds=bounds).x
    return best[0], best[1:]


def estimated_proportions(scores: Matrix, source: Vector, repeats: int = 1) -> Vector:
    """The target's proportions, from log-probabilities that hold at the `source`'s proportions.

    Each row is scored `repeats` times. One row at the source's proportions is counted in, so that
    no class is ruled out for new rows.
    """
    target = source
    for _ in range(MOST_STEPS):
        previous, counts = target, softmax(scores + np.log(target / source)).sum(axis=0)
        target = (counts + repeats * source) / (len(scores) + repeats)
        if np.abs(target - previous).max() < TOLERANCE:
            break
    return target
