"""The classifiers that methods end in. scikit-learn is slow to import, so it loads on first use."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.models.classifiers import Classifier, LinearScores, NearestRow, PairwiseVote
from dasuite.numerics.rows import blocks, squared_lengths

ClassifierName: TypeAlias = Literal["nn", "svm", "logistic"]
Classify: TypeAlias = Callable[[Matrix], Labels]

UNIT_ROW_COST = 8.0  # C follows the rows' scale; this makes it 0.01 on 800 z-scored features
GRAM_ROWS = 5000  # BLAS makes a Gram matrix far faster than libsvm; up to here it takes 200 MB
SVM_STEPS = 10_000_000  # libsvm's own limit, which scikit-learn lifts by default


def train(
    kind: ClassifierName,
    rows: Matrix,
    labels: Labels,
    cost: float | None = None,
    classes: int | None = None,
) -> Classifier:
    """1-NN, a one-against-one linear SVM, or multinomial logistic regression.

    It scores `classes` classes, by default up to the largest label. One with no row never wins.
    """
    classes = classes or int(labels.max()) + 1
    if kind == "nn" or np.ptp(labels) == 0:
        return NearestRow(rows, labels, classes)
    cost = cost or UNIT_ROW_COST / (float(squared_lengths(rows).mean()) or 1.0)
    if kind == "logistic":
        return logistic_regression(rows, labels, cost, classes)
    gram = rows @ rows.T if len(rows) <= GRAM_ROWS else None
    return linear_svm(rows, labels, cost, gram, classes)


def logistic_regression(rows: Matrix, labels: Labels, cost: float, classes: int) -> LinearScores:
    from sklearn.linear_model import LogisticRegression

    logistic = LogisticRegression(max_iter=10_000)
    # scikit-learn 1.10, which needs Python 3.12, replaces C by its inverse.
    penalty = {"alpha": 1 / cost} if "alpha" in logistic.get_params() else {"C": cost}
    logistic.set_params(**penalty).fit(rows, labels)
    weights, intercepts = np.zeros((rows.shape[1], classes)), np.full(classes, -np.inf)
    intercepts[logistic.classes_] = 0
    scored = logistic.classes_[-len(logistic.coef_) :]
    weights[:, scored], intercepts[scored] = logistic.coef_.T, logistic.intercept_
    return LinearScores(weights, intercepts)


def linear_svm(
    rows: Matrix, labels: Labels, cost: float, kernel: Matrix | None, classes: int
) -> PairwiseVote:
    """libsvm's fit, on `kernel` if given."""
    from sklearn.svm import SVC

    svm = SVC(
        C=cost,
        kernel="linear" if kernel is None else "precomputed",
        max_iter=SVM_STEPS,
        random_state=0,
    )
    svm.fit(rows if kernel is None else kernel, labels)
    # Each support vector has a coefficient against each other class; for two, the sign is turned.
    sign, ends = -1 if len(svm.classes_) == 2 else 1, np.cumsum(svm.n_support_)[:-1]
    groups = zip(np.split(svm.dual_coef_, ends, axis=1), np.split(svm.support_, ends), strict=True)
    pulls = np.array([duals @ rows[support] for duals, support in groups])
    first, second = np.triu_indices(len(svm.classes_), 1)
    normals = pulls[first, second - 1] + pulls[second, first]
    return PairwiseVote(sign * normals, sign * svm.intercept_, svm.classes_, classes)


def in_blocks(classify: Classify) -> Classify:
    """`classify` for any number of rows, from none to more than it could hold at once."""

    def classify_all(rows: Matrix) -> Labels:
        labels = np.empty(len(rows), dtype=np.intp)
        for block in blocks(len(rows), 128):
            labels[block] = classify(rows[block])
        return labels

    return classify_all
