"""Label shift: the thinned target, and the two baselines that correct for it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import dasuite
from dasuite.experiment.class_choice import LabelShift
from dasuite.methods.baselines.em import estimated_proportions
from dasuite.methods.baselines.iw import importance_weights
from support import make_task, records


def two_classes(rng, ones, rows=1500):
    labels = (rng.random(rows) < ones).astype(int)
    return rng.normal(size=(rows, 2)) + np.outer(labels, [1.5, 0]), labels


def test_the_kept_rows_are_as_many_as_can_have_dirichlet_proportions():
    labels = np.arange(2000) % 4
    counts = np.array(
        [np.bincount(labels[LabelShift(0.5, 0, t).kept_rows(labels)], None, 4) for t in range(400)]
    )
    shares = counts / counts.sum(axis=1, keepdims=True)
    assert (counts.max(axis=1) == 500).all()
    assert shares.var() == pytest.approx(0.25 * 0.75 / (4 * 0.5 + 1), rel=0.1)


def test_each_trial_thins_the_target_before_preprocessing():
    rng = np.random.default_rng(0)
    (xs, ys), (xt, yt) = two_classes(rng, 0.5), two_classes(rng, 0.5)
    result = dasuite.run("nn", xs, ys, xt, yt, label_shift=1, trials=2, preprocess="zscore")
    by_hand = dasuite.run("nn", xs, ys, xt[result.rows], yt[result.rows], preprocess="zscore")
    assert np.array_equal(result.predictions, by_hand.predictions)
    assert len({len(xt), *(len(record.labels) for record in result.records)}) == 3
    with pytest.raises(dasuite.InputError, match="no labels to thin by"):
        dasuite.run("nn", xs, ys, xt, label_shift=1)


def test_the_config_gives_every_method_the_same_rows():
    domains = "--src", "demo-thick", "--tgt", "demo-noisy", "--trials", 2, "--jobs", 1
    found = records("sweep", "label_shift", *domains, "--method", "em", "--method", "iw")
    roles = [(each["status"], each["protocol"]["label_shift"]) for each in found]
    assert roles == [("ok", 0.3)] * 4
    runs = [dasuite.run(m, "demo-thick", None, "demo-noisy", label_shift=1) for m in ("em", "nn")]
    assert np.array_equal(runs[0].rows, runs[1].rows)


def test_em_finds_the_likeliest_proportions_and_gains_by_them():
    rng = np.random.default_rng(0)
    (xs, ys), (xt, yt) = two_classes(rng, 0.6), two_classes(rng, 0.1)
    densities = np.exp(-0.5 * (xt[:, :1] - [0, 1.5]) ** 2)
    best = minimize_scalar(lambda p: -np.log(densities @ [1 - p, p]).sum(), bounds=(0, 1)).x
    source = np.array([0.4, 0.6])
    found = estimated_proportions(np.log(densities * source), source)
    assert found[1] == pytest.approx(best, abs=0.003)
    em, plain = (dasuite.run(name, xs, ys, xt, yt).accuracy for name in ("em", "logistic"))
    assert em > plain + 10


def test_the_points_of_a_grid_share_importance_weights_and_other_seeds_do_not():
    rows = np.random.default_rng(0).normal(size=(2, 30, 3))
    task = make_task(rows[0], np.arange(30) % 2, rows[1])
    weights = importance_weights(task)
    assert importance_weights(replace(task)) is weights
    assert not np.allclose(importance_weights(replace(task, seed=1)), weights)


def test_importance_weights_are_the_ratio_of_the_densities():
    rng = np.random.default_rng(0)
    xs, xt = rng.normal(size=(3000, 1)), rng.normal(size=(2000, 1)) + 0.5
    weights = importance_weights(make_task(xs, np.arange(3000) % 2, xt))
    assert np.abs(weights / np.exp(0.5 * xs[:, 0] - 0.125) - 1).mean() < 0.07
    (xs, ys), (xt, yt) = two_classes(rng, 0.6), two_classes(rng, 0.1)
    iw, plain = (dasuite.run(name, xs, ys, xt, yt) for name in ("iw", "logistic"))
    assert not np.allclose(iw.probabilities, plain.probabilities, atol=0.005)
