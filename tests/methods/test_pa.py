from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag, eigh

import dasuite
import literal
from dasuite.methods.learned import pa
from dasuite.methods.learned.pa import PA
from support import blobs, last, make_task, standardised


@pytest.fixture
def task():
    (xs, ys, _, _), (_, _, xt, yt) = blobs(0, width=9), blobs(1, width=14)
    shot = np.arange(len(yt)) % 6 == 0
    xt = standardised(xt)
    return make_task(standardised(xs), ys, xt[~shot], xt[shot], yt[shot])


def test_the_projection_step_meets_its_constraint_at_the_least_cost():
    rng = np.random.default_rng(0)
    x = block_diag(*(standardised(rng.normal(size=shape)) for shape in [(20, 4), (15, 5)]))
    s = rng.normal(size=(35, 6))
    p = PA(gamma=0.5).solve_projection(x.T @ x, x.T @ s, s.T @ s, 3)
    r = np.eye(35) - s @ np.linalg.inv(s.T @ s + pa.DICTIONARY_RIDGE * np.eye(6)) @ s.T
    cost, scatter = x.T @ r @ x + 0.5 * np.eye(9), x.T @ literal.centring(35) @ x
    np.testing.assert_allclose(p.T @ scatter @ p, np.eye(3), atol=1e-10)
    np.testing.assert_allclose(cost @ p, scatter @ p * eigh(cost, scatter)[0][:3], atol=1e-9)


@pytest.mark.parametrize("kind", ["plain", "symmetric", "random-walk"])
def test_the_code_and_atom_steps_never_raise_the_objective(task, kind, monkeypatch):
    target = np.vstack([task.shots, task.target])
    w = block_diag(literal.graph(task.source, 5), literal.graph(target, 5))
    w[:45, 45:51] = task.source_labels[:, None] == task.shot_labels
    w = np.maximum(w, w.T)
    d = w.sum(axis=1)
    scale = {"plain": 1, "symmetric": np.sqrt(np.outer(d, d)), "random-walk": d[:, None]}[kind]
    e = np.r_[np.full(45, 1 / 45), np.full(36, -1 / 36)]
    quadratic = 100 * np.outer(e, e) + 0.5 * (np.diag(d) - w) / scale
    steps, values = [], []

    def objective(codes, atoms, data):
        return (
            np.sum((data - codes @ atoms) ** 2)
            + np.trace(codes.T @ quadratic @ codes)
            + 0.05 * np.abs(codes).sum()
        )

    def spy_on_codes(codes, atoms, data, penalty, count, step=pa.improve_codes):
        after = step(codes, atoms, data, penalty, count)
        held = penalty.coupling.toarray() + np.outer(penalty.e, penalty.e)
        np.testing.assert_allclose(held, (quadratic + quadratic.T) / 2, atol=1e-12)
        steps.append(objective(after, atoms, data) - objective(codes, atoms, data))
        return after

    def spy_on_atoms(atoms, codes, data, *rest, step=pa.improve_atoms):
        after = step(atoms, codes, data, *rest)
        assert np.all(np.sum(after**2, axis=1) <= 0.7 + 1e-12)
        values.append(objective(codes, after, data))
        steps.append(values[-1] - objective(codes, atoms, data))
        return after

    monkeypatch.setattr(pa, "improve_codes", spy_on_codes)
    monkeypatch.setattr(pa, "improve_atoms", spy_on_atoms)
    model = last(
        PA(dim=6, atoms=10, alpha1=100, alpha2=0.5, beta=0.05, bound=0.7, laplacian=kind, passes=4),
        task,
    )
    assert len(steps) == 8 and max(steps) < 0
    assert model.objective == pytest.approx(values[-1] + np.sum(model.arrays()["A"] ** 2))


@pytest.mark.parametrize(("projection", "moves"), [("learned", True), ("pca", False)])
def test_the_projection_is_learned_unless_it_is_fixed(task, projection, moves):
    first, *_, final = (
        m.arrays()["A"] for m in PA(dim=6, atoms=10, passes=3, projection=projection).fit(task)
    )
    gram = final.T @ final
    np.testing.assert_allclose(gram, gram[0, 0] * np.eye(6), atol=1e-10)
    assert np.allclose(first @ first.T, final @ final.T) != moves


def test_the_ablation_uses_no_source(task):
    other = make_task(
        task.source[::-1] ** 2, task.source_labels, task.target, task.shots, task.shot_labels
    )
    method = PA(use_source=False, passes=2)
    assert np.array_equal(last(method, task).arrays()["Zt"], last(method, other).arrays()["Zt"])


def test_source_codes_alone_classify_a_target_of_another_width():
    (xs, ys, _, _), (_, _, xt, yt) = blobs(0, width=30), blobs(1, width=50)
    assert dasuite.run("pa", xs, ys, xt, yt, train_on="source").accuracy > 85


@pytest.mark.parametrize("alpha2", [0, 0.01, 1])
def test_a_new_rows_code_does_not_depend_on_the_rows_passed_with_it(task, alpha2):
    embed = last(PA(dim=6, atoms=10, alpha2=alpha2, passes=2), task).embed
    rows = np.random.default_rng(0).normal(size=(6, 14))
    np.testing.assert_allclose(embed(rows), [embed(row[None])[0] for row in rows], atol=1e-11)


def test_a_target_rows_new_code_is_close_to_its_fitted_one(task):
    model = last(PA(dim=6, atoms=10), task)
    fitted = model.arrays()["Zt"]
    assert np.linalg.norm(model.embed(task.target) - fitted) < 0.3 * np.linalg.norm(fitted)


@pytest.mark.parametrize(
    ("settings", "idle"),
    [
        ({"projection": "pca", "classifier": "nn"}, {"gamma": 9, "c": 0.1, "sigma": 0.1}),
        ({"use_source": False, "weight": "heat"}, {"alpha1": 1, "train_on": "target"}),
    ],
)
def test_inactive_parameters_change_nothing(task, settings, idle):
    method = PA(dim=6, atoms=10, passes=2, **settings)
    assert method.inactive == set(idle)
    first, second = (last(each, task) for each in (method, replace(method, **idle)))
    assert np.array_equal(first.arrays()["Zt"], second.arrays()["Zt"])
    assert np.array_equal(first.labels, second.labels)
