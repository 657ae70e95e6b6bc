"""Open sets: the protocol, its metrics, the ways to reject, and where `unknown` is carried."""

import csv
from dataclasses import replace
from io import StringIO
from pathlib import Path

import numpy as np
import pytest

import dasuite
from dasuite import InputError, Method, Model, metrics
from dasuite.methods.rejection import with_unknown
from dasuite.methods.self_training import loop_rejection
from support import invoke, make_task, records, refusal, save_mat

DEMO = "--src", "demo-thick", "--tgt", "demo-noisy"
HALF = "--open-set", "--source-classes", "0,1,2,3,4"


def clusters(classes=6, rows=30, width=20, seed=0):
    """Two domains of the same well-separated classes."""
    rng = np.random.default_rng(seed)
    centres, labels = 3 * rng.normal(size=(classes, width)), np.arange(classes * rows) % classes
    source, target = centres[labels] + rng.normal(size=(2, len(labels), width))
    return source, labels, target + 0.3, labels


def run(method, *arrays, **options):
    options = {"open_set": True, "source_classes": "0,1,2,3", "preprocess": "none"} | options
    return dasuite.run(method, *(arrays or clusters()), **options)


def test_hos_is_the_harmonic_mean_of_the_known_classes_mean_recall_and_the_unknown_recall():
    truth, predicted = np.array([0, 0, 0, 0, 1, 2, 2]), np.array([0, 2, 2, 1, 1, 2, 0])
    assert metrics.known_accuracy(predicted, truth, 2) == 62.5
    assert metrics.unknown_accuracy(predicted, truth, 2) == 50
    assert metrics.hos(predicted, truth, 2) == pytest.approx(2 * 62.5 * 50 / 112.5)
    assert metrics.hos(0 * predicted, truth, 2) == 0
    assert metrics.hos(predicted[:5], truth[:5], 2) is None


def test_a_method_gets_the_same_task_however_the_targets_rows_are_labelled():
    seen = []

    class Spy(Method):
        answers_unknown = True

        def fit(self, task):
            seen.append(replace(task, shared=None))
            yield Model(np.full(len(task.target), task.unknown), lambda rows: rows)

    xs, ys, xt, yt = clusters()
    result = run(Spy, xs, ys, xt, yt)
    run(Spy, xs, ys, xt, yt % 5)
    run(Spy, xs, ys, xt, None)
    assert (result.known_accuracy, result.unknown_accuracy, result.score) == (0, 100, 0)
    assert (seen[0].classes, len(seen[0].source), len(seen[0].target)) == (4, 120, 180)
    for other in seen[1:]:
        assert all(np.array_equal(v, vars(other)[k]) for k, v in vars(replace(seen[0])).items())


def test_a_plug_in_is_told_how_to_answer_unknown():
    class Undeclared(Method):
        def fit(self, task):
            yield Model(np.full(len(task.target), task.unknown), lambda rows: rows)

    with pytest.raises(ValueError, match="answers_unknown = True"):
        run(Undeclared)


def test_the_threshold_is_halfway_from_chance_to_certainty():
    found = with_unknown(np.array([[0.76, 0.24], [0.26, 0.74]]))
    assert found.argmax(axis=1).tolist() == [0, 2] and np.allclose(found.sum(axis=1), 1)
    arrays = clusters(classes=10)
    closed, opened = run("logistic", *arrays, open_set=False), run("logistic", *arrays)
    unsure = closed.probabilities.max(axis=1) < (1 + 1 / 4) / 2
    assert unsure.any() and np.array_equal(opened.predictions == "unknown", unsure)
    assert np.array_equal(opened.predictions[~unsure], closed.predictions[~unsure])
    assert "halfway" in opened.records[0].traits[0] and closed.hos is None


@pytest.mark.parametrize("method", ["logistic", "aelm", "oslpp", "loop"])
def test_unknown_reaches_predictions_probabilities_and_saved_models(method):
    files = {"predictions": "p.csv", "probabilities": True, "save_model": "m.npz"}
    xs, ys, xt, yt = clusters(classes=10)
    result = run(method, xs, ys, xt, yt, **files)
    assert result.classes.tolist() == [0, 1, 2, 3, "unknown"]
    assert np.array_equal(result.classes[result.probabilities.argmax(axis=1)], result.predictions)
    written = list(csv.DictReader(StringIO(Path("p.csv").read_text())))
    assert [row["prediction"] for row in written] == list(map(str, result.predictions))
    assert "p_unknown" in written[0]
    again = dasuite.load_model("m.npz").predict(xt)
    assert "unknown" in again and np.mean(again == result.predictions) > 0.97
    np.save("new.npy", xt)
    printed = csv.DictReader(StringIO(invoke("predict", "m.npz", "new.npy").stdout))
    assert [row["prediction"] for row in printed] == list(map(str, again))


@pytest.mark.parametrize("seed", range(3))
def test_loop_rejects_the_unknown_classes_and_nothing_where_there_are_none(seed):
    arrays = clusters(seed=seed)
    assert run("loop", *arrays).hos > 95
    closed = run("loop", *arrays, target_classes="0,1,2,3")
    assert closed.known_accuracy > 97 and closed.hos is None


def test_loop_rejects_new_rows_of_the_unknown_classes_that_it_met():
    xs, ys, xt, yt = clusters()
    result = run("loop", xs, ys, xt[:120], None)
    assert np.mean((result.predict(xt[120:]) == "unknown") == (yt[120:] >= 4)) > 0.95


