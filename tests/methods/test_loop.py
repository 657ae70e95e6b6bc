import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import multivariate_normal

import dasuite
from dasuite.data.benchmarks import NAMES, find_benchmark
from dasuite.methods.self_training import loop, loop_rejection
from dasuite.methods.self_training import loop_instrument as instrument
from dasuite.methods.self_training.loop import Loop, overlap_with, unexplained_offset
from dasuite.numerics.graphs import propagate
from dasuite.numerics.rows import unit_rows
from support import ROOT, blob_task, blobs, invoke, last, make_task, save_mat

READINGS = ["auto", "instrument", "population"]


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def draw(rng, centres, sizes, noise=1.0):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return centres[labels] + noise * rng.normal(size=(len(labels), centres.shape[1])), labels


def accuracy(Xs, ys, Xt, yt, **settings):
    result = dasuite.run("loop", Xs, ys, Xt, preprocess="none", landmarks=100, **settings)
    return np.mean(result.predictions == yt)


def aligned(Xs, ys, Xt):
    return instrument.align(np.vstack([Xs, Xt]), ys, np.ones(len(Xt)))


def other_patients(rng):
    """The target has the larger values of one population, and so far more of its second class."""
    X = rng.normal(size=(600, 1)) + 0.6 * rng.normal(size=(600, 20))
    y, large = (X.sum(axis=1) > 0).astype(int), X[:, 0] + rng.normal(size=600) > 0
    return X[~large], y[~large], X[large], y[large]


def other_sensor(rng):
    centres, shift = rng.normal(size=(4, 30)), 3 * rng.normal(size=30)
    shift += 1.5 * (centres[0] - centres[1])
    return *draw(rng, centres, [30] * 4), *draw(rng, centres + shift, [30] * 4)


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
        (loop.EVEN_OVERLAP, 9, (7, 7), 0.5),
    ],
)
def test_the_population_readings_weight(among, gap, errors, weight):
    found = loop.population_weight(among, gap, *errors)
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


def test_the_offset_is_the_posterior_mean_under_the_likeliest_variances(rng, monkeypatch):
    monkeypatch.setattr(loop, "STEPS", 500)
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
    np.testing.assert_allclose(unexplained_offset(Xs, ys, Xt), expected, atol=0.01)


def test_overlap_is_judged_by_each_classs_own_spacing(rng):
    tight, wide = 0.01 * rng.normal(size=(900, 2)), 9 + rng.normal(size=(300, 2))
    Xs, ys = np.vstack([tight, wide[:100]]), np.repeat([0, 1], [900, 100])
    assert overlap_with(Xs, ys, wide[100:]) == pytest.approx(0.75, abs=0.15)
    assert overlap_with(Xs, ys, tight + 0.5) < 0.001
    doubled = np.tile(Xs, (2, 1)), np.tile(ys, 2)
    assert overlap_with(*doubled, wide[100:]) == overlap_with(Xs, ys, wide[100:])


def test_the_population_reading_follows_a_boundary_that_is_not_linear(rng):
    X = rng.normal(size=(800, 3))
    y = (np.abs(X[:, 0]) > 0.7).astype(int)
    assert accuracy(X[:400], y[:400], X[400:], y[400:], shift="population") > 0.93


def test_the_trees_count_for_little_where_the_boundary_is_linear(rng):
    X = rng.normal(size=(400, 20))
    weight, errors = loop.weigh_logistic_against_trees(X, (X.sum(axis=1) > 0).astype(int))
    assert weight > 0.95 and errors < 40


