"""The space in which `loop` works, and how it is learned again from soft labels."""

from dataclasses import dataclass, replace

import numpy as np

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.methods.self_training.loop_alignment import TINY, Alignment, purity
from dasuite.models.views import JoinedViews
from dasuite.numerics.ridge import add_to_diagonal, inverse_root
from dasuite.numerics.rows import class_means, softmax

LEAST_CUT, CUT_PER_CLASS, VIEWS = 16, 0.5, 3
LIFT = 1.5  # in standard deviations of a typical dimension
DAMPING = 3.0  # of the nuisance
SOURCE_SCATTER, MISMATCH = 0.5, 2.0  # their weights in the first nuisance
HARDENING = 10  # the power of the soft labels from which class means are taken


@dataclass(frozen=True)
class Space:
    """Principal coordinates, with each domain's origin at the same mix of classes."""

    source: Matrix
    target: Matrix
    shift: Vector  # what has been subtracted from the target's coordinates
    variances: Vector
    cuts: list[int]  # the dimensions at which the views fade out
    whitened: bool
    nuisance: Matrix  # the scatter of what varies within a class, or between the domains

    @classmethod
    def of(cls, aligned: Alignment, ys: Labels) -> "Space":
        """Whitened and twice as wide if that halves the source's impurity, as with lit faces."""
        Xs, Xt, variances = aligned.source, aligned.target, aligned.variances
        first = max(LEAST_CUT, round(CUT_PER_CLASS * len(aligned.usual)))
        cuts = [first * 2**view for view in range(VIEWS)]
        origin, none = np.zeros(len(variances)), np.zeros((len(variances), len(variances)))
        plain = cls(Xs, Xt, origin, variances, cuts, False, none)
        white = replace(plain, cuts=[2 * cut for cut in cuts], whitened=True)
        plain_error, white_error = (1.02 - purity(each.views()(Xs), ys) for each in (plain, white))
        space = white if white_error < plain_error / 2 else plain

        # Before the target has labels, what differs between the domains' covariances is nuisance.
        Xs, Xt, variances = Xs[:, space.seen], Xt[:, space.seen], variances[space.seen]
        within = Xs - class_means(Xs, ys, len(aligned.usual))[ys]
        units = np.sqrt(np.outer(variances + variances.mean(), variances + variances.mean()))
        values, V = np.linalg.eigh((_covariance(Xt) - _covariance(Xs)) / units)
        mismatch = (1 - aligned.belief) * (V * np.abs(values)) @ V.T * units
        return replace(space, nuisance=SOURCE_SCATTER * _covariance(within) + MISMATCH * mismatch)

    @property
    def seen(self) -> slice:
        """The coordinates that some view uses."""
        return slice(2 * self.cuts[-1])

    @property
    def coverage(self) -> float:
        """The fraction of the variance that lies within the middle view."""
        return float(self.variances[: self.cuts[1]].sum() / self.variances.sum())

    def relearned(self, Ys: Matrix, Yt: Matrix) -> "Space":
        """From each domain's labels, as rows of class probabilities."""
        # A class that the target lacks must not get a mean from many small probabilities.
        Yt = softmax(HARDENING * np.log(Yt + TINY))
        source_means, target_means = _soft_means(self.source, Ys), _soft_means(self.target, Yt)
        in_source, in_target = Ys.sum(axis=0), Yt.sum(axis=0)
        # A class counts as far as both domains have enough of it to locate its mean.
        mix = np.sqrt(in_source * in_target / (in_source + in_target))
        mix /= mix.sum()
        offset = mix @ (target_means - source_means)
        source, target = self.source, self.target - offset
        X, Y = np.vstack([source[:, self.seen], target[:, self.seen]]), np.vstack([Ys, Yt])
        gaps = (target_means - offset - source_means)[:, self.seen]
        nuisance = _covariance(X - Y @ _soft_means(X, Y)) + (gaps.T * mix) @ gaps
        return replace(self, target=target, shift=self.shift + offset, nuisance=nuisance)

    def views(self) -> JoinedViews:
        """One view for each cut, so that no single dimension has to be right."""
        X = np.vstack([self.source[:, self.seen], self.target[:, self.seen]])
        moments, matrices, lifts = X.T @ X / len(X), [], []
        for cut in self.cuts:
            kept, dimensions = slice(2 * cut), min(cut, len(self.variances))
            variances = self.variances[kept]
            edge = self.variances[cut] if cut < len(self.variances) else 0
            scale = variances ** (-0.5 * self.whitened) / (1 + (edge / variances) ** 4)
            typical = moments.diagonal()[kept] @ scale**2 / dimensions
            cost = DAMPING * self.nuisance[kept, kept] * np.outer(scale, scale) / typical
            A = scale[:, None] * inverse_root(add_to_diagonal(cost, 1)).T
            matrices.append(A)
            lifts.append(LIFT * float(np.sqrt(np.vdot(A, moments[kept, kept] @ A) / dimensions)))
        return JoinedViews(tuple(matrices), tuple(lifts))


def _covariance(rows: Matrix) -> Matrix:
    centred = rows - rows.mean(axis=0)
    covariance: Matrix = centred.T @ centred / len(rows)
    return covariance


def _soft_means(rows: Matrix, labels: Matrix) -> Matrix:
    means: Matrix = labels.T @ rows / np.maximum(labels.sum(axis=0), TINY)[:, None]
    return means
