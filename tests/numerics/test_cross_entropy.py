import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from dasuite.numerics import cross_entropy
from dasuite.numerics.cross_entropy import least_cross_entropy


def problem(classes):
    rng = np.random.default_rng(classes)
    y = rng.integers(classes, size=150)
    X = rng.normal(size=(classes, 8))[y] / 2 + rng.normal(size=(150, 8)) + 1
    return X, y, rng.uniform(0.1, 3, 150)


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_it_stops_where_scikit_learn_does(classes):
    X, y, weights = problem(classes)
    expected = LogisticRegression(max_iter=1000).fit(X, y, sample_weight=weights)
    found = least_cross_entropy(X, y, 1.0, weights)
    np.testing.assert_allclose(found, np.c_[expected.coef_, expected.intercept_], atol=1e-7)


@pytest.mark.parametrize("cost", [0.01, 5])
def test_the_penalty_balances_the_errors_and_spares_the_intercepts(cost):
    X, y, weights = problem(4)
    W, b = np.hsplit(least_cross_entropy(X, y, cost, weights), [8])
    errors = weights[:, None] * (softmax(X @ W.T + b.T, axis=1) - np.eye(4)[y])
    np.testing.assert_allclose(errors.T @ X, -W / cost, atol=1e-4 * weights.sum())
    np.testing.assert_allclose(errors.sum(axis=0), 0, atol=1e-4 * weights.sum())


def test_running_out_of_steps_is_a_warning(monkeypatch):
    monkeypatch.setitem(cross_entropy.STOPPING, "maxiter", 2)
    X, y, weights = problem(3)
    with pytest.warns(UserWarning, match="did not converge"):
        least_cross_entropy(X, y, 1.0, weights)
