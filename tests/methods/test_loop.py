import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

import dasuite
from dasuite.methods.self_training.loop import Loop
from dasuite.methods.self_training.loop_alignment import align, estimate_proportions, purity
from dasuite.methods.self_training.loop_labels import PRIOR_WEIGHT, Labeller, calibrated_slope
from dasuite.methods.self_training.loop_scores import Scorer, closeness_to_classes, size, smoothing
from dasuite.methods.self_training.loop_space import Space
from dasuite.numerics import graphs
from dasuite.numerics.leave_one_out import LeaveOneOutRidge, best_penalty
from dasuite.numerics.rows import unit_rows
from support import blob_task, blobs, last, make_task


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def draw(rng, centres, sizes, noise=1.0):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return centres[labels] + noise * rng.normal(size=(len(labels), centres.shape[1])), labels


def aligned(Xs, ys, Xt, origins=None):
    return align(Xs, ys, 0 * ys if origins is None else origins, Xt, np.ones(len(Xt)))


def accuracy(Xs, ys, Xt, yt, **settings):
    return np.mean(last(Loop(landmarks=100, **settings), make_task(Xs, ys, Xt)).labels == yt)


def refitted_without_each(X, Y, weights, P):
    def without(row):
        weighted = X.T * weights * (np.arange(len(X)) != row)
        return X[row] @ np.linalg.solve(weighted @ X + P, weighted @ Y)

    return np.array([without(row) for row in range(len(X))])


def test_a_rows_score_is_that_of_a_fit_without_it(rng):
    X, Y, weights = rng.normal(size=(20, 5)), rng.normal(size=(20, 2)), rng.uniform(0.5, 2, 20)
    P, weights[15:] = np.cov(rng.normal(size=(5, 9))), 0
    ridge = LeaveOneOutRidge(X, weights[:15], P)
    found = ridge.left_out(Y[:15], ridge.coefficients(Y[:15]))
    np.testing.assert_allclose(found, refitted_without_each(X, Y, weights, P))


def test_the_best_penalty_is_that_of_refitting_without_each_row(rng):
    X, weights, penalties = (
        rng.normal(size=(20, 8)),
        rng.uniform(0.2, 3, 20),
        1.5 ** np.arange(-9, 9),
    )
    Y = X @ rng.normal(size=(8, 2)) + rng.normal(size=(20, 2))
    fits = [refitted_without_each(X, Y, weights, p * np.eye(8)) for p in penalties]
    best = np.argmin([np.sum(weights @ (fit - Y) ** 2) for fit in fits])
    assert 0 < best < 17 and best_penalty(X, Y, weights, penalties) == penalties[best]


def test_smoothing_equals_its_equations(rng, monkeypatch):
    rows, scores = rng.normal(size=(15, 3)), rng.normal(size=(15, 2))
    ranks = cdist(rows, rows).argsort(axis=1).argsort(axis=1)
    directed = np.where((ranks > 0) & (ranks <= 4), 1 / np.maximum(ranks, 1), 0)
    one_way = graphs.ONE_WAY_SHARE
    W = one_way * (directed + directed.T) / 2 + (1 - one_way) * np.sqrt(directed * directed.T)
    S = W / np.sqrt(np.outer(W.sum(axis=1), W.sum(axis=1)))
    monkeypatch.setattr(graphs, "PROPAGATION_REACH", 30)
    expected = 0.4 * np.linalg.solve(np.eye(15) - 0.6 * S, scores)
    np.testing.assert_allclose(graphs.propagate(graphs.rank_graph(rows, 4), scores, 0.6), expected)


def test_closeness_to_classes_equals_its_equations(rng):
    queries, references = unit_rows(rng.normal(size=(5, 3))), unit_rows(rng.normal(size=(9, 3)))
    labels, cosines = rng.permutation(9) % 4, queries @ references.T
    cosines -= cosines.max(axis=0) / 2
    best = np.array([cosines[:, labels == c].max(axis=1) for c in range(4)])
    found = closeness_to_classes(queries, references, labels)
    np.testing.assert_allclose(found, (best - best.mean(axis=0)).T)


