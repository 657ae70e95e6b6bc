"""The distances between domains, the points that are drawn, and how sweeps store and reuse them."""

from itertools import combinations, permutations, product
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm

import dasuite
from dasuite.experiment import views
from dasuite.experiment.config.loading import load_config
from dasuite.experiment.execution import runner
from dasuite.experiment.plan import plan
from dasuite.experiment.store import load_results
from dasuite.experiment.views import make_view, mmd, proxy_a_distance
from dasuite.methods.registry import BUILT_IN
from support import ROOT, blobs, calls, install_plugin, invoke, quick_method, standardised

XS, YS, XT, YT = blobs()
DOMAINS = {"src": XS, "src_labels": YS, "tgt": XT, "tgt_labels": YT}
UNMOVED = {"nn", "svm", "logistic", "em", "iw", "forest", "adaboost", "mstradaboost", "covboost"}


def clouds(gap, rows=(1000, 1000), width=3):
    source, target = (np.random.default_rng(i).normal(size=(n, width)) for i, n in enumerate(rows))
    target[:, 0] += gap
    return source, target


def swept(*methods, **keys):
    return dasuite.sweep({"methods": list(methods)}, jobs=1, **DOMAINS | keys)


def test_the_mmd_is_the_literal_estimate():
    xs, xt = clouds(2, (9, 7))
    median = np.median([np.sum((a - b) ** 2) for a, b in combinations([*xs, *xt], 2)])

    def mean_kernel(pairs):
        return np.mean([np.exp(-np.sum((a - b) ** 2) / (2 * median)) for a, b in pairs])

    within = mean_kernel(permutations(xs, 2)) + mean_kernel(permutations(xt, 2))
    assert mmd(xs, xt) == pytest.approx(np.sqrt(within - 2 * mean_kernel(product(xs, xt))))


@pytest.mark.parametrize("gap", [0, 1, 2, 12])
def test_the_proxy_a_distance_follows_from_the_best_possible_error(gap):
    expected = 2 * (1 - 2 * norm.cdf(-gap / 2))
    assert proxy_a_distance(*clouds(gap)) == pytest.approx(expected, abs=0.1)


def test_a_larger_domain_does_not_seem_distant():
    assert (
        proxy_a_distance(*clouds(0, (1000, 100))) < 0.6
    )  # Always answering source would give 1.64.


@pytest.mark.parametrize("distance", [mmd, proxy_a_distance])
def test_distances_ignore_scale_and_offset(distance):
    xs, xt = clouds(1, (80, 60))
    for scale in (1e-6, 1e6):
        moved = distance(scale * (xs + 1000), scale * (xt + 1000))
        assert moved == pytest.approx(distance(xs, xt))


def test_domains_that_were_each_centred_give_zero_and_not_less():
    xs, xt = map(standardised, clouds(5, (100, 100), width=200))
    assert proxy_a_distance(xs, xt) == mmd(xs, xt) == 0


def test_rows_that_are_all_alike_have_a_view():
    rows, classes = np.ones((4, 2)), np.arange(4)
    view = make_view(rows, classes, rows, classes)
    assert (view.proxy_a_distance, view.mmd) == (0, 0) and np.isfinite(view.points).all()


def test_points_keep_their_class_and_domain_and_repeat(monkeypatch):
    monkeypatch.setattr(views, "DRAWN_ROWS", 40)
    xs, xt = clouds(30, (90, 30))
    ys, yt = np.arange(90) % 2, 2 + np.arange(30) % 2
    xs[:, 1] += 30 * ys
    xt[:, 1] += 30 * yt
    view = make_view(xs, ys, xt, yt)
    assert view.is_target.tolist() == (view.classes >= 2).tolist() == [False] * 40 + [True] * 30
    neighbours = np.argsort(cdist(view.points, view.points))[:, 1]
    assert np.mean(view.classes[neighbours] == view.classes) > 0.9
    assert view == make_view(xs, ys, xt, yt)


def test_different_widths_are_drawn_and_measured_only_once_they_share_a_space():
    (record,) = swept({"pa": {"atoms": 8}}, tgt=XT[:, :7], embeddings=True)
    assert (record.before.proxy_a_distance, record.before.mmd) == (None, None)
    assert record.after.mmd is not None
    assert len(record.before.points) == len(XS) + len(XT) - 3 * 3


