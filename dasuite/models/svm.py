"""The one-against-one linear SVM: libsvm's fit, and its vote, taken here by matrix products."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Annotated

import numpy as np

from dasuite.arrays import Indices, Labels, Matrix
from dasuite.fitted import Fitted
from dasuite.models.classifiers import Classifier
from dasuite.numerics.calibration import evenly_spaced, fitted_sharpness
from dasuite.numerics.rows import blocks

# Up to these sizes libsvm is given the rows' products, which BLAS computes far faster than it does.
GRAM_ROWS, GRAM_ROWS_PER_COLUMN = 12_000, 100
LIBSVM_CACHE_FLOATS = 25_000_000  # its default, 200 MB
SVM_STEPS = 10_000_000  # libsvm's own limit, which scikit-learn lifts by default
LEAST_BLOCK_ROWS = 16  # With fewer, the time goes on the loop over classes.
EXAMPLES = 500  # the most training rows on which the probabilities are calibrated
OPTIMISM = 1.3  # A sharpness fitted on training rows is about this much too high for new rows.


class Margins(Fitted, tag="Margins"):
    """The margin of class i against class j, for a row x and the support vectors s:

        m_ij = sum_{s in i} duals[s, j] x.s - sum_{s in j} duals[s, i] x.s + b_ij

    i and j index `trained`. Its methods take the x.s as `products`, of shape vectors x rows.
    """

    trained: Annotated[Labels, "trained"]  # the classes that had a row
    starts: Indices  # class i has the support vectors from starts[i] up to starts[i + 1]
    duals: Annotated[Matrix, "vectors x trained"]
    intercepts: Annotated[Matrix, "trained x trained"]  # b, for i < j
    ties_by_margin: bool = False  # If not, the first class wins, as in libsvm and in format 1.

    def check(self) -> None:
        if self.starts[len(self.trained) :].tolist() != [len(self.duals)]:
            raise ValueError("the support vectors are not divided among the classes")

    def __call__(self, products: Matrix) -> Matrix:
        """Trained x trained x rows: every m_ij, where m_ji = -m_ij."""
        classes = map(slice, self.starts, self.starts[1:])
        sums = np.array([self.duals[own].T @ products[own] for own in classes])
        sums += self.intercepts[:, :, None]
        return sums - sums.transpose(1, 0, 2)

    def winners(self, products: Matrix) -> Labels:
        """The class that wins the most pairs. The largest sum of margins can break a tie."""
        margins = self(products)
        # As in libsvm, a margin of 0 is a win for the later class.
        to_beat = -np.finfo(float).tiny * np.tri(len(margins), k=-1)
        votes = np.sum(margins > to_beat[:, :, None], axis=1, dtype=np.int16)
        tie_breakers = margins.sum(axis=1) if self.ties_by_margin else 0
        return self.trained[
            np.where(votes == votes.max(axis=0), tie_breakers, -np.inf).argmax(axis=0)
        ]

    def row_blocks(self, rows: int) -> Iterator[slice]:
        """The margins of all rows at once would be too many to hold."""
        return blocks(rows, max(len(self.duals), len(self.trained) ** 2), least=LEAST_BLOCK_ROWS)


class PairwiseVote(Classifier, tag="PairwiseVote"):
    """Each pair of classes votes for one of the two. A class's score is its worst margin."""

    support: Annotated[Matrix, "vectors x width"]
    margins: Margins
    classes: int
    examples: Annotated[Matrix, "examples x width"]  # training rows that calibrate the scores
    example_labels: Annotated[Labels, "examples"]

    def __call__(self, rows: Matrix) -> Labels:
        labels = np.empty(len(rows), dtype=np.intp)
        for block in self.margins.row_blocks(len(rows)):
            labels[block] = self.margins.winners(self.support @ rows[block].T)
        return labels

    def scores(self, rows: Matrix) -> Matrix:
        return self._sharpness * self._worst_margins(rows)

    @cached_property
    def _sharpness(self) -> float:
        return fitted_sharpness(self._worst_margins(self.examples), self.example_labels) / OPTIMISM

    def _worst_margins(self, rows: Matrix) -> Matrix:
        worst = np.full((len(rows), self.classes), -np.inf)
        for block in self.margins.row_blocks(len(rows)):
            margins = self.margins(self.support @ rows[block].T)
            worst[block, self.margins.trained] = margins.min(axis=1).T
        return worst


def uses_gram(rows: int, width: int) -> bool:
    return rows <= min(GRAM_ROWS, GRAM_ROWS_PER_COLUMN * width)


def svm_floats(rows: int, width: int) -> int:
    """The size of the rows' products, if they are held, and of libsvm's cache."""
    return (rows**2 if uses_gram(rows, width) else 0) + min(rows**2, LIBSVM_CACHE_FLOATS)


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
