"""The one-against-one linear SVM: libsvm's fit, and its vote, taken here by matrix products."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Annotated

import numpy as np

from dasuite.arrays import Indices, Labels, Matrix
from dasuite.fitted import Fitted
from dasuite.models.classifiers import Classifier
from dasuite.numerics.calibration import evenly_spaced, fitted_sharpness
from dasuite.numerics.rows import blocks

# Up to these sizes libsvm is given the rows' products, which BLAS computes far faster than it does.
GRAM_ROWS, GRAM_ROWS_PER_COLUMN = 12_000, 100
SVM_STEPS = 10_000_000  # libsvm's own limit, which scikit-learn lifts by default
TILE = 16  # classes whose margins against as many others stay in the processor's cache
EXAMPLES = 500  # the most training rows on which the probabilities are calibrated
OPTIMISM = 1.3  # A sharpness fitted on training rows is about this much too high for new rows.


class Margins(Fitted, tag="Margins"):
    """The margin of class i against class j, for a row x and the support vectors s:

        m_ij = sum_{s in i} duals[s, j] x.s - sum_{s in j} duals[s, i] x.s + b_ij

    Its methods take `products`, the x.s, as support vectors x rows. i and j index `trained`.
    """

    trained: Annotated[Labels, "trained"]  # the classes that had a row
    starts: Indices  # class i has the support vectors from starts[i] up to starts[i + 1]
    duals: Annotated[Matrix, "vectors x trained"]
    intercepts: Annotated[Matrix, "trained x trained"]  # b, for i < j
    ties_by_margin: bool = False  # If not, the first class wins, as in libsvm and in format 1.

    def check(self) -> None:
        if self.starts[len(self.trained) :].tolist() != [len(self.duals)]:
            raise ValueError("the support vectors are not divided among the classes")

    def winners(self, products: Matrix) -> Labels:
        """The class that wins the most pairs. The largest sum of margins can break a tie."""
        votes = np.zeros((len(self.trained), products.shape[1]), dtype=np.int32)
        for first, second, margins in self._tiles(products):
            won = (margins > 0).view(np.uint8)
            votes[first] += won.sum(axis=1, dtype=np.uint8)
            votes[second] -= won.sum(axis=0, dtype=np.uint8)
        # Class j has lost a vote for each earlier class that beat it. It has beaten the other ones.
        votes += np.arange(len(votes))[:, None]
        leading = votes == votes.max(axis=0)
        best, tied = leading.argmax(axis=0), leading.sum(axis=0) > 1
        if self.ties_by_margin and tied.any():
            sums = self._summed(products[:, tied])
            best[tied] = np.where(leading[:, tied], sums, -np.inf).argmax(axis=0)
        winners: Labels = self.trained[best]
        return winners

    def worst(self, products: Matrix) -> Matrix:
        """Rows x trained classes: each class's most negative margin, or 0 if it has none."""
        worst = np.zeros((len(self.trained), products.shape[1]))
        for first, second, margins in self._tiles(products):
            worst[first] = np.minimum(worst[first], margins.min(axis=1))
            worst[second] = np.minimum(worst[second], -margins.max(axis=0))
        return worst.T

    def _summed(self, products: Matrix) -> Matrix:
        """Trained classes x rows: the sum of each class's margins against all the others."""
        sums = np.zeros((len(self.trained), products.shape[1]))
        for first, second, margins in self._tiles(products):
            sums[first] += margins.sum(axis=1)
            sums[second] -= margins.sum(axis=0)
        return sums

    def _tiles(self, products: Matrix) -> Iterator[tuple[slice, slice, Matrix]]:
        """Yield m_ij for some i and j at a time, with 0 unless i < j.

        All of them at once, classes x classes x rows, would be too many to hold.
        """
        count, starts = len(self.trained), self.starts.tolist()

        def sums(own: slice, others: slice) -> Matrix:
            duals = self.duals[:, others]
            found = np.empty((own.stop - own.start, duals.shape[1], products.shape[1]))
            for out, start, stop in zip(found, starts[own], starts[own.start + 1 :], strict=False):
                np.matmul(duals[start:stop].T, products[start:stop], out=out)
            return found

        tiles = [slice(start, min(start + TILE, count)) for start in range(0, count, TILE)]
        for first, second in combinations_with_replacement(tiles, 2):
            margins = sums(first, second)
            margins -= sums(second, first).transpose(1, 0, 2)
            margins += self.intercepts[first, second, None]
            if first == second:
                margins[np.tril_indices(len(margins))] = 0
            yield first, second, margins


