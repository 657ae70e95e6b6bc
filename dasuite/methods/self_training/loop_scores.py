"""How `loop` scores rows in one state of its space: two ridge fits, the nearest rows and a graph.

Rows are stacked as source, shots, unlabelled target. A label is its probabilities less 1 / C.
"""

from dataclasses import dataclass

import numpy as np

from dasuite.arrays import Indices, Labels, Matrix, Vector
from dasuite.methods.self_training.loop_alignment import TINY, class_average, purity
from dasuite.methods.self_training.loop_space import Space
from dasuite.models.classifiers import Classifier, Embedded, KernelScores, LinearScores
from dasuite.models.maps import UnitRows
from dasuite.numerics.graphs import rank_graph
from dasuite.numerics.kernels import rbf
from dasuite.numerics.leave_one_out import LeaveOneOutRidge, best_penalty
from dasuite.numerics.neighbours import k_nearest
from dasuite.numerics.ridge import add_to_diagonal
from dasuite.numerics.rows import blocks, squared_lengths, unit_rows

GAMMA, KERNEL_PENALTY = 0.75, 0.3
JITTER = 1e-3  # keeps the landmarks' kernel invertible when some of them coincide
LINEAR_PENALTIES = np.geomspace(1e-4, 100, 13)
CAUTION = 3  # another domain needs more of a penalty than the source's own rows ask for
NEAREST_WEIGHT = 0.5
HUB_DISCOUNT = 0.5
MOST_SMOOTH, TRUSTED_SMOOTH = 0.98, 0.5
SPARSENESS, MOST_SPARSE = 220, 0.35  # weighs the distance between neighbours against a class's rows


@dataclass(frozen=True)
class Fit:
    """One ridge regression's coefficients, and every row's scores with its own label left out."""

    coefficients: Matrix
    scores: Matrix


class Scorer:
    """Z holds the rows' views, which the kernel, the nearest rows and the graph all use."""

    def __init__(self, space: Space, labels: Labels, marks: Indices, neighbours: int) -> None:
        X, sources = np.vstack([space.source, space.target]), len(space.source)
        self.views, self.marks = space.views(), marks
        self.Z, self.directions = self.views(X), unit_rows(X)
        self.K = rbf(self.Z, self.Z[marks], GAMMA)
        self.nearest = closeness_to_classes(self.Z[len(labels) :], self.Z[: len(labels)], labels)
        self.graph = rank_graph(self.Z[sources:], neighbours)
        self.smooth = smoothing(self.Z[:sources], labels[:sources], self.Z[sources:])
        self.ridges: list[LeaveOneOutRidge] = []

    def linear_penalty(self, Y: Matrix, weights: Vector) -> float:
        return CAUTION * best_penalty(self.directions[: len(Y)], Y, weights, LINEAR_PENALTIES)

    def fits(self, Y: Matrix, weights: Vector, linear_penalty: float) -> list[Fit]:
        """The kernel's and the linear fit to Y, which labels the first rows."""
        if not self.ridges or len(self.ridges[0].weights) != len(Y):
            P = KERNEL_PENALTY * add_to_diagonal(self.K[self.marks], JITTER)
            identity = np.eye(self.directions.shape[1])
            self.ridges = [
                LeaveOneOutRidge(self.K, weights[: len(Y)], P),
                LeaveOneOutRidge(self.directions, weights[: len(Y)], linear_penalty * identity),
            ]
        return [Fit(B := ridge.coefficients(Y), ridge.left_out(Y, B)) for ridge in self.ridges]

    def classifiers(self, fits: list[Fit], mix: "Mix") -> tuple[Classifier, ...]:
        """Their scores for rows in the space's coordinates sum to `mix.of(fits)`."""
        kernel, linear = mix.kernel * fits[0].coefficients, (1 - mix.kernel) * fits[1].coefficients
        return (
            Embedded(self.views, KernelScores(self.Z[self.marks], GAMMA, kernel)),
            Embedded(UnitRows(), LinearScores(linear, np.zeros(linear.shape[1]))),
        )


