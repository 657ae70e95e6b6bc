"""`tjm`, `jgsa`, `dice` and `agecs` against their dense equations."""

import numpy as np
import pytest
from scipy.linalg import block_diag, eigvalsh
from scipy.optimize import brentq
from scipy.spatial.distance import cdist

import literal
from dasuite.errors import InputError
from dasuite.methods.matching.agecs import AGECS, AdaptiveGraph
from dasuite.methods.matching.dice import DICE
from dasuite.methods.matching.jgsa import JGSA
from dasuite.methods.matching.tjm import TJM
from dasuite.numerics import spectra
from support import blob_task, last, make_task


@pytest.fixture(params=[(0, 8), (2, 40), (1, 120)], ids=["narrow", "tall", "wide"])
def task(request):
    seed, width = request.param
    return blob_task(seed=seed, width=width, noise=1 + width / 40)


def unit_stack(task):
    return literal.unit(np.vstack([task.source, task.target]))


def scatter(rows):
    return rows.T @ literal.centring(len(rows)) @ rows


def assert_embeds_new_rows_as_the_target(model, task):
    np.testing.assert_allclose(model.embed(3 * task.target), model.arrays()["Zt"], atol=1e-9)
    assert np.array_equal(model.predict(task.target), model.labels)


@pytest.mark.parametrize("large", [False, True], ids=["dense", "Lanczos"])
def test_tjm_equals_its_equations_and_switches_source_rows_off(task, large, monkeypatch):
    monkeypatch.setattr("dasuite.methods.matching.tjm.use_block_lanczos", lambda *_: large)
    k, ns = literal.kernel_matrix(unit_stack(task), "linear", 0), len(task.source)
    g, source_weights = np.ones(len(k)), []
    gap = k @ literal.mmd(task.labels, None, len(task.target)) @ k
    for model in TJM(dim=4, lambda_=0.5, iterations=4).fit(task):
        a = literal.largest(scatter(k), gap + 0.5 * np.diag(g), 4)
        literal.assert_same_geometry(literal.embedding(model), k @ a)
        assert_embeds_new_rows_as_the_target(model, task)
        g[:ns] = 1 / np.sqrt(np.sum(a[:ns] ** 2, axis=1) + np.finfo(float).eps)
        source_weights.append(np.sum(model.arrays()["A"][:ns] ** 2))
        a /= np.sqrt(np.diag(scatter(k @ a)))
        norms = np.linalg.norm(a[:ns], axis=1).sum() + np.sum(a[ns:] ** 2)
        assert model.objective == pytest.approx(np.trace(a.T @ gap @ a) + 0.5 * norms)
    assert source_weights[-1] < source_weights[0] / 10


def test_jgsa_equals_its_equations(task):
    xs, ys, xt = literal.unit(task.source), task.labels, literal.unit(task.target)
    beta, lambda_, mu, eye = 0.2, 0.7, 1.5, np.eye(xs.shape[1])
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
        literal.assert_same_geometry(x @ model.arrays()["A"], z)
        assert model.objective == pytest.approx(eigvalsh(gain, fixed + x.T @ m @ x)[-4:].sum())
        assert_embeds_new_rows_as_the_target(model, task)
        pseudo = literal.nn(z[: len(ys)], ys, z[len(ys) :])
        assert np.array_equal(model.labels, pseudo)


def check_projection(model, task, penalty, dim, lambda_):
    """Returns the embedding that the equations give."""
    x = unit_stack(task)
    cost = x.T @ penalty @ x + lambda_ * np.eye(x.shape[1])
    z = literal.unit(x @ literal.largest(scatter(x), cost, dim))
    literal.assert_same_geometry(literal.embedding(model), z)
    assert model.objective == pytest.approx(np.sum(1 / eigvalsh(scatter(x), cost)[-dim:]))
    assert_embeds_new_rows_as_the_target(model, task)
    return np.split(z, [len(task.source)])


@pytest.mark.parametrize("padding", [1e-4, 2.0])
def test_dice_equals_its_equations(task, padding, monkeypatch):
    monkeypatch.setattr("dasuite.methods.matching.dice.TARGET_PADDING", padding)
    monkeypatch.setattr(spectra, "LARGE", 5)

    def spread(labels, padding):
        same = np.equal.outer(labels, labels)
        return np.linalg.matrix_power(np.eye(len(same)) - same / (same.sum(axis=1) + padding), 2)

    pseudo, nt = None, len(task.target)
    for model in DICE(dim=3, lambda_=0.05, iterations=3).fit(task):
        target = np.zeros((nt, nt)) if pseudo is None else spread(pseudo, padding)
        both = block_diag(spread(task.labels, 0), target)
        penalty = literal.mmd(task.labels, pseudo, nt) + both / np.linalg.norm(both)
        zs, zt = check_projection(model, task, penalty, 3, 0.05)
        pseudo = literal.nn(zs, task.labels, zt)
        assert np.array_equal(model.labels, pseudo)


