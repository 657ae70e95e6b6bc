"""Equal priors, the metrics for a rare class, and what a user is told of weak features."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import dasuite
from dasuite import metrics
from support import blobs, invoke, records, write


def patients(seed, rows=600, signal=1.2):
    rng = np.random.default_rng(seed)
    died = rng.random(rows) < 0.12
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["age", "pulse", "urea"])
    table["age"] += signal * died
    return table.round(3).assign(outcome=np.where(died, "died", "lived"))


def files(signal=1.2, labelled=False):
    patients(0, signal=signal).to_csv("s.csv", index=False)
    target = patients(1, signal=signal)
    (target if labelled else target.drop(columns="outcome")).to_csv("t.csv", index=False)
    return ["--src", "s.csv", "--tgt", "t.csv"]


@pytest.mark.parametrize("seed", range(4))
def test_f1_and_auc_are_scikit_learns(seed):
    rng, classes = np.random.default_rng(seed), 2 + seed
    truth, predicted = rng.integers(classes, size=80), rng.integers(classes + 1, size=80)
    counts = rng.multinomial(4, np.ones(classes) / classes, size=80) / 4  # with many ties
    assert metrics.f1(predicted, truth) == pytest.approx(
        100 * f1_score(truth, predicted, average="macro")
    )
    expected = roc_auc_score(truth, counts if seed else counts[:, 1], multi_class="ovr")
    assert metrics.auc(counts, truth) == pytest.approx(100 * expected)


def test_a_runs_auc_is_that_of_its_probabilities():
    result = dasuite.run("jda", *(arrays := blobs(noise=3)), dim=3, shots=1)
    expected = roc_auc_score(arrays[3][result.rows], result.probabilities, multi_class="ovr")
    assert result.auc == pytest.approx(100 * expected) and 0 < result.f1 < 100


def test_python_finds_the_auc_only_for_whoever_reads_it(pair, monkeypatch):
    (expected,) = records("run", "nn", *pair)
    with monkeypatch.context() as patch:
        patch.setattr(dasuite.NearestRow, "scores", None)
        result = dasuite.run("nn", *blobs())
        assert result.score == result.accuracy == expected["accuracy"]
    assert result.auc == result.scores["auc"] == result.records[0].auc == expected["auc"] > 50
    assert f"{result.auc:.2f}" in repr(result)
    for options in ({"trials": 2}, {"holdout": 0.5}, {"metric": "auc"}):
        assert all(each.auc > 50 for each in dasuite.run("nn", *blobs(), **options).records)


def test_a_sweep_of_a_benchmark_finds_the_auc_when_it_is_asked_for():
    sweep = [
        "sweep",
        write("c.yaml", "benchmark: demo\ntasks: T->N\nmethods: [nn]"),
        "--out",
        "out",
    ]
    assert records(*sweep)[0]["auc"] is None
    assert records(*sweep, "--metric", "auc")[0]["auc"] > 50


@pytest.mark.parametrize("method", ["logistic", "loop"])
def test_equal_priors_divide_by_the_mean_probability_and_a_saved_model_keeps_them(method):
    source, target = patients(0), patients(1)
    plain = dasuite.run(method, source, None, target)
    equal = dasuite.run(method, source, None, target, equal_priors=True, save_model="m.npz")
    priors = plain.probabilities.mean(axis=0)
    for found, before in [
        (equal.probabilities, plain.probabilities),
        (dasuite.load_model("m.npz").predict_proba(target), plain.predict_proba(target)),
    ]:
        np.testing.assert_allclose(found, before / priors / (before / priors).sum(axis=1)[:, None])
    assert equal.balanced_accuracy > plain.balanced_accuracy + 5
    assert any("--equal-priors" in note for note in plain.notes) and not any(
        "--equal-priors" in note for note in equal.notes
    )


def test_blind_equal_priors_come_from_the_source():
    source, target = patients(0), patients(1)
    options = {"equal_priors": True, "blind": True}
    whole = dasuite.run("logistic", source, None, target, **options).probabilities
    part = dasuite.run("logistic", source, None, target[:100], **options).probabilities
    np.testing.assert_allclose(whole[:100], part)


@pytest.mark.parametrize("command", [["run", "logistic"], ["sweep", "demo", "--method", "nn"]])
def test_features_that_tell_nothing_are_the_first_thing_said(command):
    written = ["--predictions", "p.csv", "--save-model", "m.npz"]
    first = invoke(*command, *files(signal=0), *written).stderr.splitlines()[0]
    assert "cannot beat" in first and "'lived'" in first
    assert invoke("predict", "m.npz", "t.csv").stderr.splitlines()[0] == first
    assert "cannot beat" not in invoke(*command, *files(signal=4), *written).stderr


def test_suggest_says_so_too():
    assert "cannot beat" in invoke("suggest", *files(signal=0)).stderr.splitlines()[0]


def test_from_python_that_is_a_warning_and_a_boundary_that_is_not_linear_gets_none():
    with pytest.warns(UserWarning, match="cannot beat"):
        dasuite.run("nn", patients(0, signal=0), None, patients(1), predictions="p.csv")
    rows = np.random.default_rng(0).normal(size=(600, 2))
    result = dasuite.run("nn", rows[:300], rows[:300].prod(axis=1) > 0, rows[300:])
    assert not any("cannot beat" in note for note in result.notes)


def test_an_unlabelled_run_leads_with_the_label_the_proportions_and_the_next_steps():
    printed = invoke("run", "jda", *files(), "--dim", 2).stdout
    assert "'outcome'" in printed.splitlines()[0] and "Rows changed" not in printed
    assert printed.index("died") < printed.index("--predictions") < printed.index("Method:")
    assert "Rows changed" in invoke("run", "jda", *files(), "--dim", 2, "--changes").stdout


@pytest.mark.parametrize(
    "command", [["run", "nn"], ["sweep", "demo", "--method", "nn", "--table", "classes"]]
)
def test_each_recall_of_a_partly_labelled_target_has_its_interval(command):
    options, target = files(), patients(1)
    target.loc[100:, "outcome"] = None
    target.to_csv("t.csv", index=False)
    record = dasuite.run("nn", "s.csv", None, "t.csv").records[0]
    printed = invoke(*command, *options).stdout
    for number, line in enumerate(record.confusion):
        low, high = metrics.wilson_interval(100 * line[number] / line.sum(), line.sum())
        assert f"({low:.0f} to {high:.0f})" in printed
