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

from dasuite.arrays import Indices, Matrix
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.methods.parameters import Iterations, Neighbours
from dasuite.methods.self_training.loop_constants import TINY, Constants
from dasuite.methods.self_training.loop_labels import Labeller, balancing_weights
from dasuite.methods.self_training.loop_population import Population, cross_validated_errors
from dasuite.methods.self_training.loop_scores import Blend, Scorer, propagate
from dasuite.methods.self_training.loop_space import Space
from dasuite.models.classifiers import Classifier, Embedded
from dasuite.numerics.calibration import evenly_spaced
from dasuite.numerics.rows import distinct_rows, one_hot


class Mixture(Classifier, tag="Mixture"):
    """The mean of two classifiers' probabilities, in which the first has `weight`."""

    first: Classifier
    second: Classifier
    weight: float

    def scores(self, rows: Matrix) -> Matrix:
        first, second = self.first.probabilities(rows), self.second.probabilities(rows)
        return np.log(self.weight * first + (1 - self.weight) * second + TINY)


@dataclass(frozen=True)
class Round:
    """One iteration of self-training."""

    classifier: Classifier  # for new rows
    embed: Map
    probabilities: Matrix
    soft_labels: Matrix
    Zs: Matrix  # the labelled rows' views
    Zt: Matrix
    source_errors: int  # on source rows that were left out in turn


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
        if self.shift == "population":
            return {field.name for field in fields(self)} - {"shift"}
        return set()

    def fit(self, task: Task) -> Iterator[Model]:
        task, source_places, target_places = _sorted(task)
        finding = f"read as a change of {self.shift}, as shift={self.shift} declares"
        population = None if self.shift == "instrument" else Population.fit(task, self.constants)
        if population:
            in_place = population.classifier.probabilities(task.target)[target_places]
            if self.shift == "population":
                finding += f"; {population.overlap:.0%} of the target overlaps the source"
                yield Model(in_place.argmax(axis=1), population.classifier, finding=finding)
                return
            own_errors = task.shared(
                cross_validated_errors, task.source, task.source_labels, self.constants.folds
            )

        for done in self._self_train(task):
            classifier = done.classifier
            probabilities = moved = done.probabilities[target_places]
            if population:
                weight = population.weight(own_errors, done.source_errors, self.constants)
                classifier = Mixture(population.classifier, classifier, weight)
                probabilities = weight * in_place + (1 - weight) * moved
                finding = _finding(weight, population.overlap)
            arrays = {
                "Zs": done.Zs[source_places],
                "Zt": done.Zt[target_places],
                "Q": done.soft_labels[target_places],
            }
            labels = probabilities.argmax(axis=1)
            yield Model(
                labels, classifier, done.embed, arrays.copy, probabilities.copy, finding=finding
            )

        if population:
            disagreement = np.mean(in_place.argmax(axis=1) != moved.argmax(axis=1))
            if disagreement > self.constants.notable_disagreement:
                warnings.warn(
                    f"the instrument and population readings disagree on {disagreement:.0%} of the "
                    "target's rows. A few labels would settle it: label some target rows, and "
                    "compare --shift instrument with --shift population",
                    stacklevel=2,
                )

    def _self_train(self, task: Task) -> Iterator[Round]:
        """The instrument reading."""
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
            yield Round(
                Embedded(space.place, classifier),
                Chain((space.place, space.views)),
                labelling.probabilities[copies],
                labelling.soft_labels[copies],
                scorer.Z[:labelled],
                scorer.Z[labelled:][copies],
                labeller.source_errors,
            )

    def extra_floats(self, size: Size) -> int:
        most = max(self.constants.components, size.classes)
        landmarks, components = min(self.landmarks, size.rows), min(most, size.rank)
        per_row = 2 * landmarks + 2 * size.width + 12 * components + 14 * size.classes
        return size.rows * per_row + components * size.width + 5 * landmarks**2 + 6 * size.rank**2


def _sorted(task: Task) -> tuple[Task, Indices, Indices]:
    """Sort the rows, so that their order cannot matter.

    The indices say where each labelled row and each target row has gone.
    """
    source = np.lexsort((task.origins, task.source_labels, distinct_rows(task.source)[1]))
    target = np.argsort(distinct_rows(task.target)[1])
    ordered = replace(
        task,
        source=task.source[source],
        source_labels=task.source_labels[source],
        origins=task.origins[source],
        target=task.target[target],
    )
    return ordered, np.r_[np.argsort(source), len(source) : len(task.labels)], np.argsort(target)


def _finding(weight: float, overlap: float) -> str:
    reading = "population" if weight > 1 / 2 else "instrument"
    return (
        f"read as a change of {reading}, with weight {max(weight, 1 - weight):.0%}; "
        f"{overlap:.0%} of the target overlaps the source"
    )
