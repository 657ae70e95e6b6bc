"""A scale at which scores that are not log-probabilities can stand in for them."""

from functools import cached_property

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.models.classifiers import Classifier
from dasuite.numerics.calibration import fitted_sharpness

SAMPLE_ROWS = 64  # are enough to fit one number


class Sharpened(Classifier, tag="Sharpened"):
    """`classify`'s scores times one factor, which is fitted when probabilities are first wanted.

    It gives a typical row of `sample` (rows x C) a standard deviation of spread (1 - 1/C). If a
    smaller factor makes those rows' `labels` likelier, it is that one. A larger one is not taken:
    few rows, or rows of another domain, cannot justify it.
    """

    classify: Classifier
    sample: Matrix  # scores like those that `classify` gives
    labels: Labels | None
    spread: float

    @cached_property
    def factor(self) -> float:
        deviation = float(np.sqrt(self.sample.var(axis=1).mean()))
        if deviation == 0:
            return 1.0
        cap: float = self.spread * (1 - 1 / self.sample.shape[1]) / deviation
        if self.labels is None:
            return cap
        return cap * min(1.0, fitted_sharpness(cap * self.sample, self.labels))

    def scores(self, rows: Matrix) -> Matrix:
        return self.factor * self.classify.scores(rows)

    def __call__(self, rows: Matrix) -> Labels:
        return self.classify(rows)
