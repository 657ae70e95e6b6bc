"""Leave-one-out propagation, this project's own method.

A difference between two domains has two readings.

- Instrument: the same kinds of thing were measured differently. The target is moved onto the source
  and self-trained. Each row is scored from every label but its own, so none can confirm itself.
- Population: other things were measured alike. The source's classifier holds where the target is.

By default both are fitted, and weighed by how far the target overlaps the source. The constants
were chosen by looking at target accuracy; see `docs/loop.md`.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.fitted import Chain
from dasuite.methods.baselines.logistic import Logistic
from dasuite.methods.contract import Method, Model, Size, Task, require_variation
from dasuite.methods.parameters import Iterations, Neighbours
from dasuite.methods.self_training.loop_constants import TINY, Constants
from dasuite.methods.self_training.loop_scores import (
    Blend,
    Labeller,
    Scorer,
    balancing_weights,
    propagate,
)
from dasuite.methods.self_training.loop_space import Space, nearest_others, with_sorted_source
from dasuite.models.classifiers import Classifier, Embedded
from dasuite.models.scaling import Standardised
from dasuite.numerics.calibration import evenly_spaced
from dasuite.numerics.folds import stratified_folds
from dasuite.numerics.neighbours import nearest
from dasuite.numerics.rows import class_means, distinct_rows, one_hot, squared_lengths
from dasuite.numerics.spectra import gram_spectrum


class Loop(Method):
    """Leave-one-out propagation: this project's own, and the one to try first."""

    tuned = True
    constants: ClassVar[Constants] = Constants()

    shift: Annotated[
        Literal["auto", "instrument", "population"],
        Meta(description="What differs: how rows were measured, or which were. auto weighs both."),
    ] = "auto"
    smooth: Annotated[
        Annotated[float, Meta(ge=0, le=0.99)] | None,
        Meta(description="Weight of a row's neighbours in its score; by default from the data."),
    ] = None
    neighbours: Neighbours = 7
    balance: Annotated[
        float,
        Meta(ge=0, le=100, description="Weight of the expected class proportions; 0 for none."),
    ] = 1.0
    target_weight: Annotated[
        float, Meta(ge=0, le=1000, description="Weight of an unlabelled row; a source row has 1.")
    ] = 1.0
    shot_weight: Annotated[
        float,
        Meta(ge=0, le=1000, description="Weight of a labelled target row; a source row has 1."),
    ] = 5.0
    landmarks: Annotated[
        int, Meta(ge=1, description="Rows that carry the kernel; fewer is faster and coarser.")
    ] = 512
    iterations: Iterations = 10

    @property
    def inactive(self) -> set[str]:
        others = {field.name for field in fields(self)} - {"shift"}
        return others if self.shift == "population" else set()

    def fit(self, task: Task) -> Iterator[Model]:
        if self.shift == "instrument":
            yield from (model for model, _ in self._self_train(task))
            return
        population = Population.fit(task, self.constants)
        in_place = population.classifier.probabilities(task.target)
        if self.shift == "population":
            yield Model(in_place.argmax(1), population.classifier, finding=population.finding(1))
            return

        own_errors = cross_validated_errors(task, self.constants.folds)
        for moved, moved_errors in self._self_train(task):
            assert moved.probabilities and isinstance(moved.predict, Classifier)
            weight = population.weight(own_errors, moved_errors, self.constants)
            probabilities = weight * in_place + (1 - weight) * moved.probabilities()
            yield replace(
                moved,
                labels=probabilities.argmax(axis=1),
                predict=Mixture(population.classifier, moved.predict, weight),
                probabilities=probabilities.copy,
                finding=population.finding(weight),
            )
        disagreement = np.mean(in_place.argmax(axis=1) != moved.labels)
        if disagreement > self.constants.notable_disagreement:
            warnings.warn(
                f"the instrument and population readings disagree on {disagreement:.0%} of the "
                "target's rows. A few labels would settle it: label some target rows, and "
                "compare --shift instrument with --shift population",
                stacklevel=2,
            )

    def _self_train(self, task: Task) -> Iterator[tuple[Model, int]]:
        """The instrument reading, with its errors on source rows that are left out in turn."""
        task, places = with_sorted_source(task)
        constants, ys = self.constants, task.source_labels
        sources, shots, labelled = len(ys), len(task.shots), len(task.labels)
        # Equal rows of the target would vouch for each other, so each is kept once.
        unlabelled, copies = distinct_rows(task.target)
        counts = np.bincount(copies).astype(float)
        Xt = np.vstack([task.shots, unlabelled])
        space = Space.fit(task, Xt, np.r_[np.ones(shots), counts], constants)

        # The landmarks are spread evenly along the first principal axis, whatever its sign.
        order = np.argsort(np.abs(np.r_[space.source[:, 0], space.target[:, 0]]), kind="stable")
        landmarks = order[evenly_spaced(len(order), self.landmarks)]
        in_target = np.repeat([self.shot_weight, self.target_weight], [shots, len(unlabelled)])
        weights = np.r_[balancing_weights(ys), in_target]

        # What the labelled rows alone say sets the blend of scores and their calibration.
        Y = known = one_hot(task.labels, task.classes)
        scorer = Scorer(space, task.labels, landmarks, self.neighbours)
        fits = scorer.fit(known, weights)
        blend = Blend.choose(fits, space)
        smooth = blend.smooth if self.smooth is None else self.smooth
        scores = blend.regressions(fits)
        labeller = Labeller.fit(space, scores[:sources], scores[labelled:], counts, self.balance)

        labelling = None
        for iteration in range(self.iterations):
            if iteration and iteration % constants.relearn_every == 0:
                space = space.relearned(Y[sources:].argmax(axis=1))
                del scorer  # before the next one takes as much memory
                scorer = Scorer(space, task.labels, landmarks, self.neighbours)
                fits = scorer.fit(Y, weights)
            scores = blend.with_nearest(blend.regressions(fits)[labelled:], scorer.nearest)
            scores = np.vstack([known[sources:] - 1 / task.classes, scores])
            scores = propagate(scorer.graph, scores, smooth, constants.steps)[shots:]
            labelling = labeller(scores, labelling)
            Y = np.vstack([known, labelling.soft_labels])
            fits = scorer.fit(Y, weights)

            # New rows are not in the graph, so the regressions alone label them.
            regressions = scorer.classifiers(fits, blend)
            scores = blend.regressions(fits)[labelled:]
            classifier = labeller.for_new_rows(regressions, scores, labelling.probabilities)
            probabilities, Q = labelling.probabilities[copies], labelling.soft_labels[copies]
            model = Model(
                probabilities.argmax(axis=1),
                Embedded(space.place, classifier),
                Chain((space.place, space.views)),
                {"Zs": scorer.Z[places], "Zt": scorer.Z[labelled:][copies], "Q": Q}.copy,
                probabilities.copy,
                finding="read as a change of instrument, as declared",
            )
            yield model, labeller.source_errors

    def extra_floats(self, size: Size) -> int:
        most = max(self.constants.components, size.classes)
        landmarks, components = min(self.landmarks, size.rows), min(most, size.rank)
        per_row = 2 * landmarks + 2 * size.width + 12 * components + 14 * size.classes
        return size.rows * per_row + components * size.width + 5 * landmarks**2 + 6 * size.rank**2


