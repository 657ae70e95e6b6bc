import re

import numpy as np
import pytest
from sklearn.metrics import recall_score

import dasuite
from dasuite.experiment.records import View
from dasuite.metrics import wilson_interval
from made_up import as_published, cells, confused, record, row, saved, words
from support import TWO_FILES, blobs, invoke, records, refusal, save_mat, write


@pytest.mark.parametrize("table", ["results", "summary", "ranks", "runtime", "iterations"])
def test_decimals_set_the_precision_of_a_table_and_not_of_records(table):
    fields = {"iterations": [1.0, 12.34567], "standalone_seconds": 12.34567}
    results = saved([record(label, 12.34567, **fields) for label in "AB"])
    assert " 12.3457" in invoke("report", results, "--table", table, "--decimals", 4).stdout
    assert records("report", results, "--decimals", 0)[0]["accuracy"] == 12.34567
    assert "12.34567" in invoke("report", results, "--decimals", 0, "--format", "csv").stdout


def test_bold_follows_the_decimals_that_are_printed():
    results = saved([record("A", 20.04), record("B", 19.96), record("C", 19.9)])
    for decimals, bold in [(2, ["20.04"]), (1, ["20.0"] * 2), (0, ["20"] * 3)]:
        options = ["--table", "summary", "--format", "markdown", "--decimals", decimals]
        assert re.findall(r"\*\*(.*?)\*\*", invoke("report", results, *options).stdout) == bold


def test_a_quoted_figure_is_shortened_but_gains_no_decimals():
    results = saved(as_published())
    for decimals, expected in [(1, ["31.4", "31.4"]), (4, ["31.3725", "31.37"])]:
        *_, line = cells(invoke("report", results, "--decimals", decimals).stdout, "nn")
        assert line[-2:] == expected


@pytest.mark.parametrize("command", [["run", "jda"], ["sweep", "all12"]])
def test_run_and_sweep_take_decimals(pair, command):
    output = invoke(*command, *pair, "--decimals", 3).stdout
    assert {len(digits) for digits in re.findall(r" \d+\.(\d+)\b", output)} == {3}
    assert "decimals" in refusal(*command, *pair, "--decimals", -1)


def test_a_sweep_of_many_methods_prints_iterations_only_on_request(pair):
    config = write("c.yaml", TWO_FILES + "methods: [nn, sa, jda]")
    assert "by iteration" not in invoke("sweep", config).stdout
    assert "by iteration" in invoke("sweep", config, "--iterations").stdout
    assert "by iteration" in invoke("sweep", config, "--method", "nn", "--method", "jda").stdout


def test_case_only_breaks_a_tie_between_labels():
    results = saved([record("ours"), record("Ours")])

    def labels(name):
        return [each["label"] for each in records("report", results, "--method", name)]

    assert labels("Ours") == ["Ours"] and labels("OURS") == ["ours", "Ours"]


def test_the_class_table_has_each_classs_recall(pair):
    xs, ys, xt, yt = blobs(noise=2)
    save_mat("s.mat", X=xs, y=ys)
    save_mat("t.mat", X=xt[9:], y=yt[9:])
    output = invoke("sweep", "all12", "--method", "nn", *pair, "--table", "classes").stdout
    expected = 100 * recall_score(
        yt[9:], dasuite.run("nn", xs, ys, xt[9:]).predictions, average=None
    )
    for label, recall in zip(np.unique(yt), expected, strict=True):
        assert cells(output, str(label)) == [[f"{recall:.2f}"]]
    assert cells(output, "Mean") == [[f"{expected.mean():.2f}"]]


def test_classes_are_matched_by_name_over_the_tasks_that_have_them():
    runs = [
        confused("A", {"c10": [1, 1], "c2": [0, 4]}),
        confused("A", {"c2": [1, 3, 0], "c10": [0, 0, 0], "b": [0, 0, 1]}, task="t->s"),
        *(record("Old", task=task) for task in ("s->t", "t->s")),
    ]
    output = invoke("report", saved(runs), "--table", "classes").stdout
    found = re.findall(r"^(b|c\d+) +(\S+)$", output, re.MULTILINE)
    assert found == [("b", "100.00"), ("c2", "62.50"), ("c10", "50.00")]
    assert "Old is left out" in output


def test_classes_keep_their_benchmarks_order():
    made = confused("A", {"two": [1, 0], "zero": [0, 1]}, benchmark="digits")
    output = invoke("report", saved([made]), "--table", "classes").stdout
    assert output.index("zero") < output.index("two")


