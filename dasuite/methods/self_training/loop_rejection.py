"""How `loop` rejects the rows of classes that the source lacks.

A row's score is its best cosine to a class mean, in whitened principal components, smoothed over
the target's graph of mutual neighbours. Rows are rejected if they score well below the rest, or
lie far from every labelled row. The method then runs on the others, as if the set were closed.
The constants were chosen by looking at target labels; see `docs/open-set.md`.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.fitted import Chain, Fitted, Map
from dasuite.methods.contract import Model, Task, require_variation
from dasuite.models.classifiers import Classifier
from dasuite.models.maps import Linear, UnitRows
from dasuite.models.remoteness import Remoteness
from dasuite.numerics.graphs import edges, inverse_degrees
from dasuite.numerics.neighbours import k_nearest, nearest
from dasuite.numerics.ridge import add_to_diagonal, inverse_root
from dasuite.numerics.rows import class_means, distinct_rows, squared_lengths, unit_rows
from dasuite.numerics.spectra import gram_spectrum

COMPONENTS = 48  # or the number of classes, if that is more
SHRINKAGE = 1.0  # times the mean variance within classes, added before whitening
NEIGHBOURS = 8
SMOOTHING, SMOOTHING_STEPS = 0.9, 20
CLEARLY_LOW = 0.5  # of the mean of the high scores
ROUNDS = 3
SOFTNESS = 0.05  # A margin of this size multiplies the odds of `unknown` by e.


class Novelty(Fitted, tag="Novelty"):
    """Gives each row a margin, which is positive if the row is to be rejected."""

    embed: Map
    means: Annotated[Matrix, "classes x dim"]
    threshold: float
    remoteness: Remoteness
    # The target's rows, their smoothed scores, and the cosine to the last of their neighbours.
    rows: Annotated[Matrix, "rows x dim"]
    scores: Annotated[Vector, "rows"]
    reach: Annotated[Vector, "rows"]
    neighbours: int
    smoothing: float

    def __call__(self, rows: Matrix) -> Vector:
        """Each row is smoothed with those of the target that would count it as a neighbour."""
        Z = self.embed(rows)
        linked, total = np.zeros(len(Z)), np.zeros(len(Z))
        for ends in k_nearest(Z, self.rows, self.neighbours).T:
            is_mutual = np.einsum("ij,ij->i", Z, self.rows[ends]) >= self.reach[ends]
            linked += is_mutual
            total += is_mutual * self.scores[ends]
        # This solves s = (1 - a) own + a (s + total) / (1 + linked), as in the target's graph.
        own, own_weight = (Z @ self.means.T).max(axis=1), (1 - self.smoothing) * (1 + linked)
        scores = (own_weight * own + self.smoothing * total) / (
            own_weight + self.smoothing * linked
        )
        return self.margins(rows, scores)

    def margins(self, rows: Matrix, scores: Vector) -> Vector:
        margins: Vector = np.maximum(self.threshold - scores, self.remoteness(rows) - 1)
        return margins


class Rejecting(Classifier, tag="Rejecting"):
    """`classify` with one more class, which wins where `novelty` is positive."""

    classify: Classifier
    novelty: Novelty

    def scores(self, rows: Matrix) -> Matrix:
        with np.errstate(divide="ignore"):
            return np.log(_with_unknown(self.classify.probabilities(rows), self.novelty(rows)))


def with_rejection(fit: Callable[[Task], Iterator[Model]], task: Task) -> Iterator[Model]:
    """Reject rows, and `fit` the rest as a closed set. Its models must hold a `Classifier`."""
    novelty, margins = fit_novelty(task)
    kept = margins <= 0 if np.sum(margins <= 0) > 1 else np.ones(len(margins), dtype=bool)
    for model in fit(replace(task, target=task.target[kept], open_set=False)):
        assert isinstance(model.predict, Classifier)
        known = model.predict.probabilities(task.target)
        if model.probabilities:
            known[kept] = model.probabilities()
        probabilities = _with_unknown(known, margins)
        yield Model(
            probabilities.argmax(axis=1),
            Rejecting(model.predict, novelty),
            model.embed,
            {name: array for name, array in model.arrays().items() if name == "Zs"}.copy,
            probabilities.copy,
            finding=f"{np.mean(margins > 0):.0%} of the target is unknown; {model.finding}",
        )


def fit_novelty(task: Task) -> tuple[Novelty, Vector]:
    """The rule for new rows, and the margins of the target's own."""
    # Equal rows would vouch for each other, so each is kept once.
    Xt, copies = distinct_rows(task.target)
    Zs, embed = _embedding(task.source, task.source_labels, Xt, task.classes)
    Zt, Zl = embed(Xt), embed(task.shots)
    graph, reach = _mutual_graph(Zt)
    means = in_source = unit_rows(class_means(Zs, task.source_labels, task.classes))
    for round_number in range(1, ROUNDS + 1):
        cosines = Zt @ means.T
        own = smoothed = np.c_[cosines, cosines.max(axis=1)]
        for _ in range(SMOOTHING_STEPS):
            smoothed = (1 - SMOOTHING) * own + SMOOTHING * (graph @ smoothed)
        scores, labels = smoothed[:, -1], smoothed[:, :-1].argmax(axis=1)
        threshold = rejection_threshold(scores)
        if round_number < ROUNDS:
            accepted = scores >= threshold
            Z, y = np.vstack([Zl, Zt[accepted]]), np.r_[task.shot_labels, labels[accepted]]
            means = unit_rows(in_source + unit_rows(class_means(Z, y, task.classes)))
    remoteness = Remoteness.fit(task.labelled, Xt)
    novelty = Novelty(embed, means, threshold, remoteness, Zt, scores, reach, NEIGHBOURS, SMOOTHING)
    return novelty, novelty.margins(Xt, scores)[copies]