@pytest.mark.parametrize(("classes", "dim"), [(3, 10), (40, 40)])
def test_dices_dimension_grows_with_the_classes(classes, dim):
    task = blob_task(classes=classes, rows=(8, 8), width=60)
    assert last(DICE(iterations=1), task).arrays()["A"].shape == (60, dim)


def test_dice_drops_a_direction_that_varies_within_classes():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    rows = np.c_[labels - 0.5, rng.normal(size=200), np.full(200, 20.0)]
    axis = last(DICE(dim=1, lambda_=1e-5), make_task(rows, labels, rows[::-1])).arrays()["A"]
    assert abs(axis[0, 0]) > 10 * abs(axis[1, 0])


@pytest.mark.parametrize("width", [5, 50])
@pytest.mark.parametrize("method", [TJM, JGSA, DICE, AGECS])
def test_rows_that_all_point_one_way_are_refused(method, width):
    rows = np.outer(np.arange(1, 13), np.linspace(0.3, 1, width))
    with pytest.raises(InputError, match="all alike"):
        last(method(), make_task(rows, np.arange(12) % 3, rows / 7))


def adaptive_graph(rows, labels, k, shared_r):
    weights, own = np.zeros((len(rows), len(rows))), []
    for i, distances in enumerate(cdist(rows, rows)):
        near = np.argsort(distances)[1 : k + 2]
        d, g = distances[near], 1.0 * (labels[near] == labels[i])
        b = 0.001 if g[k - 1] == g[k] else (d[k - 1] - d[k]) / (2 * (g[k - 1] - g[k]))
        v = b * g[:k] - d[:k] / 2
        own.append(np.sum(v - v[-1]) - b)
        v /= (own[-1] if shared_r is None else shared_r) + b
        level = brentq(lambda t, v=v: np.maximum(v - t, 0).sum() - 1, v.max() - 2, v.max())
        weights[i, near[:k]] = np.maximum(v - level, 0)
    return weights, np.mean(own)


@pytest.mark.parametrize("rate", [0.3, 0.05])
def test_agecs_equals_its_equations(task, rate):
    def classify(zs, zt):
        k = np.exp(-1.5 * cdist(np.vstack([zs, zt]), zs, "sqeuclidean"))
        b = np.linalg.solve(k[: len(zs)] + 0.2 * np.eye(len(zs)), np.eye(3)[task.labels])
        return (k[len(zs) :] @ b).argmax(axis=1)

    zs, zt = np.split(unit_stack(task), [len(task.source)])
    pseudo, s, r = classify(zs, zt), None, (None, None)
    method = AGECS(dim=4, neighbours=9, rate=rate, gamma=1.5, eta=0.2, iterations=3)
    for model in method.fit(task):
        built = adaptive_graph(zs, task.labels, 9, r[0]), adaptive_graph(zt, pseudo, 9, r[1])
        new, r = block_diag(built[0][0], built[1][0]), (built[0][1], built[1][1])
        s = new if s is None else (1 - rate) * s + rate * new
        laplacian = literal.normalised_laplacian(s + s.T)
        m = literal.mmd(task.labels, pseudo, len(zt), 0.3)
        zs, zt = check_projection(
            model, task, m + 5 * laplacian / np.linalg.norm(laplacian), 4, 0.1
        )
        pseudo = classify(zs, zt)
        assert np.array_equal(model.labels, pseudo)


@pytest.mark.parametrize("rows", [1, 2, 3, 40])
@pytest.mark.parametrize("scale", [0, 1], ids=["duplicates", "distinct"])
def test_each_row_of_an_adaptive_graph_is_a_distribution_over_other_rows(rows, scale):
    rng, graph = np.random.default_rng(rows), AdaptiveGraph(neighbours=5, rate=0.5)
    for _ in range(2):
        weights = graph.update(scale * rng.normal(size=(rows, 3)), np.arange(rows) % 2).toarray()
        assert weights.min() >= 0 and not weights.diagonal().any()
        np.testing.assert_allclose(weights.sum(axis=1), float(rows > 1))
