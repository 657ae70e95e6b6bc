"""The weights of a logistic regression, by SciPy's L-BFGS.

The problem, the start and the rule for stopping are those of scikit-learn's `LogisticRegression`,
so the result is too. Importing scikit-learn would take longer than most fits.
"""

import warnings
from typing import Any

import numpy as np

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.numerics.parallel import without_scipys_threads

STOPPING: Any = {"maxiter": 10_000, "maxls": 50, "gtol": 1e-4, "ftol": 64 * np.finfo(float).eps}


def least_cross_entropy(X: Matrix, y: Labels, cost: float, row_weights: Vector) -> Matrix:
    """The [W b] that minimises cost x the cross-entropy of softmax(XW' + b), plus |W|^2 / 2.

    It has a row for each class. With two classes, the first scores 0 and has no row.
    """
    from scipy.optimize import minimize

    classes, shares = y.max() + 1, row_weights / row_weights.sum()
    free = 1 if classes == 2 else classes  # the number of classes that have weights
    true_classes = y, np.arange(len(y))  # where each row's own class is among the scores
    penalties = np.r_[np.ones(X.shape[1]), 0] / (cost * row_weights.sum())

    def loss_and_gradient(flat: Vector) -> tuple[float, Vector]:
        # The scores are classes x rows, which makes sums over the classes quick.
        W, scores = flat.reshape(free, -1), np.zeros((classes, len(X)))
        scores[-free:] = W[:, :-1] @ X.T + W[:, -1:]
        scores -= scores.max(axis=0)
        errors = np.exp(scores)
        totals = errors.sum(axis=0)
        loss = shares @ (np.log(totals) - scores[true_classes]) + np.vdot(W, penalties * W) / 2
        errors *= shares / totals
        errors[true_classes] -= shares
        gradient = np.c_[errors[-free:] @ X, errors[-free:].sum(axis=1)] + penalties * W
        return loss, gradient.ravel()

    start = np.zeros(free * len(penalties))
    with without_scipys_threads():
        found = minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options=STOPPING)
    if not found.success:
        warnings.warn(f"logistic regression did not converge ({found.message})", stacklevel=2)
    return found.x.reshape(free, -1)
