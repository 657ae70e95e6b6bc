"""A scale at which scores that are not log-probabilities can stand in for them."""

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.numerics.calibration import evenly_spaced, fitted_sharpness

FITTED_ROWS = 100  # are enough to fit one number


def capped_sharpness(scores: Matrix, labels: Labels | None, spread: float) -> float:
    """The factor that gives a typical row of `scores` a standard deviation of spread (1 - 1/C).

    `scores` is rows x C. If a smaller factor makes the rows' `labels` likelier, it is that one. A
    larger one is not taken: few rows, or rows of another domain, cannot justify it.
    """
    deviation = float(np.sqrt(scores.var(axis=1).mean()))
    if deviation == 0:
        return 1.0
    cap: float = spread * (1 - 1 / scores.shape[1]) / deviation
    if labels is None:
        return cap
    sample = evenly_spaced(len(labels), FITTED_ROWS)
    return cap * min(1.0, fitted_sharpness(cap * scores[sample], labels[sample]))
