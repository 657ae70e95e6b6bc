"""The names that benchmarks give their classes."""

import numpy as np
import pytest

import dasuite
from dasuite.data.benchmarks import NAMES, find_benchmark
from dasuite.data.class_names import ClassNames
from support import blobs, invoke, records, refusal, save_mat, write


@pytest.fixture
def named():
    xs, ys, xt, yt = blobs()
    save_mat("s.mat", fts=xs[::-1], labels=ys[::-1])
    save_mat("t.mat", fts=xt, labels=yt)

    def sweep(classes="{0: cat, 1: dog, 2: fox}"):
        benchmark = f"{{domains: {{s: s.mat, t: t.mat}}, tasks: s->t, classes: {classes}}}"
        return "sweep", write("c.yaml", f"benchmark: {{pets: {benchmark}}}\nmethods: [nn]")

    return sweep


def test_names_follow_the_labels_and_predictions_keep_the_labels(named):
    (record,) = records(*named("{0: cat, 2: fox}"), "--predictions", "p.csv")
    assert record["classes"] == ["fox", "1", "cat"]
    assert set(np.loadtxt("p.csv", delimiter=",", skiprows=1)[:, 2]) == {0, 1, 2}


def test_classes_are_chosen_by_name_or_by_label(named):
    (by_name,) = records(*named(), "--target-classes", "Fox,0", "--source-classes", "cat,fox")
    (by_label,) = records(*named(), "--target-classes", "0,2", "--source-classes", "0,2")
    assert by_name["classes"] == ["fox", "cat"]
    assert (by_name["key"], by_name["accuracy"]) == (by_label["key"], by_label["accuracy"])
    assert "did you mean 'fox'" in refusal(*named(), "--target-classes", "foxx")


def test_a_name_that_comes_to_mean_another_label_is_not_reused(named):
    (first,) = records(*named(), "--target-classes", "cat,dog")
    (second,) = records(*named("{0: cat, 1: fox, 2: dog}"), "--target-classes", "cat,dog")
    assert first["key"] != second["key"]


@pytest.mark.parametrize(
    ("classes", "cause"),
    [
        ("[cat, dog]", "name each label, as in"),
        ("{0: cat, 1: Cat}", "repeats a label or a name"),
        ("{0: cat, 00: dog}", "repeats a label or a name"),
        ("{0: }", "the name of class 0 is None"),
        ("{0: 1}", "two classes would be shown as '1'"),
    ],
)
def test_names_that_are_refused(named, classes, cause):
    assert cause in refusal(*named(classes))


def test_names_that_are_numbered_from_one_too_high_get_a_note(named):
    assert "labels that no domain has: 3" in invoke(*named("{1: a, 2: b, 3: c}")).stderr


@pytest.mark.parametrize("name", NAMES)
def test_a_built_in_benchmark_names_all_of_its_classes_or_none(name):
    benchmark = find_benchmark(name)
    labels = list(ClassNames.declared(benchmark.classes).by_label)
    assert not labels or labels == list(range(labels[0], labels[0] + len(labels)))
    assert not labels or {s.classes for s in benchmark.class_splits.values()} <= {len(labels)}


def test_surfs_names_have_the_sizes_of_the_folders_of_images(surf):
    result = dasuite.run("nn", "webcam", None, "dslr", target_classes="mug,laptop,bike")
    record = result.records[0]
    sizes = dict(zip(record.classes, record.confusion.sum(axis=1), strict=True))
    assert {name: n for name, n in sizes.items() if n} == {"bike": 21, "laptop": 24, "mug": 8}
    assert [(each.label, each.name) for each in result.diagnostics.classes][1] == (2, "bike")


def test_a_benchmarks_features_with_other_labels_do_not_get_its_names(surf):
    (xs, ys), (xt, yt) = dasuite.load("webcam"), dasuite.load("dslr")
    assert dasuite.run("nn", xs, ys, xt, yt).records[0].classes[0] == "backpack"
    assert dasuite.run("nn", xs, 11 - ys, xt, 11 - yt).records[0].classes[0] == "10"
