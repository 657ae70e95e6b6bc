"""Where `loop` first places the target: how much of its offset is shift, and how much is classes.

The gap between the domains' means is a shift, to be removed, or a change in class proportions, to
be kept. It is taken for the second as far as proportions explain it and could not do so by chance.
"""

from dataclasses import dataclass

import numpy as np

from dasuite.arrays import Indices, Labels, Matrix, Vector
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import require_variation
from dasuite.models.maps import Linear
from dasuite.models.scaling import Asinh, Standardised
from dasuite.numerics.neighbours import k_nearest
from dasuite.numerics.rows import class_means, distinct_rows, squared_lengths, unit_rows
from dasuite.numerics.spectra import gram_spectrum

COMPONENTS = 512
TINY = 1e-12
EVIDENCE = (0.5, 0.75)  # over this range, the belief in new proportions rises from 0 to 1
CHANCE_IMBALANCE = 0.2  # a variance of log proportions that is put down to how rows were collected
SUM_WEIGHT = 100  # makes non-negative least squares give proportions that sum to 1


@dataclass(frozen=True)
class Alignment:
    """Both domains in their joint principal components, whose origin is the mean class."""

    place: Map  # takes the target's raw rows to these coordinates
    source: Matrix
    target: Matrix
    variances: Vector
    usual: Vector  # the class proportions expected of a target like the source
    proportions: Vector  # those expected of this target
    belief: float  # that the gap between the means is a change in proportions, from 0 to 1


def align(Xs: Matrix, ys: Labels, origins: Indices, Xt: Matrix, counts: Vector) -> Alignment:
    """Xt holds distinct rows, each of which stands for `counts` of the target's."""
    squash = _squashing(Xs, Xt)
    Xs, Xt = _pooled(squash(Xs), ys, origins), squash(Xt)
    source_mean, target_mean = Xs.mean(axis=0), np.average(Xt, axis=0, weights=counts)
    Xs -= source_mean
    Xt -= target_mean
    means = class_means(Xs, ys, ys.max() + 1)
    estimated, belief = estimate_proportions(Xs, ys, target_mean - source_mean)
    observed = np.bincount(ys) / len(ys)

    # The target takes the source's size, and the mean that its classes would have in the source.
    source_size, target_size = (np.sqrt(squared_lengths(X)).mean() for X in (Xs, Xt))
    scale = (
        (source_size / target_size) ** (1 - belief) if min(source_size, target_size) > TINY else 1
    )
    offset = (belief * estimated + (1 - belief) * observed) @ means
    Xt *= scale
    Xt += offset
    variances, axes = gram_spectrum(unit_rows(Xs), unit_rows(Xt), count=COMPONENTS)
    require_variation(len(variances))
    origin = means.mean(axis=0) @ axes
    place = Linear(scale * axes, (offset - scale * target_mean) @ axes - origin)
    source, target = Xs @ axes - origin, Xt @ axes - origin
    variances *= squared_lengths(np.vstack([source, target])).mean() / variances.sum()

    imbalance = np.log(observed).var()
    usual = observed ** (imbalance / (imbalance + CHANCE_IMBALANCE))
    usual /= usual.sum()
    proportions = belief * estimated + (1 - belief) * usual
    return Alignment(Chain((squash, place)), source, target, variances, usual, proportions, belief)


def estimate_proportions(Xs: Matrix, ys: Labels, gap: Vector) -> tuple[Vector, float]:
    """The class proportions that best move the centred Xs's mean by `gap`, and the belief."""
    observed = np.bincount(ys) / len(ys)
    variance = squared_lengths(Xs).mean()
    if gap @ gap <= variance / len(Xs) or variance == 0:
        return observed, 0.0
    from scipy.optimize import nnls

    M, gap = class_means(Xs, ys, len(observed)) / np.sqrt(variance), gap / np.sqrt(variance)
    proportions, residual = nnls(
        np.vstack([M.T, np.full(len(M), SUM_WEIGHT)]), np.r_[gap, SUM_WEIGHT], maxiter=100 * len(M)
    )
    explained = (gap @ gap - residual**2) / (gap @ gap + 1 / len(Xs))
    if explained <= EVIDENCE[0]:
        return observed, 0.0
    # A shift often runs along the rows' main directions. Where the class means do too, it mimics
    # a change in proportions, unless the classes are so distinct that one cannot pass for another.
    by_chance = squared_lengths(Xs @ gram_spectrum(M).vectors).mean() / variance
    evidence = explained * max(1 - by_chance, purity(Xs, ys, 1))
    return proportions / proportions.sum(), float(np.interp(evidence, EVIDENCE, (0, 1)))


def purity(rows: Matrix, labels: Labels, neighbours: int = 3) -> float:
    """How often a row's neighbours share its class, over classes: 0 is chance and 1 is always."""
    # A duplicate would vouch for its copy.
    kept = np.unique(distinct_rows(rows)[1], return_index=True)[1]
    if len(kept) < 2:
        return 0.0
    found = k_nearest(rows[kept], None, neighbours)
    agreement = (labels[kept][found] == labels[kept, None]).mean(axis=1)
    chance = 1 / max(int(labels.max()) + 1, 2)
    return max(0.0, (class_average(agreement, labels[kept]) - chance) / (1 - chance))


def class_average(values: Vector, labels: Labels) -> float:
    """The mean over the classes present of each one's mean value."""
    return float(np.average(values, weights=1 / np.bincount(labels)[labels]))


def _squashing(Xs: Matrix, Xt: Matrix) -> Map:
    """asinh of the centred cells, which tames the few large counts or activations of a wide row.

    It is nearly linear for narrow rows, where a large value is likely to be the signal.
    """
    X = np.vstack([Xs, Xt])
    mean, width = X.mean(axis=0), X.shape[1]
    X -= mean
    spread = np.sqrt(squared_lengths(X).mean() / width)
    require_variation(int(spread > TINY * np.abs(mean).max()))
    return Chain((Standardised(mean), Asinh(np.full(width, spread * (0.5 + 16 / width)))))


def _pooled(Xs: Matrix, ys: Labels, origins: Indices) -> Matrix:
    """Several sources, each less its mean offset from the pooled means of its rows' classes."""
    if not origins.any():
        return Xs
    residuals = Xs - class_means(Xs, ys, ys.max() + 1)[ys]
    pooled: Matrix = Xs - class_means(residuals, origins, origins.max() + 1)[origins]
    return pooled
