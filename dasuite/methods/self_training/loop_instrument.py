"""`loop`'s instrument reading: the target is moved onto the source, and self-trained there.

X stacks the source, the shots and the distinct unlabelled rows, in joint principal components. Z is
their views, and Y holds the class probabilities of as many of them as have a label so far.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dasuite.arrays import AnyArray, Indices, Labels, Matrix, Vector
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Model, Task, require_variation
from dasuite.models.classifiers import (
    Classifier,
    Embedded,
    KernelScores,
    LinearScores,
    SummedScores,
)
from dasuite.models.maps import JoinedViews, Linear, UnitRows
from dasuite.models.scaling import Asinh, Standardised
from dasuite.numerics.calibration import evenly_spaced, fitted_sharpness
from dasuite.numerics.graphs import edges, normalised, propagate
from dasuite.numerics.kernels import rbf
from dasuite.numerics.neighbours import k_nearest
from dasuite.numerics.ridge import RidgeFit, add_to_diagonal, inverse_root, ridge_for_targets
from dasuite.numerics.rows import class_means, distinct_rows, in_blocks, one_hot, softmax, unit_rows
from dasuite.numerics.spectra import gram_spectrum

ASINH_SCALE, ASINH_COLUMNS = 0.5, 16  # The scale is 0.5 + 16 / width standard deviations.
COMPONENTS, NARROWEST_VIEW = 256, 16  # or the number of classes, if that is more
BIAS_COORDINATE = 1.5  # in standard deviations of a view's typical coordinate
NUISANCE_SHRINKAGE = 3.0
WHITENING_GAIN = 2.0  # Whitening must divide the neighbours' error by this.
RELEARN_EVERY = 3  # iterations
GAMMA, PENALTY = 0.75, 0.5  # of the Gaussian kernel, and of both ridge regressions
JITTER = 1e-3  # keeps the landmarks' kernel invertible when some of them coincide
NEAREST_WEIGHT = 0.5  # at most, of the nearest labelled rows beside the regressions
HUB_DISCOUNT = 0.5  # the share of its best cosine that a labelled row forfeits
TRUSTED_SMOOTHING = 0.5  # From this weight of the graph, neighbours are fully trusted.
CHANCE_IMBALANCE = 0.2  # a variance of log class sizes that is put down to sampling
SHARPENING = 3.0  # the power of the likelihoods in the soft labels
LARGEST_DEPARTURE = 0.4  # from the expected class proportions, in total variation
ODDS_POWER = 4  # turns a ratio, such as that of two errors, into odds
STEPS = 30  # of each fixed-point iteration
TINY = 1e-12  # keeps a divisor or a logarithm's argument above zero


class Reading(NamedTuple):
    probabilities: Matrix  # of the target's rows
    classifier: Classifier  # for new rows
    errors: float  # on source rows that were held out
    embed: Map | None = None
    arrays: Callable[[], Mapping[str, AnyArray]] = dict

    @property
    def model(self) -> Model:
        labels = self.probabilities.argmax(axis=1)
        return Model(labels, self.classifier, self.embed, self.arrays, lambda: self.probabilities)


def read_as_instrument(
    task: Task,
    smooth: float | None,
    neighbours: int,
    balance: float,
    target_weight: float,
    shot_weight: float,
    landmarks: int,
    iterations: int,
) -> Iterator[Reading]:
    """The steps are numbered as in `docs/loop.md`."""
    order, C, shots = source_order(task), task.classes, len(task.shots)
    ys = task.source_labels[order]
    labels = np.r_[ys, task.shot_labels]
    ns, labelled, known = len(ys), len(labels), one_hot(labels, C)
    # Equal rows of the target would vouch for each other, so each is kept once.
    unlabelled, copies = distinct_rows(task.target)
    counts = np.bincount(copies)

    # 1 and 2. Align the domains, and take views of them.
    X = np.vstack([task.source[order], task.shots, unlabelled])
    X, place, scatter = align(X, ys, np.r_[np.ones(shots), counts])
    widths, scales = choose_views(X, ys, scatter)
    views = fit_views(X, ys, widths, scales)
    Z = views(X)

    # 3. The landmarks are spread evenly along the first principal axis, whatever its sign.
    marks = np.argsort(np.abs(X[:, 0]), kind="stable")[evenly_spaced(len(X), landmarks)]
    weights = np.r_[balancing_weights(ys), [shot_weight] * shots, [target_weight] * len(counts)]
    kernel, linear = regressions(X, Z, marks, weights[:labelled])(known)

    # 4. What the labelled rows alone say sets the weights of the scores, and their calibration.
    purity = neighbour_purity(Z[:ns], ys)
    own_smooth = smoothing_weight(Z[ns:], purity, C)
    smooth = own_smooth if smooth is None else smooth
    coverage = X[:, : widths[1]].var(axis=0).sum() / X.var(axis=0).sum()
    of_kernel, of_nearest = score_weights(kernel, linear, ys, own_smooth, coverage)

    def blend(kernel: RidgeFit, linear: RidgeFit) -> Matrix:
        return of_kernel * kernel.held_out + (1 - of_kernel) * linear.held_out

    source_scores, _, scores = np.split(blend(kernel, linear), [ns, labelled])
    slope, errors = calibrate(source_scores, ys)
    slope *= min(1, confidence(scores) / confidence(source_scores))
    # The less the scores can be trusted, the more is left to the expected proportions.
    full_pull = -balance * np.log(np.clip(confidence(scores) * purity, 1 / ns, 1))
    expected = expected_proportions(ys)
    prior, pull, Y = expected, full_pull, known
    bias: Vector = np.zeros(C)

    for iteration in range(iterations):
        if iteration % RELEARN_EVERY == 0:
            if iteration:  # 8. Learn the target's offset and the views again.
                y = Y.argmax(axis=1)
                offset = class_offset(X[:ns], ys, X[ns:], y[ns:])
                X[ns:] -= offset
                place, views = Chain((place, Standardised(offset))), fit_views(X, y, widths, scales)
                Z = views(X)
            regress, graph = regressions(X, Z, marks, weights), rank_graph(Z[ns:], neighbours)
            closeness = class_closeness(Z[labelled:], Z[:labelled], labels)
            if iteration:
                scores = blend(*regress(Y))[labelled:]

        # 5. Add the closeness to each class, and smooth over the graph.
        scores = (1 - of_nearest) * scores + of_nearest * rms(scores) / rms(closeness) * closeness
        scores = propagate(graph, np.vstack([known[ns:] - 1 / C, scores]), smooth, STEPS)[shots:]
        scores /= rms(scores)

        # 6. The soft labels Q are sharper than the probabilities P.
        Q, bias = posterior(scores, SHARPENING * slope, prior, expected, pull, bias, counts)
        P, _ = posterior(scores, slope, prior, expected, pull, bias, counts)
        # If the labels stay far from the expected proportions, their own become the next prior.
        sizes = np.bincount(Q.argmax(axis=1), counts, C)
        has_departed = np.abs(sizes / sizes.sum() - expected).sum() / 2 > LARGEST_DEPARTURE
        prior, pull = (sizes + 1.0, 0) if has_departed else (expected, full_pull)

        # 7. Fit again. New rows are not in the graph, so these regressions alone label them.
        Y = np.vstack([known, Q])
        kernel, linear = regress(Y)
        scores = blend(kernel, linear)[labelled:]
        parts = (
            Embedded(views, KernelScores(Z[marks], GAMMA, of_kernel * kernel.coefficients)),
            Embedded(UnitRows(), LinearScores((1 - of_kernel) * linear.coefficients, np.zeros(C))),
        )
        sharpness = slope / rms(scores)
        summed = SummedScores(parts, sharpness, matching_intercepts(sharpness * scores, P, counts))
        Zs = Z[np.r_[np.argsort(order), ns:labelled]]
        arrays: Any = partial(dict, Zs=Zs, Zt=Z[labelled + copies], Q=Q[copies])
        yield Reading(P[copies], Embedded(place, summed), errors, Chain((place, views)), arrays)


def source_order(task: Task) -> Indices:
    """The source's rows sorted by their content, so that their given order cannot matter."""
    return np.lexsort((task.source_labels, distinct_rows(task.source)[1]))


