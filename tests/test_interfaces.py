"""The commands, the functions and the estimator are one path, so they give one answer."""

import io
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_info, threadpool_limits

import dasuite
from dasuite import InputError, Method, Model, Needs
from dasuite.methods.baselines.forest import Forest
from dasuite.numerics.parallel import in_parallel
from support import blobs, invoke, records, write

XS, YS, XT, YT = blobs()
METHODS = {
    "nn": {},
    "logistic": {},
    "forest": {"trees": 10},
    "jda": {"dim": 2},
    "sa": {"dim": 2},
    "coral": {},
    "spl": {},
    "loop": {},
}


def random_tables(rng):
    """Measurements in any units, with a category and gaps, and a target that has drifted."""
    width, classes = rng.integers(2, 9), np.array(["ash", "elm", "oak"])
    centres, units = rng.normal(size=(3, width)), 10.0 ** rng.integers(-2, 4, width)
    tables = []
    for rows, shift in ((rng.integers(50, 90), 0), (rng.integers(40, 70), rng.normal(size=width))):
        labels = rng.integers(3, size=rows)
        values = (8 + centres[labels] + shift + rng.normal(size=(rows, width))) * units
        values[rng.random(values.shape) < 0.02] = np.nan
        table = pd.DataFrame(values.round(4)).add_prefix("x")
        tables.append(table.assign(soil=rng.choice(["clay", "sand"], rows), label=classes[labels]))
    return tables[0], tables[1].drop(columns="label")


@pytest.mark.filterwarnings("ignore:.*filled")
@pytest.mark.parametrize("seed", range(16))
def test_all_five_interfaces_give_the_same_predictions(seed, monkeypatch):
    monkeypatch.setattr(Forest, "trees", 10)  # as `loop` grows them
    source, target = random_tables(np.random.default_rng(seed))
    name, parameters = list(METHODS.items())[seed % len(METHODS)]
    steps = (
        {}
        if seed < len(METHODS)
        else {"preprocess": random.Random(seed).choice(["zscore", "none"])}
    )
    source.to_csv("s.csv", index=False)
    target.to_csv("t.csv", index=False)
    files = ["--src", "s.csv", "--tgt", "t.csv"]
    typed = [word for key, value in (parameters | steps).items() for word in (f"--{key}", value)]
    config = {"methods": [{name: parameters}], **steps}
    X, y = source.drop(columns="label"), source["label"]

    expected = records("run", name, *files, *typed)[0]["predictions"]
    assert len(set(expected)) > 1
    others = [
        records("sweep", write("c.yaml", str(config)), *files)[0]["predictions"],
        dasuite.run(name, source, None, target, **parameters, **steps).predictions,
        dasuite.run(name, X, y, target, **parameters, **steps).predictions,
        dasuite.sweep(config, src=source, tgt=target)[0].predictions,
        dasuite.Estimator(name, **parameters, **steps).fit(X, y, target=target).transduction_,
    ]
    assert [list(each) for each in others] == [expected] * len(others)


def test_the_estimator_gets_a_benchmarks_defaults_as_run_does():
    (xs, ys), (xt, _) = dasuite.load("demo-thick"), dasuite.load("demo-noisy")
    found = dasuite.Estimator("sa").fit(xs, ys, target=xt).transduction_
    assert np.array_equal(found, dasuite.run("sa", "demo-thick", None, "demo-noisy").predictions)


def frame(rows, **columns):
    return pd.DataFrame(rows).add_prefix("x").assign(**columns)


def test_a_frames_labels_may_be_named_by_keyword():
    source, target = frame(XS, kind=YS, label=YS[::-1] % 2), frame(XT, truth=YT, label=YT % 2)
    result = dasuite.run(
        "nn", source, None, target, src_labels="kind", tgt_labels="truth", drop="label"
    )
    assert result.accuracy == dasuite.run("nn", XS, YS, XT, YT).accuracy
    with pytest.raises(InputError, match="src_labels"):
        dasuite.run("nn", source, "label", target, src_labels="kind")


