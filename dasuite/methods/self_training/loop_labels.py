"""How `loop` turns scores into soft labels, and what it assumes about class proportions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.methods.self_training.loop_alignment import TINY, Alignment
from dasuite.methods.self_training.loop_scores import confidence, size
from dasuite.numerics.calibration import evenly_spaced
from dasuite.numerics.rows import softmax

SLOPES, CALIBRATION_ROWS = np.geomspace(0.1, 10, 21), 600
# The weight of log proportions in a decision. 1 serves accuracy best, and 0 balanced accuracy.
PRIOR_WEIGHT = 0.5
MOST_DOUBT, BALANCE_STEPS = 3.0, 20
DEPARTURE = (0.35, 0.5)  # over this total variation from the usual proportions, counts take over
COUNT_WEIGHT = 0.3
UNTRUSTED = (0.05, 0.12)  # below this trust, the expected proportions have their full weight
REGULARITY = 8.0  # the weight of most classes having had their expected sizes


class SoftLabels(NamedTuple):
    Q: Matrix  # softmax(scores / temperature)
    scores: Matrix
    b: Vector  # the part of `scores` that draws classes towards their expected sizes


@dataclass(frozen=True)
class Labeller:
    usual: Vector
    expected: Vector
    counts: Vector  # how many of the target's rows each row stands for
    temperature: float  # at which standardised scores are log-likelihoods
    doubt: float  # the odds against the first scores
    balance: float  # the user's weight on the expected proportions

    @classmethod
    def of(
        cls,
        aligned: Alignment,
        counts: Vector,
        source: Matrix,
        ys: Labels,
        target: Matrix,
        pure: float,
        smooth: float,
        balance: float,
    ) -> "Labeller":
        """From the scores that the labelled rows alone give to the `source` and the `target`."""
        in_source, in_target = confidence(source), confidence(target)
        temperature = max(1, in_source / in_target) / calibrated_slope(source / size(source), ys)
        # The less the scores can be trusted, the more is left to the expected proportions.
        trust = np.clip(in_target * pure, 0.01, 1)
        # Classes that are unequal by nature, as faults are, vary too much to be held to.
        inequality = 1 - len(aligned.usual) * aligned.usual.min()
        doubt = float(np.clip((1 - trust) / trust - inequality, 0, MOST_DOUBT))
        # One class can flood another under strong smoothing, across the lone threshold between
        # two, or when the scores say almost nothing, as from a few noisy rows per class.
        doubt *= max(smooth**2, 2 / len(aligned.usual), float(np.interp(trust, UNTRUSTED, (1, 0))))
        return cls(aligned.usual, aligned.proportions, counts, temperature, doubt, balance)

    def __call__(self, scores: Matrix, softness: float, previous: SoftLabels | None) -> SoftLabels:
        """softmax((scores + prior + b) / T), for b = strength (expected - resulting) / usual.

        That b is bounded, so a class that the target lacks can stay empty. Where the `previous`
        labels were far from the usual proportions in spite of it, their own count takes over.
        """
        scores = scores / size(scores)
        sharpest = PRIOR_WEIGHT * self.temperature
        prior = sharpest * np.log(self.expected + 0.02 * self.usual)
        strength = self.balance * self.doubt
        if previous is not None:
            sizes = np.bincount(previous.Q.argmax(axis=1), self.counts, len(prior))
            counted = sizes / sizes.sum()
            departure = np.interp(np.abs(counted - self.usual).sum() / 2, DEPARTURE, (0, 1))
            prior += departure * COUNT_WEIGHT * np.log(counted / self.usual + 0.1)
            # Where most of many classes get just their expected rows, so should the rest.
            miss = np.median(np.abs(counted / self.usual - 1))
            strength += (
                self.balance * REGULARITY * max(0, 1 - 4 / len(prior)) / (1 + (miss / 0.03) ** 2)
            )
            strength *= 1 - departure

        T, b = softness * sharpest, np.zeros(len(prior)) if previous is None else previous.b.copy()
        for _ in range(BALANCE_STEPS):
            Q = softmax((scores + (prior + b)) / T)
            resulting = self.counts @ Q / self.counts.sum()
            wanted = strength * (self.expected - resulting) / self.usual
            b += (wanted - b) / (1 + strength * np.maximum(resulting / self.usual, 0.5) / T)
        scores += prior + b
        return SoftLabels(softmax(scores / T), scores, b)


def matching_intercepts(scores: Matrix, P: Matrix) -> Vector:
    """The b for which softmax(scores + b) has about the column sums of the probabilities P."""
    b = np.zeros(P.shape[1])
    for _ in range(BALANCE_STEPS):
        b += np.log((P.sum(axis=0) + TINY) / (softmax(scores + b).sum(axis=0) + TINY))
    return b


def calibrated_slope(scores: Matrix, labels: Labels) -> float:
    """The a for which softmax(a scores + log proportions) makes the labels likeliest."""
    prior, rows = np.log(np.bincount(labels)), evenly_spaced(len(labels), CALIBRATION_ROWS)
    given = np.arange(len(rows)), labels[rows]
    # The floor keeps a few mislabelled rows from deciding it.
    likelihoods = [np.log(softmax(a * scores[rows] + prior)[given] + 1e-3).sum() for a in SLOPES]
    return float(SLOPES[np.argmax(likelihoods)])
