"""A held-out share of the target is scored, and is seen by nothing else."""

import numpy as np
import pandas as pd
import pytest

import dasuite
from dasuite import InputError, Method, Model
from dasuite.experiment.rules import SCORERS
from support import blobs, invoke, refusal, write

XS, YS, XT, YT = blobs(rows=(20, 30), noise=2)


def seen_by_a_method(target, **options):
    seen = []

    class Spy(Method):
        answers_unknown = True

        def fit(self, task):
            seen.append([task.source, task.target, task.shots, task.shot_labels])
            yield Model(np.zeros(len(task.target), int), lambda rows: np.zeros(len(rows), int))

    source = XS.copy()
    source[::7, 0] = np.nan
    return dasuite.run(Spy, source, YS, target, YT, holdout=0.2, **options), seen


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"preprocess": "sum,zscore"},
        {"shots": 2, "seed": 3},
        {"open_set": True, "source_classes": [0, 1]},
        {"label_shift": 5},
    ],
)
def test_no_held_out_row_reaches_a_method_or_the_preprocessing(options):
    target = XT.copy()
    target[::5, 0] = np.nan
    result, (before,) = seen_by_a_method(target, **options)
    target[result.rows] = 1000 * np.random.default_rng(0).random((len(result.rows), 12))
    again, (after,) = seen_by_a_method(target, **options)
    assert np.array_equal(result.rows, again.rows)
    assert all(map(np.array_equal, before, after))
    assert len(result.rows) == pytest.approx((len(before[1]) + len(before[2])) / 4, abs=1)


def test_the_share_is_stratified_and_each_trial_draws_its_own():
    result, seen = seen_by_a_method(XT, trials=3)
    assert np.bincount(YT[result.rows]).tolist() == [6, 6, 6]
    assert len({each[1].tobytes() for each in seen}) == 3


def test_the_held_out_rows_get_what_the_model_gives_new_rows():
    result = dasuite.run("jda", XS, YS, XT, YT, holdout=0.3, dim=3)
    assert np.array_equal(result.predictions, result.predict(XT[result.rows]))
    np.testing.assert_allclose(result.probabilities, result.predict_proba(XT[result.rows]))
    assert result.accuracy == pytest.approx(100 * np.mean(result.predictions == YT[result.rows]))


@pytest.mark.parametrize("rule", [*SCORERS, "consensus", "oracle"])
def test_no_rule_of_selection_sees_a_held_out_row(rule):
    def scores(target):
        keys = {"src": XS, "src_labels": YS, "tgt": target, "tgt_labels": YT, "select": rule}
        found = dasuite.sweep(keys, [{"pca": {"dim": [1, 2, 9]}}], holdout=0.5, jobs=1)
        return [(each.selection_score, each.selected) for each in found]

    held, spoilt = dasuite.run("nn", XS, YS, XT, YT, holdout=0.5).rows, XT.copy()
    spoilt[held] = XT[held[::-1]]
    assert scores(XT) == scores(spoilt)


def test_from_the_command_line_and_a_config(pair):
    run = invoke("run", "nn", *pair, "--holdout", 0.25, "--predictions", "p.csv").stdout
    sweep = invoke("sweep", write("c.yaml", "methods: [nn, aelm]\nholdout: 0.25"), *pair).stdout
    assert all("held-out 25% of the target" in " ".join(each.split()) for each in (run, sweep))
    assert len(pd.read_csv("p.csv")) == 9
    assert "holdout cannot be" in refusal("run", "nn", *pair, "--holdout", 1)
    with pytest.raises(InputError, match="one part empty"):
        dasuite.run("nn", XS, YS, XT, YT, holdout=1e-6)
