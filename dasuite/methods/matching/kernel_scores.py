"""Probabilities for the classifiers that regress on one-hot labels."""

from dasuite.arrays import Matrix
from dasuite.models.classifiers import KernelScores


def kernel_scores(landmarks: Matrix, gamma: float, B: Matrix) -> KernelScores:
    return KernelScores(landmarks, gamma, B, 8.0)