def test_views_change_no_result_and_only_the_first_trial_has_points():
    plain = swept("sa", trials=2, shots=1)
    first, second = viewed = swept("sa", trials=2, shots=1, embeddings=True)
    for ours, theirs in zip(viewed, plain, strict=True):
        assert (ours.key, ours.packed_labels) == (theirs.key, theirs.packed_labels)
        assert theirs.before is theirs.after is None
    assert first.before.classes.tolist() == first.after.classes.tolist()
    assert second.after.points.shape == (0, 2) and second.after.mmd is not None


def test_adaptation_brings_the_domains_closer():
    (record,) = swept("ot", tgt=XT + 3, preprocess="none", embeddings=True)
    assert record.before.proxy_a_distance == 2 and record.after.proxy_a_distance < 0.5
    assert record.after.mmd < record.before.mmd / 3


def test_an_unlabelled_target_has_points_of_no_class_and_no_confusion():
    (record,) = swept("nn", tgt_labels=None, embeddings=True)
    assert (record.before.classes == -1).tolist() == record.before.is_target.tolist()
    assert record.confusion is None


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_method_that_moves_the_rows_has_an_embedding_that_keeps_the_classes(name):
    xs, ys, xt, yt = blobs(noise=0.1)
    outcome = dasuite.run(quick_method(name), xs, ys, xt, yt)._trials.first
    embedded = views.embedded_domains(outcome.split, outcome.arrays())
    assert (embedded is None) == (name in UNMOVED)
    if embedded:
        source, target = embedded
        assert np.mean(ys[cdist(target, source).argmin(axis=1)] == outcome.split.truth) > 0.6


def test_the_view_before_is_made_once_for_a_task(monkeypatch):
    made = []
    monkeypatch.setattr(
        "dasuite.experiment.outcome.make_view", lambda *given: made.append(given) or "a view"
    )
    config = load_config(
        {"methods": ["nn", "logistic", "sa"], "benchmark": "demo", "tasks": "T->S"}
    )
    one = runner.Runner()
    for run in plan(config):
        assert one.record(runner.Run(**vars(run) | {"with_views": True})).before == "a view"
    assert len(made) == 2


def test_a_faulty_embedding_costs_a_warning_and_not_the_result():
    class Faulty(dasuite.Method):
        def fit(self, task):
            yield dasuite.Model(np.zeros(len(task.target), int), len, lambda rows: rows * np.nan)

    (record,) = swept(Faulty, embeddings=True)
    assert record.status == "ok" and record.before and record.after is None
    assert record.warnings == ["its embedding is not stored: ValueError: Zs holds NaN or infinity"]


def test_a_stored_run_is_fitted_again_only_if_it_lacks_the_views(pair):
    sweep = ["sweep", "all12", *pair, "--method", install_plugin() + ":Mine", "--out", "out"]
    for options, fits, has_views in [
        ([], 1, False),
        (["--embeddings"], 2, True),
        (["--embeddings"], 2, True),
        ([], 2, True),
    ]:
        invoke(*sweep, *options)
        (record,) = load_results(Path("out")).document.results
        assert (len(calls()), record.before is not None) == (fits, has_views)


@pytest.mark.parametrize("keys", [{}, {"shots": 2}, {"open_set": True, "source_classes": "1,2"}])
def test_the_confusion_counts_true_class_by_predicted_class(keys):
    result = dasuite.run("logistic", *(arrays := blobs(noise=3)), **keys)
    record = result.records[0]
    expected = np.zeros((3, 3), int)
    for truth, predicted in zip(arrays[3][result.rows], result.predictions, strict=True):
        true_name = str(truth) if str(truth) in record.classes else "unknown"
        expected[record.classes.index(true_name), record.classes.index(str(predicted))] += 1
    assert record.confusion.tolist() == expected.tolist() != expected.T.tolist()


def test_stored_views_and_counts_keep_their_meaning():
    record = load_results(ROOT / "tests/stored/schema-1-views/results.json").document.results[0]
    assert (record.classes, record.varied) == (["cat", "dog", "fox"], ["shots"])
    assert record.confusion.sum(axis=1).tolist() == [12, 12, 12]
    assert 100 * record.confusion.trace() / 36 == pytest.approx(record.accuracy)
    for view in (record.before, record.after):
        assert np.bincount(view.classes[view.is_target]).tolist() == [12, 12, 12]
        assert np.bincount(view.classes[~view.is_target]).tolist() == [15, 15, 15]
    assert record.after.points[0].tolist() == [-5.56640625, 1.2919921875]
