"""Leave-one-out propagation, this project's own method.

A difference between two domains has two readings.

- Instrument: the same kinds of thing were measured differently. The target is moved onto the source
  and self-trained, each row being scored from every label but its own.
- Population: other things were measured alike. The source's classifier holds where the target is.

By default both are fitted. The population reading has the weight a / (1 + a) x b / (1 + b), where

    a = (overlap / 0.22)^4        b = (gap / 0.15)^4 + (its rival's errors / its own)^4

The constants were chosen by looking at target accuracy; `docs/loop.md` gives every step.
"""

import warnings
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from scipy.special import expit, logit

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.methods.baselines.forest import Forest, grow_trees
from dasuite.methods.baselines.logistic import FOLDS, Logistic, fit_logistic
from dasuite.methods.contract import Method, Model, Size, Task, require_variation
from dasuite.methods.parameters import Iterations, Neighbours
from dasuite.methods.self_training.loop_instrument import (
    COMPONENTS,
    ODDS_POWER,
    STEPS,
    TINY,
    Reading,
    nearest_others,
    read_as_instrument,
    source_order,
)
from dasuite.methods.self_training.loop_rejection import with_rejection
from dasuite.models.classifiers import Classifier, Embedded, Mixture
from dasuite.models.scaling import Standardised
from dasuite.numerics.folds import stratified_folds
from dasuite.numerics.neighbours import k_nearest
from dasuite.numerics.rows import class_means, squared_lengths
from dasuite.numerics.spectra import gram_spectrum

OVERLAP_QUANTILE = 0.75  # of the distances from a class's rows to their nearest source rows
EVEN_OVERLAP, EVEN_GAP = 0.22, 0.15  # At these values, the two readings have even odds.
ENOUGH_HELD_OUT = 500  # A fold of this many rows judges the classifiers without the other folds.
NOTABLE_DISAGREEMENT = 0.2  # the share of rows above which the user is told


class Loop(Method):
    """Leave-one-out propagation: this project's own, and the one to try first."""

    tuned = True
    answers_unknown = True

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
    most_rows: Annotated[
        int, Meta(ge=100, description="Rows of each domain to fit on; the rest are only labelled.")
    ] = 5000

    @property
    def inactive(self) -> set[str]:
        always = {"shift", "shot_weight", "most_rows"}
        return vars(self).keys() - always if self.shift == "population" else set()

    def fit(self, task: Task) -> Iterator[Model]:
        sample = task.sampled(self.most_rows)
        if len(sample.source) == len(task.source) and len(sample.target) == len(task.target):
            yield from self.fit_every_row(task)
        else:
            yield extended(deque(self.fit_every_row(sample), maxlen=1).pop(), sample, task)

    def fit_every_row(self, task: Task) -> Iterator[Model]:
        if task.open_set:
            # Some of the source's classes may be absent too, so no proportions are expected.
            yield from with_rejection(replace(self, balance=0.0).fit_every_row, task)
        elif self.shift == "instrument":
            for reading in self.instrument_readings(task):
                yield replace(reading.model, finding="read as a change of instrument, as declared")
        elif self.shift == "population":
            population, overlap, _ = read_as_population(task, self.shot_weight)
            yield replace(population.model, finding=finding(1, overlap))
        else:
            yield from self.weigh_readings(task)

    def instrument_readings(self, task: Task) -> Iterator[Reading]:
        names = vars(self).keys() - {"shift", "most_rows"}
        return read_as_instrument(task, **{name: getattr(self, name) for name in names})

    def weigh_readings(self, task: Task) -> Iterator[Model]:
        population, overlap, gap = read_as_population(task, self.shot_weight)
        lead = self.lead_on_shots(task) if len(task.shots) else 0
        for instrument in self.instrument_readings(task):
            weight = population_weight(overlap, gap, population.errors, instrument.errors)
            # Each shot that only one reading gets right doubles that reading's odds.
            weight = float(expit(logit(weight) + lead * np.log(2)))
            mixed = weight * population.probabilities + (1 - weight) * instrument.probabilities
            classifier = Mixture(population.classifier, instrument.classifier, weight)
            reading = instrument._replace(probabilities=mixed, classifier=classifier)
            yield replace(reading.model, finding=finding(weight, overlap))
        disagreement = np.mean(population.model.labels != instrument.model.labels)
        if disagreement > NOTABLE_DISAGREEMENT and not len(task.shots):
            warnings.warn(
                f"the instrument and population readings disagree on {disagreement:.0%} of the "
                "target's rows. A few labels would settle it: `dasuite suggest` picks rows to "
                "label, and --known-labels takes the answers",
                stacklevel=2,
            )

    def lead_on_shots(self, task: Task) -> int:
        """How many more shots the population reading gets right, when neither is given any."""
        hidden = task.hiding_shots(np.ones(len(task.shots), dtype=bool))
        population, _, _ = read_as_population(hidden, 0)
        instrument = deque(self.instrument_readings(hidden), maxlen=1).pop()

        def right(reading: Reading) -> int:
            return int(np.sum(reading.model.labels[len(task.target) :] == task.shot_labels))

        return right(population) - right(instrument)

    def sample_size(self, size: Size) -> Size:
        return size._replace(
            labelled=min(size.labelled, size.sources * self.most_rows),
            target=min(size.target, size.shots + self.most_rows),
        )

    def extra_floats(self, size: Size) -> int:
        landmarks = min(self.landmarks, size.rows)
        return landmarks * (4 * size.rows + 5 * landmarks) + 2 * Forest().extra_floats(size)


