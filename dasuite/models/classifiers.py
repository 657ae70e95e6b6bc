"""Fitted classifiers. Each gives labels, and probabilities whose largest is that label."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Annotated, TypeAlias

import numpy as np

from dasuite.arrays import AnyArray, Labels, Matrix, Vector
from dasuite.fitted import Fitted, Map, fitting
from dasuite.numerics.calibration import evenly_spaced, fitted_sharpness
from dasuite.numerics.kernels import kernel_times
from dasuite.numerics.neighbours import nearest, squared_distances_to_classes
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.rows import in_blocks, softmax

BLOCK_COLUMNS = 128  # a nominal width, which makes a block about a thousand rows
EMBEDDED_ROWS = 4096  # Rows are embedded this many at a time, as an embedding can be very wide.
LEFT_OUT_ROWS = 1000  # the most references that are left out in turn to calibrate 1-NN
# This fraction of a typical squared distance between neighbours is added to every squared distance,
# so that a duplicate of a reference does not get a probability of 1.
DISTANCE_FLOOR = 0.02
LEAST_PROBABILITY = 1e-12  # in a mixture, so that its logarithm is finite


class Classifier(Fitted, ABC):
    """Call it to label rows. What it gives for one row does not depend on the others."""

    @abstractmethod
    def scores(self, rows: Matrix) -> Matrix:
        """Rows x classes: the log-probabilities, up to a constant in each row."""

    def __call__(self, rows: Matrix) -> Labels:
        return np.concatenate(self._by_block(lambda part: self.scores(part).argmax(axis=1), rows))

    def probabilities(self, rows: Matrix) -> Matrix:
        scores = np.vstack(self._by_block(self.scores, rows))
        has_own_labels = type(self).__call__ is not Classifier.__call__
        return led_by(softmax(scores), self(rows) if has_own_labels else scores.argmax(axis=1))

    def _by_block(self, work: Callable[[Matrix], AnyArray], rows: Matrix) -> list[AnyArray]:
        return [work(part) for part in in_blocks(rows, BLOCK_COLUMNS)]


# A part that scores the same classes as the whole, which loading checks.
SameClasses: TypeAlias = Annotated[Classifier, "classes"]


def led_by(probabilities: Matrix, labels: Labels) -> Matrix:
    """Where a row's label is not its most probable class, raise it just above that, in place."""
    rows = np.flatnonzero(probabilities.argmax(axis=1) != labels)
    leaders = probabilities[rows].max(axis=1)
    probabilities[rows, labels[rows]] = leaders * (1 + 1e-9)
    probabilities[rows] /= probabilities[rows].sum(axis=1, keepdims=True)
    return probabilities


class Embedded(Classifier, tag="Embedded"):
    """Applies `embed` to the rows, and then `classify`."""

    embed: Map
    classify: SameClasses

    def scores(self, rows: Matrix) -> Matrix:
        return np.vstack([self.classify.scores(part) for part in self._embedded(rows)])

    def __call__(self, rows: Matrix) -> Labels:
        return np.concatenate([self.classify(part) for part in self._embedded(rows)])

    def probabilities(self, rows: Matrix) -> Matrix:
        return np.vstack([self.classify.probabilities(part) for part in self._embedded(rows)])

    def _embedded(self, rows: Matrix) -> Iterator[Matrix]:
        for part in in_blocks(rows, BLOCK_COLUMNS, EMBEDDED_ROWS):
            yield fitting(self.classify, self.embed(fitting(self.embed, part)))


class LinearScores(Classifier, tag="LinearScores"):
    """xW + b, for W of shape width x classes."""

    weights: Annotated[Matrix, "width x classes"]
    intercepts: Annotated[Vector, "classes"]

    def scores(self, rows: Matrix) -> Matrix:
        return rows @ self.weights + self.intercepts


class KernelScores(Classifier, tag="KernelScores"):
    """k(x) B times `sharpness`, k(x) being the Gaussian kernel between x and each landmark."""

    landmarks: Annotated[Matrix, "landmarks x width"]
    gamma: float
    weights: Annotated[Matrix, "landmarks x classes"]  # B
    sharpness: float = 1.0

    def scores(self, rows: Matrix) -> Matrix:
        return self.sharpness * kernel_times("rbf", rows, self.landmarks, self.gamma, self.weights)


class SummedScores(Classifier, tag="SummedScores"):
    """`sharpness` times the sum of the parts' scores, plus `intercepts`."""

    parts: tuple[SameClasses, ...]
    sharpness: float
    intercepts: Annotated[Vector, "classes"]

    def scores(self, rows: Matrix) -> Matrix:
        return self.sharpness * sum(part.scores(rows) for part in self.parts) + self.intercepts


class Mixture(Classifier, tag="Mixture"):
    """The mean of two classifiers' probabilities, in which the first has `weight`."""

    first: SameClasses
    second: SameClasses
    weight: float

    def scores(self, rows: Matrix) -> Matrix:
        first, second = self.first.probabilities(rows), self.second.probabilities(rows)
        return np.log(self.weight * first + (1 - self.weight) * second + LEAST_PROBABILITY)

    def _by_block(self, work: Callable[[Matrix], AnyArray], rows: Matrix) -> list[AnyArray]:
        """A mixture does enough work on a block to repay a thread."""
        return in_parallel(work, in_blocks(rows, BLOCK_COLUMNS))


class NearestRow(Classifier, tag="NearestRow"):
    """1-NN, the first reference winning a tie.

    A class's probability is proportional to (d^2 + floor)^-sharpness, d being the distance to its
    nearest reference. Unless `sharpness` is given, both come from leaving references out in turn.
    """

    references: Annotated[Matrix, "references x width"]
    labels: Annotated[Labels, "references"]
    classes: int
    sharpness: float | None = None

    def __call__(self, rows: Matrix) -> Labels:
        return self.labels[nearest(rows, self.references)]

    def scores(self, rows: Matrix) -> Matrix:
        floor, sharpness = self._calibration
        squares = squared_distances_to_classes(rows, self.references, self.labels, self.classes)
        return sharpness * log_closeness(squares + floor)

    @cached_property
    def _calibration(self) -> tuple[float, float]:
        """The floor and the sharpness."""
        if self.sharpness is not None:
            return 0.0, self.sharpness
        left_out = evenly_spaced(len(self.labels), LEFT_OUT_ROWS)
        squares = squared_distances_to_classes(
            self.references[left_out], self.references, self.labels, self.classes, left_out
        )
        # Duplicates are at distance 0, so the floor follows the distance to the second class too.
        two_nearest = np.sort(squares, axis=1)[:, :2]
        floor = (
            DISTANCE_FLOOR * float(two_nearest[np.isfinite(two_nearest)].sum()) / two_nearest.size
        )
        return floor, fitted_sharpness(log_closeness(squares + floor), self.labels[left_out])


def log_closeness(squared_distances: Matrix) -> Matrix:
    return -np.log(squared_distances + np.finfo(float).tiny)
