"""`loop`'s population reading, in which the source's classifier holds, and the evidence for it."""

from dataclasses import dataclass

import numpy as np

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.methods.baselines.logistic import Logistic
from dasuite.methods.contract import Task, require_variation
from dasuite.methods.self_training.loop_constants import TINY, Constants
from dasuite.methods.self_training.loop_space import nearest_others, with_sorted_source
from dasuite.models.classifiers import Classifier, Embedded
from dasuite.models.scaling import Standardised
from dasuite.numerics.folds import stratified_folds
from dasuite.numerics.neighbours import nearest
from dasuite.numerics.rows import class_means, squared_lengths
from dasuite.numerics.spectra import gram_spectrum


@dataclass(frozen=True)
class Population:
    """The population reading: logistic regression on the target, less any instrument's offset."""

    classifier: Classifier
    overlap: float  # the share of the target's rows that lie among the source's
    gap: float  # the distance left between the domains' means, over the source's spread

    @classmethod
    def fit(cls, task: Task, constants: Constants, shot_weight: float) -> "Population":
        task, _ = with_sorted_source(task)
        Xs, ys, Xt = task.source, task.source_labels, np.vstack([task.shots, task.target])
        offset = task.shared(unexplained_offset, Xs, ys, Xt, constants.components, constants.steps)
        Xt -= offset
        copies = round(shot_weight)
        X = np.vstack([Xs, np.repeat(task.shots - offset, copies, axis=0)])
        y = np.r_[ys, np.repeat(task.shot_labels, copies)]
        classifier = Embedded(Standardised(offset), task.shared(logistic, X, y))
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


def unexplained_offset(Xs: Matrix, ys: Labels, Xt: Matrix, components: int, steps: int) -> Vector:
    """The part of the gap between the domains' means that no choice of rows could explain.

    The gap is modelled as Gaussian, with covariance a I + b S^2 + c B + S (1/ns + 1/nt). S is the
    covariance within the domains and B that of the source's class means. The terms stand for an
    offset, rows chosen by their values, rows chosen by their class, and sampling noise. a, b and c
    are fitted by maximum likelihood, and the result is the posterior mean of the offset.
    """
    gap = Xt.mean(axis=0) - Xs.mean(axis=0)
    Xs, Xt = Xs - Xs.mean(axis=0), Xt - Xt.mean(axis=0)
    scatter, axes = gram_spectrum(np.vstack([Xs, Xt]), components)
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