def test_soft_labels_solve_their_equation_and_let_a_class_stay_empty(rng):
    scores, usual = rng.normal(size=(200, 3)) - [0, 0.5, 12], np.array([0.2, 0.5, 0.3])
    counts = rng.integers(1, 4, 200)
    soft = Labeller(usual, usual, counts, 0.8, 0.25, 2)(scores, 1, None)
    T = PRIOR_WEIGHT * 0.8
    b = 0.5 * (usual - counts @ soft.Q / counts.sum()) / usual
    np.testing.assert_allclose(soft.b, b, atol=1e-2)
    np.testing.assert_allclose(
        soft.scores, scores / size(scores) + T * np.log(1.02 * usual) + soft.b
    )
    np.testing.assert_allclose(soft.Q, softmax(soft.scores / T, axis=1))
    assert 2 not in soft.Q.argmax(axis=1)


def test_the_slope_is_the_one_that_made_the_labels(rng):
    scores = rng.normal(size=(600, 4))
    labels = np.argmax(2 * scores + rng.gumbel(size=scores.shape), axis=1)
    assert calibrated_slope(scores, labels) == pytest.approx(2, rel=0.3)


def test_proportions_are_believed_where_they_explain_the_gap(rng):
    Xs, ys = draw(rng, 5 * np.eye(3, 10), [100] * 3)
    skewed = draw(rng, 5 * np.eye(3, 10), [240, 45, 15])[0].mean(axis=0) - Xs.mean(axis=0)
    Xs -= Xs.mean(axis=0)
    proportions, belief = estimate_proportions(Xs, ys, skewed)
    np.testing.assert_allclose(proportions, [0.8, 0.15, 0.05], atol=0.06)
    assert belief == 1 and estimate_proportions(Xs, ys, skewed + 9 * np.eye(10)[9])[1] == 0


def test_a_shift_along_overlapping_classes_is_not_taken_for_proportions(rng):
    Xs, ys = draw(rng, np.array([[0.0], [1]]), [200, 200])
    assert estimate_proportions(Xs - Xs.mean(), ys, np.array([0.45]))[1] == 0


def test_duplicates_do_not_make_neighbours_look_pure(rng):
    rows, labels = rng.normal(size=(200, 3)), np.arange(200) % 2
    assert purity(np.tile(rows, (4, 1)), np.tile(labels, 4)) < 0.2
    assert purity(rows + 20 * labels[:, None], labels) == 1


def test_smoothing_is_strong_only_where_neighbours_share_their_class(rng):
    rows, labels = draw(rng, 9 * np.eye(3, 5), [40] * 3)
    rows = unit_rows(rows)
    assert smoothing(rows, labels, rows) > 0.95
    assert smoothing(rows, rng.permutation(labels), rows) < 0.3
    assert smoothing(rows, labels, unit_rows(rng.normal(size=(120, 200)))) < 0.3


def test_the_space_is_whitened_where_strong_directions_hide_the_classes(rng):
    Xs, ys = draw(rng, np.c_[np.zeros((5, 4)), 3 * np.eye(5)], [20] * 5, noise=0.3)
    lit = Xs + np.c_[10 * rng.normal(size=(100, 4)), np.zeros((100, 5))]
    assert Space.of(aligned(lit, ys, lit), ys).whitened
    assert not Space.of(aligned(Xs, ys, Xs), ys).whitened


def test_relearning_undoes_the_shift_that_centring_an_unbalanced_target_makes():
    centres, ys, yt = 3 * np.eye(3, 4), np.arange(30) % 3, np.repeat([0, 1, 2], [20, 5, 5])
    Xt = centres[yt] + [0, 0, 0, 9]
    alignment = aligned(centres[ys], ys, Xt)
    space = Space.of(alignment, ys)
    after = space.relearned(np.eye(3)[ys], np.eye(3)[yt])

    def cosines(each):
        return 1 - cdist(each.source[:3], each.target[[0, 20, 25]], "cosine").diagonal()

    assert cosines(space).min() < 0.96
    np.testing.assert_allclose(cosines(after), 1, atol=1e-3)
    np.testing.assert_allclose(alignment.place(Xt) - after.shift, after.target, atol=1e-12)