def test_loops_rejection_ignores_the_rows_order_and_copies():
    xs, ys, xt, _ = clusters()
    order = np.random.default_rng(0).permutation(np.r_[: len(xt), :20])
    margins = [
        loop_rejection.fit_novelty(make_task(xs[ys < 4], ys[ys < 4], x))[1] for x in (xt, xt[order])
    ]
    assert np.allclose(margins[0][order], margins[1])


def test_oslpp_rejects_from_its_second_iteration_and_never_takes_a_rejection_back():
    xs, ys, xt, yt = clusters()
    task = replace(make_task(xs[ys < 4], ys[ys < 4], xt), open_set=True)
    oslpp = dasuite.methods.registry.find_method("oslpp")(n=40)
    rejected = np.array([model.labels == task.unknown for model in oslpp.fit(task)])
    assert not rejected[0].any() and rejected[1].sum() >= 40
    assert (rejected[1:] >= rejected[:-1]).all()
    assert np.mean(rejected[-1] == (yt >= 4)) > 0.9


def test_a_class_named_unknown_is_refused_in_the_source_and_is_the_answer_in_the_target():
    xs, ys, xt, yt = clusters()
    names = np.array(["a", "b", "c", "d", "Unknown", "Unknown"])
    with pytest.raises(InputError, match="class named unknown"):
        dasuite.run("nn", xs, names[ys], xt, names[yt], open_set=True)
    named = run("loop", xs, names[ys], xt, names[yt], source_classes="a,b,c,d")
    assert named.hos == run("loop").hos


def test_known_labels_keep_their_place_and_one_of_another_class_is_unknown():
    result = run("loop", known_labels={0: 0, 1: 1})
    assert result.probabilities.shape == (180, 5) and result.predictions[1] == 1
    assert run("loop", known_labels={5: 5}).predictions[5] == "unknown"


@pytest.mark.parametrize(
    ("split", "source", "target"),
    [
        ("open", [*range(10)], [*range(10), *range(20, 31)]),
        ("open-caltech", [0, 1, 5, 10, 11, 12, 15, 16, 17, 22], None),
        ("universal", [*range(19), 22], None),
    ],
)
def test_a_named_split_takes_classes_by_their_sorted_place(split, source, target):
    target = target or [0, 1, 5, 10, 11, 12, 15, 16, 17, *range(19, 31)]
    xs, ys, xt, yt = clusters(classes=31, rows=3)
    for names in (np.arange(1, 32), np.array([f"c{place:02}" for place in range(31)])):
        arrays = xs[::-1], names[ys[::-1]], xt, names[yt]
        result = dasuite.run("nn", *arrays, splits=split, benchmark="office31")
        assert sorted(result.classes[:-1]) == names[source].tolist()
        assert np.unique(yt[result.rows]).tolist() == target
    with pytest.raises(InputError, match="divides 31 classes"):
        dasuite.run("nn", *clusters(), splits=split, benchmark="office31")


def test_tables_show_hos_and_its_parts_by_iteration_too():
    shown = invoke("run", "oslpp", *DEMO, *HALF).stdout
    assert "Iteration HOS (%) Known accuracy (%) Unknown accuracy (%)" in shown
    methods = "--method", "nn", "--method", "oslpp", "--jobs", 1
    swept = invoke("sweep", "open_set", *DEMO, *HALF, *methods, "--out", "out").stdout
    assert "oslpp: HOS (%) by iteration" in swept and "Mean unknown accuracy" in swept
    assert "Known Unknown" in invoke("report", "out").stdout
    record = records("report", "out")[1]
    assert record["open_set_iterations"][-1]["hos"] == record["hos"] and record["metric"] == "hos"
    assert "hos" in invoke("report", "out", "--format", "csv").stdout
    assert "hos" not in invoke("run", "nn", *DEMO, "--format", "csv").stdout


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--metric", "hos"), "add --open-set"),
        (("--splits", "open"), "--benchmark office-home or office31"),
        (("--splits", "open", "--source-classes", "1,2"), "cannot be combined"),
        (("--source-classes", "1,77"), "source_classes"),
        (("--splits", "official", "--label-shift", "1"), "cannot be combined"),
        (("--label-shift", "0"), "label_shift"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, words):
    assert words in refusal("run", "nn", *DEMO, *options)


def test_an_unlabelled_run_notes_a_far_group_but_not_a_target_that_has_moved():
    xs, ys, xt, _ = clusters()

    def is_noted(source, labels, target, **options):
        notes = dasuite.run("nn", source, labels, target, **options).notes
        return any("--open-set" in note for note in notes)

    assert is_noted(xs[ys < 5], ys[ys < 5], xt, preprocess="none")
    assert not is_noted(xs[ys < 5], ys[ys < 5], xt, preprocess="none", open_set=True)
    assert not is_noted(xs, ys, xt)
    assert not is_noted(xs, ys, xt + 30, preprocess="none")


def test_far_rows_are_sought_only_for_whoever_reads_the_notes_or_the_records(monkeypatch):
    xs, ys, xt, _ = clusters()
    source, labels = xs[ys < 5], ys[ys < 5]
    with monkeypatch.context() as patch:
        patch.setattr("dasuite.models.remoteness.far_group_share", None)
        result = dasuite.run("nn", source, labels, xt, preprocess="none")
        assert len(result.predictions) == len(xt) and repr(result)
    (note,) = result.records[0].notes
    assert "--open-set" in note and note in result.notes

    files = ["--src", save_mat("s.mat", X=source, y=labels), "--tgt", save_mat("t.mat", X=xt)]
    invoke("sweep", "demo", "--method", "nn", *files, "--preprocess", "none", "--out", "out")
    for command in (["report", "out"], ["run", "nn", *files, "--preprocess", "none"]):
        assert "--open-set" in records(*command)[0]["notes"][-1]