def align(X: Matrix, ys: Labels, counts: Vector) -> tuple[Matrix, Map, Vector]:
    """Centre each domain, and take their joint principal components.

    Each target row stands for `counts` equal ones. With the components come the map that gives
    them for new target rows, and the scatter along each.
    """
    ns, C = len(ys), ys.max() + 1
    # asinh tames the few large counts or activations of a wide row. It is nearly linear for narrow
    # rows, where a large value is likely to be the signal.
    mean, deviation, width = X.mean(axis=0), np.sqrt(X.var(axis=0).mean()), X.shape[1]
    require_variation(deviation > TINY * np.abs(mean).max())
    scale = deviation * (ASINH_SCALE + ASINH_COLUMNS / width)
    compress = Chain((Standardised(mean), Asinh(np.full(width, scale))))
    X = compress(X)
    target_mean = counts @ X[ns:] / counts.sum()
    X[:ns] -= X[:ns].mean(axis=0)
    X[ns:] -= target_mean
    scatter, axes = gram_spectrum(X, max(COMPONENTS, C))
    require_variation(len(scatter))
    X = X @ axes
    # The origin is the mean of the class means, so that a large class does not sit on it.
    origin = class_means(X[:ns], ys, C).mean(axis=0)
    return X - origin, Chain((compress, Linear(axes, -target_mean @ axes - origin))), scatter


