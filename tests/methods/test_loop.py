from dataclasses import fields

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import multivariate_normal

import dasuite
from dasuite.data.benchmarks import NAMES, find_benchmark
from dasuite.methods.self_training.loop import Loop
from dasuite.methods.self_training.loop_constants import Constants
from dasuite.methods.self_training.loop_population import Population, overlap, unexplained_offset
from dasuite.methods.self_training.loop_scores import (
    Blend,
    Labeller,
    LeaveOneOutRidge,
    Scorer,
    class_closeness,
    propagate,
    rank_graph,
    rms,
)
from dasuite.methods.self_training.loop_space import Space
from dasuite.numerics.rows import unit_rows
from support import blob_task, blobs, invoke, last, make_task, save_mat

CONSTANTS, READINGS = Constants(), ["auto", "instrument", "population"]


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def draw(rng, centres, sizes, noise=1.0):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return centres[labels] + noise * rng.normal(size=(len(labels), centres.shape[1])), labels


def accuracy(Xs, ys, Xt, yt, **settings):
    result = dasuite.run("loop", Xs, ys, Xt, preprocess="none", landmarks=100, **settings)
    return np.mean(result.predictions == yt)


def space_of(Xs, ys, Xt):
    return Space.fit(make_task(Xs, ys, Xt), Xt, np.ones(len(Xt)), CONSTANTS)


def other_patients(rng):
    """The target has the larger values of one population, and so far more of its second class."""
    X = rng.normal(size=(600, 1)) + 0.6 * rng.normal(size=(600, 20))
    y, large = (X.sum(axis=1) > 0).astype(int), X[:, 0] + rng.normal(size=600) > 0
    return X[~large], y[~large], X[large], y[large]


def other_sensor(rng):
    centres, shift = rng.normal(size=(4, 30)), 3 * rng.normal(size=30)
    shift += 1.5 * (centres[0] - centres[1])
    return *draw(rng, centres, [30] * 4), *draw(rng, centres + shift, [30] * 4)


def test_there_are_at_most_25_constants():
    assert len(fields(Constants)) <= 25


# The readings.


def test_a_change_of_population_is_left_in_place(rng):
    arrays = other_patients(rng)
    assert accuracy(*arrays, shift="instrument") < 0.8 and accuracy(*arrays) > 0.93


def test_a_shift_that_defeats_the_source_classifier_is_undone(rng):
    Xs, ys, Xt, yt = other_sensor(rng)
    assert np.mean(ys[cdist(Xt, Xs).argmin(axis=1)] == yt) < 0.8
    assert accuracy(Xs, ys, Xt, yt) > 0.97


def test_other_classes_and_an_offset_together(rng):
    centres = 5 * np.eye(3, 20)
    (Xs, ys), (Xt, yt) = draw(rng, centres, [80] * 3), draw(rng, centres, [90, 5, 5])
    assert accuracy(Xs, ys, Xt + rng.normal(size=20), yt) > 0.9


def test_the_run_names_the_reading_and_notes_a_disagreement(rng):
    Xs, ys, Xt, _ = other_patients(rng)
    save_mat("s.mat", X=Xs, y=ys), save_mat("t.mat", X=Xt)
    command = "run", "loop", "--src", "s.mat", "--tgt", "t.mat"
    printed = invoke(*command).output
    assert "a change of population" in printed and "% of the target overlaps" in printed
    assert "A few labels would settle it" in printed
    declared = invoke(*command, "--shift", "instrument").output
    assert "a change of instrument" in declared and "disagree" not in declared
    assert dasuite.run("loop", *blobs(noise=0.3)).records[0].warnings == []


