"""Figures on the real feature files. These are skipped where the files are not found."""

from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

import dasuite
from dasuite.experiment.records import group
from dasuite.methods.boosting.rounds import NO_SOURCE
from support import invoke, records, write

pytestmark = pytest.mark.usefixtures("surf")

# At dim 20, lambda 1, gamma 2. The variance rows come from a MATLAB listing run under Octave.
TRACES = {
    "C A linear unit": "44.99 44.68 43.63 44.89 43.53 43.42 43.84 43.11 43.11 44.15",
    "C A linear variance": "45.41 44.89 45.51 45.72 45.30 45.09 45.09 44.99 45.20 45.20",
    "D W primal variance": "86.10 87.80 87.46 87.80 87.46 87.80 87.46 87.80 87.46 87.80",
    "D W linear variance": "86.10 88.47 87.46 87.46 87.46 87.46 87.46 87.46 87.46 87.46",
    "D W rbf variance": "84.41 86.78 86.44 86.78 86.44 86.78 86.44 86.78 86.44 86.78",
    "D W sam variance": "84.07 85.42 86.78 85.76 86.78 85.76 86.78 85.76 86.78 85.76",
    "D W rbf unit": "84.75 87.12 87.80 87.80 87.80 87.80 87.80 87.80 87.80 87.80",
}


def means(config, *methods, **options):
    by_name = group(dasuite.sweep(config, methods, **options), lambda record: record.name)
    return {name: fmean(each.accuracy for each in own) for name, own in by_name.items()}


@pytest.mark.parametrize("case", TRACES)
def test_jda_at_every_iteration(case):
    source, target, kernel, scaling = case.split()
    arrays = *dasuite.load(source), *dasuite.load(target)
    result = dasuite.run("jda", *arrays, kernel=kernel, scaling=scaling, dim=20, gamma=2)
    assert " ".join(f"{value:.2f}" for value in result.iterations) == TRACES[case]


def test_the_tutorial():
    assert [round(mean, 2) for mean in means("tutorial").values()] == [44.15, 23.70]


def test_the_published_tables():
    """`make check` has the other rows that can be checked."""
    found = means("all12", "nn", "jda", "coral", "gfk", "sa", "svm", out="out")
    assert invoke("check", "out", "--against", "published").stdout == "24 compared, 0 different\n"
    assert found["coral"] == pytest.approx(48.82, abs=1.5)
    assert [round(found[name], 2) for name in ("gfk", "sa", "svm")] == [44.72, 45.42, 45.77]
    table = invoke("report", "out").stdout
    assert "Quoted: published means" in table and max(map(len, table.splitlines())) <= 100


def test_a_benchmark_brings_its_own_defaults_under_any_name(provide):
    provide("usps")
    file = Path("data/USPS_vs_MNIST.mat").rename("renamed.mat")
    (record,) = records("run", "jda", "--src", file, "--tgt", file)
    assert (record["benchmark"], round(record["accuracy"], 2)) == ("digits", 59.65)
    (xs, ys), (xt, yt) = (dasuite.load(name) for name in "DW")
    assert round(dasuite.run("jda", xs.astype(int), ys, xt, yt).accuracy, 2) == 89.49


def test_the_official_splits(provide):
    provide("SameCategory_dslr-webcam_20RandomTrials_10Categories.mat")
    result = dasuite.run("nn", "dslr", None, "webcam", splits="official")
    assert (len(result.records), round(result.accuracy, 1)) == (20, 52.8)
    assert len(dasuite.run("nn", "D", None, "W", splits="official", shots=3, trials=1).rows) == 265


def test_a_figure_is_quoted_only_beside_the_papers_own_settings():
    arguments = ["run", "jda", "--src", "data/dslr_SURF_L10.mat", "--tgt", "W"]
    assert "(quoted from Long et al. 2013)" in invoke(*arguments).stdout
    for change in ("--dim 99", "--shots 1", "--preprocess zscore", "--source-per-class 9"):
        assert "quoted" not in invoke(*arguments, *change.split()).stdout


@pytest.mark.parametrize(
    ("name", "expected"), [("COIL_1.mat", 89.31), ("COIL2_vs_COIL1.mat", 88.47)]
)
def test_coil(public_file, name, expected):
    settings = ["--preprocess", "none", "--kernel", "primal", "--lambda", "0.1"]
    (record,) = records(
        "run", "jda", "--src", public_file(name), "--tgt", public_file(name), *settings
    )
    assert round(record["accuracy"], 2) == expected


def test_other_public_files_load_with_no_option(public_file):
    source, target = (public_file(f"{name}_zscore_SURF_L10.mat") for name in ("dslr", "webcam"))
    (standardised,), (raw,) = (
        records("run", "jda", "--src", s, "--tgt", t) for s, t in ((source, target), "DW")
    )
    assert standardised["iterations"] == raw["iterations"]
    features, labels = dasuite.load(public_file("kitchen_400.mat"))
    assert features.shape == (1999, 400) and set(labels) == {0, 1}


def test_aelm():
    assert means("blind", "aelm")["aelm"] >= 45


def test_tpn():
    found = means(write("c.yaml", "methods: [tpn, tpn: {alpha: 0, beta: 0, label: ablation}]"))
    assert found["tpn"] >= max(50, found["ablation"] + 1.5)


def test_pa(decaf):
    protocol = "preprocess: l2\nshots: 3\nsource_per_class: 20\ntrials: 4\n"
    methods = "methods: [pa, pa: {train_on: source, label: source codes, trials: 1}]"
    found = means(
        write("c.yaml", f"tasks: [A->webcam-decaf6, C->dslr-decaf6]\n{protocol}{methods}")
    )
    assert found["pa"] >= 93.5 and found["source codes"] > 85


def test_covboost():
    found = means("multi_source", "covboost", "svm")
    assert found["covboost"] >= 57 and found["covboost"] > found["svm"]


def with_shuffled_sources(method, target, shuffled, **options):
    sources = [dasuite.load(name) for name in "CAWD" if name != target]
    rng = np.random.default_rng(0)
    labels = [rng.permutation(y) if i in shuffled else y for i, (_, y) in enumerate(sources)]
    arrays = [x for x, _ in sources], labels, *dasuite.load(target)
    return dasuite.run(method, *arrays, source_per_class=8, **options)


def test_covboost_withstands_shuffled_sources():
    covboost, alone = (
        fmean(
            with_shuffled_sources(name, target, {0, 1, 2}, trials=5).accuracy for target in "CAWD"
        )
        for name in ("covboost", "adaboost")
    )
    assert covboost > alone - 2


def test_covboost_picks_the_good_source():
    winners = with_shuffled_sources("covboost", "W", {0, 1}).model.arrays()["winners"]
    assert np.mean(winners[winners != NO_SOURCE] == 2) > 0.9


def test_loop():
    assert means("all12", "loop")["loop"] >= 59


def test_loop_keeps_its_classes_with_a_few_noisy_source_rows(provide):
    provide("SameCategory_caltech-dslr_20RandomTrials_10Categories.mat")
    assert dasuite.run("loop", "C", None, "D", splits="official", trials=3).accuracy > 40


def test_loop_finds_the_malignancies_among_larger_tumours():
    from sklearn.datasets import load_breast_cancer

    X, y = load_breast_cancer(return_X_y=True)
    large = X[:, 0] > np.median(X[:, 0])
    result = dasuite.run("loop", X[~large], y[~large], X[large], y[large])
    assert result.accuracy > 90 and "population" in result.records[0].finding