@dataclass(frozen=True)
class Population:
    """The population reading: logistic regression on the target, less any instrument's offset."""

    classifier: Classifier
    overlap: float  # the share of the target's rows that lie among the source's
    gap: float  # the distance left between the domains' means, over the source's spread

    @classmethod
    def fit(cls, task: Task, constants: Constants) -> "Population":
        task, _ = with_sorted_source(task)
        Xs, ys, Xt = task.source, task.source_labels, np.vstack([task.shots, task.target])
        offset = task.shared(unexplained_offset, Xs, ys, Xt, constants.components, constants.steps)
        Xt -= offset
        labelled = np.vstack([Xs, task.shots - offset])
        classifier = Embedded(Standardised(offset), task.shared(logistic, labelled, task.labels))
        gap = np.linalg.norm(Xt.mean(axis=0) - Xs.mean(axis=0))
        spread = np.sqrt(Xs.var(axis=0).sum()) + TINY
        among = task.shared(overlap, Xs, ys, Xt, constants.overlap_quantile)
        return cls(classifier, among, float(gap / spread))

    def weight(self, own_errors: int, instrument_errors: int, constants: Constants) -> float:
        """Its weight beside the instrument reading, given each one's errors on the source.

        It needs the target to overlap the source. It then wins if there is a gap, which the other
        reading would wrongly close. With no gap, the one with fewer errors wins.
        """
        power = constants.odds_power
        overlaps = (self.overlap / constants.even_overlap) ** power
        error_ratio = (instrument_errors + 1) / (own_errors + 1)
        better = (self.gap / constants.even_gap) ** power + error_ratio**power
        return float(overlaps / (1 + overlaps) * better / (1 + better))

    def finding(self, weight: float) -> str:
        return (
            f"read as a change of {'population' if weight > 1 / 2 else 'instrument'}, with weight "
            f"{max(weight, 1 - weight):.0%}; {self.overlap:.0%} of the target overlaps the source"
        )