def choose_views(X: Matrix, ys: Labels, scatter: Vector) -> tuple[list[int], Vector]:
    """The widths of three views, and the scales of the components: plain, or whitened and wider.

    Whitening helps where the strongest directions hide the classes, as lighting hides faces.
    """
    widths = [max(NARROWEST_VIEW, ys.max() + 1) * 2**doublings for doublings in range(4)]
    plain, whitened = (widths[:3], np.ones(len(scatter))), (widths[1:], scatter**-0.5)
    plain_error, whitened_error = (
        1 - neighbour_purity(fit_views(X, ys, *kind)(X[: len(ys)]), ys)
        for kind in (plain, whitened)
    )
    return whitened if plain_error > WHITENING_GAIN * whitened_error else plain


def fit_views(X: Matrix, y: Labels, widths: list[int], scales: Vector) -> JoinedViews:
    """Views that shrink the directions which vary within the classes `y` of X's first rows.

    There are several, so that no single number of dimensions has to be right.
    """
    scales = scales[: widths[-1]]
    X = X[:, : widths[-1]] * scales
    residuals = X[: len(y)] - class_means(X[: len(y)], y, y.max() + 1)[y]
    moments, nuisance = X.T @ X / len(X), residuals.T @ residuals / len(X)
    matrices, lifts = [], []
    for width in widths:
        M, N = moments[:width, :width], nuisance[:width, :width]
        A = inverse_root(add_to_diagonal(NUISANCE_SHRINKAGE * N / M.diagonal().mean(), 1)).T
        matrices.append(scales[:width, None] * A)
        lifts.append(BIAS_COORDINATE * float(np.sqrt(np.vdot(A, M @ A) / len(A))))
    return JoinedViews(tuple(matrices), tuple(lifts))


def class_offset(Xs: Matrix, ys: Labels, Xt: Matrix, yt: Labels) -> Vector:
    """The mean gap between a class's two means. It counts as far as both domains can locate it."""
    C = ys.max() + 1
    in_source, in_target = np.bincount(ys), np.bincount(yt, minlength=C)
    gaps = class_means(Xt, yt, C) - class_means(Xs, ys, C)
    return np.average(
        gaps, axis=0, weights=np.sqrt(in_source * in_target / (in_source + in_target))
    )


def regressions(
    X: Matrix, Z: Matrix, landmarks: Indices, weights: Vector
) -> Callable[[Matrix], tuple[RidgeFit, RidgeFit]]:
    """A function of Y: the kernel regression on the views, and the linear one on all of X."""
    K = rbf(Z, Z[landmarks], GAMMA)
    kernel = ridge_for_targets(K, weights, PENALTY * add_to_diagonal(K[landmarks], JITTER))
    linear = ridge_for_targets(unit_rows(X), weights, PENALTY * np.eye(X.shape[1]))
    return lambda Y: (kernel(Y - 1 / Y.shape[1]), linear(Y - 1 / Y.shape[1]))


def class_closeness(queries: Matrix, references: Matrix, labels: Labels) -> Matrix:
    """Each unit query's best cosine with a reference of each class, centred over the classes.

    A reference loses part of its own best cosine, so that one that is near everything claims less.
    """
    grouped, sizes = references[np.argsort(labels, kind="stable")], np.bincount(labels)
    parts = in_blocks(queries, len(references))
    hubs = reduce(np.maximum, ((part @ grouped.T).max(axis=0) for part in parts))
    cosines = (part @ grouped.T - HUB_DISCOUNT * hubs for part in parts)
    best = np.vstack(
        [np.maximum.reduceat(each, sizes.cumsum() - sizes, axis=1) for each in cosines]
    )
    return best - best.mean(axis=1, keepdims=True)


def rank_graph(rows: Matrix, neighbours: int) -> csr_array:
    """D^-1/2 W D^-1/2, where W_ij = (1 / j's rank among i's neighbours + the reverse)^2.

    The square favours rows that are each other's neighbours.
    """
    found, _ = k_nearest(rows, None, neighbours)
    directed = edges(1 / np.ones(found.shape).cumsum(axis=1), found, len(rows))
    return normalised(csr_array(directed + directed.T).power(2))


def smoothing_weight(Zt: Matrix, purity: float, classes: int) -> float:
    """Neighbours count as far as they share their class in the source, and are alike in Zt."""
    if len(Zt) < 2:
        return 0.0
    # These are the odds that a neighbour has a given other class, and not the row's own.
    confusion = (1 - purity) / (1 + (classes - 1) * purity)
    cosines = 1 - k_nearest(Zt, None, 1).squared_distances / 2
    return float(np.clip(np.median(cosines), 0, 1 - np.sqrt(confusion)))


