"""Each alignment method against its equations and its defining property."""

import tracemalloc

import numpy as np
import pytest
from scipy.integrate import quad_vec
from scipy.linalg import fractional_matrix_power
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from sklearn import decomposition
from sklearn.svm import SVC

import literal
from dasuite.methods.alignment import ot
from dasuite.methods.alignment.coral import CORAL, COSTS
from dasuite.methods.alignment.easytl import EasyTL, cover_classes
from dasuite.methods.alignment.gfk import GFK, flow_root
from dasuite.methods.alignment.ot import OT
from dasuite.methods.alignment.sa import SA
from dasuite.numerics import covariance
from dasuite.numerics.folds import stratified_folds
from support import blob_task, last, make_task


@pytest.fixture(params=[(0, 8), (1, 120)], ids=["tall", "wide"])
def task(request):
    seed, width = request.param
    return blob_task(seed=seed, width=width, noise=1 + width / 40)


def axes(rows, dim):
    return decomposition.PCA(dim, svd_solver="full").fit(rows).components_.T


def test_sa_brings_the_source_basis_as_close_to_the_targets_as_its_span_allows(task):
    source, target = axes(task.source, 4), axes(task.target, 4)
    closest = source @ np.linalg.lstsq(source, target)[0]
    expected = np.vstack([task.source @ closest, task.target @ target])
    literal.assert_same_geometry(literal.embedding(last(SA(dim=4), task)), expected)


def test_gfk_equals_the_numerically_integrated_flow(task):
    source, target = axes(task.source, 3), axes(task.target, 3)
    # The Grassmann geodesic of Edelman, Arias and Smith (1998).
    tangent = (target - source @ source.T @ target) @ np.linalg.inv(source.T @ target)
    left, tangents, right = np.linalg.svd(tangent, full_matrices=False)

    def projector(t):
        flow = source @ right.T * np.cos(t * np.arctan(tangents)) + left * np.sin(
            t * np.arctan(tangents)
        )
        return flow @ flow.T

    np.testing.assert_allclose(projector(1), target @ target.T, atol=1e-9)
    root = last(GFK(dim=3), task).arrays()["A"]
    np.testing.assert_allclose(root @ root.T, quad_vec(projector, 0, 1)[0], atol=1e-9)


def test_gfk_between_equal_subspaces_is_their_projector(task):
    basis = axes(task.source, 3)
    root = flow_root(basis, basis)
    np.testing.assert_allclose(root @ root.T, basis @ basis.T, atol=1e-9)


def coral_map(task, shrinkage):
    source, target = (
        np.cov(x.T) + shrinkage * np.eye(x.shape[1]) for x in (task.source, task.target)
    )
    return (fractional_matrix_power(source, -0.5) @ fractional_matrix_power(target, 0.5)).real


def test_coral_trains_on_the_authors_similarity(task):
    moved = task.source @ coral_map(task, 0.5)
    model = last(CORAL(lambda_=0.5, c=0.1), task)
    expected = SVC(kernel="precomputed", C=0.1).fit(moved @ task.source.T, task.labels)
    np.testing.assert_allclose(task.source @ model.arrays()["A"], moved, atol=1e-9)
    assert np.array_equal(model.labels, expected.predict(task.target @ moved.T))


def test_coral_matches_covariances():
    task = blob_task()
    moved = last(CORAL(lambda_=1e-10, classifier="nn"), task).arrays()["Zs"]
    np.testing.assert_allclose(np.cov(moved.T), np.cov(task.target.T), atol=1e-7)


def test_easytl_takes_the_nearest_recoloured_mean(task):
    moved = task.source @ coral_map(task, 1)
    means = np.array([moved[task.labels == c].mean(axis=0) for c in range(3)])
    assert np.array_equal(last(EasyTL(), task).labels, cdist(task.target, means).argmin(axis=1))


