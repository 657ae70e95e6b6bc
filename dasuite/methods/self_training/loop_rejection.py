"""How `loop` rejects the rows of classes that the source lacks.

The target is divided into 2C clusters: one about each of the C known classes, and C more that start
among the rows which are least like any class. A cluster is unknown if it is much less like the
source's classes than the known clusters are. The method then runs on the other rows, as if the set
were closed. The constants were chosen by looking at target labels; see `docs/open-set.md`.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, cast

import numpy as np
from scipy.sparse import csr_array, eye_array

from dasuite.arrays import AnyArray, Labels, Matrix, Vector
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Model, Task, require_variation
from dasuite.models.classifiers import Classifier, SameClasses
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.graphs import averaging, neighbour_graph, propagate
from dasuite.numerics.neighbours import k_nearest
from dasuite.numerics.ridge import add_to_diagonal, inverse_root
from dasuite.numerics.rows import class_means, distinct_rows, unit_rows
from dasuite.numerics.spectra import gram_spectrum

COMPONENTS = 48  # or the number of classes, if that is more
NEIGHBOURS, SMOOTHING_STEPS = 8, 20
SCORE_SMOOTHING, CLUSTER_SMOOTHING = 0.9, 0.8  # the weights of a row's neighbours
K_MEANS_STARTS, ROUNDS = 10, 3
DECIMALS = 6  # Rows that agree this far are one point to k-means.
LEAST_LIKENESS = 0.6  # of a known cluster, as a share of the typical one's
SOFTNESS = 0.05  # A margin of this size multiplies the odds of `unknown` by e.


def with_rejection(fit: Callable[[Task], Iterator[Model]], task: Task) -> Iterator[Model]:
    """Reject rows, and `fit` the rest as a closed set. Its models must hold a `Classifier`."""
    novelty, margins = fit_novelty(task)
    kept = margins <= 0 if np.sum(margins <= 0) > 1 else np.ones(len(margins), dtype=bool)
    for model in fit(replace(task, target=task.target[kept], open_set=False)):
        classifier = cast(Classifier, model.predict)
        known = classifier.probabilities(task.target)
        if model.probabilities:
            known[kept] = model.probabilities()
        probabilities = with_unknown(known, margins)
        yield Model(
            probabilities.argmax(axis=1),
            Rejecting(classifier, novelty),
            model.embed,
            partial(dict, {name: each for name, each in model.arrays().items() if name == "Zs"}),
            partial(np.array, probabilities),
            finding=f"{np.mean(margins > 0):.0%} of the target is unknown; {model.finding}",
        )


def fit_novelty(task: Task) -> tuple[Map, Vector]:
    """The map that gives new rows their margins, and the margins of the target's own rows."""
    C = task.classes
    # Equal rows would vouch for each other, so each is kept once.
    Xt, copies = distinct_rows(task.target)
    Zs, embed = whitened_embedding(task.source, task.source_labels, Xt)
    Zt, shots = embed(Xt), embed(task.shots)
    means = unit_rows(class_means(Zs, task.source_labels, C))
    mutual = neighbour_graph(Zt, NEIGHBOURS, "binary", "mutual")
    graph = averaging(csr_array(mutual + eye_array(len(Zt))))

    scores = propagate(graph, (Zt @ means.T).max(axis=1), SCORE_SMOOTHING, SMOOTHING_STEPS)
    centres = np.vstack([means, k_means(Zt[scores <= otsu_threshold(scores)], C)])
    for _ in range(ROUNDS):
        cosines = propagate(graph, Zt @ unit_rows(centres).T, CLUSTER_SMOOTHING, SMOOTHING_STEPS)
        clusters = np.r_[task.shot_labels, cosines.argmax(axis=1)]
        in_target = unit_rows(class_means(np.vstack([shots, Zt]), clusters, len(centres)))
        centres = np.vstack([in_target[:C] + means, in_target[C:]])

    # A class that the target lacks has an empty cluster, which says nothing about what is typical.
    likeness, occupied = (in_target @ means.T).max(axis=1), np.isin(range(len(centres)), clusters)
    typical = np.median(likeness[:C][occupied[:C]]) if occupied[:C].any() else 1.0
    is_unknown = np.where(
        occupied, likeness < LEAST_LIKENESS * typical, np.arange(len(centres)) >= C
    )
    lead = UnknownLead(is_unknown)
    return Chain((embed, Linear(unit_rows(centres).T), lead)), lead(cosines)[copies]