def test_distances_are_shown_before_and_after_adaptation():
    runs = [
        record(label, task=task, before=View(before, before / 10), after=after)
        for task, before in [("s->t", 2.0), ("t->s", 1.0)]
        for label, after in [("A", View(before / 2, before / 50)), ("Plain", None)]
    ]
    output = invoke("report", saved([record("Old"), *runs]), "--table", "distances").stdout
    assert cells(output, "Before adaptation") == [
        ["2.00", "1.00", "1.50"],
        ["0.200", "0.100", "0.150"],
    ]
    assert cells(output, "A") == [["1.00", "0.50", "0.75"], ["0.040", "0.020", "0.030"]]
    assert "No embedding to measure: Plain." in output and "--embeddings`: Old." in output
    assert "zscore centres each domain" in output


def test_a_table_that_was_not_stored_names_the_command_that_stores_it():
    results = saved([record()])
    assert "again with --embeddings" in refusal("report", results, "--table", "distances")
    assert "`dasuite sweep` command again" in refusal("report", results, "--table", "classes")
    assert "has labels" in refusal("report", saved([record(accuracy=None)]), "--table", "classes")
    assert "give --embeddings" in refusal("sweep", "demo", "--table", "distances")


def test_a_method_with_its_own_settings_on_each_benchmark_is_one_line():
    runs = [
        record("A", 1.0 * dim, benchmark=name, params={"dim": dim, "k": 1}, per_benchmark=["dim"])
        for name, dim in [("one", 10), ("two", 20)]
    ]
    output = invoke("report", saved(runs), "--table", "summary").stdout
    assert cells(output, "A") == [["10.00", "20.00"]] and "The settings of A differ" in output
    output = invoke("report", saved(runs), "--table", "settings").stdout
    assert cells(output, "A") == [["dim", "10", "20"], ["k", "1", "1"]]
    assert re.findall(r"A has dim=(\d+)\.", invoke("report", saved(runs)).stdout) == ["10", "20"]


def test_intervals_of_partly_labelled_targets_are_a_table():
    runs = [*row("A", [60, 80], labelled_rows=25), record("A", task="s->whole")]
    output = invoke("report", saved(runs)).stdout
    expected = ("{} ({:.0f} to {:.0f})".format(x, *wilson_interval(x, 25)) for x in (60, 80))
    assert cells(output, "A")[1] == " ".join(expected).split()
    assert cells(output, "Labelled rows") == [["25", "25"]]
    candidate = record("A", 60.0, labelled_rows=25, select="consensus", selection_score=1.0)
    assert "60.00 (41 to 77)" in words(invoke("report", saved([candidate])).stdout)


def test_each_table_has_its_own_default_metric():
    scores = {"hos": 30.0, "known_accuracy": 20.0, "unknown_accuracy": 60.0}
    opened = record(benchmark="open", metric="hos", protocol={"open_set": True}, **scores)
    results = saved([record(benchmark="closed"), opened])
    closed, opened, *_ = cells(invoke("report", results).stdout, "A")
    assert (closed, opened) == (["50.00"] * 2, ["30.00", "30.00", "20.00", "60.00"])
    assert "HOS" not in invoke("report", results, "--metric", "accuracy").stdout


def test_tables_that_differ_only_in_their_known_labels_have_other_captions():
    known = [{"0": "a", "1": "b"}, {"0": "a", "2": "b"}, {"0": "b", "1": "a"}]
    runs = [record(protocol={"known_labels": each}) for each in known]
    output = invoke("report", saved(runs), "--format", "markdown").stdout
    assert len(set(re.findall("^Accuracy.*", output, re.MULTILINE))) == 3


@pytest.mark.parametrize(("scores", "shown"), [((50.0, 90.0), "50.00"), ((None, None), "-")])
def test_candidates_of_known_labels_keep_their_order_and_show_their_score(scores, shown):
    runs = [
        record(label, select="known-labels", selection_score=score, selected=label == "First")
        for label, score in zip(("First", "Second"), scores, strict=True)
    ]
    output = invoke("report", saved(runs)).stdout
    assert cells(output, "First") == [["sum,zscore", shown, "50.00", "selected"]]
    assert output.index("First") < output.index("Second")
    assert "sign test" in words(output) and "Agreement" not in output