def extended(model: Model, sample: Task, task: Task) -> Model:
    """A model of the sample, with its classifier's answers for the rest of the target."""
    assert isinstance(model.predict, Classifier) and model.probabilities
    probabilities = model.predict.probabilities(task.target)
    probabilities[: len(sample.target)] = model.probabilities()
    return Model(
        probabilities.argmax(axis=1),
        model.predict,
        model.embed,
        probabilities=lambda: probabilities,
        finding=f"fitted on a sample of {len(sample.source):,} source and {len(sample.target):,} "
        f"target rows; {model.finding}",
    )


def population_weight(overlap: float, gap: float, own_errors: float, rival_errors: float) -> float:
    """The population reading needs the target to overlap the source.

    It then wins if there is a gap, which its rival would wrongly close. With no gap, the reading
    with fewer errors on the source wins.
    """
    a = (overlap / EVEN_OVERLAP) ** ODDS_POWER
    b = (gap / EVEN_GAP) ** ODDS_POWER + ((rival_errors + 1) / (own_errors + 1)) ** ODDS_POWER
    return a / (1 + a) * b / (1 + b)


def finding(weight: float, overlap: float) -> str:
    return (
        f"read as a change of {'population' if weight > 1 / 2 else 'instrument'}, with weight "
        f"{max(weight, 1 - weight):.0%}; {overlap:.0%} of the target overlaps the source"
    )


def read_as_population(task: Task, shot_weight: float) -> tuple[Reading, float, float]:
    """The source's classifiers, applied to the target less any instrument's offset.

    With the reading come the overlap, and the gap between the means over the source's spread.
    """
    order = source_order(task)
    Xs, ys, Xt = task.source[order], task.source_labels[order], np.vstack([task.shots, task.target])
    offset = unexplained_offset(Xs, ys, Xt)
    Xt -= offset
    gap = np.linalg.norm(Xt.mean(axis=0) - Xs.mean(axis=0)) / (np.sqrt(Xs.var(axis=0).sum()) + TINY)

    copies = round(shot_weight)
    X = np.vstack([Xs, np.repeat(task.shots - offset, copies, axis=0)])
    y = np.r_[ys, np.repeat(task.shot_labels, copies)]
    weight, errors = task.shared(weigh_logistic_against_trees, Xs, ys)
    classifier = Embedded(
        Standardised(offset), Mixture(*task.shared(logistic_and_trees, X, y), weight)
    )
    reading = Reading(classifier.probabilities(task.target), classifier, errors)
    return reading, overlap_with(Xs, ys, Xt), float(gap)