@pytest.mark.parametrize("seed", range(4))
def test_easytl_solves_its_linear_programme(seed):
    distances = np.random.default_rng(seed).uniform(size=(7, 4)) + np.array([0, 0, 1, 2])
    each_row_once, each_class = np.kron(np.eye(7), np.ones(4)), np.tile(np.eye(4), 7)
    optimum = linprog(distances.ravel(), -each_class, -np.ones(4), each_row_once, np.ones(7))
    labels = cover_classes(distances)
    assert set(labels) == {0, 1, 2, 3}
    assert distances[range(7), labels].sum() == pytest.approx(optimum.fun)


def test_entropic_transport_is_a_scaled_gibbs_kernel_with_uniform_marginals(task):
    plan = OT(reg=0.05).coupling(task.source, task.labels, task.target)[0]
    costs = cdist(task.source, task.target, "sqeuclidean")
    assert np.linalg.matrix_rank(plan / np.exp(-costs / costs.max() / 0.05), tol=1e-9) == 1
    np.testing.assert_allclose(plan.sum(axis=0), 1 / 36, rtol=1e-5)
    np.testing.assert_allclose(plan.sum(axis=1), 1 / 45, rtol=1e-6)
    np.testing.assert_allclose(
        last(OT(reg=0.05), task).arrays()["Zs"], 45 * plan @ task.target, atol=1e-6
    )


def test_the_class_term_keeps_classes_from_sharing_a_target_row(task):
    def mixing(transport):
        plan = OT(transport=transport, reg=0.05).coupling(task.source, task.labels, task.target)[0]
        return np.sqrt(np.eye(3)[task.labels].T @ plan).sum()

    assert mixing("class-regularised") < mixing("entropic")


def test_linear_transport_matches_mean_and_covariance():
    task = blob_task()
    task = make_task(task.source, task.labels, task.target + 2)
    moved = last(OT(transport="linear", reg=1e-10), task).arrays()["Zs"]
    np.testing.assert_allclose(moved.mean(axis=0), 2)
    np.testing.assert_allclose(np.cov(moved.T, ddof=0), np.cov(task.target.T, ddof=0), atol=1e-6)


def test_linear_transport_equals_its_equation(task):
    Cs, Ct = (np.cov(X.T, ddof=0) + 0.1 * np.eye(X.shape[1]) for X in (task.source, task.target))
    root = fractional_matrix_power(Cs, 0.5)
    A = np.linalg.inv(root) @ fractional_matrix_power(root @ Ct @ root, 0.5) @ np.linalg.inv(root)
    shifted = make_task(task.source - 1, task.labels, task.target + 2)
    moved = last(OT(transport="linear", reg=0.1), shifted).arrays()["Zs"]
    np.testing.assert_allclose(moved, task.source @ A + 2, atol=1e-8)


def test_a_transport_that_underflows_is_an_error(task):
    with pytest.raises(ArithmeticError, match="raise reg"):
        last(OT(reg=1e-7), task)


@pytest.mark.parametrize("similarity", [True, False])
def test_coral_takes_the_cost_that_validates_best(similarity):
    task = blob_task(seed=2, rows=(20, 12), noise=2)
    task = make_task(task.source[8:] / 4, task.labels[8:], task.target / 4)
    X, y, moved = task.source, task.labels, task.source @ coral_map(task, 1)
    K = moved @ (X if similarity else moved).T

    settings = {"kernel": "precomputed", "break_ties": not similarity}

    def correct(cost):
        fits = (
            (SVC(C=cost, **settings).fit(K[seen][:, seen], y[seen]), seen, held)
            for seen, held in stratified_folds(y, 2, task.rng())
        )
        return sum(np.sum(svm.predict(K[seen][:, held].T) == y[held]) for svm, seen, held in fits)

    costs = np.divide(COSTS, 0.1)  # the power of ten that is nearest to the variance of 1/16
    best = max(costs, key=correct)
    assert best != costs[0]
    found, expected = (last(CORAL(similarity=similarity, c=c), task) for c in (None, best))
    assert np.array_equal(found.predict.scores(task.target), expected.predict.scores(task.target))