class PairwiseVote(Classifier, tag="PairwiseVote"):
    """Each pair of classes votes for one of the two. A class's score is its worst margin."""

    support: Annotated[Matrix, "vectors x width"]
    margins: Margins
    classes: int
    examples: Annotated[Matrix, "examples x width"]  # training rows that calibrate the scores
    example_labels: Annotated[Labels, "examples"]

    def __call__(self, rows: Matrix) -> Labels:
        labels = np.empty(len(rows), dtype=np.intp)
        for block in row_blocks(len(rows), len(self.support)):
            labels[block] = self.margins.winners(self.support @ rows[block].T)
        return labels

    def scores(self, rows: Matrix) -> Matrix:
        return self._sharpness * self._worst_margins(rows)

    @cached_property
    def _sharpness(self) -> float:
        return fitted_sharpness(self._worst_margins(self.examples), self.example_labels) / OPTIMISM

    def _worst_margins(self, rows: Matrix) -> Matrix:
        worst = np.full((len(rows), self.classes), -np.inf)
        for block in row_blocks(len(rows), len(self.support)):
            worst[block, self.margins.trained] = self.margins.worst(self.support @ rows[block].T)
        return worst


def row_blocks(rows: int, support: int) -> Iterator[slice]:
    """Blocks of rows so large that `Margins` spends its time in products, not in Python."""
    return blocks(rows, max(support, TILE**2), least=512)


def uses_gram(rows: int, width: int) -> bool:
    return rows <= min(GRAM_ROWS, GRAM_ROWS_PER_COLUMN * width)


def allow_tiny_classes() -> None:
    """scikit-learn suspects a regression when classes have under two rows each, as shots can."""
    warnings.filterwarnings("ignore", "The number of unique classes", module="sklearn")


def libsvm(
    data: Matrix, labels: Labels, cost: float, is_kernel: bool, ties_by_margin: bool
) -> tuple[Indices, Margins]:
    """Which rows are support vectors, and the margins that they give."""
    from sklearn.svm import SVC

    allow_tiny_classes()
    kernel = "precomputed" if is_kernel else "linear"
    svm = SVC(C=cost, kernel=kernel, max_iter=SVM_STEPS, random_state=0).fit(data, labels)
    count, starts = len(svm.classes_), np.r_[0, np.cumsum(svm.n_support_)]
    # libsvm signs the duals, and leaves out each class's column against itself.
    duals, intercepts = np.zeros((starts[-1], count)), np.zeros((count, count))
    duals[labels[svm.support_, None] != svm.classes_] = np.abs(svm.dual_coef_.T).ravel()
    intercepts[np.triu_indices(count, 1)] = -svm.intercept_ if count == 2 else svm.intercept_
    return svm.support_, Margins(svm.classes_, starts, duals, intercepts, ties_by_margin)


def linear_svm(
    rows: Matrix,
    labels: Labels,
    cost: float,
    classes: int,
    kernel: Matrix | None = None,
    ties_by_margin: bool = True,
) -> PairwiseVote:
    """`kernel`, if given, replaces the rows' products with each other in training."""
    if kernel is None and uses_gram(*rows.shape):
        kernel = rows @ rows.T
    data = rows if kernel is None else kernel
    support, fit = libsvm(data, labels, cost, kernel is not None, ties_by_margin)
    vectors, duals, count = [], [], len(fit.trained)
    for own in map(slice, fit.starts, fit.starts[1:]):
        # Where that is shorter, a class keeps one weighted sum of its vectors for each rival.
        summed = own.stop - own.start > count
        vectors.append(fit.duals[own].T @ rows[support[own]] if summed else rows[support[own]])
        duals.append(np.eye(count) if summed else fit.duals[own])
    starts = np.cumsum([0, *map(len, vectors)])
    margins = replace(fit, starts=starts, duals=np.vstack(duals))
    examples = evenly_spaced(len(rows), EXAMPLES)
    return PairwiseVote(np.vstack(vectors), margins, classes, rows[examples], labels[examples])