def test_each_source_loses_its_own_offset(rng):
    Xs, ys = draw(rng, 3 * np.eye(3, 4), [40] * 3, noise=0.2)
    origins = np.arange(120) % 2
    source = aligned(Xs + 2 * origins[:, None], ys, Xs, origins).source
    np.testing.assert_allclose(source[::2].mean(axis=0), source[1::2].mean(axis=0), atol=1e-9)


@pytest.mark.parametrize("sizes", [[1, 0, 0], [0, 0, 40], [60, 4, 4], [100, 0, 0]], ids=str)
@pytest.mark.parametrize("source_sizes", [[50, 50, 50], [160, 20, 20]], ids=str)
def test_other_class_proportions_do_no_harm(source_sizes, sizes):
    rng, centres = np.random.default_rng(0), 4.5 * np.eye(3, 6)
    assert accuracy(*draw(rng, centres, source_sizes), *draw(rng, centres, sizes)) >= 0.96


def test_it_undoes_a_shift_that_defeats_the_source_classifier(rng):
    centres, shift = rng.normal(size=(4, 30)), 3 * rng.normal(size=30)
    shift += 1.5 * (centres[0] - centres[1])
    (Xs, ys), (Xt, yt) = draw(rng, centres, [30] * 4), draw(rng, centres + shift, [30] * 4)
    assert np.mean(ys[cdist(Xt, Xs).argmin(axis=1)] == yt) < 0.8
    assert accuracy(Xs, ys, Xt, yt) > 0.97


def test_new_rows_keep_the_rare_classes_rare(rng):
    centres, sizes = 2.5 * np.eye(3, 6), [340, 30, 30]
    (Xs, ys), (Xt, _) = draw(rng, centres, sizes), draw(rng, centres + 0.3, sizes)
    model = last(Loop(landmarks=100), make_task(Xs, ys, Xt[::2]))
    assert np.mean(model.predict(Xt[::2]) == model.labels) > 0.95
    assert 0.8 < np.mean(model.predict(Xt[1::2]) == 0) < 0.92


def test_the_order_of_rows_does_not_matter(rng):
    plain, method = blob_task(noise=2), Loop(landmarks=30)
    task = make_task(plain.source, plain.labels, plain.target[np.r_[0:36, 3, 3]])
    source, target = rng.permutation(45), rng.permutation(38)
    changed = make_task(task.source[source], task.labels[source], task.target[target])
    before, after = last(method, task).arrays(), last(method, changed).arrays()
    assert np.array_equal(after["Q"], before["Q"][target])
    assert np.array_equal(after["Zs"], before["Zs"][source])


def test_shots_outweigh_a_small_misleading_source():
    xs, ys, xt, yt = blobs(rows=(4, 30), noise=0.5)
    arrays = xs, (ys + 1) % 3, xt, yt
    ignored, used = (dasuite.run("loop", *arrays, shots=shots).accuracy for shots in (0, 3))
    assert ignored < 100 / 3 < used


def test_a_rows_score_does_not_depend_on_its_own_label():
    task = blob_task(noise=1.5)
    aligned = align(task.source, task.labels, task.origins, task.target, np.ones(36))
    scorer = Scorer(Space.of(aligned, task.labels), task.labels, np.arange(0, 81, 2), neighbours=5)
    Y = np.eye(3)[np.r_[task.labels, np.arange(36) // 12]] - 1 / 3
    changed, row = Y.copy(), 50
    changed[row] = np.roll(Y[row], 1)
    fits = (scorer.fits(each, np.ones(81), linear_penalty=0.1) for each in (Y, changed))
    for before, after in zip(*fits, strict=True):
        np.testing.assert_allclose(after.scores[row], before.scores[row], atol=1e-9)
        assert not np.allclose(after.scores[row + 1], before.scores[row + 1])