@pytest.mark.parametrize(
    ("among", "gap", "errors", "weight"),
    [
        (0, 9, (0, 99), 0),  # Without overlap, nothing else counts.
        (0.9, 1, (99, 0), 1),  # With overlap and a gap, the errors do not count.
        (0.9, 0, (0, 99), 1),
        (0.9, 0, (99, 0), 0),
        (0.9, 0, (7, 7), 0.5),
        (CONSTANTS.even_overlap, 9, (7, 7), 0.5),
    ],
)
def test_the_population_readings_weight(among, gap, errors, weight):
    found = Population(None, among, gap).weight(*errors, CONSTANTS)
    assert found == pytest.approx(weight, abs=0.01)


@pytest.mark.parametrize("shift", READINGS)
def test_the_saved_model_follows_the_reading(shift):
    Xs, ys, Xt, yt = other_patients(np.random.default_rng(0))
    result = dasuite.run("loop", Xs, ys, Xt[::2], shift=shift, save_model="m.npz")
    saved = dasuite.load_model("m.npz")
    assert np.abs(saved.predict_proba(Xt[::2]) - result.probabilities).mean() < 0.05
    assert (np.mean(saved.predict(Xt[1::2]) == yt[1::2]) > 0.9) == (shift != "instrument")


@pytest.mark.parametrize("shift", READINGS)
@pytest.mark.parametrize("separation", [1, 2.5])
def test_with_no_shift_the_probabilities_are_calibrated(shift, separation):
    rng, centres = np.random.default_rng(0), separation * np.eye(2, 6, -1)
    (Xs, ys), (Xt, _), (new, _) = (draw(rng, centres, [736, 64]) for _ in range(3))
    result = dasuite.run("loop", Xs, ys, Xt, shift=shift, landmarks=100)
    for rows, found in ((Xt, result.probabilities), (new, result.predict_proba(new))):
        truth = softmax(np.log([0.92, 0.08]) - cdist(rows, centres, "sqeuclidean") / 2, axis=1)
        assert found[:, 1].mean() == pytest.approx(0.08, abs=0.02)
        assert np.abs(found - truth).mean() < 0.04


@pytest.mark.parametrize("name", NAMES)
def test_the_benchmarks_declare_the_reading_that_their_papers_assume(name):
    assert find_benchmark(name).settings["loop"] == {"shift": "instrument"}


def test_the_offset_is_the_posterior_mean_under_the_likeliest_variances(rng):
    centres, scales = 3 * np.eye(3, 8), np.geomspace(0.5, 3, 8)
    (Xs, ys), (Xt, _) = draw(rng, centres, [40] * 3, scales), draw(rng, centres, [70, 9, 9], scales)
    Xt += 0.5 * rng.normal(size=8)
    gap, centred = Xt.mean(axis=0) - Xs.mean(axis=0), Xs - Xs.mean(axis=0)
    S = np.cov(np.vstack([centred, Xt - Xt.mean(axis=0)]).T, bias=True)
    B = np.cov(np.array([centred[ys == label].mean(axis=0) for label in ys]).T)

    def covariance(roots):
        a, b, c = roots**2
        return a * np.eye(8) + b * S @ S + c * B + S * (1 / len(Xs) + 1 / len(Xt))

    best = minimize(lambda x: -multivariate_normal.logpdf(gap, cov=covariance(x)), [0.3] * 3).x
    expected = best[0] ** 2 * np.linalg.solve(covariance(best), gap)
    np.testing.assert_allclose(unexplained_offset(Xs, ys, Xt, 8, 500), expected, atol=0.01)


def test_overlap_is_judged_by_each_classs_own_spacing(rng):
    tight, wide = 0.01 * rng.normal(size=(900, 2)), 9 + rng.normal(size=(300, 2))
    Xs, ys = np.vstack([tight, wide[:100]]), np.repeat([0, 1], [900, 100])
    assert overlap(Xs, ys, wide[100:], 0.75) == pytest.approx(0.75, abs=0.15)
    assert overlap(Xs, ys, tight + 0.5, 0.75) < 0.001
    doubled = np.tile(Xs, (2, 1)), np.tile(ys, 2)
    assert overlap(*doubled, wide[100:], 0.75) == overlap(Xs, ys, wide[100:], 0.75)