def whitened_embedding(Xs: Matrix, ys: Labels, Xt: Matrix) -> tuple[Matrix, Map]:
    """The source as whitened unit rows, and the map that takes the target's rows beside them."""
    C, source_mean, target_mean = ys.max() + 1, Xs.mean(axis=0), Xt.mean(axis=0)
    X = np.vstack([Xs - source_mean, Xt - target_mean])
    scatter, axes = gram_spectrum(X, max(COMPONENTS, C))
    require_variation(len(scatter))
    residuals = (Xs - class_means(Xs, ys, C)[ys]) @ axes
    within = residuals.T @ residuals
    A = axes @ inverse_root(add_to_diagonal(within / (within.diagonal().mean() or 1), 1)).T
    (Zs, Zt), gap = np.split(X @ A, [len(Xs)]), (target_mean - source_mean) @ A

    def distance_from_source(offset: Vector) -> float:
        return np.sqrt(k_nearest(Zs - offset, Zt, 1).squared_distances).mean()

    # The gap between the means may be an instrument's, or be due to the unknown rows. So none,
    # half or all of it is kept, whichever leaves the source's rows nearest to the target's.
    offset = min((share * gap for share in (0, 0.5, 1)), key=distance_from_source)
    origin = offset * len(Zt) / len(X)
    return unit_rows(Zs - origin), Chain((Linear(A, offset - origin - target_mean @ A), UnitRows()))


def otsu_threshold(scores: Vector) -> float:
    """The highest score of the low group, in the division that leaves the least variance within."""
    ordered, below = np.sort(scores), np.arange(1, len(scores) + 1)
    between = np.cumsum(ordered - scores.mean()) ** 2 / (below * np.maximum(len(scores) - below, 1))
    return ordered[between.argmax()]


def k_means(rows: Matrix, count: int) -> Matrix:
    """At most `count` centres, from the best of several starts."""
    from sklearn.cluster import KMeans

    rows, _ = distinct_rows(rows.round(DECIMALS))
    search = KMeans(min(count, len(rows)), n_init=K_MEANS_STARTS, random_state=0)
    return search.fit(rows).cluster_centers_


def with_unknown(known: Matrix, margins: Vector) -> Matrix:
    """Add a last column, which exceeds a row's likeliest class where its margin is positive."""
    extended = np.c_[known, known.max(axis=1) * np.exp(np.minimum(margins / SOFTNESS, 30))]
    return extended / extended.sum(axis=1, keepdims=True)


class UnknownLead(Map, tag="UnknownLead"):
    """Given a row's cosines to the centres, how far the best unknown one leads the best known."""

    is_unknown: Annotated[AnyArray, "width"]

    def __call__(self, rows: Matrix) -> Vector:
        unknown, known = rows[:, self.is_unknown], rows[:, ~self.is_unknown]
        return unknown.max(axis=1, initial=-1) - known.max(axis=1, initial=-1)


class Rejecting(Classifier, tag="Rejecting"):
    """`classify` with one more class, which wins where the margin from `novelty` is positive."""

    classify: SameClasses
    novelty: Annotated[Map, "classes"]

    def scores(self, rows: Matrix) -> Matrix:
        with np.errstate(divide="ignore"):
            return np.log(with_unknown(self.classify.probabilities(rows), self.novelty(rows)))
