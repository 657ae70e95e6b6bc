import numpy as np
import pytest

import dasuite
from dasuite import Method, Model, Needs
from support import blobs, invoke, records, refusal, save_mat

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


def test_shots_are_labelled_and_left_out_of_the_score():
    (task,), result = tasks_seen(shots=2, preprocess="none")
    shots = np.setdiff1d(range(36), result.rows)
    assert np.array_equal(task.shots, XT[shots]) and task.shot_labels.tolist() == [0, 0, 1, 1, 2, 2]
    assert np.array_equal(task.target, XT[result.rows])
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
        ("nn --source-per-class 0", "source_per_class cannot be 0"),
    ],
)
def test_impossible_combinations(pair, arguments, reason):
    save_mat("narrow.mat", X=XS[:, :5], y=YS)
    assert reason in refusal("run", *arguments.split(), *pair)
