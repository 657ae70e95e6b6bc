"""Predicting as if the classes were equally common, for any method that gives probabilities."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.methods.contract import Model
from dasuite.methods.rejection import cannot_adjust
from dasuite.models.classifiers import Classifier

TINY = 1e-100  # It keeps a probability of 0 from being a divisor.


def divided(probabilities: Matrix, priors: Vector) -> Matrix:
    """Each class's probability over its prior. A further column, for `unknown`, keeps its share."""
    known, rest = np.hsplit(probabilities, [len(priors)])
    ratios = known / (priors + TINY)
    scales = known.sum(axis=1) / (ratios.sum(axis=1) + TINY)
    return np.hstack([ratios * scales[:, None], rest])


class EqualPriors(Classifier, tag="EqualPriors"):
    classify: Classifier
    priors: Annotated[Vector, "known"]

    def scores(self, rows: Matrix) -> Matrix:
        with np.errstate(divide="ignore"):
            return np.log(divided(self.classify.probabilities(rows), self.priors))


def with_equal_priors(model: Model, probabilities: Matrix, priors: Vector) -> Model:
    """`model`, which gave the target these probabilities, with each divided by its prior."""
    found, predict = divided(probabilities, priors), model.predict
    return replace(
        model,
        labels=found.argmax(axis=1),
        predict=EqualPriors(predict, priors) if isinstance(predict, Classifier) else cannot_adjust,
        probabilities=lambda: found,
    )
