"""How `loop` labels rows: from regressions, nearest rows and a graph to probabilities.

Rows are stacked as source, shots, unlabelled target. Y holds the first rows' class probabilities.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dasuite.arrays import Indices, Labels, Matrix, Vector
from dasuite.methods.self_training.loop_constants import TINY, Constants
from dasuite.methods.self_training.loop_space import Space, balanced_error
from dasuite.models.classifiers import Classifier, Embedded, KernelScores, LinearScores
from dasuite.models.maps import UnitRows
from dasuite.numerics.calibration import fitted_sharpness
from dasuite.numerics.graphs import edges, inverse_degrees, scaled_both_ways
from dasuite.numerics.kernels import rbf
from dasuite.numerics.neighbours import k_nearest
from dasuite.numerics.ridge import add_to_diagonal, inverse_root, times_triangle
from dasuite.numerics.rows import blocks, by_column, softmax, squared_lengths, unit_rows


class Fit(NamedTuple):
    coefficients: Matrix
    scores: Matrix  # of each row that is scored, from all labels but its own


class LeaveOneOutRidge:
    """B = argmin sum_i w_i |x_i B - y_i|^2 + tr(B'PB), for one X, w and P and many Y.

    With the leverage h_i = w_i x_i (X'WX + P)^-1 x_i', the fit to row i when it is left out is
    (x_i B - h_i y_i) / (1 - h_i). The rows of X before `start` are only fitted, and those beyond
    the ones that have a weight are only scored.
    """

    def __init__(self, X: Matrix, weights: Vector, P: Matrix, start: int = 0) -> None:
        self.X, self.weights, self.start = X, weights[:, None], start
        scaled = X[: len(weights)] * np.sqrt(self.weights)
        self.root = inverse_root(scaled.T @ scaled + P)
        self.leverage = squared_lengths(times_triangle(self.root, scaled[start:].T).T)[:, None]

    def fit(self, Y: Matrix) -> Fit:
        whitened = times_triangle(self.root, self.X[: len(Y)].T @ (self.weights * Y))
        B = times_triangle(self.root, whitened, transposed=True)
        scores, own = self.X[self.start :] @ B, Y[self.start :]
        scores[: len(own)] = (scores[: len(own)] - self.leverage * own) / (1 - self.leverage)
        return Fit(B, scores)


class Scorer:
    """All that depends on the space and not on the target's labels."""

    def __init__(self, space: Space, labels: Labels, landmarks: Indices, neighbours: int) -> None:
        X = np.vstack([space.source, space.target])
        self.space, self.landmarks = space, landmarks
        self.Z, self.directions = space.views(X), unit_rows(X)
        self.K = rbf(self.Z, self.Z[landmarks], space.constants.gamma)
        labelled, unlabelled = np.split(self.Z, [len(labels)])
        self.nearest = class_closeness(unlabelled, labelled, labels, space.constants.hub_discount)
        self.graph = rank_graph(self.Z[len(space.source) :], neighbours)
        self.ridges: list[LeaveOneOutRidge] = []

    def fit(self, Y: Matrix, weights: Vector, start: int = 0) -> list[Fit]:
        """The kernel regression on the views, and the linear one on all the components.

        They score the rows from `start` on.
        """
        if not self.ridges or (len(self.ridges[0].weights), self.ridges[0].start) != (
            len(Y),
            start,
        ):
            constants, weights = self.space.constants, weights[: len(Y)]
            kernel = add_to_diagonal(self.K[self.landmarks], constants.jitter)
            identity = np.eye(self.directions.shape[1])
            self.ridges = [
                LeaveOneOutRidge(self.K, weights, constants.penalty * kernel, start),
                LeaveOneOutRidge(self.directions, weights, constants.penalty * identity, start),
            ]
        return [ridge.fit(Y - 1 / Y.shape[1]) for ridge in self.ridges]

    def classifiers(self, fits: list[Fit], blend: "Blend") -> tuple[Classifier, ...]:
        """The weighted regressions, for new rows in the space's coordinates."""
        kernel = blend.kernel * fits[0].coefficients
        linear = (1 - blend.kernel) * fits[1].coefficients
        on_views = KernelScores(self.Z[self.landmarks], self.space.constants.gamma, kernel)
        return (
            Embedded(self.space.views, on_views),
            Embedded(UnitRows(), LinearScores(linear, np.zeros(linear.shape[1]))),
        )


@dataclass(frozen=True)
class Blend:
    """The weights of the kinds of score, which the source's labels choose."""

    kernel: float  # beside the linear regression
    nearest: float  # beside both regressions
    smooth: float  # of a row's neighbours in the graph, beside its own score

    @classmethod
    def choose(cls, fits: list[Fit], space: Space) -> "Blend":
        ys, constants = space.source_labels, space.constants
        # Neighbours count as far as they share their class in the source and are alike in the
        # target. `confusion` is the odds that one has a given other class and not the row's own.
        confusion = (1 - space.purity) / (1 + ys.max() * space.purity)
        Zt = space.views(space.target)
        cosines = np.sum(Zt * Zt[k_nearest(Zt, None, 1)[:, 0]], axis=1) if len(Zt) > 1 else 0
        smooth = float(np.clip(np.median(cosines), 0, 1 - np.sqrt(confusion)))

        wrong = [fit.scores[: len(ys)].argmax(axis=1) != ys for fit in fits]
        kernel_error, linear_error = (balanced_error(each, ys) for each in wrong)
        share = 1 / (1 + (kernel_error / linear_error) ** constants.odds_power)
        # Views that miss much of the variance may follow something other than the classes.
        # They then count only as far as their neighbours are trusted.
        trust = min(1, smooth / constants.trusted_smoothing)
        views = share * max(trust, space.coverage) ** 2
        nearest = constants.nearest_weight * share * trust**2
        return cls((views - nearest) / (1 - nearest), nearest, smooth)

    def regressions(self, fits: list[Fit]) -> Matrix:
        return self.kernel * fits[0].scores + (1 - self.kernel) * fits[1].scores

    def with_nearest(self, scores: Matrix, nearest: Matrix) -> Matrix:
        return (1 - self.nearest) * scores + self.nearest * rms(scores) / rms(nearest) * nearest


def class_closeness(queries: Matrix, references: Matrix, labels: Labels, discount: float) -> Matrix:
    """Each unit query's best cosine with a reference of each class, centred over the classes.

    A reference loses part of its own best cosine, so that one that is near everything claims less.
    """
    grouped, sizes = references[np.argsort(labels, kind="stable")], np.bincount(labels)
    parts = list(blocks(len(queries), len(references)))
    hubs, best = np.full(len(grouped), -1.0), np.empty((len(queries), len(sizes)))
    for part in parts:
        np.maximum(hubs, (queries[part] @ grouped.T).max(axis=0), out=hubs)
    for part in parts:
        cosines = queries[part] @ grouped.T - discount * hubs
        best[part] = np.maximum.reduceat(cosines, sizes.cumsum() - sizes, axis=1)
    centred: Matrix = best - best.mean(axis=1, keepdims=True)
    return centred


def rank_graph(rows: Matrix, neighbours: int) -> csr_array:
    """D^-1/2 W D^-1/2, where W_ij = (1 / j's rank among i's neighbours + the reverse)^2.

    The square favours rows that are each other's neighbours.
    """
    found = k_nearest(rows, None, neighbours)
    ranks = np.broadcast_to(np.arange(1, found.shape[1] + 1), found.shape)
    directed = edges(1 / ranks, found, len(rows))
    W = csr_array(directed + directed.T).power(2)
    return scaled_both_ways(W, np.sqrt(inverse_degrees(W)))


def propagate(graph: csr_array, scores: Matrix, smooth: float, steps: int) -> Matrix:
    """Steps towards (1 - smooth) (I - smooth graph)^-1 scores (Zhou et al. 2004)."""
    spread, own = scores, (1 - smooth) * scores
    for _ in range(steps):
        spread = own + smooth * (graph @ spread)
    return spread


def rms(scores: Matrix) -> float:
    """The root mean square, which is never 0."""
    return float(np.sqrt(np.mean(scores**2))) + TINY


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
        logits = by_column(slope * scores + np.log(prior))
        for _ in range(self.constants.steps):
            P = softmax(logits + slope * bias)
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
        logits = by_column(sharpness * scores)
        for _ in range(self.constants.steps):
            found = self.counts @ softmax(logits + intercepts) + TINY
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