def rejection_threshold(scores: Vector) -> float:
    """Otsu's threshold, lowered if few scores are clearly low.

    Otsu's threshold divides any scores in two, even where no class is unknown. With h the mean
    of the scores above it, it is held to h (CLEARLY_LOW + the share of scores under h CLEARLY_LOW).
    """
    if len(scores) < 2:
        return float(scores[0])
    ordered, below = np.sort(scores), np.arange(1, len(scores))
    sums, above = ordered.cumsum()[:-1], below[::-1]
    low, high = sums / below, (ordered.sum() - sums) / above
    best = np.argmax(below * above * (high - low) ** 2)
    share = np.mean(scores < CLEARLY_LOW * high[best])
    return float(min(ordered[best : best + 2].mean(), (CLEARLY_LOW + share) * high[best]))


def _embedding(Xs: Matrix, ys: Labels, Xt: Matrix, classes: int) -> tuple[Matrix, Map]:
    """The source as whitened unit rows, and the map that takes the target's rows beside them."""
    source_mean, target_mean = Xs.mean(axis=0), Xt.mean(axis=0)
    Xs, Xt = Xs - source_mean, Xt - target_mean
    scatter, axes = gram_spectrum(np.vstack([Xs, Xt]), max(COMPONENTS, classes))
    require_variation(len(scatter))
    residuals = (Xs - class_means(Xs, ys, classes)[ys]) @ axes
    within = residuals.T @ residuals / len(Xs)
    A = axes @ inverse_root(add_to_diagonal(within / (within.diagonal().mean() or 1), SHRINKAGE)).T
    Zs, Zt, gap = Xs @ A, Xt @ A, (target_mean - source_mean) @ A

    def distance_from_source(offset: Vector) -> float:
        return float(np.sqrt(squared_lengths(Zs - offset - Zt[nearest(Zs - offset, Zt)])).mean())

    # The gap between the means may be an instrument's, or be due to the unknown rows. So none,
    # half or all of it is kept, whichever leaves the source's rows nearest to the target's.
    offset = min((share * gap for share in (0, 0.5, 1)), key=distance_from_source)
    origin = offset * len(Zt) / (len(Zs) + len(Zt))
    return unit_rows(Zs - origin), Chain((Linear(A, offset - origin - target_mean @ A), UnitRows()))


def _mutual_graph(Z: Matrix) -> tuple[csr_array, Vector]:
    """What averages each row with its mutual neighbours, and the cosine to its last neighbour."""
    itself = csr_array(eye_array(len(Z)))
    if len(Z) < 2:
        return itself, np.ones(1)
    ends = k_nearest(Z, None, NEIGHBOURS)
    directed = edges(np.ones(ends.shape), ends, len(Z))
    graph = csr_array(directed.minimum(directed.T) + itself)
    reach = np.einsum("ij,ij->i", Z, Z[ends[:, -1]])
    return csr_array(diags_array(inverse_degrees(graph)) @ graph), reach


def _with_unknown(known: Matrix, margins: Vector) -> Matrix:
    """Add a last column, which exceeds a row's likeliest class where its margin is positive."""
    odds = np.exp(np.minimum(margins / SOFTNESS, 30))
    extended: Matrix = np.c_[known, known.max(axis=1) * odds]
    extended /= extended.sum(axis=1, keepdims=True)
    return extended
