"""Leave-one-out propagation, this project's own method.

A difference between two domains has two readings.

- Instrument: the same kinds of thing were measured differently. The target is moved onto the source
  and self-trained. Each row is scored from every label but its own, so none can confirm itself.
- Population: other things were measured alike. The source's classifier holds where the target is.

By default both are fitted, and weighed by how far the target overlaps the source. The constants
were chosen by looking at target accuracy; see `docs/loop.md`.
"""

import warnings
from collections import deque
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta
from scipy.special import expit, logit

from dasuite.arrays import Matrix
from dasuite.fitted import Chain
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.methods.parameters import Iterations, Neighbours
from dasuite.methods.self_training.loop_constants import TINY, Constants
from dasuite.methods.self_training.loop_population import Population, cross_validated_errors
from dasuite.methods.self_training.loop_rejection import with_rejection
from dasuite.methods.self_training.loop_scores import (
    Blend,
    Labeller,
    Scorer,
    balancing_weights,
    propagate,
)
from dasuite.methods.self_training.loop_space import Space, with_sorted_source
from dasuite.models.classifiers import Classifier, Embedded
from dasuite.numerics.calibration import evenly_spaced
from dasuite.numerics.rows import distinct_rows, one_hot


class Loop(Method):
    """Leave-one-out propagation: this project's own, and the one to try first."""

    tuned = True
    answers_unknown = True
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
        Meta(ge=0, le=100, description="Weight of the expected class proportions in a closed set."),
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
        others = {field.name for field in fields(self)} - {"shift", "shot_weight"}
        return others if self.shift == "population" else set()

    def fit(self, task: Task) -> Iterator[Model]:
        if task.open_set:
            # Some of the source's classes may be absent too, so no proportions are expected.
            yield from with_rejection(replace(self, balance=0.0).fit, task)
            return
        if self.shift == "instrument":
            yield from (model for model, _ in self._self_train(task))
            return
        population = Population.fit(task, self.constants, self.shot_weight)
        in_place = population.classifier.probabilities(task.target)
        if self.shift == "population":
            yield Model(in_place.argmax(1), population.classifier, finding=population.finding(1))
            return

        own_errors = cross_validated_errors(task, self.constants.folds)
        lead = self._lead_on_shots(task) if len(task.shots) else 0
        for moved, moved_errors in self._self_train(task):
            assert moved.probabilities and isinstance(moved.predict, Classifier)
            weight = population.weight(own_errors, moved_errors, self.constants)
            if lead:  # Each shot that only one reading gets right doubles that reading's odds.
                weight = float(expit(logit(weight) + lead * np.log(2)))
            probabilities = weight * in_place + (1 - weight) * moved.probabilities()
            yield replace(
                moved,
                labels=probabilities.argmax(axis=1),
                predict=Mixture(population.classifier, moved.predict, weight),
                probabilities=probabilities.copy,
                finding=population.finding(weight),
            )
        disagreement = np.mean(in_place.argmax(axis=1) != moved.labels)
        if disagreement > self.constants.notable_disagreement and not len(task.shots):
            warnings.warn(
                f"the instrument and population readings disagree on {disagreement:.0%} of the "
                "target's rows. A few labels would settle it: `dasuite suggest` picks rows to "
                "label, and --known-labels takes the answers",
                stacklevel=2,
            )

    def _lead_on_shots(self, task: Task) -> int:
        """How many more shots the population reading gets right, when neither is given any."""
        hidden = task.hiding_shots(np.ones(len(task.shots), dtype=bool))
        in_place = Population.fit(hidden, self.constants, 0).classifier(task.shots)
        ((moved, _),) = deque(self._self_train(hidden), maxlen=1)
        truth = task.shot_labels
        return int(np.sum(in_place == truth) - np.sum(moved.labels[len(task.target) :] == truth))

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
        of_source, _, scores = np.split(blend.regressions(fits), [sources, labelled])
        labeller = Labeller.fit(space, of_source, scores, counts, self.balance)

        labelling = None
        for iteration in range(self.iterations):
            if iteration and iteration % constants.relearn_every == 0:
                space = space.relearned(Y[sources:].argmax(axis=1))
                del scorer  # before the next one takes as much memory
                scorer = Scorer(space, task.labels, landmarks, self.neighbours)
                scores = blend.regressions(scorer.fit(Y, weights, labelled))
            scores = blend.with_nearest(scores, scorer.nearest)
            scores = np.vstack([known[sources:] - 1 / task.classes, scores])
            scores = propagate(scorer.graph, scores, smooth, constants.steps)[shots:]
            labelling = labeller(scores, labelling)
            Y = np.vstack([known, labelling.soft_labels])
            fits = scorer.fit(Y, weights, labelled)
            scores = blend.regressions(fits)

            # New rows are not in the graph, so the regressions alone label them.
            regressions = scorer.classifiers(fits, blend)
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


class Mixture(Classifier, tag="Mixture"):
    """The mean of two classifiers' probabilities, in which the first has `weight`."""

    first: Classifier
    second: Classifier
    weight: float

    def scores(self, rows: Matrix) -> Matrix:
        first, second = self.first.probabilities(rows), self.second.probabilities(rows)
        return np.log(self.weight * first + (1 - self.weight) * second + TINY)
