"""Probabilities for the kernel classifiers that regress on one-hot labels."""

import math

from dasuite.arrays import Matrix
from dasuite.models.classifiers import KernelScores

# A class that scores 1 is (classes + 1)^3 times as likely as one that scores 0. The exponent was
# chosen by the log loss of target labels, from 2 to 60 classes. It changes no prediction.
ODDS_EXPONENT = 3


def kernel_scores(landmarks: Matrix, gamma: float, B: Matrix) -> KernelScores:
    """The classifier k(x) B, for B of shape landmarks x classes."""
    return KernelScores(landmarks, gamma, B, ODDS_EXPONENT * math.log(B.shape[1] + 1))
