"""Ridge regression, sparse coding and Adam."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import Lasso

from dasuite.methods.learned.pa import CodePenalty, code_new_rows, improve_codes
from dasuite.numerics.adam import Adam
from dasuite.numerics.ridge import ridge, ridge_for_targets, ridge_for_weights


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def literal_ridge(rows, targets, weights, penalty):
    weighted = rows.T * weights
    return np.linalg.solve(weighted @ rows + penalty * np.eye(rows.shape[1]), weighted @ targets)


@pytest.mark.parametrize("shape", [(25, 4), (10, 30)])
def test_ridge_equals_the_normal_equations(rng, shape):
    rows, targets = rng.normal(size=shape), rng.normal(size=(shape[0], 2))
    np.testing.assert_allclose(ridge(rows, targets, 0.7), literal_ridge(rows, targets, 1, 0.7))


@pytest.mark.parametrize(("shape", "penalty"), [((25, 4), 0.7), ((12, 30), 0.7), ((20, 12), 1e-4)])
def test_every_refit_equals_fitting_afresh_without_each_row(rng, shape, penalty):
    rows, targets = rng.normal(size=shape), rng.normal(size=(shape[0], 2))
    fit_with = ridge_for_weights(rows, targets, penalty)
    for lowered in (0, 7):
        weights = rng.uniform(0.1, 3, len(rows))
        weights[:lowered] *= 1e-12
        fit = fit_with(weights)
        expected = literal_ridge(rows, targets, weights, penalty)
        np.testing.assert_allclose(fit.coefficients, expected, atol=1e-6)
        for row, held_out, others in zip(rows, fit.held_out, 1 - np.eye(len(rows)), strict=True):
            expected = row @ literal_ridge(rows, targets, weights * others, penalty)
            np.testing.assert_allclose(held_out, expected, atol=1e-5)


def test_rows_without_a_weight_are_only_scored_under_any_penalty(rng):
    X, Y, weights = rng.normal(size=(20, 5)), rng.normal(size=(20, 2)), rng.uniform(0.5, 2, 20)
    P, weights[15:] = np.cov(rng.normal(size=(5, 9))), 0
    found = ridge_for_targets(X, weights[:15], P)(Y[:15]).held_out
    for row, others in enumerate(1 - np.eye(20)):
        weighted = X.T * weights * others
        expected = X[row] @ np.linalg.solve(weighted @ X + P, weighted @ Y)
        np.testing.assert_allclose(found[row], expected)


def lasso(design, values, beta):
    solver = Lasso(beta / 2 / len(design), fit_intercept=False, tol=1e-12, max_iter=10**5)
    return solver.fit(design, values).coef_


def test_uncoupled_codes_are_the_lassos(rng):
    atoms, data = rng.normal(size=(6, 9)), rng.normal(size=(4, 9))
    penalty = CodePenalty(csr_array((4, 4)), np.zeros(4), 2.0)
    codes = improve_codes(np.zeros((4, 6)), atoms, data, penalty, 2000)
    np.testing.assert_allclose(codes, lasso(atoms.T, data.T, 2.0), atol=1e-6)
    assert 0 < np.count_nonzero(codes) < codes.size


def test_a_new_rows_code_is_the_lassos_with_its_neighbours_as_further_equations(rng):
    atoms, data, known = rng.normal(size=(6, 9)), rng.normal(size=(3, 9)), rng.normal(size=(2, 6))
    edges = np.array([[1, 2], [0, 0.5], [0, 0]])
    codes = code_new_rows(data, atoms, csr_array(edges), known, 2.0)
    for row, roots, code in zip(data, np.sqrt(edges), codes, strict=True):
        design = np.vstack([atoms.T, *(root * np.eye(6) for root in roots)])
        values = np.r_[row, (roots[:, None] * known).ravel()]
        np.testing.assert_allclose(code, lasso(design, values, 2.0), atol=1e-4)


def test_adams_first_step_is_its_rate_and_it_finds_a_minimum():
    optimiser, weights = Adam(0.1), np.array([[3.0, -2.0]])
    weights = optimiser.step(weights, 2 * weights)
    np.testing.assert_allclose(weights, [[2.9, -1.9]])
    for _ in range(300):
        weights = optimiser.step(weights, 2 * weights)
    np.testing.assert_allclose(weights, 0, atol=1e-4)
