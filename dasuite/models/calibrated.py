"""Probabilities for a classifier whose scores are not log-probabilities."""

from functools import cached_property
from typing import Annotated

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.models.classifiers import Classifier
from dasuite.numerics.calibration import evenly_spaced, fitted_sharpness

SAMPLE_ROWS = 64  # This many rows are enough to fit one number.
MOST_SPREAD = 2.5  # It was chosen by the log loss of target labels, and changes no prediction.


class Calibrated(Classifier, tag="Sharpened"):
    """Temperature scaling of `classify`, with a limit on how confident it can become.

    The scores are multiplied by the factor that makes the `labels` of `sample` likeliest. Training
    rows, or rows of another domain, cannot justify a large factor. So it is at most the one that
    gives a typical row's C scores a standard deviation of spread (1 - 1/C).
    """

    classify: Annotated[Classifier, "classes x width"]
    sample: Annotated[Matrix, "rows x classes"]  # the scores of some labelled rows
    labels: Annotated[Labels, "rows"] | None  # Without them, the factor is the limit.
    spread: float = MOST_SPREAD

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


def calibrated(classify: Classifier, rows: Matrix, labels: Labels) -> Calibrated:
    """Calibrate on a sample of the rows that it was trained on."""
    sample = evenly_spaced(len(rows), SAMPLE_ROWS)
    return Calibrated(classify, classify.scores(rows[sample]), labels[sample])
