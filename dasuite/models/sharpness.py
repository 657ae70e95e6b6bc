"""A scale at which scores that are not log-probabilities can stand in for them."""

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.numerics.rows import softmax

NEWTON_STEPS = 4  # on the log loss; each at most quarters the factor, so it stays positive


def sharpness(scores: Matrix, labels: Labels | None, spread: float) -> float:
    """The factor that gives a typical row of `scores` a standard deviation of spread (1 - 1/C).

    `scores` is rows x C. If a smaller factor makes the rows' `labels` likelier, it is that one. A
    larger one is not taken: few rows, or rows of another domain, cannot justify it.
    """
    deviation = float(np.sqrt(scores.var(axis=1).mean()))
    if deviation == 0:
        return 1.0
    most: float = spread * (1 - 1 / scores.shape[1]) / deviation
    if labels is None:
        return most
    relative = scores - scores[np.arange(len(scores)), labels, None]
    factor = most
    for _ in range(NEWTON_STEPS):
        weighted = softmax(factor * relative) * relative
        means = weighted.sum(axis=1)
        slope, curvature = means.sum(), np.vdot(weighted, relative) - means @ means
        if curvature <= 0 or (factor == most and slope <= 0):
            break
        factor = np.clip(factor - slope / curvature, factor / 4, most)
    return float(factor)
