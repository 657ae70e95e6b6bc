"""Multinomial logistic regression, on SciPy's L-BFGS with scikit-learn's settings.

scikit-learn's own takes longer to import than most of these fits take to run.
"""

import numpy as np
from scipy.linalg.blas import dgemm

from dasuite.arrays import Labels, Matrix, Vector

STEPS, GRADIENT_TOLERANCE = 10_000, 1e-4


def logistic_weights(X: Matrix, y: Labels, cost: float) -> tuple[Matrix, Vector]:
    """W (width x classes) and b that minimise cost x the cross-entropy of XW + b, plus |W|^2 / 2.

    Every class occurs in y. Of two classes, the first one's score is fixed at 0.
    """
    from scipy.optimize import minimize

    (n, width), classes = X.shape, int(y.max()) + 1
    free = slice(1 if classes == 2 else 0, classes)
    with_ones = np.ones((n, width + 1))
    with_ones[:, :-1] = X
    penalty = np.r_[np.full(width, 1 / (cost * n)), 0.0]
    scores, given = np.zeros((classes, n)), (y, np.arange(n))

    def loss_and_gradient(flat: Vector) -> tuple[float, Vector]:
        # SciPy's BLAS, which L-BFGS uses too: NumPy's threads would compete with it for the cores.
        W = flat.reshape(-1, width + 1)
        scores[free] = dgemm(1.0, with_ones.T, W.T, trans_a=True).T
        shifted = scores - scores.max(axis=0)
        errors = np.exp(shifted)
        totals = errors.sum(axis=0)
        errors /= totals
        errors[given] -= 1
        shrinkage = penalty * W
        loss = np.mean(np.log(totals) - shifted[given]) + np.einsum("ij,ij", shrinkage, W) / 2
        gradient = dgemm(1 / n, with_ones.T, errors[free].T).T + shrinkage
        return float(loss), gradient.ravel()

    W = np.zeros((classes, width + 1))
    found = minimize(
        loss_and_gradient,
        W[free].ravel(),
        method="L-BFGS-B",
        jac=True,
        options={"maxiter": STEPS, "maxls": 50, "gtol": GRADIENT_TOLERANCE, "ftol": 2**-46},
    )
    W[free] = found.x.reshape(-1, width + 1)
    return W[:, :-1].T.copy(), W[:, -1].copy()
