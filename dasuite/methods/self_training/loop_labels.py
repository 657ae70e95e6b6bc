"""How `loop` turns scores into probabilities, and what it expects of the class proportions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.methods.self_training.loop_constants import TINY, Constants
from dasuite.methods.self_training.loop_scores import rms
from dasuite.methods.self_training.loop_space import Space
from dasuite.models.classifiers import Classifier
from dasuite.numerics.calibration import fitted_sharpness
from dasuite.numerics.rows import softmax


class SummedScores(Classifier, tag="SummedScores"):
    """`sharpness` times the sum of the parts' scores, plus `intercepts`."""

    parts: tuple[Classifier, ...]
    sharpness: float
    intercepts: Vector

    def scores(self, rows: Matrix) -> Matrix:
        total: Matrix = np.sum([part.scores(rows) for part in self.parts], axis=0)
        return self.sharpness * total + self.intercepts


class Labelling(NamedTuple):
    probabilities: Matrix  # calibrated, for the user
    soft_labels: Matrix  # sharper, for the next fit
    bias: Vector  # what was added to each class's scores to draw it towards its expected size


@dataclass(frozen=True)
class Labeller:
    expected: Vector  # class proportions
    counts: Vector  # how many equal rows of the target each row stands for
    slope: float  # turns scores with a root mean square of 1 into log-likelihoods
    pull: float  # towards the expected proportions
    source_errors: int  # how many source rows are labelled wrongly from all labels but their own
    constants: Constants

    @classmethod
    def fit(
        cls, space: Space, source: Matrix, target: Matrix, counts: Vector, balance: float
    ) -> "Labeller":
        """Calibrate on the scores that the labelled rows alone give to the source and target."""
        ys, sizes = space.source_labels, np.bincount(space.source_labels)
        # Class sizes that are nearly equal are expected to be equal.
        imbalance = np.log(sizes).var()
        expected = sizes ** (imbalance / (imbalance + space.constants.chance_imbalance))
        expected /= expected.sum()

        # Likelihoods are probabilities under equal class sizes, so the rows are resampled to those.
        rows = np.searchsorted(balancing_weights(ys).cumsum(), np.arange(len(ys)) + 0.5)
        slope = fitted_sharpness(source[rows] / rms(source), ys[rows])
        errors = int(np.sum(np.argmax(slope * source / rms(source) + np.log(sizes), axis=1) != ys))
        slope *= min(1, confidence(target) / confidence(source))

        # The less the scores can be trusted, the more is left to the expected proportions.
        pull = -balance * np.log(np.clip(confidence(target) * space.purity, 1 / len(ys), 1))
        return cls(expected, counts, slope, pull, errors, space.constants)

    def __call__(self, scores: Matrix, previous: Labelling | None) -> Labelling:
        """Draw the labels towards the expected proportions.

        If the `previous` labels were far from those in spite of that, their own become the prior.
        """
        scores, prior, pull = scores / rms(scores), self.expected, self.pull
        bias: Vector = np.zeros(len(prior))
        if previous is not None:
            bias = previous.bias
            sizes = np.bincount(previous.soft_labels.argmax(axis=1), self.counts, len(prior))
            if np.abs(sizes / sizes.sum() - prior).sum() / 2 > self.constants.largest_departure:
                prior, pull = sizes + 1.0, 0
        sharper = self.constants.sharpening * self.slope
        soft_labels, bias = self._posterior(scores, sharper, prior, pull, bias)
        probabilities, _ = self._posterior(scores, self.slope, prior, pull, bias)
        return Labelling(probabilities, soft_labels, bias)

    def _posterior(
        self, scores: Matrix, slope: float, prior: Vector, pull: float, bias: Vector
    ) -> tuple[Matrix, Vector]:
        """P = softmax(slope (scores + b) + log prior), and b = pull (1 - P's mean / expected).

        The search starts at `bias`. b is at most `pull`, so a class that is absent can stay empty.
        """
        for _ in range(self.constants.steps):
            P = softmax(slope * (scores + bias) + np.log(prior))
            excess = self.counts @ P / self.counts.sum() / self.expected
            # Newton's step, with a bound on the derivative that keeps it from overshooting.
            bias = bias + (pull * (1 - excess) - bias) / (1 + pull * slope * np.maximum(excess, 1))
        return P, bias

    def for_new_rows(
        self, parts: tuple[Classifier, ...], scores: Matrix, probabilities: Matrix
    ) -> SummedScores:
        """Shift the `scores` that `parts` give the target to the class sizes of `probabilities`."""
        sharpness, intercepts = self.slope / rms(scores), np.zeros(len(self.expected))
        wanted = self.counts @ probabilities + TINY
        for _ in range(self.constants.steps):
            found = self.counts @ softmax(sharpness * scores + intercepts) + TINY
            intercepts += np.log(wanted / found)
        return SummedScores(parts, sharpness, intercepts)


def balancing_weights(labels: Labels) -> Vector:
    """Weights with a mean of 1, under which every class weighs the same."""
    sizes = np.bincount(labels)
    weights: Vector = sizes.mean() / sizes[labels]
    return weights


def confidence(scores: Matrix) -> float:
    """The mean top score, where 1 is that of a certain label."""
    return max(float(scores.max(axis=1).mean()) / (1 - 1 / max(scores.shape[1], 2)), TINY)
