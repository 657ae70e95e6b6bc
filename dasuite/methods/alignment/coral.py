"""Correlation Alignment (Sun, Feng and Saenko, AAAI 2016).

    A = (cov(Xs) + lambda I)^-1/2 (cov(Xt) + lambda I)^1/2

Xs A has the target's covariance. A classifier trained on it is applied to the target as it is.

Departures: as in the authors' program, the SVM is trained on the similarity Xs A Xs', and C comes
from two-fold validation on the source. Their folds are random; these follow the seed.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Annotated, Any, TypeVar

import numpy as np
from msgspec import Meta

from dasuite.arrays import Indices, Matrix
from dasuite.fitted import Chain
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.methods.embedding import CLASSIFIER, embedded_model, undirected
from dasuite.models.classifiers import Classifier
from dasuite.models.training import ClassifierName, linear_svm, train
from dasuite.numerics.folds import stratified_folds
from dasuite.numerics.spectra import Spectrum, principal_components

Value = TypeVar("Value")

COSTS = (0.001, 0.01, 0.1, 1.0, 10.0)

Shrinkage = Annotated[float, Meta(gt=0, description="Added to the diagonal of each covariance.")]


class CORAL(Method):
    """Correlation Alignment (Sun et al. 2016)."""

    lambda_: Shrinkage = 1.0
    classifier: Annotated[ClassifierName, CLASSIFIER] = "svm"
    c: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        Meta(description="C of svm and logistic; chosen on the source alone if not given."),
    ] = None
    similarity: Annotated[
        bool, Meta(description="Train the svm on Xs A Xs', as the authors do, not on Xs A.")
    ] = True

    def fit(self, task: Task) -> Iterator[Model]:
        recolour = colouring(task, self.lambda_)
        source, labels = recolour(task.labelled), task.labels
        kernel = source @ task.labelled.T if self._uses_similarity else None

        def classifier(cost: float, seen: Indices | slice) -> Classifier:
            if kernel is None:
                return train(self.classifier, source[seen], labels[seen], cost)
            return linear_svm(source[seen], labels[seen], cost, kernel[seen][:, seen], task.classes)

        folds = stratified_folds(labels, 2, task.rng())
        # The similarity has the map on one side only, so held-out rows enter it as they are.
        checked = source if kernel is None else task.labelled

        def correct(cost: float) -> int:
            hits = (classifier(cost, seen)(checked[held]) == labels[held] for seen, held in folds)
            return sum(map(np.count_nonzero, hits))

        cost = self.c or (1.0 if self.classifier == "nn" else max(COSTS, key=correct))
        classify = classifier(cost, slice(None))
        yield embedded_model(
            classify, source, task.target, Chain(), lambda: recolour(np.eye(source.shape[1]))
        )

    @property
    def _uses_similarity(self) -> bool:
        return self.similarity and self.classifier == "svm"

    def extra_floats(self, size: Size) -> int:
        return 2 * size.labelled**2 if self._uses_similarity else 0


def colouring(task: Task, shrinkage: float) -> Callable[[Matrix], Matrix]:
    """Multiplication by A."""
    domains = undirected(task)
    spectra = task.shared(_covariance_spectra, *domains)
    source, target = spectra if domains[0] is task.labelled else spectra[::-1]

    def change(spectrum: Spectrum, power: float, dense: bool) -> list[Matrix]:
        """Factors of (I + cov / lambda)^power - I, which is zero off the principal axes."""
        half = spectrum.vectors * np.sqrt(np.abs((1 + spectrum.values / shrinkage) ** power - 1))
        return [half @ half.T] if dense else [half, half.T]

    def recolour(rows: Matrix) -> Matrix:
        dense = len(rows) > rows.shape[1]
        shrink, grow = _side_by_side(change, (source, target), (-0.5, 0.5), (dense, dense))

        def move(part: Matrix) -> Matrix:
            whitened = part - reduce(np.matmul, shrink, part)
            return whitened + reduce(np.matmul, grow, whitened)

        return np.vstack(_side_by_side(move, np.array_split(rows, 2)))

    return recolour


def _covariance_spectra(*domains: Matrix) -> list[Spectrum]:
    def spectrum(rows: Matrix) -> Spectrum:
        _, scatter, axes = principal_components(None, rows)
        return Spectrum(scatter / max(len(rows) - 1, 1), axes)

    return _side_by_side(spectrum, domains)


def _side_by_side(function: Callable[..., Value], *arguments: Iterable[Any]) -> list[Value]:
    """The work comes in independent halves, which two threads do faster than BLAS's own would."""
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(function, *arguments))
