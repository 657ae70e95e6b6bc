"""Correlation Alignment (Sun, Feng and Saenko, AAAI 2016).

    A = (cov(Xs) + lambda I)^-1/2 (cov(Xt) + lambda I)^1/2

Xs A has the target's covariance. A classifier trained on it is applied to the target as it is.

Departures: as in the authors' program, the SVM is trained on the similarity Xs A Xs', and C comes
from two-fold validation on the source. Their folds are random; these follow the seed.
"""

from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Indices, Labels, Matrix
from dasuite.methods.classifiers import Classifier, by_similarity, svm, train
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.methods.embedding import CLASSIFIER, embedded_model, unchanged
from dasuite.numerics.folds import stratified_folds
from dasuite.numerics.spectra import principal_components

COSTS = (0.001, 0.01, 0.1, 1.0, 10.0)

Shrinkage = Annotated[float, Meta(gt=0, description="Added to the diagonal of each covariance.")]


class CORAL(Method):
    """Correlation Alignment (Sun et al. 2016)."""

    lambda_: Shrinkage = 1.0
    classifier: Annotated[Classifier, CLASSIFIER] = "svm"
    c: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        Meta(description="C of svm and logistic; chosen on the source alone if not given."),
    ] = None
    similarity: Annotated[
        bool, Meta(description="Train the svm on Xs A Xs', as the authors do, not on Xs A.")
    ] = True

    def fit(self, task: Task) -> Iterator[Model]:
        source, labels = recolour(task, task.labelled, self.lambda_), task.labels
        if self._uses_similarity:
            kernel = source @ task.labelled.T

            def held_out(cost: float, seen: Indices, unseen: Indices) -> Labels:
                fitted = svm(cost).fit(kernel[np.ix_(seen, seen)], labels[seen])
                found: Labels = fitted.predict(kernel[np.ix_(unseen, seen)])
                return found

            cost = self.c or _best_cost(task, held_out)
            classify = by_similarity(svm(cost).fit(kernel, labels), source)
        else:

            def held_out(cost: float, seen: Indices, unseen: Indices) -> Labels:
                return train(self.classifier, source[seen], labels[seen], cost)(source[unseen])

            cost = self.c or (1.0 if self.classifier == "nn" else _best_cost(task, held_out))
            classify = train(self.classifier, source, labels, cost)
        yield embedded_model(
            classify,
            source,
            task.target,
            unchanged,
            lambda: recolour(task, np.eye(source.shape[1]), self.lambda_),
        )

    @property
    def _uses_similarity(self) -> bool:
        return self.similarity and self.classifier == "svm"

    def extra_floats(self, size: Size) -> int:
        return 3 * size.labelled**2 // 2 if self._uses_similarity else 0


def recolour(task: Task, rows: Matrix, shrinkage: float) -> Matrix:
    """`rows` times A. Off a domain's principal axes its covariance is lambda I, which cancels."""
    for domain, power in ((task.labelled, -0.5), (task.target, 0.5)):
        _, scatter, axes = task.shared(principal_components, None, domain)
        variances = scatter / max(len(domain) - 1, 1)
        rows = rows + (rows @ axes * ((1 + variances / shrinkage) ** power - 1)) @ axes.T
    return rows


def _best_cost(task: Task, held_out: Callable[[float, Indices, Indices], Labels]) -> float:
    """The smallest of COSTS that labels the most held-out source rows correctly."""
    folds = stratified_folds(task.labels, 2, task.rng())

    def correct(cost: float) -> int:
        return sum(int(np.sum(held_out(cost, *fold) == task.labels[fold[1]])) for fold in folds)

    return max(COSTS, key=correct)