@pytest.mark.parametrize("rows, fits", [(300, 3), (1500, 1)])
def test_the_errors_are_those_expected_on_as_many_unseen_rows(rng, monkeypatch, rows, fits):
    sizes, fit = [], loop.logistic_and_trees
    monkeypatch.setattr(loop, "logistic_and_trees", lambda X, y: sizes.append(len(y)) or fit(X, y))
    X, y = rng.normal(size=(rows, 5)), rng.integers(2, size=rows)
    assert loop.weigh_logistic_against_trees(X, y)[1] == pytest.approx(rows / 2, rel=0.2)
    assert sizes == [2 * rows // 3] * fits


# The parts of the instrument reading.


def test_a_rows_score_does_not_depend_on_its_own_label(rng):
    X = rng.normal(size=(60, 5))
    regress = instrument.regressions(X, unit_rows(X), np.arange(0, 60, 2), np.ones(60))
    Y = np.eye(3)[np.arange(60) % 3]
    changed, row = Y.copy(), 50
    changed[row] = np.roll(Y[row], 1)
    for before, after in zip(regress(Y), regress(changed), strict=True):
        np.testing.assert_allclose(after.held_out[row], before.held_out[row], atol=1e-9)
        assert not np.allclose(after.held_out[row + 1], before.held_out[row + 1])


def test_smoothing_equals_its_equations(rng):
    rows, scores = rng.normal(size=(15, 3)), rng.normal(size=(15, 2))
    ranks = cdist(rows, rows).argsort(axis=1).argsort(axis=1)
    directed = np.where((ranks > 0) & (ranks <= 4), 1 / np.maximum(ranks, 1), 0)
    W = (directed + directed.T) ** 2
    S = W / np.sqrt(np.outer(W.sum(axis=1), W.sum(axis=1)))
    expected = 0.4 * np.linalg.solve(np.eye(15) - 0.6 * S, scores)
    np.testing.assert_allclose(propagate(instrument.rank_graph(rows, 4), scores, 0.6, 80), expected)


def test_closeness_to_classes_equals_its_equations(rng):
    queries, references = unit_rows(rng.normal(size=(5, 3))), unit_rows(rng.normal(size=(9, 3)))
    labels, cosines = rng.permutation(9) % 4, queries @ references.T
    cosines -= cosines.max(axis=0) / 2
    best = np.array([cosines[:, labels == c].max(axis=1) for c in range(4)])
    found = instrument.class_closeness(queries, references, labels)
    np.testing.assert_allclose(found, (best - best.mean(axis=0)).T)


def test_soft_labels_solve_their_equation_and_let_a_class_stay_empty(rng):
    scores, expected = rng.normal(size=(200, 3)) - [0, 0.5, 12], np.array([0.2, 0.5, 0.3])
    counts = rng.integers(1, 4, 200)
    Q, bias = instrument.posterior(scores, 1.5, expected, expected, 0.5, np.zeros(3), counts)
    resulting = counts @ Q / counts.sum()
    np.testing.assert_allclose(bias, 0.5 * (expected - resulting) / expected, atol=1e-2)
    np.testing.assert_allclose(Q, softmax(1.5 * (scores + bias) + np.log(expected), 1), atol=1e-2)
    assert 2 not in Q.argmax(axis=1)


def test_labels_far_from_the_expected_proportions_are_no_longer_drawn_to_them(rng, monkeypatch):
    centres = 4 * np.eye(12, 15)
    (Xs, ys), (Xt, _) = draw(rng, centres, [20] * 12), draw(rng, centres, [40] * 5)

    def strays():
        return np.sum(last(Loop(shift="instrument"), make_task(Xs, ys, Xt)).labels >= 5)

    released = strays()
    monkeypatch.setattr(instrument, "LARGEST_DEPARTURE", 1)
    assert released < strays() / 2


def test_duplicates_do_not_make_neighbours_look_pure(rng):
    rows, labels = rng.normal(size=(200, 3)), np.arange(200) % 2
    assert instrument.neighbour_purity(np.tile(rows, (4, 1)), np.tile(labels, 4)) < 0.2
    assert instrument.neighbour_purity(rows + 20 * labels[:, None], labels) > 0.98


def test_smoothing_is_strong_only_where_neighbours_share_their_class_and_are_alike(rng):
    close, apart = (unit_rows(rng.normal(size=(100, width))) for width in (3, 300))
    assert instrument.smoothing_weight(close, 0.99, 3) > 0.9
    assert instrument.smoothing_weight(close, 0.1, 3) < 0.2
    assert instrument.smoothing_weight(apart, 0.99, 3) < 0.2


def test_the_views_are_whitened_where_strong_directions_hide_the_classes(rng):
    Xs, ys = draw(rng, np.c_[np.zeros((5, 4)), 3 * np.eye(5)], [20] * 5, noise=0.3)
    lit = Xs + np.c_[10 * rng.normal(size=(100, 4)), np.zeros((100, 5))]
    for rows, is_whitened in (lit, True), (Xs, False):
        X, _, scatter = aligned(rows, ys, rows)
        _, scales = instrument.choose_views(X, ys, scatter)
        assert (np.ptp(scales) > 0) == is_whitened


def test_relearning_undoes_the_shift_that_centring_an_unbalanced_target_makes():
    centres, ys, yt = 3 * np.eye(3, 4), np.arange(30) % 3, np.repeat([0, 1, 2], [20, 5, 5])
    Xt = centres[yt] + [0, 0, 0, 9]
    X, place, _ = aligned(centres[ys], ys, Xt)
    np.testing.assert_allclose(place(Xt), X[30:], atol=1e-12)
    before, offset = X[[30, 50, 55]], instrument.class_offset(X[:30], ys, X[30:], yt)
    assert cdist(X[:3], before, "cosine").diagonal().max() > 0.04
    assert cdist(X[:3], before - offset, "cosine").diagonal().max() < 1e-3


# Rejection.


def test_otsus_threshold_leaves_the_least_variance_within_the_two_groups(rng):
    scores = np.sort(np.r_[rng.normal(0.9, 0.1, 70), rng.normal(0.5, 0.1, 30)])
    cut = min(range(1, 100), key=lambda n: n * scores[:n].var() + (100 - n) * scores[n:].var())
    assert loop_rejection.otsu_threshold(rng.permutation(scores)) == scores[cut - 1]


@pytest.mark.parametrize("sizes", [[1], [2, 0, 0, 1], [30, 0, 0, 0], [0, 0, 0, 30]], ids=str)
@pytest.mark.parametrize("width", [1, 8])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_rejection_copes_with_few_rows_and_absent_classes(rng, sizes, width):
    centres = 6 * rng.normal(size=(4, width))
    (Xs, ys), (Xt, _) = draw(rng, centres, [20] * 3), draw(rng, centres, sizes)
    result = dasuite.run("loop", Xs, ys, Xt, open_set=True, shift="instrument", preprocess="none")
    assert not result.records[0].warnings
    np.testing.assert_allclose(result.probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(result.predict_proba(Xt).sum(axis=1), 1)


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


def test_the_script_behind_the_manuals_table_runs():
    xs, ys, xt, yt = blobs(noise=0.3)
    files = save_mat("a.mat", X=xs, y=ys), save_mat("b.mat", X=xt, y=yt)
    command = [sys.executable, ROOT / "scripts/study_loop.py", ",".join(files), "--tasks", "1"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    name, *accuracies = printed.splitlines()[-1].replace("|", " ").split()
    assert name == "Mean" and len(accuracies) == 4 and min(map(float, accuracies)) > 90
