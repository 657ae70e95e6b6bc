import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

import dasuite
from dasuite.methods.self_training.loop import Loop
from dasuite.methods.self_training.loop_space import Space, estimate_shares
from dasuite.numerics import graphs
from dasuite.numerics.landmarks import JITTER, LandmarkRidge
from dasuite.numerics.neighbours import best_per_class
from support import blob_task, blobs, last, make_task


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def test_a_rows_score_is_that_of_a_fit_without_it(rng):
    rows, targets, weights = (
        rng.normal(size=(20, 3)),
        rng.normal(size=(20, 2)),
        rng.uniform(0.5, 2, 20),
    )
    marks = np.arange(0, 20, 2)
    k = np.exp(-0.4 * cdist(rows, rows[marks], "sqeuclidean"))

    def refit(used):
        normal = k.T * (weights * used) @ k + 0.3 * (k[marks] + JITTER * np.eye(10))
        return k @ np.linalg.solve(normal, k.T * (weights * used) @ targets)

    ridge = LandmarkRidge(rows, marks, targets[:8], weights, 0.4, 0.3)
    ridge.fit(targets[8:])
    np.testing.assert_allclose(ridge.known_only(), refit(np.arange(20) < 8)[8:])
    np.testing.assert_allclose(ridge.fitted(leave_out=False), refit(1)[8:])
    without_each = [refit(np.arange(20) != row)[row] for row in range(8, 20)]
    np.testing.assert_allclose(ridge.fitted(leave_out=True), without_each)


def test_smoothing_equals_its_equations(rng, monkeypatch):
    rows, scores = rng.normal(size=(15, 3)), rng.normal(size=(15, 2))
    ranks = cdist(rows, rows).argsort(axis=1).argsort(axis=1)
    directed = np.where((ranks > 0) & (ranks <= 4), 1 / np.maximum(ranks, 1), 0)
    weights = 0.15 * (directed + directed.T) / 2 + 0.85 * np.sqrt(directed * directed.T)
    normalised = weights / np.sqrt(np.outer(weights.sum(axis=1), weights.sum(axis=1)))
    monkeypatch.setattr(graphs, "PROPAGATION_STEPS", 80)
    expected = 0.4 * np.linalg.solve(np.eye(15) - 0.6 * normalised, scores)
    np.testing.assert_allclose(graphs.propagate(graphs.rank_graph(rows, 4), scores, 0.6), expected)


def test_each_classs_nearest_row(rng):
    queries, references, labels = (
        rng.normal(size=(5, 3)),
        rng.normal(size=(9, 3)),
        rng.permutation(9) % 4,
    )
    expected = [[max(q @ r for r in references[labels == c]) for c in range(4)] for q in queries]
    np.testing.assert_allclose(best_per_class(queries, references, labels), expected)


def test_soft_labels_solve_their_equation_and_let_a_class_stay_empty(rng):
    scores, shares = rng.normal(size=(200, 3)) - [0, 0.5, 12], np.array([0.2, 0.5, 0.3])
    soft = Loop(even=0).soft_labels(scores, shares, 0.4)
    bias = 0.5 * 3 * (shares - soft.mean(axis=0))
    np.testing.assert_allclose(
        soft, softmax((scores / scores.std() + bias) / 0.4, axis=1), atol=1e-4
    )
    assert 2 not in soft.argmax(axis=1)


def test_shares_are_counted_where_they_explain_the_gap_and_are_equal_otherwise(rng):
    centres, labels = 5 * np.eye(3, 10), np.arange(300) % 3
    source = centres[labels] + rng.normal(size=(300, 10))
    skewed = centres[np.repeat([0, 1, 2], [240, 45, 15])] + rng.normal(size=(300, 10))
    np.testing.assert_allclose(
        estimate_shares(source, labels, skewed, 2), [0.8, 0.15, 0.05], atol=0.01
    )
    np.testing.assert_allclose(
        estimate_shares(source, labels, source + 9 * np.eye(10)[9], 2), 1 / 3, atol=1e-3
    )


def test_relearning_undoes_the_shift_that_centring_an_unbalanced_target_makes():
    centres = np.array([[3.0, 0, 0], [0, 3, 0], [0, 0, 3]])
    ys, yt = np.arange(30) % 3, np.repeat([0, 1, 2], [20, 5, 5])
    space = Space.of(make_task(centres[ys], ys, centres[yt]), centres[yt], 3, np.full(3, 1 / 3))
    after = space.relearned(np.eye(3)[ys], np.eye(3)[yt])

    def cosines(each):
        return 1 - cdist(each.source[:3], each.target[[0, 20, 25]], "cosine").diagonal()

    assert cosines(space).min() < 0.96
    np.testing.assert_allclose(cosines(after), 1)
    np.testing.assert_allclose(after.place(centres[yt]), after.target, atol=1e-12)


def test_neither_the_order_of_rows_nor_twins_matter(rng):
    task, method = blob_task(noise=2), Loop(landmarks=30)
    source, target = rng.permutation(45), np.r_[rng.permutation(36), [3] * 10]
    changed = make_task(task.source[source], task.labels[source], task.target[target])
    np.testing.assert_allclose(
        last(method, changed).arrays()["Q"], last(method, task).arrays()["Q"][target], atol=1e-8
    )


def test_shots_outweigh_a_small_misleading_source():
    xs, ys, xt, yt = blobs(rows=(4, 30), noise=0.5)
    arrays = xs, (ys + 1) % 3, xt, yt
    ignored, used = (dasuite.run("loop", *arrays, shots=shots).accuracy for shots in (0, 3))
    assert ignored < 100 / 3 < used
