"""Correlation Alignment (Sun, Feng and Saenko, AAAI 2016).

    A = (Cs + lambda I)^-1/2 (Ct + lambda I)^1/2

Cs and Ct (width x width) are the covariances of the source Xs and the target Xt (rows x width).
Xs A has the target's covariance. A classifier trained on it is applied to the target as it is.

Departures: as in the authors' program, the SVM is trained on the similarity Xs A Xs', the first
class wins a tied vote, and C comes from two-fold validation on the source. Their folds are random;
these follow the seed.
"""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Indices, Labels, Matrix
from dasuite.fitted import Chain
from dasuite.methods.contract import Model, Size, Task
from dasuite.methods.embedding import CLASSIFIER, Embedding, embedded_model
from dasuite.models.svm import libsvm, linear_svm
from dasuite.models.training import ClassifierName, train
from dasuite.numerics.covariance import Covariance
from dasuite.numerics.folds import stratified_folds
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.rows import variances

COSTS = (0.001, 0.01, 0.1, 1.0, 10.0)  # the values of C that are tried, for columns of variance 1

Shrinkage = Annotated[float, Meta(gt=0, description="Added to the diagonal of each covariance.")]


class CORAL(Embedding):
    """Correlation Alignment (Sun et al. 2016)."""

    shares_by_domain = True

    lambda_: Shrinkage = 1.0
    classifier: Annotated[ClassifierName, CLASSIFIER] = "svm"
    c: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        Meta(description="C of svm and logistic; chosen on the source alone if not given."),
    ] = None
    similarity: Annotated[
        bool, Meta(description="Train the svm on Xs A Xs', as the authors do, not on Xs A.")
    ] = True

    @property
    def inactive(self) -> set[str]:
        return super().inactive | (set() if self.classifier == "svm" else {"similarity"})

    def extra_floats(self, size: Size) -> int:
        similarities = 2 * size.labelled**2 if self.classifier == "svm" and self.similarity else 0
        return max(similarities, 2 * super().extra_floats(size))

    def fit(self, task: Task) -> Iterator[Model]:
        Xs, y = task.labelled, task.labels
        Cs, Ct = covariances(task, self.lambda_)
        Zs = recoloured(Xs, Cs, Ct)
        by_similarity = self.classifier == "svm" and self.similarity and task.classes > 1
        K = Zs @ Xs.T if by_similarity else None
        cost = self.c or self._validated_cost(task, Zs, K)
        if K is None:
            classifier = train(self.classifier, Zs, y, cost)
        else:
            classifier = linear_svm(Zs, y, cost, task.classes, K)
        yield embedded_model(
            classifier, Zs, task.target, Chain(), lambda: recoloured(np.eye(Zs.shape[1]), Cs, Ct)
        )

    def _validated_cost(self, task: Task, Zs: Matrix, K: Matrix | None) -> float:
        """The least C that labels the most held-out source rows correctly."""
        if self.classifier == "nn":
            return COSTS[0]
        # The grid moves by whole powers of ten, so that standardised rows get the authors' own.
        y, variance = task.labels, 10.0 ** round(math.log10(variances(task.labelled).mean()))
        costs = [cost / variance for cost in COSTS]

        def correct(fold: tuple[Indices, Indices]) -> list[int]:
            seen, held = fold
            if K is None:
                found = [train(self.classifier, Zs[seen], y[seen], c)(Zs[held]) for c in costs]
            else:
                found = _held_out_labels(
                    K[np.ix_(seen, seen)], y[seen], K[np.ix_(seen, held)], costs
                )
            return [np.sum(labels == y[held]) for labels in found]

        counts = in_parallel(correct, stratified_folds(y, 2, task.rng()))
        return costs[np.argmax(np.sum(counts, axis=0))]


def recoloured(X: Matrix, Cs: Covariance, Ct: Covariance) -> Matrix:
    """XA. Each covariance is held over lambda, whose two roots cancel."""
    return Ct.times_power(Cs.times_power(X, -1 / 2), 1 / 2)


def covariances(task: Task, shrinkage: float) -> list[Covariance]:
    """Cs and Ct."""
    return in_parallel(
        lambda X: task.shared.in_any_order(Covariance, [X], shrinkage)[0],
        (task.labelled, task.target),
    )


def _held_out_labels(
    among_seen: Matrix, labels: Labels, to_held: Matrix, costs: list[float]
) -> list[Labels]:
    """The held-out rows' labels for each cost, given their similarities to the seen rows."""
    found, is_binding = [], True
    for cost in costs:
        if is_binding:  # Once the duals stay well below C, a larger one changes nothing.
            support, margins = libsvm(among_seen, labels, cost, is_kernel=True)
            winners = margins.winners(to_held[support])
            is_binding = margins.duals.max(initial=0) > cost / 2
        found.append(winners)
    return found
