"""`artl` and `meda` against their dense equations, by each way of solving them."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.svm import LinearSVC

import literal
from dasuite.methods.alignment.gfk import flow_root
from dasuite.methods.matching.agecs import AGECS
from dasuite.methods.matching.artl import ARTL
from dasuite.methods.matching.meda import MEDA, mu_estimator
from dasuite.numerics import kernel_system, rows
from dasuite.numerics.squared_hinge import squared_hinge_margins
from support import blob_task, blobs, last, make_task, standardised


@pytest.fixture(params=["factorised", "iterated", "out of directions"])
def solver(request, monkeypatch):
    monkeypatch.setattr(rows, "MIN_BLOCK_ROWS", 50)  # so that the kernel has several strips
    monkeypatch.setattr(rows, "BLOCK_CELLS", 1)
    if request.param != "factorised":
        monkeypatch.setattr(kernel_system, "ITERATE_FROM_ROWS", 0)
        monkeypatch.setattr(kernel_system, "ROWS_PER_COLUMN", 0)
        fraction = 0.9 if request.param == "iterated" else 0.02
        monkeypatch.setattr(kernel_system, "DIRECTION_FRACTION", fraction)
    if request.param == "iterated":
        monkeypatch.delattr(kernel_system, "lu_factor")
        monkeypatch.delattr(kernel_system, "solve_shifted")


def check_regression(models, task, z, mu):
    k, ns, n = np.exp(z @ z.T - 1), len(task.source), len(z)
    laplacian = literal.normalised_laplacian(literal.graph(z, 10) + np.eye(n))
    marked = np.diag(np.arange(n) < ns)
    y = np.vstack([np.eye(3)[task.labels], np.zeros((n - ns, 3))])
    pseudo = literal.nn(z[:ns], task.labels, z[ns:])
    for model in models:
        penalty = 10 * literal.mmd(task.labels, pseudo, n - ns, mu) + 2 * laplacian
        b = np.linalg.solve((marked + penalty) @ k + 0.1 * np.eye(n), y)
        f = k @ b
        pseudo = f[ns:].argmax(axis=1)
        np.testing.assert_allclose(model.arrays()["B"], b, atol=3e-4)
        assert np.array_equal(model.labels, pseudo)
        assert np.array_equal(model.predict(task.target), pseudo)
        loss = np.sum((y - f)[:ns] ** 2) + np.trace(0.1 * b.T @ f + f.T @ penalty @ f)
        assert model.objective == pytest.approx(loss, rel=1e-4)


@pytest.mark.parametrize("duplicates", [False, True])
def test_artl_equals_its_equations(solver, duplicates):
    task = blob_task(rows=(40, 35), width=6, noise=1.5)
    if duplicates:
        task = make_task(task.source, task.labels, np.repeat(task.target[::11], 11, axis=0))
    z = literal.unit(np.vstack([task.source, task.target]))
    if duplicates:  # tied neighbours leave the graph open, so compare the fit without it
        model = last(ARTL(rho=0, lambda_=0, iterations=1), task)
        k = np.exp(z @ z[:120].T - 1)
        expected = np.linalg.solve(k[:120] + 0.1 * np.eye(120), np.eye(3)[task.labels])
        np.testing.assert_allclose(model.arrays()["B"][:120], expected, atol=3e-4)
    else:
        check_regression(ARTL(rho=2, iterations=4).fit(task), task, z, 0.5)


@pytest.mark.parametrize("width", [8, 300])
def test_meda_equals_its_equations(solver, width):
    task = blob_task(rows=(40, 35), width=width, noise=1 + width / 60)
    axes = (PCA(3, svd_solver="full").fit(x).components_.T for x in (task.source, task.target))
    z = literal.unit(np.vstack([task.source, task.target]) @ flow_root(*axes))
    check_regression(MEDA(dim=3, mu=0.3, rho=2, iterations=4).fit(task), task, z, 0.3)


def test_meda_weighs_whichever_distribution_differs():
    noise = np.random.default_rng(0).normal(size=(2, 400, 2)) / 10
    labels = np.arange(400) % 2
    source = noise[0] + labels[:, None]
    assert mu_estimator(source, labels, noise[1] + 1 - labels[:, None])(labels) > 0.85
    assert mu_estimator(source, labels, noise[1] + labels[:, None] + 9)(labels) == 0.5


@pytest.mark.parametrize("scale", [0.01, 1, 30])
@pytest.mark.parametrize("shape", [(200, 5), (12, 20), (60, 25)])
def test_the_squared_hinge_svm_is_scikit_learns(shape, scale):
    rng = np.random.default_rng(0)
    signs = np.where(rng.random(shape[0]) < 0.3, 1.0, -1.0)
    x = scale * (rng.normal(size=shape) + signs[:, None] / 3)
    expected = LinearSVC(dual=False, tol=1e-12, max_iter=10**5).fit(x, signs).decision_function(x)
    np.testing.assert_allclose(squared_hinge_margins(x, signs), signs * expected, atol=1e-3)


@pytest.mark.parametrize("method", [ARTL, MEDA, AGECS])
@pytest.mark.parametrize(("classes", "noise"), [(2, 4), (10, 1), (10, 2.2)])
def test_confidence_is_near_accuracy(method, classes, noise):
    xs, ys, xt, yt = blobs(classes=classes, rows=(200 // classes,) * 2, width=30, noise=noise)
    task = make_task(standardised(xs), ys, standardised(xt))
    model = last(method(iterations=2), task)
    confidence = model.predict.probabilities(task.target).max(axis=1).mean()
    assert confidence == pytest.approx(np.mean(model.labels == yt), abs=0.2)


def test_kernel_ridge_equals_its_equation(solver):
    rng = np.random.default_rng(0)
    z, y = rng.normal(size=(300, 3)) / 3, np.eye(2)[rng.integers(2, size=300)]
    k = literal.kernel_matrix(z, "rbf", 0.5)
    b = kernel_system.kernel_ridge(k.copy(), 0.1, y)
    np.testing.assert_allclose(k @ b + 0.1 * b, y, atol=1e-5)


def test_a_system_too_delicate_for_single_precision_is_factorised(monkeypatch):
    monkeypatch.setattr(kernel_system, "ITERATE_FROM_ROWS", 0)
    monkeypatch.setattr(kernel_system, "ROWS_PER_COLUMN", 0)
    monkeypatch.setattr(kernel_system, "DIRECTION_FRACTION", 0.9)
    rng = np.random.default_rng(0)
    z, y = rng.normal(size=(300, 2)), np.eye(3)[rng.integers(3, size=300)]
    k = literal.kernel_matrix(z, "rbf", 0.5)
    b = kernel_system.kernel_ridge(k.copy(), 1e-8, y)
    np.testing.assert_allclose(k @ b + 1e-8 * b, y, atol=1e-4)