def logistic_and_trees(X: Matrix, y: Labels) -> tuple[Classifier, Classifier]:
    """The two baselines at their defaults. The trees are for boundaries that are not linear."""
    return fit_logistic(X, y, Logistic.c), grow_trees(X, y, Forest.trees, seed=0)


def weigh_logistic_against_trees(X: Matrix, y: Labels) -> tuple[float, float]:
    """The weight of the first, from their errors on held-out rows, and the mixture's errors."""
    held_out, judged = np.zeros((2, len(y), y.max() + 1)), np.ones(len(y), dtype=bool)
    for seen, unseen in stratified_folds(y, FOLDS, np.random.default_rng(0)):
        classifiers = logistic_and_trees(X[seen], y[seen])
        held_out[:, unseen] = [each.probabilities(X[unseen]) for each in classifiers]
        if len(unseen) >= ENOUGH_HELD_OUT:
            judged[seen] = False
            break

    def errors(probabilities: Matrix) -> float:
        """Scaled to all the rows. A class's only row is never held out, and counts as an error."""
        wrong = (probabilities.argmax(axis=1) != y) | ~probabilities.any(axis=1)
        return float(wrong[judged].sum() * len(y) / judged.sum())

    linear, trees = held_out
    weight = 1 / (1 + ((errors(linear) + 1) / (errors(trees) + 1)) ** ODDS_POWER)
    return weight, errors(weight * linear + (1 - weight) * trees)


def unexplained_offset(Xs: Matrix, ys: Labels, Xt: Matrix) -> Vector:
    """The part of the gap between the domains' means that no choice of rows could explain.

    The gap is modelled as Gaussian, with covariance a I + b S^2 + c B + S (1/ns + 1/nt). S is the
    covariance within the domains and B that of the source's class means. The terms stand for an
    offset, rows chosen by their values, rows chosen by their class, and sampling noise. a, b and c
    are fitted by maximum likelihood, and the result is the posterior mean of the offset.
    """
    gap = Xt.mean(axis=0) - Xs.mean(axis=0)
    Xs, Xt = Xs - Xs.mean(axis=0), Xt - Xt.mean(axis=0)
    scatter, axes = gram_spectrum(np.vstack([Xs, Xt]), COMPONENTS)
    require_variation(len(scatter))
    S, g = np.diag(scatter / (len(Xs) + len(Xt))), gap @ axes
    means = class_means(Xs, ys, ys.max() + 1) @ axes
    B = (means.T * np.bincount(ys)) @ means
    # Each term has a trace of 1, except B where the classes have one mean.
    terms = [term / (term.trace() or 1) for term in (np.eye(len(g)), S**2, B)]
    noise = S * (1 / len(Xs) + 1 / len(Xt))

    variances = np.full(len(terms), g @ g / len(terms))
    for _ in range(STEPS):
        precision = np.linalg.inv(noise + np.tensordot(variances, terms, axes=1))
        solved = precision @ g
        in_axes = variances[0] * terms[0] @ solved
        variances *= [solved @ term @ solved / (np.vdot(precision, term) or 1) for term in terms]
    # Rows do not vary outside the axes, so all of the gap there is offset.
    return gap + axes @ (in_axes - g)


def overlap_with(Xs: Matrix, ys: Labels, Xt: Matrix) -> float:
    """The share of target rows that are as near to a source row as is usual in that row's class.

    The limit is a quantile of the distances from the class's rows to their nearest source rows.
    """
    rows, neighbours = nearest_others(Xs)
    Xs, spacing = Xs[rows], squared_lengths(Xs[rows] - Xs[neighbours])
    present, ys = np.unique(ys[rows], return_inverse=True)
    limits = [np.quantile(spacing[ys == each], OVERLAP_QUANTILE) for each in range(len(present))]
    found, squares = k_nearest(Xt, Xs, 1)
    near = np.sum(squares <= np.take(limits, ys[found]))
    # One typical source row is counted in, since a row or two cannot show a lack of overlap.
    return float((near + OVERLAP_QUANTILE) / (len(Xt) + 1))
