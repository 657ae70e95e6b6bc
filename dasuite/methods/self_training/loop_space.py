"""The space in which `loop` self-trains: the target moved onto the source, and views of both."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dasuite.arrays import AnyArray, Indices, Labels, Matrix, Vector
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Task, require_variation
from dasuite.methods.self_training.loop_constants import TINY, Constants
from dasuite.models.maps import Linear
from dasuite.models.scaling import Asinh, Standardised
from dasuite.numerics.neighbours import k_nearest
from dasuite.numerics.ridge import add_to_diagonal, inverse_root
from dasuite.numerics.rows import class_means, distinct_rows, unit_rows
from dasuite.numerics.spectra import gram_spectrum


class JoinedViews(Map, tag="JoinedViews"):
    """The unit rows of [xA, lift] for each view, side by side, as one unit row.

    Each A multiplies the leading columns of x. The bias coordinate `lift` lets a unit row keep a
    trace of its length, which rows of few dimensions need.
    """

    matrices: tuple[Matrix, ...]
    lifts: tuple[float, ...]

    def __call__(self, rows: Matrix) -> Matrix:
        views = [
            unit_rows(np.c_[rows[:, : len(A)] @ A, np.full(len(rows), lift)])
            for A, lift in zip(self.matrices, self.lifts, strict=True)
        ]
        return unit_rows(np.hstack(views))


@dataclass(frozen=True)
class Space:
    """Both domains in joint principal components, and the views that are taken of them."""

    place: Map  # takes the target's rows to these coordinates
    source: Matrix
    source_labels: Labels
    target: Matrix  # the shots, then the unlabelled rows
    nuisance: Matrix  # the covariance within classes, which the views shrink
    widths: list[int]  # how many leading components each view has
    scales: Vector  # of the components; all 1 unless they are whitened
    constants: Constants

    @classmethod
    def fit(cls, task: Task, Xt: Matrix, counts: Vector, constants: Constants) -> "Space":
        """Centre each domain. Each row of Xt stands for `counts` equal rows of the target."""
        ys = task.source_labels
        compress = _compression(np.vstack([task.source, Xt]), constants)
        Xs, Xt = compress(task.source), compress(Xt)
        target_mean = np.average(Xt, axis=0, weights=counts)
        Xs -= Xs.mean(axis=0)
        Xt -= target_mean
        scatter, axes = task.shared(_spectrum, Xs, Xt, max(constants.components, task.classes))
        require_variation(len(scatter))
        Xs, Xt = Xs @ axes, Xt @ axes

        # The origin is the mean of the class means, so that a large class does not sit on it.
        means = class_means(Xs, ys, task.classes)
        origin, residuals = means.mean(axis=0), Xs - means[ys]
        place = Chain((compress, Linear(axes, -target_mean @ axes - origin)))
        # Until the target has labels, its rows add nothing to the scatter within classes.
        nuisance = residuals.T @ residuals / (len(Xs) + len(Xt))
        ones, narrowest = np.ones(len(scatter)), max(constants.view_width, task.classes)
        widths = [narrowest * 2**view for view in range(constants.views + 1)]
        plain = cls(place, Xs - origin, ys, Xt - origin, nuisance, widths[:-1], ones, constants)

        # Whitening helps where the strongest directions hide the classes, as lighting hides faces.
        whitened = replace(plain, widths=widths[1:], scales=scatter**-0.5)
        gain = (1 - plain.purity) / (1 - whitened.purity)
        return whitened if gain > constants.whitening_gain else plain

    def relearned(self, target_labels: Labels) -> "Space":
        """Fit the target's offset and the nuisance again, now that the target has labels."""
        ys, yt, classes = self.source_labels, target_labels, self.source_labels.max() + 1
        gaps = class_means(self.target, yt, classes) - class_means(self.source, ys, classes)
        # A class counts as far as both domains have enough of it to locate its mean.
        in_source, in_target = np.bincount(ys), np.bincount(yt, minlength=classes)
        offset = np.average(gaps, 0, np.sqrt(in_source * in_target / (in_source + in_target)))
        X, y = np.vstack([self.source, self.target - offset]), np.r_[ys, yt]
        residuals = (X - class_means(X, y, classes)[y])[:, : self.widths[-1]]
        return replace(
            self,
            place=Chain((self.place, Standardised(offset))),
            target=self.target - offset,
            nuisance=residuals.T @ residuals / len(X),
        )

    @cached_property
    def views(self) -> JoinedViews:
        """There are several, so that no single number of dimensions has to be right."""
        X = np.vstack([each[:, : self.widths[-1]] for each in (self.source, self.target)])
        moments, matrices, lifts = X.T @ X / len(X), [], []
        for width in self.widths:
            scales, kept = self.scales[:width], (slice(width), slice(width))
            typical = np.mean(moments[kept].diagonal() * scales**2)
            nuisance = self.nuisance[kept] * np.outer(scales, scales) / typical
            shrink = inverse_root(add_to_diagonal(self.constants.nuisance_shrinkage * nuisance, 1))
            A = scales[:, None] * shrink.T
            deviation = float(np.sqrt(np.vdot(A, moments[kept] @ A) / len(A)))
            matrices.append(A)
            lifts.append(self.constants.bias_coordinate * deviation)
        return JoinedViews(tuple(matrices), tuple(lifts))

    @cached_property
    def purity(self) -> float:
        """How often a source row's nearest neighbour in the views shares its class; 0 is chance."""
        ys, (rows, neighbours) = self.source_labels, nearest_others(self.views(self.source))
        error = balanced_error(ys[neighbours] != ys[rows], ys[rows])
        return max(0.0, 1 - error / (1 - 1 / max(int(ys.max()) + 1, 2)))

    @property
    def coverage(self) -> float:
        """The share of the variance that lies within the middle view."""
        variances = np.vstack([self.source, self.target]).var(axis=0)
        return float(variances[: self.widths[len(self.widths) // 2]].sum() / variances.sum())


def with_sorted_source(task: Task) -> tuple[Task, Indices]:
    """Sort the source, so that its order cannot matter. Also say where each labelled row went."""
    order = np.lexsort((task.source_labels, distinct_rows(task.source)[1]))
    places = np.r_[np.argsort(order), len(order) : len(task.labels)]
    Xs, ys, origins = task.source[order], task.source_labels[order], task.origins[order]
    return replace(task, source=Xs, source_labels=ys, origins=origins), places


def nearest_others(rows: Matrix) -> tuple[Indices, Indices]:
    """One of each set of equal rows, and the nearest row that differs from it, if there is any."""
    kept = np.unique(distinct_rows(rows)[1], return_index=True)[1]
    return kept, kept[k_nearest(rows[kept], None, 1)[:, 0]] if len(kept) > 1 else kept


def balanced_error(wrong: AnyArray, labels: Labels) -> float:
    """The mean of the classes' error rates, with one error added: few rows cannot prove none."""
    return float(np.average(wrong, weights=1 / np.bincount(labels)[labels])) + 1 / len(labels)


def _compression(X: Matrix, constants: Constants) -> Map:
    """asinh of the centred cells, which tames the few large counts or activations of a wide row.

    It is nearly linear for narrow rows, where a large value is likely to be the signal.
    """
    mean, deviation, width = X.mean(axis=0), np.sqrt(X.var(axis=0).mean()), X.shape[1]
    require_variation(int(deviation > TINY * np.abs(mean).max()))
    scale = deviation * (constants.asinh_scale + constants.asinh_columns / width)
    return Chain((Standardised(mean), Asinh(np.full(width, scale))))


def _spectrum(Xs: Matrix, Xt: Matrix, count: int) -> tuple[Vector, Matrix]:
    return gram_spectrum(np.vstack([Xs, Xt]), count)
