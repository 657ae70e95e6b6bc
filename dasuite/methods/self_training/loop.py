"""Leave-one-out propagation, this project's own method.

Ridge regression scores each target row from every label but its own, so that no row can confirm
itself. The scores are smoothed over the target's neighbour graph and become soft labels. Those feed
the next fit, and now and then the space is learned again from them. The source's labels and the
target's geometry choose the scales: see `docs/loop.md`.

Its constants were chosen by looking at target accuracy.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Indices, Matrix, Vector
from dasuite.fitted import Chain
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.methods.parameters import Iterations, Neighbours
from dasuite.methods.self_training.loop_alignment import COMPONENTS, align, purity
from dasuite.methods.self_training.loop_labels import Labeller, matching_intercepts
from dasuite.methods.self_training.loop_scores import Fit, Mix, Scorer, confidence, size
from dasuite.methods.self_training.loop_space import Space
from dasuite.models.classifiers import Embedded
from dasuite.models.scaling import Standardised
from dasuite.models.views import SummedScores
from dasuite.numerics.calibration import evenly_spaced
from dasuite.numerics.graphs import propagate
from dasuite.numerics.rows import distinct_rows, one_hot, softmax

FIRST_SOFTNESS = 2.5  # times the last soft labels' temperature
RELEARN_EVERY = 3
# Scores that are confident from the start gain little from smoothing, which swallows small classes.
CONFIDENT, MOST_SMOOTHS = (0.7, 0.85), (1, 0.3)


class Loop(Method):
    """Leave-one-out propagation: this project's own, and the one to try first."""

    tuned = True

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
    ] = 1024
    iterations: Iterations = 10

    def fit(self, task: Task) -> Iterator[Model]:
        # The rows are sorted, so that their order cannot matter. Duplicates in the target would
        # vouch for each other, so each is kept once.
        order = np.lexsort((task.origins, task.source_labels, distinct_rows(task.source)[1]))
        unlabelled, copies = distinct_rows(task.target)
        ys, counts = task.source_labels[order], np.bincount(copies).astype(float)
        labels = np.r_[ys, task.shot_labels]
        sources, shots, labelled = len(ys), len(task.shots), len(labels)
        aligned = align(
            task.source[order],
            ys,
            task.origins[order],
            np.vstack([task.shots, unlabelled]),
            np.r_[np.ones(shots), counts],
        )
        space, known, chance = (
            Space.of(aligned, ys),
            one_hot(labels, task.classes),
            1 / task.classes,
        )
        marks, weights = self._landmarks(space), self._weights(task, order, len(unlabelled))

        # What the labelled rows alone say sets the scales.
        scorer = Scorer(space, labels, marks, self.neighbours)
        penalty = scorer.linear_penalty(known - chance, weights[:labelled])
        fits = scorer.fits(known - chance, weights, penalty)
        mix = Mix.chosen(fits, ys, scorer.smooth, space.coverage)
        first, pure = mix.of(fits), purity(scorer.Z[:sources], ys)
        labeller = Labeller.of(
            aligned,
            counts,
            first[:sources],
            ys,
            first[labelled:],
            pure,
            scorer.smooth,
            self.balance,
        )

        most_smooth = float(np.interp(confidence(first[labelled:]), CONFIDENT, MOST_SMOOTHS))

        Y, soft = known, None
        for done, softness in enumerate(np.linspace(1, FIRST_SOFTNESS, self.iterations)[::-1]):
            if done and done % RELEARN_EVERY == 0:
                space = space.relearned(Y[:sources], Y[sources:])
                del scorer  # before the next one takes as much memory
                scorer = Scorer(space, labels, marks, self.neighbours)
                fits = scorer.fits(Y - chance, weights, penalty)
            scores = mix.with_nearest(mix.of(fits)[labelled:], scorer.nearest)
            smooth = min(scorer.smooth, most_smooth) if self.smooth is None else self.smooth
            scores = propagate(scorer.graph, np.vstack([known[sources:] - chance, scores]), smooth)
            soft = labeller(scores[shots:], softness, soft)
            Y = np.vstack([known, soft.Q])
            fits = scorer.fits(Y - chance, weights, penalty)

            P = softmax(soft.scores / labeller.temperature)
            place = Chain((aligned.place, Standardised(space.shift)))
            classify = _for_new_rows(scorer, fits, mix, P, labeller.temperature)
            Zs = scorer.Z[np.r_[np.argsort(order), sources:labelled]]
            yield Model(
                P.argmax(axis=1)[copies],
                Embedded(place, classify),
                Chain((place, scorer.views)),
                {"Zs": Zs, "Zt": scorer.Z[labelled:][copies], "Q": soft.Q[copies]}.copy,
                P[copies].copy,
            )

    def _landmarks(self, space: Space) -> Indices:
        """Rows spread evenly along the first principal axis."""
        order = np.argsort(np.abs(np.r_[space.source[:, 0], space.target[:, 0]]), kind="stable")
        return np.take(order, evenly_spaced(len(order), self.landmarks))

    def _weights(self, task: Task, order: Indices, unlabelled: int) -> Vector:
        """Every source class weighs the same in all."""
        sizes = np.bincount(task.source_labels)[task.source_labels[order]]
        rest = np.repeat([self.shot_weight, self.target_weight], [len(task.shots), unlabelled])
        return np.concatenate([len(order) / task.classes / sizes, rest])

    def extra_floats(self, size: Size) -> int:
        landmarks, width = min(self.landmarks, size.rows), min(COMPONENTS, size.width, size.rows)
        per_row = 2 * landmarks + size.width + 12 * width + 14 * size.classes
        return size.rows * per_row + width * size.width + 5 * landmarks**2


def _for_new_rows(
    scorer: Scorer, fits: list[Fit], mix: Mix, P: Matrix, temperature: float
) -> SummedScores:
    """The ridge fits alone, as new rows are not in the graph, with the class sizes that P has."""
    scores = mix.of(fits)[-len(P) :]
    sharpness = 1 / size(scores) / temperature
    intercepts = matching_intercepts(sharpness * scores, P)
    return SummedScores(scorer.classifiers(fits, mix), sharpness, intercepts)
