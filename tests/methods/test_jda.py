import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import literal
from dasuite.methods.contract import RankWarning
from dasuite.methods.matching import jda
from dasuite.methods.matching.bda import BDA
from dasuite.methods.matching.jda import JDA
from dasuite.methods.matching.tca import TCA
from dasuite.models import saving
from support import blob_task, last, make_task

KERNELS = ["primal", "linear", "rbf", "sam"]
# Rows of each domain, width, rank, classes, and how fast the spectrum falls.
SHAPES = {
    "tall": ((150, 120), 130, 130, 3, 0.5),
    "wide": ((70, 60), 400, 400, 2, 0.5),
    "rank-deficient": ((60, 50), 80, 9, 4, 0.3),
    "flat": ((100, 90), 120, 120, 3, 0.0),
    "many classes": ((120, 80), 150, 150, 31, 0.5),
}


def random_task(rng, shape):
    (ns, nt), width, rank, classes, decay = SHAPES[shape]
    labels = np.arange(ns + nt) % classes
    latent = rng.normal(size=(ns + nt, rank)) + rng.normal(size=(classes, rank))[labels] / 3
    latent[ns:] += rng.normal(size=rank) / 4
    axes = np.linalg.qr(rng.normal(size=(width, rank)))[0]
    rows = latent * np.arange(1, rank + 1) ** -decay @ axes.T
    return make_task(rows[:ns], labels[:ns], rows[ns:])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("shape", SHAPES)
def test_equals_the_dense_equations_at_every_iteration(shape, kernel, seed):
    rng = np.random.default_rng([seed, KERNELS.index(kernel), list(SHAPES).index(shape)])
    task = random_task(rng, shape)
    settings = {
        "kernel": kernel,
        "dim": int(rng.integers(2, 40)),
        "lambda_": 10 ** rng.uniform(-3, 1),
        "gamma": rng.uniform(0.5, 2),
        "scaling": rng.choice(["unit", "variance"]),
    }
    pseudo, split = None, len(task.source)
    for model in JDA(**settings, iterations=5).fit(task):
        z = literal.unit(
            literal.jda_step(task.source, task.labels, task.target, pseudo, **settings)
        )
        pseudo = literal.nn(z[:split], task.labels, z[split:])
        literal.assert_same_geometry(literal.embedding(model), z)
        assert np.array_equal(model.labels, pseudo)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("reverse", [False, True])
def test_the_saved_projection_and_new_rows_give_the_embedding(kernel, reverse):
    task = blob_task(rows=(10, 10))
    if reverse:  # one of the two orders is the basis's own
        task = make_task(task.target, task.labels, task.source)
    model = last(JDA(kernel=kernel, dim=4), task)
    rows = np.vstack([task.source, task.target])
    k = literal.kernel_matrix(literal.unit(rows), kernel, 1.0)
    projection = model.arrays()["A"]
    np.testing.assert_allclose(np.linalg.norm(projection, axis=0), 1)
    np.testing.assert_allclose(literal.unit(k @ projection), literal.embedding(model), atol=1e-7)
    np.testing.assert_allclose(model.embed(rows), literal.embedding(model), atol=1e-7)


def test_variance_scaling_meets_the_papers_constraint():
    task = blob_task()
    k = literal.unit(np.vstack([task.source, task.target]))
    z = k @ last(JDA(kernel="primal", dim=5, scaling="variance"), task).arrays()["A"]
    np.testing.assert_allclose(z.T @ literal.centring(len(z)) @ z, np.eye(5), atol=1e-9)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_dimension_above_the_rank_adds_no_noise(kernel):
    rng = np.random.default_rng(0)
    task = make_task(rng.normal(size=(6, 40)), np.arange(6) % 2, rng.normal(size=(5, 40)))
    with pytest.warns(RankWarning, match="dim is above the data's rank; 10 was used"):
        model = last(JDA(kernel=kernel, dim=100, scaling="variance"), task)
    assert np.array_equal(
        literal.embedding(model),
        literal.embedding(last(JDA(kernel=kernel, dim=10, scaling="variance"), task)),
    )


@pytest.mark.parametrize("kernel", ["primal", "linear"])
def test_fifty_thousand_rows_take_memory_in_proportion(kernel):
    task = blob_task(classes=2, rows=(22_000, 3000), width=20)
    method = JDA(kernel=kernel, dim=5, iterations=2)
    tracemalloc.start()
    last(method, task)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6  # one source-by-target matrix would take 2,100 MB


@pytest.mark.parametrize("mu", [0, 0.2, 1])
def test_bda_weighs_the_two_terms(mu):
    task = blob_task()
    first, second = BDA(mu=mu, dim=4, lambda_=0.1, iterations=2).fit(task)
    z = literal.jda_step(
        task.source, task.labels, task.target, first.labels, "linear", 4, 0.1, mu=mu
    )
    literal.assert_same_geometry(literal.embedding(second), literal.unit(z))


def test_tca_is_the_marginal_step_and_closes_the_gap_between_the_means():
    task = blob_task()
    task = make_task(task.source, task.labels, task.target + 1)
    z = literal.jda_step(task.source, task.labels, task.target, None, "linear", 4, 1e-4)
    arrays = last(TCA(dim=4, lambda_=1e-4), task).arrays()
    literal.assert_same_geometry(np.vstack([arrays["Zs"], arrays["Zt"]]), z)
    assert np.abs(arrays["Zs"].mean(axis=0) - arrays["Zt"].mean(axis=0)).max() < 1e-3 * z.std()


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("shape", ["tall", "rank-deficient", "flat"])
def test_a_part_of_the_basis_gives_the_same_answer(shape, kernel, monkeypatch):
    task = random_task(np.random.default_rng(0), shape)
    methods = TCA(kernel=kernel, dim=5, lambda_=0.1), JDA(kernel=kernel, dim=4, iterations=3)
    whole = [last(method, task) for method in methods]
    monkeypatch.setattr(jda, "use_block_lanczos", lambda *_: True)
    for method, expected in zip(methods, whole, strict=True):
        found = last(method, task)
        literal.assert_same_geometry(literal.embedding(found), literal.embedding(expected))
        literal.assert_same_geometry(found.arrays()["A"], expected.arrays()["A"])
        np.testing.assert_allclose(found.embed(task.target), found.arrays()["Zt"], atol=1e-6)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_stored_model_holds_the_projection_and_not_the_basis(kernel):
    task = blob_task(width=40)
    for model in JDA(kernel=kernel, dim=3, iterations=2).fit(task):
        saving.save(Path("embed.npz"), model.embed)
        for stored in (saving.load(Path("embed.npz")), pickle.loads(pickle.dumps(model.embed))):
            assert stored.steps[1].matrix.shape[1] == 3
            np.testing.assert_allclose(stored(task.target), model.arrays()["Zt"], atol=1e-8)


def test_the_objective_is_the_papers():
    task = blob_task()
    first, second = JDA(kernel="primal", dim=5, lambda_=0.3, scaling="variance", iterations=2).fit(
        task
    )
    x, a = literal.unit(np.vstack([task.source, task.target])), second.arrays()["A"]
    m = literal.mmd(task.labels, first.labels, len(task.target))
    assert second.objective == pytest.approx(np.trace(a.T @ x.T @ m @ x @ a + 0.3 * a.T @ a))


def test_gamma_is_inactive_without_a_kernel_that_has_a_bandwidth():
    assert JDA().inactive == {"gamma", "c"}
    assert TCA(kernel="rbf", classifier="svm").inactive == set()