def test_predictions_from_frames_do_not_overwrite_the_known_labels():
    write("known.csv", "row,label\n0,0\n")
    with pytest.raises(InputError, match="is an input"):
        dasuite.run(
            "nn", frame(XS), YS, frame(XT), known_labels="known.csv", predictions="known.csv"
        )
    assert Path("known.csv").read_text() == "row,label\n0,0\n"


def test_a_numpy_array_is_a_grid(pair):
    methods = [{"jda": {"dim": np.arange(2, 4), "lambda": np.logspace(-1, 0, 2)}}]
    found = dasuite.sweep({"methods": methods}, src="s.mat", tgt="t.mat", jobs=1)
    assert found[0].grid == {"dim": [2, 3], "lambda": [0.1, 1.0]} and len(found) == 4


def test_a_scikit_learn_estimator_is_a_method():
    result = dasuite.run(LogisticRegression(C=2), XS, YS, XT, YT, preprocess="none")
    expected = LogisticRegression(C=2).fit(XS, YS)
    assert np.array_equal(result.predictions, expected.predict(XT))
    np.testing.assert_allclose(result.probabilities, expected.predict_proba(XT))
    methods = [LinearSVC(C=1e-4), LinearSVC]
    found = dasuite.sweep({}, methods, src=XS, src_labels=YS, tgt=XT, tgt_labels=YT, blind=True)
    assert [(r.name, r.status) for r in found] == [
        ("LinearSVC(C=0.0001)", "ok"),
        ("LinearSVC()", "ok"),
    ]
    with pytest.raises(InputError, match="cannot be saved"):
        dasuite.run(LinearSVC(), XS, YS, XT, save_model="m.npz")


def test_a_skada_estimator_is_a_method_that_adapts():
    with config_context(enable_metadata_routing=True):
        skada = pytest.importorskip("skada")
        labels, domains = np.r_[YS, np.full(36, -1)], np.repeat([1, -1], [45, 36])
        expected = skada.CORAL().fit(np.vstack([XS, XT + 5]), labels, sample_domain=domains)
        result = dasuite.run(skada.CORAL(), XS, YS, XT + 5, YT, preprocess="none")
        assert np.array_equal(result.predictions, expected.predict(XT + 5)) and result.accuracy > 60


class ByPosition(Method):
    needs = Needs(target="optional")

    def fit(self, task):
        def predict(rows):
            return np.arange(len(rows)) * task.classes // len(rows)

        yield Model(predict(task.target), predict)


@pytest.mark.parametrize("options", [{}, {"blind": True}, {"shots": 2}])
def test_a_rows_position_in_a_sorted_file_tells_a_method_nothing(options):
    assert dasuite.run(ByPosition, *blobs(rows=(15, 200)), **options).accuracy < 40


def test_nor_does_it_tell_a_rule_of_selection():
    xs, ys, xt, _ = blobs(rows=(200, 12))

    class Grid(ByPosition):
        point: int = 0

    keys = {"src": xs, "src_labels": ys, "tgt": xt, "select": "source-cv"}
    assert dasuite.sweep(keys, [{Grid: {"point": [0, 1]}}])[0].selection_score < 40


@pytest.mark.parametrize("open_set", [False, True])
def test_every_result_comes_back_in_the_files_order(open_set):
    class FirstColumn(Method):
        def fit(self, task):
            labels = task.target[:, 0].astype(int)
            arrays = {"Zs": task.source, "Zt": 2 * task.target}
            yield Model(labels, None, None, lambda: arrays, lambda: np.eye(3)[labels])

    target = np.c_[YT, XT[:, 1:]]
    result = dasuite.run(FirstColumn, XS, YS, target, preprocess="none", open_set=open_set)
    assert result.predictions.tolist() == result.records[0].labels.tolist() == YT.tolist()
    assert np.array_equal(result.probabilities.argmax(axis=1), YT)
    assert np.array_equal(result._trials.first.arrays()["Zt"], 2 * target)