@dataclass(frozen=True)
class Mix:
    """The kernel's weight beside the linear fit, and the nearest rows' weight beside both."""

    kernel: float
    nearest: float

    @classmethod
    def chosen(cls, fits: list[Fit], ys: Labels, smooth: float, coverage: float) -> "Mix":
        """Each fit counts by its odds of labelling a source row rightly.

        Views that miss much of the variance may follow something other than the classes, such as
        a review's topic. They then count only as far as their neighbours are trusted.
        """
        right = [
            class_average(1.0 * (fit.scores[: len(ys)].argmax(axis=1) == ys), ys) for fit in fits
        ]
        kernel, linear = (((accuracy + 0.02) / (1.02 - accuracy)) ** 2 for accuracy in right)
        trust, share = min(1, smooth / TRUSTED_SMOOTH), kernel / (kernel + linear)
        local, nearest = share * max(trust, coverage) ** 2, NEAREST_WEIGHT * share * trust**2
        return cls((local - nearest) / (1 - nearest), nearest)

    def of(self, fits: list[Fit]) -> Matrix:
        return self.kernel * fits[0].scores + (1 - self.kernel) * fits[1].scores

    def with_nearest(self, scores: Matrix, nearest: Matrix) -> Matrix:
        return (1 - self.nearest) * scores + self.nearest * size(scores) / size(nearest) * nearest


def smoothing(Zs: Matrix, ys: Labels, Zt: Matrix) -> float:
    """The neighbours' weight in a row's score, from unit rows.

    It is high only if neighbours share their class in the source, lie close in the target, and are
    few beside a class's rows.
    """
    if len(Zt) < 2:
        return 0.0
    classes, pure = int(ys.max()) + 1, purity(Zs, ys)
    odds_against: float = (1 - pure) / (1 + (classes - 1) * pure)  # of one given other class
    distance = float(np.median(squared_lengths(Zt - Zt[k_nearest(Zt, None, 1)[:, 0]]))) / 2
    class_size = len(Zt) / classes
    sparseness = min(SPARSENESS * distance / class_size, MOST_SPARSE)
    smooth = min(1 - max(float(np.sqrt(odds_against)), distance, sparseness), MOST_SMOOTH)
    # A weak graph adds more of its own bias than it takes away noise.
    smooth = np.clip(2 * smooth - TRUSTED_SMOOTH, 0, max(smooth, 0))
    return float(smooth * min(1, class_size / 10))


def closeness_to_classes(queries: Matrix, references: Matrix, labels: Labels) -> Matrix:
    """Each query's best cosine with a reference of each class, centred over the classes.

    A reference loses part of its own best cosine, so that one that is near everything claims less.
    """
    grouped, sizes = references[np.argsort(labels, kind="stable")], np.bincount(labels)
    parts = list(blocks(len(queries), len(references)))
    hubs = np.full(len(grouped), -1.0)
    for part in parts:
        np.maximum(hubs, (queries[part] @ grouped.T).max(axis=0), out=hubs)
    best = np.empty((len(queries), len(sizes)))
    for part in parts:
        cosines = queries[part] @ grouped.T - HUB_DISCOUNT * hubs
        best[part] = np.maximum.reduceat(cosines, np.cumsum(sizes) - sizes, axis=1)
    centred: Matrix = best - best.mean(axis=1, keepdims=True)
    return centred


def confidence(scores: Matrix) -> float:
    """The mean top score, where 1 is that of a certain label."""
    return max(float(scores.max(axis=1).mean()) / (1 - 1 / max(scores.shape[1], 2)), 0.01)


def size(scores: Matrix) -> float:
    """The root mean square, which is never 0."""
    return float(np.sqrt(np.mean(scores**2))) + TINY
