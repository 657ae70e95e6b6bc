"""The classifiers that methods end in. scikit-learn is slow to import, so it loads on first use."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.numerics.neighbours import nearest
from dasuite.numerics.rows import blocks, squared_lengths

Classifier: TypeAlias = Literal["nn", "svm", "logistic"]
Classify: TypeAlias = Callable[[Matrix], Labels]

UNIT_ROW_COST = 8.0  # C follows the rows' scale; this makes it 0.01 on 800 z-scored features
GRAM_ROWS = 5000  # BLAS makes a Gram matrix far faster than libsvm; up to here it takes 200 MB
SVM_STEPS = 10_000_000  # libsvm's own limit, which scikit-learn lifts by default


def train(kind: Classifier, rows: Matrix, labels: Labels, cost: float | None = None) -> Classify:
    """1-NN, a one-against-one linear SVM, or multinomial logistic regression."""
    if kind == "nn" or np.ptp(labels) == 0:
        return lambda queries: labels[nearest(queries, rows)]
    cost = cost or UNIT_ROW_COST / (float(squared_lengths(rows).mean()) or 1.0)
    if kind == "logistic":
        from sklearn.linear_model import LogisticRegression

        return in_blocks(LogisticRegression(C=cost, max_iter=10_000).fit(rows, labels).predict)
    if len(rows) > GRAM_ROWS:
        return in_blocks(svm(cost, "linear").fit(rows, labels).predict)
    return by_similarity(svm(cost).fit(rows @ rows.T, labels), rows)


def svm(cost: float, kernel: str = "precomputed") -> Any:
    from sklearn.svm import SVC

    return SVC(C=cost, kernel=kernel, max_iter=SVM_STEPS, random_state=0)


def by_similarity(fitted: Any, rows: Matrix) -> Classify:
    """Classify by dot products with `rows`, for an SVM that was fitted on such products."""
    return in_blocks(lambda queries: fitted.predict(queries @ rows.T))


def in_blocks(classify: Classify) -> Classify:
    """`classify` for any number of rows, from none to more than it could hold at once."""

    def classify_all(rows: Matrix) -> Labels:
        labels = np.empty(len(rows), dtype=np.intp)
        for block in blocks(len(rows), 128):
            labels[block] = classify(rows[block])
        return labels

    return classify_all