def test_rows_and_ids_are_those_of_the_users_one_table():
    ids = [f"p{number * 7919 % 1000}" for number in range(81)]
    sites = np.repeat(["0.0", "1.0"], [45, 36])
    frame(np.vstack([XS, XT]), label=np.r_[YS, YT], site=sites, id=ids).to_csv(
        "all.csv", index=False
    )
    task = ["--file", "all.csv", "--domain-column", "site", "--src", "0", "--tgt", "1"]
    write("known.csv", "row,label\n45,2\n")
    invoke("run", "nn", *task, "--known-labels", "known.csv", "--predictions", "p.csv")
    written = pd.read_csv("p.csv")
    assert written["row"].tolist() == [*range(45, 81)] and written["id"].tolist() == ids[45:]
    assert written["prediction"][0] == 2
    asked = pd.read_csv(io.StringIO(invoke("suggest", *task, "--rows", 3).stdout))
    assert asked["id"].tolist() == [ids[row] for row in asked["row"]]


def test_the_global_generators_are_seeded_for_a_run_and_then_go_on():
    class Draws(Method):
        def fit(self, task):
            labels = np.random.randint(3, size=len(task.target))
            yield Model(labels, None, finding=str(random.random()))

    def draw(seed):
        (record,) = dasuite.run(Draws, XS, YS, XT, seed=seed).records
        return record.predictions, record.finding

    np.random.seed(5)
    first, after = draw(0), np.random.random()
    assert first == draw(0) and first[0] != draw(1)[0]
    assert after == np.random.RandomState(5).random()


@pytest.mark.parametrize("top", ["", "import torch"])
def test_pytorch_is_seeded_wherever_a_plugin_imports_it(pair, top):
    # A stand-in shows the same, and needs no PyTorch.
    write("libraries/torch-1.dist-info/METADATA", "")
    stand_in = """
        import contextlib, types
        __version__, seed = "1", None
        random = types.SimpleNamespace(fork_rng=lambda devices: contextlib.nullcontext())
        def manual_seed(value):
            globals()["seed"] = value
    """
    write("libraries/torch.py", stand_in)
    plugin = f"""
        {top}
        import dasuite
        class Draws(dasuite.Method):
            def fit(self, task):
                import torch
                assert torch.seed == task.seed
                yield dasuite.Model(task.labels[:36], None)
    """
    run = "dasuite.run('draws.py:Draws', 's.mat', None, 't.mat')"
    script = f"import dasuite; print({run}.records[0].libraries['torch'])"
    write("draws.py", plugin)
    path = os.pathsep.join([str(Path("libraries").resolve()), os.environ.get("PYTHONPATH", "")])
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": path}
    )
    assert printed.strip() == b"1"


def test_fitting_from_several_threads_leaves_blas_as_it_was():
    def fit(_):
        return dasuite.Estimator("jda", dim=3).fit(XS, YS, target=XT).predict(XT).tolist()

    with threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(4) as pool:
        found = list(pool.map(fit, range(24)))
        assert {
            each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"
        } == {2}
    assert found == found[:1] * 24


def test_a_fit_from_python_stays_in_its_process_and_has_the_spare_cores(monkeypatch):
    monkeypatch.setattr("dasuite.experiment.pipeline.cores", lambda: 2)
    shared = []

    class Shares(Method):
        def fit(self, task):
            threads = in_parallel(lambda _: threading.get_ident(), range(2))
            shared.append(threading.get_ident() not in threads)
            yield Model(task.labels[: len(task.target)], None)

    dasuite.run(Shares, XS, YS, XT, trials=2)
    dasuite.Estimator(Shares).fit(XS, YS, target=XT)
    dasuite.run(Shares, XS, YS, XT, jobs=1)
    assert shared == [True, True, True, False]


def test_in_an_open_set_a_known_label_of_no_source_class_marks_its_row_unknown():
    known = {0: 0, 1: "unknown", 2: "a new class"}
    result = dasuite.run("logistic", XS, YS, XT, YT, open_set=True, known_labels=known, trials=2)
    assert result.predictions[:3].tolist() == [0, "unknown", "unknown"]
    assert result.probabilities[1].tolist() == [0, 0, 0, 1]
    assert result.records[0].confusion.sum() == 33 and result.hos is None
    assert sum("no scored row of an unknown class" in note for note in result.notes) == 1


def test_the_datas_rank_is_noted_once_for_all_the_candidates(pair):
    config = write("c.yaml", "methods: [pca: {dim: [50, 60]}, sa: {dim: 70}]")
    assert invoke("sweep", config, *pair).stderr.count("rank") == 1