# The parts of the instrument reading.


def refitted_without_each(X, Y, weights, P):
    def without(row):
        weighted = X.T * weights * (np.arange(len(X)) != row)
        return X[row] @ np.linalg.solve(weighted @ X + P, weighted @ Y)

    return np.array([without(row) for row in range(len(X))])


def test_a_rows_score_is_that_of_a_fit_without_it(rng):
    X, Y, weights = rng.normal(size=(20, 5)), rng.normal(size=(20, 2)), rng.uniform(0.5, 2, 20)
    P, weights[15:] = np.cov(rng.normal(size=(5, 9))), 0
    found = LeaveOneOutRidge(X, weights[:15], P).fit(Y[:15]).scores
    later = LeaveOneOutRidge(X, weights[:15], P, start=6).fit(Y[:15]).scores
    np.testing.assert_allclose(later, found[6:])
    np.testing.assert_allclose(found, refitted_without_each(X, Y, weights, P))


def test_a_rows_score_does_not_depend_on_its_own_label():
    task = blob_task(noise=1.5)
    space = space_of(task.source, task.labels, task.target)
    scorer = Scorer(space, task.labels, np.arange(0, 81, 2), neighbours=5)
    Y = np.eye(3)[np.r_[task.labels, np.arange(36) // 12]]
    changed, row = Y.copy(), 50
    changed[row] = np.roll(Y[row], 1)
    for before, after in zip(
        *(scorer.fit(each, np.ones(81)) for each in (Y, changed)), strict=True
    ):
        np.testing.assert_allclose(after.scores[row], before.scores[row], atol=1e-9)
        assert not np.allclose(after.scores[row + 1], before.scores[row + 1])


def test_smoothing_equals_its_equations(rng):
    rows, scores = rng.normal(size=(15, 3)), rng.normal(size=(15, 2))
    ranks = cdist(rows, rows).argsort(axis=1).argsort(axis=1)
    directed = np.where((ranks > 0) & (ranks <= 4), 1 / np.maximum(ranks, 1), 0)
    W = (directed + directed.T) ** 2
    S = W / np.sqrt(np.outer(W.sum(axis=1), W.sum(axis=1)))
    expected = 0.4 * np.linalg.solve(np.eye(15) - 0.6 * S, scores)
    np.testing.assert_allclose(propagate(rank_graph(rows, 4), scores, 0.6, 80), expected)


def test_closeness_to_classes_equals_its_equations(rng):
    queries, references = unit_rows(rng.normal(size=(5, 3))), unit_rows(rng.normal(size=(9, 3)))
    labels, cosines = rng.permutation(9) % 4, queries @ references.T
    cosines -= cosines.max(axis=0) / 2
    best = np.array([cosines[:, labels == c].max(axis=1) for c in range(4)])
    found = class_closeness(queries, references, labels, 0.5)
    np.testing.assert_allclose(found, (best - best.mean(axis=0)).T)


def test_soft_labels_solve_their_equation_and_let_a_class_stay_empty(rng):
    scores, expected = rng.normal(size=(200, 3)) - [0, 0.5, 12], np.array([0.2, 0.5, 0.3])
    counts = rng.integers(1, 4, 200)
    probabilities, Q, bias = Labeller(expected, counts, 1.5, 0.5, 0, CONSTANTS)(scores, None)
    resulting = counts @ Q / counts.sum()
    np.testing.assert_allclose(bias, 0.5 * (expected - resulting) / expected, atol=1e-2)
    for P, slope in ((probabilities, 1.5), (Q, 1.5 * CONSTANTS.sharpening)):
        b = 0.5 * (expected - counts @ P / counts.sum()) / expected
        posterior = softmax(slope * (scores / rms(scores) + b) + np.log(expected), axis=1)
        np.testing.assert_allclose(P, posterior, atol=1e-2)
    assert 2 not in Q.argmax(axis=1)


def test_labels_far_from_the_expected_proportions_are_no_longer_drawn_to_them(rng):
    scores = rng.normal(size=(300, 6)) + 3 * np.eye(6)[np.arange(300) % 2]
    labeller = Labeller(np.full(6, 1 / 6), np.ones(300), 2, 0.2, 0, CONSTANTS)
    first = labeller(scores, None)
    strays = [
        np.sum(each.soft_labels.argmax(axis=1) > 1) for each in (first, labeller(scores, first))
    ]
    assert strays[1] < strays[0] / 2


def test_duplicates_do_not_make_neighbours_look_pure(rng):
    rows, labels = rng.normal(size=(200, 3)), np.arange(200) % 2
    assert space_of(np.tile(rows, (4, 1)), np.tile(labels, 4), rows).purity < 0.2
    assert space_of(rows + 20 * labels[:, None], labels, rows).purity > 0.98


def test_smoothing_is_strong_only_where_neighbours_share_their_class(rng):
    def smooth(Xs, ys):
        space = space_of(Xs, ys, Xs)
        fits = Scorer(space, ys, np.arange(50), 5).fit(np.eye(3)[ys], np.ones(len(ys)))
        return Blend.choose(fits, space).smooth

    rows, labels = draw(rng, 9 * np.eye(3, 5), [40] * 3)
    assert smooth(rows, labels) > 0.9 and smooth(rows, rng.permutation(labels)) < 0.3


def test_the_space_is_whitened_where_strong_directions_hide_the_classes(rng):
    Xs, ys = draw(rng, np.c_[np.zeros((5, 4)), 3 * np.eye(5)], [20] * 5, noise=0.3)
    lit = Xs + np.c_[10 * rng.normal(size=(100, 4)), np.zeros((100, 5))]
    assert np.ptp(space_of(lit, ys, lit).scales) > 0
    assert np.ptp(space_of(Xs, ys, Xs).scales) == 0


def test_relearning_undoes_the_shift_that_centring_an_unbalanced_target_makes():
    centres, ys, yt = 3 * np.eye(3, 4), np.arange(30) % 3, np.repeat([0, 1, 2], [20, 5, 5])
    Xt = centres[yt] + [0, 0, 0, 9]
    space = space_of(centres[ys], ys, Xt)
    after = space.relearned(yt)

    def cosines(each):
        return 1 - cdist(each.source[:3], each.target[[0, 20, 25]], "cosine").diagonal()

    assert cosines(space).min() < 0.96
    np.testing.assert_allclose(cosines(after), 1, atol=1e-3)
    np.testing.assert_allclose(after.place(Xt), after.target, atol=1e-12)


# The whole method.


@pytest.mark.parametrize("sizes", [[1, 0, 0], [0, 0, 40], [60, 4, 4], [100, 0, 0]], ids=str)
@pytest.mark.parametrize("source_sizes", [[50, 50, 50], [160, 20, 20]], ids=str)
def test_other_class_proportions_do_no_harm(source_sizes, sizes):
    rng, centres = np.random.default_rng(0), 4.5 * np.eye(3, 6)
    assert accuracy(*draw(rng, centres, source_sizes), *draw(rng, centres, sizes)) >= 0.96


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


def test_a_few_shots_overturn_a_wrong_reading():
    """An instrument has moved two classes along their own axis, which looks like other patients."""
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    Xs, Xt = (
        np.c_[2 * y + moved, np.zeros(400)] + rng.normal(size=(400, 2)) / 3 for moved in (0, 2)
    )
    Xs, Xt = Xs @ [[1, 1], [0, 1]], Xt @ [[1, 1], [0, 1]]
    alone = dasuite.run("loop", Xs, y, Xt, y)
    helped = dasuite.run("loop", Xs, y, Xt, y, known_labels={row: y[row] for row in range(20)})
    assert "of population" in alone.records[0].finding and alone.accuracy < 70
    assert "of instrument" in helped.records[0].finding and helped.accuracy > 95
