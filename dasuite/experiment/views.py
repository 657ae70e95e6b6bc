"""How the two domains lie in one space: a t-SNE map of them, and two distances between them.

A view is made from a fixed sample of each domain, so it is repeatable and its cost is bounded. The
true classes only colour its points.
"""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import block_diag

from dasuite.arrays import AnyArray, Indices, Labels, Matrix
from dasuite.experiment.execution.threads import limited_to
from dasuite.experiment.records import View
from dasuite.experiment.splits import Split
from dasuite.models.training import train
from dasuite.numerics.folds import stratified_folds
from dasuite.numerics.kernels import squared_distances

MEASURED_ROWS = 1000  # of each domain
DRAWN_ROWS = 500  # of each domain
FOLDS = 5
PERPLEXITY = 30
TSNE_STEPS = 400


def embedded_domains(split: Split, arrays: Mapping[str, AnyArray]) -> tuple[Matrix, Matrix] | None:
    """The source's rows and the predicted ones among a model's arrays, if it has moved them."""
    if "Zs" not in arrays or "Zt" not in arrays:
        return None
    task, rows = split.task, len(split.task.source)
    for name, counts in (("Zs", (len(task.labels), rows)), ("Zt", (len(split.rows),))):
        array = np.asarray(arrays[name], float)
        if array.ndim != 2 or len(array) not in counts:
            raise ValueError(f"{name} has the shape {array.shape}; give it {counts[0]} rows")
        if not np.isfinite(array).all():
            raise ValueError(f"{name} holds NaN or infinity")
    # The shots follow the source's rows.
    source, target = np.asarray(arrays["Zs"])[:rows], np.asarray(arrays["Zt"])
    unmoved = np.array_equal(source, task.source) and np.array_equal(target, split.features)
    return None if unmoved else (source, target)


def make_view(
    source: Matrix,
    source_classes: Labels,
    target: Matrix,
    target_classes: Labels,
    with_points: bool = True,
) -> View:
    """The view of two domains' rows. A class is negative if it is not known.

    The sample depends only on the numbers of rows, so two views of one task show the same rows.
    """
    rng = np.random.default_rng(0)
    from_source, from_target = _sample(len(source), rng), _sample(len(target), rng)
    source, target = (np.asarray(x, float) for x in (source[from_source], target[from_target]))
    # The layout would depend on the number of threads.
    with limited_to(1):
        view = View()
        if source.shape[1] == target.shape[1] and min(len(source), len(target)) > 1:
            view = View(proxy_a_distance(source, target), mmd(source, target))
        if not with_points:
            return view
        from_source, from_target = from_source[:DRAWN_ROWS], from_target[:DRAWN_ROWS]
        return view.with_points(
            _tsne(source[:DRAWN_ROWS], target[:DRAWN_ROWS]),
            np.r_[source_classes[from_source], target_classes[from_target]],
            np.repeat([False, True], [len(from_source), len(from_target)]),
        )


def proxy_a_distance(source: Matrix, target: Matrix) -> float:
    """2(1 - 2 error) (Ben-David et al. 2007), from 0 to 2, of rows that are in a random order.

    The error is the cross-validated one of a logistic regression that tells the domains apart,
    given as many rows of each. Such a classifier mostly sees the gap between the domains' means.
    If each domain was centred, the gap in the training rows is opposite to that in the held-out
    rows, and the error is worse than a guess. It then counts as a guess, which gives 0.
    """
    count = min(len(source), len(target))
    rows, domains = np.vstack([source[:count], target[:count]]), np.repeat([0, 1], count)
    wrong = 0.0
    for seen, unseen in stratified_folds(domains, FOLDS, np.random.default_rng(0)):
        if np.ptp(rows[seen], axis=0).any():
            found = train("logistic", rows[seen], domains[seen])(rows[unseen])
            wrong += np.count_nonzero(found != domains[unseen])
        else:  # Rows that are all alike leave only a guess.
            wrong += len(unseen) / 2
    return 2 * (1 - 2 * min(float(wrong) / len(rows), 0.5))


def mmd(source: Matrix, target: Matrix) -> float:
    """The maximum mean discrepancy: the root of the unbiased estimate of Gretton et al. 2012.

    The kernel is exp(-d^2 / 2s^2), where s is the median distance between rows that differ. So the
    value does not depend on the scale of the space. An estimate below zero gives 0.
    """
    rows = np.vstack([source, target])
    rows -= rows.mean(axis=0)
    squares = squared_distances(rows, rows)
    pairs = squares[np.triu_indices(len(rows), 1)]
    differing = pairs[pairs > 1e-12 * pairs.max()]  # Rounding leaves equal rows slightly apart.
    if not len(differing):
        return 0.0
    kernel = np.exp(squares / (-2 * np.median(differing)))
    np.fill_diagonal(kernel, 0)
    m, n = len(source), len(target)
    within = kernel[:m, :m].sum() / (m * (m - 1)) + kernel[m:, m:].sum() / (n * (n - 1))
    return float(np.sqrt(max(within - 2 * kernel[:m, m:].mean(), 0)))


def _sample(rows: int, rng: np.random.Generator) -> Indices:
    return rng.permutation(rows)[:MEASURED_ROWS]


def _tsne(source: Matrix, target: Matrix) -> Matrix:
    from sklearn.manifold import TSNE

    # Domains of different widths share no space, so each lies in a block of its own.
    same_space = source.shape[1] == target.shape[1]
    rows = np.vstack([source, target]) if same_space else block_diag(source, target)
    # scikit-learn keeps the distances in single precision.
    rows = rows - rows.mean(axis=0)
    rows /= np.abs(rows).max() or 1
    perplexity = min(PERPLEXITY, (len(rows) - 1) / 3)
    layout = TSNE(perplexity=perplexity, max_iter=TSNE_STEPS, init="random", random_state=0)
    points: Matrix = layout.fit_transform(rows)
    return points
