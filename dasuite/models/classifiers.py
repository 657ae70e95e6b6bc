"""Fitted classifiers. Each gives labels, and probabilities whose largest is that label."""

from abc import ABC, abstractmethod

import numpy as np

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.fitted import Fitted, Map
from dasuite.numerics.kernels import rbf, squared_distances
from dasuite.numerics.neighbours import nearest
from dasuite.numerics.rows import blocks, softmax

BLOCK_COLUMNS = 128  # a nominal width, which makes a block about a thousand rows


class Classifier(Fitted, ABC):
    """Calling it labels rows. What it gives for one row does not depend on the others."""

    @abstractmethod
    def scores(self, rows: Matrix) -> Matrix:
        """Rows x classes: the log-probabilities, up to a constant in each row."""

    def __call__(self, rows: Matrix) -> Labels:
        return np.concatenate([self.scores(part).argmax(axis=1) for part in _parts(rows)])

    def probabilities(self, rows: Matrix) -> Matrix:
        scores = np.vstack([self.scores(part) for part in _parts(rows)])
        return led_by(softmax(scores), self(rows))


def led_by(probabilities: Matrix, labels: Labels) -> Matrix:
    """In place: where a row's label does not lead, it draws level with the leader and wins."""
    rows = np.flatnonzero(probabilities.argmax(axis=1) != labels)
    leaders = probabilities[rows].max(axis=1)
    probabilities[rows, labels[rows]] = leaders * (1 + 1e-9)
    probabilities[rows] /= probabilities[rows].sum(axis=1, keepdims=True)
    return probabilities


def _parts(rows: Matrix) -> list[Matrix]:
    return [rows[block] for block in blocks(len(rows), BLOCK_COLUMNS)] or [rows]


class Embedded(Classifier):
    """`classify` after `embed`."""

    embed: Map
    classify: Classifier

    def scores(self, rows: Matrix) -> Matrix:
        return self.classify.scores(self.embed(rows))

    def __call__(self, rows: Matrix) -> Labels:
        return self.classify(self.embed(rows))

    def probabilities(self, rows: Matrix) -> Matrix:
        return self.classify.probabilities(self.embed(rows))


class LinearScores(Classifier):
    """xW + b, for W of shape width x classes."""

    weights: Matrix
    intercepts: Vector

    def scores(self, rows: Matrix) -> Matrix:
        return rows @ self.weights + self.intercepts


class KernelScores(Classifier):
    """k(x) B times `sharpness`, k(x) being the Gaussian kernel between x and each landmark."""

    landmarks: Matrix
    gamma: float
    weights: Matrix  # B: landmarks x classes
    sharpness: float = 1.0

    def scores(self, rows: Matrix) -> Matrix:
        return self.sharpness * (rbf(rows, self.landmarks, self.gamma) @ self.weights)


class NearestRow(Classifier):
    """1-NN, the first reference winning a tie."""

    references: Matrix
    labels: Labels
    classes: int

    def __call__(self, rows: Matrix) -> Labels:
        return self.labels[nearest(rows, self.references)]

    def scores(self, rows: Matrix) -> Matrix:
        distances = np.full((self.classes, len(rows)), np.inf)
        np.minimum.at(distances, self.labels, squared_distances(self.references, rows))
        scores: Matrix = -np.log(distances.T + np.finfo(float).tiny)
        return scores


class PairwiseVote(Classifier):
    """A hyperplane for each pair of the `trained` classes votes for one of the two."""

    normals: Matrix
    intercepts: Vector
    trained: Labels
    classes: int

    def scores(self, rows: Matrix) -> Matrix:
        first, second = (self.trained[side] for side in np.triu_indices(len(self.trained), 1))
        winners = np.where(rows @ self.normals.T + self.intercepts > 0, first, second)
        votes = np.full((len(rows), self.classes), -np.inf)
        votes[:, self.trained] = 0
        np.add.at(votes, (np.arange(len(rows))[:, None], winners), 1)
        return votes
