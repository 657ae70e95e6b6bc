"""Each of the field's baselines against its equations and its defining property."""

import numpy as np
import pytest
from scipy.integrate import quad_vec
from scipy.linalg import block_diag, fractional_matrix_power
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from sklearn import decomposition
from sklearn.svm import SVC

import literal
from dasuite.methods.alignment.coral import CORAL
from dasuite.methods.alignment.easytl import EasyTL, cover_classes
from dasuite.methods.alignment.gfk import GFK, flow_root
from dasuite.methods.alignment.ot import OT
from dasuite.methods.alignment.sa import SA
from dasuite.methods.baselines.nn import NearestNeighbour
from dasuite.methods.baselines.pca import PCA
from dasuite.methods.baselines.svm import SVM
from dasuite.methods.matching.jgsa import JGSA
from dasuite.methods.matching.meda import MEDA, MuEstimate
from dasuite.methods.matching.tjm import TJM
from dasuite.models import svm as classifiers
from support import blob_task, last, make_task


@pytest.fixture(params=[(0, 8), (1, 120)], ids=["tall", "wide"])
def task(request):
    seed, width = request.param
    return blob_task(seed=seed, width=width, noise=1 + width / 40)


def stacked(task):
    return np.vstack([task.source, task.target])


def axes(rows, dim):
    return decomposition.PCA(dim, svd_solver="full").fit(rows).components_.T


def test_nn(task):
    expected = literal.nn(task.source, task.labels, task.target)
    assert np.array_equal(last(NearestNeighbour(), task).labels, expected)


@pytest.mark.parametrize("gram_rows", [0, 5000])
@pytest.mark.parametrize("train_on", ["source", "target", "pooled"])
def test_svm_uses_the_labels_that_it_is_told_to(task, train_on, gram_rows, monkeypatch):
    monkeypatch.setattr(classifiers, "GRAM_ROWS", gram_rows)
    task = make_task(task.source, task.labels, task.target, -task.target[::6], np.arange(6) // 2)
    chosen = {"source": slice(45), "target": slice(45, None), "pooled": slice(None)}[train_on]
    expected = SVC(kernel="linear", C=0.5).fit(task.labelled[chosen], task.labels[chosen])
    found = last(SVM(train_on=train_on, c=0.5), task).labels
    assert np.array_equal(found, expected.predict(task.target))


@pytest.mark.parametrize("classes", [2, 7])
def test_the_svms_vote_is_libsvms(classes):
    task = blob_task(classes=classes, noise=3)
    expected = SVC(kernel="linear", C=8 / 12).fit(task.source, task.labels)
    assert np.array_equal(last(SVM(), task).labels, expected.predict(task.target))


def test_pca(task):
    expected = decomposition.PCA(4, svd_solver="full").fit_transform(stacked(task))
    literal.assert_same_geometry(literal.embedding(last(PCA(dim=4), task)), expected)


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


def test_tjm_equals_its_equations_and_switches_source_rows_off(task):
    k, ns = literal.kernel_matrix(literal.unit(stacked(task)), "linear", 0), len(task.source)
    g, shares = np.ones(len(k)), []
    for model in TJM(dim=4, lambda_=0.5, iterations=4).fit(task):
        cost = k @ literal.mmd(task.labels, None, len(task.target)) @ k + 0.5 * np.diag(g)
        a = literal.largest(k @ literal.centring(len(k)) @ k, cost, 4)
        literal.assert_same_geometry(literal.embedding(model), k @ a)
        g[:ns] = 1 / np.sqrt(np.sum(a[:ns] ** 2, axis=1) + np.finfo(float).eps)
        shares.append(np.sum(model.arrays()["A"][:ns] ** 2))
    assert shares[-1] < shares[0] / 10


def test_jgsa_equals_its_equations(task):
    xs, ys, xt = literal.unit(task.source), task.labels, literal.unit(task.target)
    beta, lambda_, mu, eye = 0.2, 0.7, 1.5, np.eye(xs.shape[1])

    def scatter(rows):
        return rows.T @ literal.centring(len(rows)) @ rows

    within = sum(scatter(xs[ys == c]) for c in range(3))
    gain = block_diag(beta * (scatter(xs) - within), mu * scatter(xt))
    fixed = np.block(
        [[lambda_ * eye + beta * within, -lambda_ * eye], [-lambda_ * eye, (lambda_ + mu) * eye]]
    )
    x, pseudo = block_diag(xs, xt), literal.nn(xs, ys, xt)
    for model in JGSA(dim=4, beta=beta, lambda_=lambda_, mu=mu, iterations=3).fit(task):
        m = literal.raw_mmd(ys, pseudo, len(xt)) / np.trace(literal.raw_mmd(ys, None, len(xt)) / 2)
        z = x @ literal.largest(gain, fixed + x.T @ m @ x, 4)
        literal.assert_same_geometry(literal.embedding(model), z)
        pseudo = literal.nn(z[: len(ys)], ys, z[len(ys) :])
        assert np.array_equal(model.labels, pseudo)


def test_meda_equals_its_equations(task):
    z = literal.unit(stacked(task) @ flow_root(axes(task.source, 3), axes(task.target, 3)))
    k, ns, n = np.exp(z @ z.T - 1), len(task.source), len(z)
    weights = literal.graph(z, 10) + np.eye(n)
    laplacian = np.eye(n) - weights / np.sqrt(np.outer(weights.sum(axis=1), weights.sum(axis=1)))
    marked = np.diag(np.arange(n) < ns)
    y = np.vstack([np.eye(3)[task.labels], np.zeros((n - ns, 3))])
    pseudo = literal.nn(z[:ns], task.labels, z[ns:])
    for model in MEDA(dim=3, mu=0.3, iterations=4).fit(task):
        m = literal.mmd(task.labels, pseudo, n - ns, 0.3)
        b = np.linalg.solve((marked + 10 * m + laplacian) @ k + 0.1 * np.eye(n), y)
        pseudo = (k @ b)[ns:].argmax(axis=1)
        np.testing.assert_allclose(model.arrays()["B"], b, atol=1e-9)
        assert np.array_equal(model.labels, pseudo)


def test_meda_weighs_whichever_distribution_differs():
    noise = np.random.default_rng(0).normal(size=(2, 400, 2)) / 10
    labels = np.arange(400) % 2
    source = noise[0] + labels[:, None]
    assert MuEstimate(source, labels, noise[1] + 1 - labels[:, None])(labels) > 0.85
    assert MuEstimate(source, labels, noise[1] + labels[:, None] + 9)(labels) == 0.5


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


@pytest.mark.filterwarnings("ignore")
def test_a_transport_that_underflows_is_an_error(task):
    with pytest.raises(ArithmeticError, match="raise reg"):
        last(OT(reg=1e-7), task)