@pytest.mark.parametrize("power", [-0.5, 0.5])
@pytest.mark.parametrize(
    ("rows", "shrinkage", "decomposes"),
    [(1, 0.1, False), (1, 1e12, False), (40, 300, False), (20, 30, False), (90, 0.1, True)],
)
def test_a_polynomial_stands_for_the_power_of_a_covariance(
    rows, shrinkage, decomposes, power, monkeypatch
):
    monkeypatch.setattr(covariance, "WIDE", 1)
    X = np.random.default_rng(0).normal(size=(90, 40))
    C = covariance.Covariance(X, shrinkage)
    expected = X[:rows] @ fractional_matrix_power(np.eye(40) + np.cov(X.T) / shrinkage, power)
    np.testing.assert_allclose(C.times_power(X[:rows], power), expected, atol=1e-9)
    assert ("spectrum" in vars(C)) == decomposes


@pytest.mark.parametrize("power", [-0.5, 0.5])
@pytest.mark.parametrize(("fitted", "rows"), [(90, 90), (90, 1), (10, 90)])
def test_a_decomposed_covariance_has_its_power_at_any_rank_and_for_any_rows(fitted, rows, power):
    X = np.random.default_rng(0).normal(size=(90, 40))
    expected = X[:rows] @ fractional_matrix_power(np.eye(40) + np.cov(X[:fitted].T) / 2, power)
    found = covariance.Covariance(X[:fitted], 2).times_power(X[:rows], power)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_easytls_probabilities_follow_a_row_that_is_moved_to_cover_a_class():
    task = blob_task(noise=0.1)
    task = make_task(task.source, task.labels, task.target[:24])
    model = last(EasyTL(lambda_=1e9), task)
    assert np.sum(model.labels != model.predict(task.target)) == 1
    assert np.array_equal(model.probabilities().argmax(axis=1), model.labels)


@pytest.mark.parametrize(("kind", "eta"), [("entropic", 0), ("class-regularised", 0.02)])
def test_transport_equals_its_iteration_written_out(task, kind, eta):
    D = cdist(task.source, task.target, "sqeuclidean")
    D /= D.max()
    members, W = np.eye(3)[task.labels], 0
    for _ in range(10):
        P = np.exp(-(D + eta * W) / 0.1)
        for _ in range(100):
            P /= 36 * P.sum(axis=0)
            P /= 45 * P.sum(axis=1, keepdims=True)
        W = members @ (members.T @ P + 1e-3) ** -0.5 / 2
    objective = np.sum(P * D + 0.1 * P * np.log(P)) + eta * np.sqrt(members.T @ P).sum()
    moved = make_task(task.source + 1e7, task.labels, task.target + 1e7)
    model = last(OT(transport=kind, reg=0.1, eta=eta), moved)
    np.testing.assert_allclose(model.arrays()["Zs"] - 1e7, 45 * P @ task.target, atol=1e-6)
    assert model.objective == pytest.approx(objective)


def test_an_early_solve_that_has_not_converged_is_an_error(task, monkeypatch):
    monkeypatch.setattr(ot, "SINKHORN_STEPS", 2)
    with pytest.raises(ArithmeticError, match="did not converge"):
        last(OT(transport="class-regularised"), task)


def test_the_class_term_takes_two_matrices_however_many_the_classes():
    task = blob_task(classes=20, rows=(20, 20), width=4)
    tracemalloc.start()
    OT(transport="class-regularised", reg=0.2).coupling(task.source, task.labels, task.target)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3 * 8 * 400**2


def test_coral_breaks_tied_votes_as_the_authors_program_does():
    task = blob_task(classes=20, noise=3)
    moved = task.source @ coral_map(task, 1)
    svm = SVC(kernel="precomputed", C=0.1).fit(moved @ task.source.T, task.labels)
    assert np.array_equal(last(CORAL(c=0.1), task).labels, svm.predict(task.target @ moved.T))