class Mixture(Classifier, tag="Mixture"):
    """The mean of two classifiers' probabilities, in which the first has `weight`."""

    first: Classifier
    second: Classifier
    weight: float

    def scores(self, rows: Matrix) -> Matrix:
        first, second = self.first.probabilities(rows), self.second.probabilities(rows)
        return np.log(self.weight * first + (1 - self.weight) * second + TINY)


def unexplained_offset(Xs: Matrix, ys: Labels, Xt: Matrix, components: int, steps: int) -> Vector:
    """The part of the gap between the domains' means that no choice of rows could explain.

    The gap is modelled as Gaussian, with covariance a I + b S^2 + c B + S (1/ns + 1/nt). S is the
    covariance within the domains and B that of the source's class means. The terms stand for an
    offset, rows chosen by their values, rows chosen by their class, and sampling noise. a, b and c
    are fitted by maximum likelihood, and the result is the posterior mean of the offset.
    """
    gap = Xt.mean(axis=0) - Xs.mean(axis=0)
    Xs, Xt = Xs - Xs.mean(axis=0), Xt - Xt.mean(axis=0)
    scatter, axes = gram_spectrum(Xs, Xt, count=components)
    require_variation(len(scatter))
    S, g = np.diag(scatter / (len(Xs) + len(Xt))), gap @ axes
    means = class_means(Xs, ys, ys.max() + 1) @ axes
    B = (means.T * np.bincount(ys)) @ means
    # Each term has a trace of 1, except B where the classes have one mean.
    terms = [term / (term.trace() or 1) for term in (np.eye(len(g)), S**2, B)]
    noise = S * (1 / len(Xs) + 1 / len(Xt))

    variances = np.full(len(terms), g @ g / len(terms))
    for _ in range(steps):
        precision = np.linalg.inv(noise + np.tensordot(variances, terms, axes=1))
        solved = precision @ g
        in_axes = variances[0] * terms[0] @ solved
        variances *= [solved @ term @ solved / (np.vdot(precision, term) or 1) for term in terms]
    # Rows do not vary outside the axes, so all of the gap there is offset.
    offset: Vector = gap + axes @ (in_axes - g)
    return offset


def overlap(Xs: Matrix, ys: Labels, Xt: Matrix, quantile: float) -> float:
    """The share of target rows that are as near to a source row as is usual in that row's class.

    The limit is a quantile of the distances from the class's rows to their nearest source rows.
    """
    rows, neighbours = nearest_others(Xs)
    Xs, spacing = Xs[rows], squared_lengths(Xs[rows] - Xs[neighbours])
    present, ys = np.unique(ys[rows], return_inverse=True)
    limits = np.array([np.quantile(spacing[ys == each], quantile) for each in range(len(present))])
    found = nearest(Xt, Xs)
    near = np.sum(squared_lengths(Xt - Xs[found]) <= limits[ys[found]])
    # One typical source row is counted in, since a row or two cannot show a lack of overlap.
    return float((near + quantile) / (len(Xt) + 1))


def logistic(X: Matrix, y: Labels) -> Classifier:
    """The `logistic` baseline's classifier."""
    (model,) = Logistic().fit(Task(X, y, np.zeros_like(y), X[:0], X[:0], y[:0]))
    assert isinstance(model.predict, Classifier)
    return model.predict


def cross_validated_errors(task: Task, folds: int) -> int:
    """How many source rows `logistic` labels wrongly. A class's only row counts as one of them."""
    task, _ = with_sorted_source(task)
    X, y, found = task.source, task.source_labels, np.full(len(task.source), -1)
    for seen, unseen in stratified_folds(y, folds, np.random.default_rng(0)):
        found[unseen] = task.shared(logistic, X[seen], y[seen])(X[unseen])
    return int(np.sum(found != y))
