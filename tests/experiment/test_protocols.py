import hashlib
from pathlib import Path

import numpy as np
import pytest

import dasuite
from dasuite import Method, Model, Needs
from dasuite.data.benchmarks import RemoteFile, Splits
from support import blobs, invoke, records, redeclare, refusal, save_mat, standardised

XS, YS, XT, YT = blobs()


def tasks_seen(*arrays, **options):
    seen = []

    class Spy(Method):
        needs = Needs(target="optional")

        def fit(self, task):
            seen.append(task)
            yield Model(np.zeros(len(task.target), int), lambda rows: np.zeros(len(rows), int))

    result = dasuite.run(Spy, *(arrays or (XS, YS, XT, YT)), **options)
    return seen, result


def in_order(rows):
    return rows[np.lexsort(rows.T)]


def test_shots_are_labelled_and_left_out_of_the_score():
    (task,), result = tasks_seen(shots=2, preprocess="none")
    shots = np.setdiff1d(range(36), result.rows)
    assert np.array_equal(task.shots, XT[shots]) and task.shot_labels.tolist() == [0, 0, 1, 1, 2, 2]
    assert np.array_equal(in_order(task.target), in_order(XT[result.rows]))
    assert np.array_equal(task.labelled, np.vstack([XS, XT[shots]]))


def test_blind_shows_no_target_row():
    (task,), result = tasks_seen(blind=True)
    assert task.target.shape == task.shots.shape == (0, 12) and len(result.predictions) == 36


def test_sources_are_preprocessed_whole_then_sampled_then_pooled():
    sources = [XS[:33], XS[10:] * 2], [YS[:33], YS[10:]]
    (whole,), _ = tasks_seen(*sources, XT, YT)
    (task,), _ = tasks_seen(*sources, XT, YT, source_per_class=6)
    assert np.bincount(3 * task.origins + task.source_labels).tolist() == [6, 6, 3, 5, 6, 6]
    assert {row.tobytes() for row in task.source} < {row.tobytes() for row in whole.source}


def test_splits_follow_the_seed_and_the_trial_alone():
    def splits(**options):
        seen, _ = tasks_seen(shots=1, source_per_class=3, **options)
        return [(task.source.tobytes(), task.shots.tobytes(), task.seed) for task in seen]

    assert splits(trials=2) == splits(trials=3)[:2]
    assert len({*splits(trials=3), *splits(trials=3, seed=1)}) == 6
    rows = [dasuite.run(name, XS, YS, XT, YT, shots=3).rows.tolist() for name in ("nn", "adaboost")]
    assert rows[0] == rows[1]


def test_a_method_cannot_write_to_the_data():
    (task,), _ = tasks_seen()
    assert not task.source.flags.writeable and not task.target.flags.writeable


@pytest.mark.parametrize(
    ("method", "protocol"),
    [("jda", "unsupervised"), ("aelm", "blind"), ("covboost", "few-shot (3 ")],
)
def test_a_methods_needs_pick_its_protocol(pair, method, protocol):
    assert f"Protocol: {protocol}" in invoke("run", method, *pair).stdout


def test_trials_show_the_mean_and_its_standard_error(pair):
    arguments = ["run", "nn", *pair, "--source-per-class", 1, "--trials", 4]
    found = [each["accuracy"] for each in records(*arguments)]
    assert f"{np.mean(found):.2f}±{np.std(found, ddof=1) / 2:.2f}" in invoke(*arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("jda --blind", "adapts to the target's rows"),
        ("nn --blind --shots 1", "only one of them"),
        ("aelm --shots 1", "never sees a target row"),
        ("pa --shots 0", "needs labelled target rows"),
        ("svm --train-on target --blind", "needs labelled target rows"),
        ("nn --shots 12", "leave none to score"),
        ("nn --src s.mat", "s.mat is repeated"),
        ("nn --src t.mat", "both source and target"),
        ("nn --src narrow.mat", "sources differ in width"),
        ("nn --splits official", "only for the one-source tasks of surf"),
        ("nn --target-classes 0,7", "unknown class of t.mat '7'"),
        ("nn --target-classes 0 --tgt-labels none", "no labels to keep classes by"),
        ("nn --source-per-class 0", "source_per_class cannot be 0"),
    ],
)
def test_impossible_combinations(pair, arguments, reason):
    save_mat("narrow.mat", X=XS[:, :5], y=YS)
    assert reason in refusal("run", *arguments.split(), *pair)


def test_target_classes_are_cut_before_preprocessing_and_rows_keep_their_places():
    (task,), result = tasks_seen(target_classes=[2, "0.0"], preprocess="zscore")
    assert np.array_equal(result.rows, np.flatnonzero(YT != 1)) and task.classes == 3
    np.testing.assert_allclose(in_order(task.target), in_order(standardised(XT[YT != 1])))
    assert result.accuracy == 50


def test_tables_name_partial_adaptation(pair):
    assert "partial" in invoke("run", "nn", *pair, "--target-classes", "0,2").stdout


@pytest.fixture
def official(monkeypatch):
    """Two trials for the demo's first task: each trial's source rows and shots, from 0."""
    (_, ys), (_, yt) = dasuite.load("demo-thick"), dasuite.load("demo-slanted")
    train = {"source": np.empty(2, object), "target": np.empty(2, object)}
    for side, labels, count in (("source", ys, 4), ("target", yt, 3)):
        for trial in range(2):
            rows = [np.flatnonzero(labels == c)[trial::2][:count] for c in range(10)]
            train[side][trial] = np.concatenate(rows) + 1
    Path("data").mkdir()
    content = Path(save_mat("data/splits.mat", train=train)).read_bytes()
    file = RemoteFile(name="splits.mat", sha256=hashlib.sha256(content).hexdigest())
    redeclare(monkeypatch, "demo", splits=Splits(files={"T->S": file}))
    return [(source - 1, shots - 1) for source, shots in zip(*train.values(), strict=True)]


@pytest.mark.parametrize("shots", [0, 3])
def test_official_splits_give_each_trial_its_rows(official, shots):
    xs, _, xt, _ = arrays = *dasuite.load("demo-thick"), *dasuite.load("demo-slanted")
    seen, result = tasks_seen(*arrays, splits="official", shots=shots, preprocess="none")
    assert result.records[0].protocol.trials == 2
    for task, (source, labelled) in zip(seen, official, strict=True):
        labelled = np.sort(labelled)[: 10 * shots]
        assert np.array_equal(task.source, xs[source]) and np.array_equal(task.shots, xt[labelled])
        assert np.array_equal(in_order(task.target), in_order(np.delete(xt, labelled, axis=0)))


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ("--shots 2", "have 3 shots"),
        ("--trials 3", "are 2 official"),
        ("--source-per-class 5", "4 rows per class"),
    ],
)
def test_options_at_odds_with_the_official_splits(official, option, reason):
    task = "--src", "demo-thick", "--tgt", "demo-slanted", "--splits", "official"
    assert reason in refusal("run", "nn", *task, *option.split())
