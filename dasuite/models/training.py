"""The classifiers that methods end in. scikit-learn is slow to import, so it loads on first use."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.models.classifiers import NearestRow
from dasuite.numerics.rows import blocks, squared_lengths

ClassifierName: TypeAlias = Literal["nn", "svm", "logistic"]
Classify: TypeAlias = Callable[[Matrix], Labels]

UNIT_ROW_COST = 8.0  # C follows the rows' scale; this makes it 0.01 on 800 z-scored features
GRAM_ROWS = 5000  # BLAS makes a Gram matrix far faster than libsvm; up to here it takes 200 MB
SVM_STEPS = 10_000_000  # libsvm's own limit, which scikit-learn lifts by default


def train(
    kind: ClassifierName, rows: Matrix, labels: Labels, cost: float | None = None
) -> Classify:
    """1-NN, a one-against-one linear SVM, or multinomial logistic regression."""
    if kind == "nn" or np.ptp(labels) == 0:
        return NearestRow(rows, labels, int(labels.max()) + 1)
    cost = cost or UNIT_ROW_COST / (float(squared_lengths(rows).mean()) or 1.0)
    if kind == "logistic":
        from sklearn.linear_model import LogisticRegression

        logistic = LogisticRegression(max_iter=10_000)
        # scikit-learn 1.10, which needs Python 3.12, replaces C by its inverse.
        penalty = {"alpha": 1 / cost} if "alpha" in logistic.get_params() else {"C": cost}
        return in_blocks(logistic.set_params(**penalty).fit(rows, labels).predict)
    return linear_svm(rows, labels, cost, rows @ rows.T if len(rows) <= GRAM_ROWS else None)


def linear_svm(rows: Matrix, labels: Labels, cost: float, kernel: Matrix | None) -> Classify:
    """libsvm's fit, on `kernel` if given, and its vote, taken by BLAS on the hyperplanes."""
    from sklearn.svm import SVC

    svm = SVC(
        C=cost,
        kernel="linear" if kernel is None else "precomputed",
        max_iter=SVM_STEPS,
        random_state=0,
    )
    svm.fit(rows if kernel is None else kernel, labels)
    classes = len(svm.classes_)
    # Each support vector has a coefficient against each other class; for two, the sign is turned.
    sign, ends = -1 if classes == 2 else 1, np.cumsum(svm.n_support_)[:-1]
    groups = zip(np.split(svm.dual_coef_, ends, axis=1), np.split(svm.support_, ends), strict=True)
    pulls = np.array([duals @ rows[support] for duals, support in groups])
    first, second = np.triu_indices(classes, 1)
    normals = pulls[first, second - 1] + pulls[second, first]

    def vote(queries: Matrix) -> Labels:
        winners = np.where(sign * (queries @ normals.T + svm.intercept_) > 0, first, second)
        votes = np.zeros((len(queries), classes))
        np.add.at(votes, (np.arange(len(queries))[:, None], winners), 1)
        found: Labels = svm.classes_[votes.argmax(axis=1)]
        return found

    return in_blocks(vote)


def in_blocks(classify: Classify) -> Classify:
    """`classify` for any number of rows, from none to more than it could hold at once."""

    def classify_all(rows: Matrix) -> Labels:
        labels = np.empty(len(rows), dtype=np.intp)
        for block in blocks(len(rows), 128):
            labels[block] = classify(rows[block])
        return labels

    return classify_all