def score_weights(
    kernel: RidgeFit, linear: RidgeFit, ys: Labels, smooth: float, coverage: float
) -> tuple[float, float]:
    """The weight of the kernel regression beside the linear one, and of closeness beside both."""
    kernel_error, linear_error = (
        balanced_error(fit.held_out[: len(ys)].argmax(axis=1), ys) for fit in (kernel, linear)
    )
    share = 1 / (1 + (kernel_error / linear_error) ** ODDS_POWER)
    # Views that cover little of the variance may follow something other than the classes. They
    # then count only as far as their neighbours are trusted.
    trust = min(1, smooth / TRUSTED_SMOOTHING)
    of_views, of_nearest = share * max(trust, coverage) ** 2, NEAREST_WEIGHT * share * trust**2
    return (of_views - of_nearest) / (1 - of_nearest), of_nearest


def calibrate(scores: Matrix, ys: Labels) -> tuple[float, int]:
    """The slope that turns the source's unit scores into log-likelihoods, and its errors."""
    scores = scores / rms(scores)
    # Likelihoods are probabilities under equal class sizes, so the rows are resampled to those.
    rows = np.searchsorted(balancing_weights(ys).cumsum(), np.arange(len(ys)) + 0.5)
    slope = fitted_sharpness(scores[rows], ys[rows])
    return slope, int(np.sum(np.argmax(slope * scores + np.log(np.bincount(ys)), axis=1) != ys))


def expected_proportions(ys: Labels) -> Vector:
    """The source's own, except that class sizes which are nearly equal are expected to be equal."""
    sizes = np.bincount(ys)
    imbalance = np.log(sizes).var()
    expected = sizes ** (imbalance / (imbalance + CHANCE_IMBALANCE))
    return expected / expected.sum()


def posterior(
    scores: Matrix,
    slope: float,
    prior: Vector,
    expected: Vector,
    pull: float,
    b: Vector,
    counts: Indices,
) -> tuple[Matrix, Vector]:
    """P = softmax(slope (scores + b) + log prior), and b = pull (1 - P's mean / expected).

    The search starts at the given b. b is at most `pull`, so a class that is absent can stay empty.
    """
    # NumPy is slow along short rows, so the logits are laid out by column.
    logits, shares = np.asfortranarray(slope * scores + np.log(prior)), counts / counts.sum()
    for _ in range(STEPS):
        P = softmax(logits + slope * b)
        excess = shares @ P / expected
        # This is Newton's step, with a bound on the derivative that keeps it from overshooting.
        b = b + (pull * (1 - excess) - b) / (1 + pull * slope * np.maximum(excess, 1))
    return P, b


def matching_intercepts(logits: Matrix, P: Matrix, counts: Indices) -> Vector:
    """What must be added to the logits for their softmax to have the class sizes of P."""
    logits, wanted, intercepts = np.asfortranarray(logits), counts @ P + TINY, np.zeros(P.shape[1])
    for _ in range(STEPS):
        intercepts += np.log(wanted / (counts @ softmax(logits + intercepts) + TINY))
    return intercepts


def neighbour_purity(Zs: Matrix, ys: Labels) -> float:
    """How often a source row's nearest neighbour shares its class. Chance is 0, and always is 1."""
    rows, neighbours = nearest_others(Zs)
    chance_error = 1 - 1 / max(int(ys.max()) + 1, 2)
    return max(0.0, 1 - balanced_error(ys[neighbours], ys[rows]) / chance_error)


def nearest_others(rows: Matrix) -> tuple[Indices, Indices]:
    """One of each set of equal rows, and the nearest row that differs from it, if there is any."""
    kept = np.unique(distinct_rows(rows)[1], return_index=True)[1]
    return kept, kept[k_nearest(rows[kept], None, 1).indices[:, 0]] if len(kept) > 1 else kept


def balanced_error(found: Labels, labels: Labels) -> float:
    """The mean of the classes' error rates, with one error added: few rows cannot prove none."""
    return float(np.average(found != labels, weights=balancing_weights(labels))) + 1 / len(labels)


def balancing_weights(labels: Labels) -> Vector:
    """Weights with a mean of 1, under which every class weighs the same."""
    sizes = np.bincount(labels)
    return sizes.mean() / sizes[labels]


def confidence(scores: Matrix) -> float:
    """The mean top score, where 1 is that of a certain label."""
    return max(float(scores.max(axis=1).mean()) / (1 - 1 / max(scores.shape[1], 2)), TINY)


def rms(scores: Matrix) -> float:
    """The root mean square, which is never 0."""
    return float(np.sqrt(np.mean(scores**2))) + TINY
