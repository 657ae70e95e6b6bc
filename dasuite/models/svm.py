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
from dasuite.numerics.rows import in_blocks

# Up to these sizes libsvm is given the rows' products, which BLAS computes far faster than it does.
GRAM_ROWS, GRAM_ROWS_PER_COLUMN = 12_000, 100
LIBSVM_CACHE_FLOATS = 25_000_000  # its default, 200 MB
SVM_STEPS = 10_000_000  # libsvm's own limit, which scikit-learn lifts by default
LEAST_BLOCK_ROWS = 8  # With fewer, the time goes on the loop over classes.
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

    def winners(self, products: Matrix) -> Labels:
        """The class that wins the most pairs. The largest sum of margins can break a tie."""
        # As in libsvm, a margin of 0 is a win for the later class.
        to_beat = -np.finfo(float).tiny * np.tri(len(self.trained), k=-1)[:, :, None]
        best = []
        for margins in self._in_blocks(products):
            votes = np.sum(margins > to_beat, axis=1, dtype=np.int16)
            tie_breakers = margins.sum(axis=1) if self.ties_by_margin else 0
            best.append(np.where(votes == votes.max(axis=0), tie_breakers, -np.inf).argmax(axis=0))
        return self.trained[np.concatenate(best)]

    def worst(self, products: Matrix) -> Matrix:
        """Rows x trained classes: each class's most negative margin, or 0 if it has none."""
        return np.hstack([margins.min(axis=1) for margins in self._in_blocks(products)]).T

    def _in_blocks(self, products: Matrix) -> Iterator[Matrix]:
        """Yield every m_ij, as trained x trained x rows. All rows at once would be too many."""
        classes = list(map(slice, self.starts, self.starts[1:]))
        for part in in_blocks(products.T, len(classes) ** 2, LEAST_BLOCK_ROWS):
            sums = np.array([self.duals[own].T @ part.T[own] for own in classes])
            sums += self.intercepts[:, :, None]
            yield sums - sums.transpose(1, 0, 2)


class PairwiseVote(Classifier, tag="PairwiseVote"):
    """Each pair of classes votes for one of the two. A class's score is its worst margin."""

    support: Annotated[Matrix, "vectors x width"]
    margins: Margins
    classes: int
    examples: Annotated[Matrix, "examples x width"]  # training rows that calibrate the scores
    example_labels: Annotated[Labels, "examples"]

    def __call__(self, rows: Matrix) -> Labels:
        parts = in_blocks(rows, len(self.support))
        return np.concatenate([self.margins.winners(self.support @ part.T) for part in parts])

    def scores(self, rows: Matrix) -> Matrix:
        return self._sharpness * self._worst_margins(rows)

    @cached_property
    def _sharpness(self) -> float:
        return fitted_sharpness(self._worst_margins(self.examples), self.example_labels) / OPTIMISM

    def _worst_margins(self, rows: Matrix) -> Matrix:
        worst = np.full((len(rows), self.classes), -np.inf)
        worst[:, self.margins.trained] = self.margins.worst(self.support @ rows.T)
        return worst


def uses_gram(rows: int, width: int) -> bool:
    return rows <= min(GRAM_ROWS, GRAM_ROWS_PER_COLUMN * width)


def svm_floats(rows: int, width: int) -> int:
    """The size of the rows' products, if they are held, and of libsvm's cache."""
    return (rows**2 if uses_gram(rows, width) else 0) + min(rows**2, LIBSVM_CACHE_FLOATS)


def allow_tiny_classes() -> None:
    """scikit-learn suspects a regression when classes have under two rows each, as shots can."""
    warnings.filterwarnings("ignore", "The number of unique classes", module="sklearn")


def libsvm(data: Matrix, labels: Labels, cost: float, is_kernel: bool) -> tuple[Indices, Margins]:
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
    return svm.support_, Margins(svm.classes_, starts, duals, intercepts)


def linear_svm(
    rows: Matrix, labels: Labels, cost: float, classes: int, similarity: Matrix | None = None
) -> PairwiseVote:
    """`similarity` replaces the rows' products in training, and gives ties to the first class."""
    kernel = rows @ rows.T if similarity is None and uses_gram(*rows.shape) else similarity
    support, fit = libsvm(rows if kernel is None else kernel, labels, cost, kernel is not None)
    vectors, duals, count = [], [], len(fit.trained)
    for own in map(slice, fit.starts, fit.starts[1:]):
        # Where that is shorter, a class keeps one weighted sum of its vectors for each rival.
        summed = own.stop - own.start > count
        vectors.append(fit.duals[own].T @ rows[support[own]] if summed else rows[support[own]])
        duals.append(np.eye(count) if summed else fit.duals[own])
    starts = np.cumsum([0, *map(len, vectors)])
    margins = replace(fit, starts=starts, duals=np.vstack(duals), ties_by_margin=similarity is None)
    examples = evenly_spaced(len(rows), EXAMPLES)
    return PairwiseVote(np.vstack(vectors), margins, classes, rows[examples], labels[examples])
