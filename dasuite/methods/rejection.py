"""Open-set answers from a method that has no rule of its own: a threshold on its probabilities."""

from dataclasses import replace

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.errors import InputError
from dasuite.methods.contract import Model
from dasuite.models.classifiers import Classifier, led_by

THRESHOLD_TRAIT = "unknown if the top probability is under halfway from chance to 1"


def with_unknown(probabilities: Matrix) -> Matrix:
    """Add the threshold as a last column, so that it is the largest in a row that is rejected."""
    threshold = (1 + 1 / probabilities.shape[1]) / 2
    extended: Matrix = np.c_[probabilities, np.full(len(probabilities), threshold)]
    extended /= 1 + threshold
    return extended


class Thresholded(Classifier, tag="Thresholded"):
    """`classify` with one more class, for the rows of which it is unsure."""

    classify: Classifier

    def scores(self, rows: Matrix) -> Matrix:
        with np.errstate(divide="ignore"):
            return np.log(with_unknown(self.classify.probabilities(rows)))


def thresholded(model: Model, labels: Labels, probabilities: Matrix) -> Model:
    """`model`, which gave the target these labels and probabilities, with rejection."""
    extended = with_unknown(led_by(probabilities, labels))
    predict = model.predict
    return replace(
        model,
        labels=extended.argmax(axis=1),
        predict=Thresholded(predict) if isinstance(predict, Classifier) else cannot_adjust,
        probabilities=lambda: extended,
    )


def cannot_adjust(rows: Matrix) -> Labels:
    raise InputError(
        "the method gives no probabilities for new rows, so their answers cannot be adjusted; "
        "make its `predict` one of dasuite's classifiers"
    )
