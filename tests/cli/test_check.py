import json
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from dasuite.data.benchmarks import feature_benchmarks, find_benchmark
from dasuite.report.published import paper_settings
from made_up import as_published, cells, record, row, saved, swept
from support import ROOT, TWO_FILES, invoke, refusal, write

PLUGIN = """
    import numpy as np
    from scipy.spatial.distance import cdist
    from dasuite import Method, Model

    class Mine(Method):
        sign: int = 1

        def fit(self, task):
            def predict(rows):
                return task.labels[np.argmin(self.sign * cdist(rows, task.labelled), axis=1)]

            yield Model(predict(task.target), predict)
"""
WORSE = PLUGIN.replace("int = 1", "int = -1")
EXTENDED = PLUGIN.replace("int = 1", "int = 1\n        extra: int = 0")


def check(ours, theirs, *options, status=0):
    against = theirs if isinstance(theirs, str) else saved(theirs, "reference.json")
    ours = ours if isinstance(ours, str) else saved(ours)
    return invoke("check", ours, "--against", against, *options, status=status)


def sweep(methods):
    config = write("c.yaml", f"{TWO_FILES}methods: [{methods}]")
    return invoke("sweep", config, "--out", "out", "--format", "json").stdout


@pytest.mark.parametrize(
    ("code", "entry", "status"),
    [
        (WORSE, "a.py:Mine", 3),
        (EXTENDED.replace("argmin", "argmax"), "a.py:Mine: {extra: 1}", 3),
        (EXTENDED, "a.py:Mine", 0),
    ],
)
def test_an_edited_plugin_is_checked_as_it_is_now(pair, code, entry, status):
    write("a.py", PLUGIN)
    reference = write("reference.json", sweep("a.py:Mine"))
    write("a.py", code)
    sweep(entry)
    result = check("out", reference, status=status)
    assert result.stdout.endswith(f"2 compared, {2 if status else 0} different\n")
    assert "the settings of Mine" in result.stderr
    assert invoke("report", "out", "--format", "latex").stdout.count("\nMine") == 1


@pytest.mark.parametrize("worse", ["a.py", "b.py"])
def test_two_plugins_with_one_class_name_are_both_checked(pair, worse):
    write("a.py", PLUGIN)
    write("b.py", PLUGIN + "    # another\n")
    methods = "a.py:Mine: {label: A}, b.py:Mine: {label: B}"
    reference = write("reference.json", sweep(methods))
    write(worse, PLUGIN.replace("argmin", "argmax"))
    sweep(methods)
    assert check("out", reference, status=3).stdout.endswith("4 compared, 2 different\n")


def test_a_difference_is_listed_unless_it_is_tolerated():
    ours, theirs = row("A", [50, 60.5]), row("A", [50, 60])
    assert check(theirs, theirs).stdout == "2 compared, 0 different\n"
    assert "A s->t1: 60.50 against 60.00" in check(ours, theirs, status=3).stdout
    check(theirs, ours, "--tolerance", 0.49, status=3)
    check(ours, theirs, "--tolerance", 0.5)
    check([record("A", 0.1 + 0.2)], [record("A", 0.3)])


def test_allow_better_fails_only_on_a_fall():
    theirs = row("A", [50, 60])
    check(row("A", [99, 59.6]), theirs, "--allow-better", "--tolerance", 0.5)
    fallen = check(row("A", [99, 59]), theirs, "--allow-better", status=3).stdout
    assert fallen.endswith("2 compared, 1 different\n") and fallen.startswith("A s->t1")
    check(row("A", [99]), theirs, "--allow-better", status=3)
    check([replace(r, accuracy=99.0) for r in as_published()], "published", "--allow-better")


def test_the_metric_is_the_one_asked_for_or_else_the_sweeps():
    balanced = ("--metric", "balanced-accuracy")
    ours, theirs = (record(balanced_accuracy=each) for each in (30.0, 40.0))
    check([ours], [theirs])
    assert "30.00 against 40.00" in check([ours], [theirs], *balanced, status=3).stdout
    swept_so = [replace(ours, metric="balanced_accuracy")]
    found = json.loads(check(swept_so, [theirs], "--format", "json", status=3).stdout)
    assert found["metric"] == "balanced_accuracy"
    check(swept_so, [theirs], "--metric", "accuracy")
    assert "for balanced_accuracy" in check([ours], [record()], *balanced, status=2).stderr
    assert "are accuracies" in check(as_published(), "published", *balanced, status=2).stderr
    check(as_published(metric="balanced_accuracy"), "published")


def test_oracle_chooses_by_the_metric_of_the_check_or_the_report():
    def grid(second):
        fields = {"grid": {"a": [1, 2]}, "select": "oracle"}
        return [
            record("A", 60.0, params={"a": 1}, balanced_accuracy=40.0, selected=True, **fields),
            record("A", 50.0, params={"a": 2}, balanced_accuracy=second, **fields),
        ]

    balanced = ("--metric", "balanced-accuracy")
    said = check(grid(30.0), grid(45.0), *balanced, status=3).stdout
    assert "oracle chooses A a=1 in place of A a=2: 40.00 against 45.00" in said
    for arguments in (
        [saved(grid(45.0)), *balanced],
        [swept([replace(each, metric="balanced_accuracy") for each in grid(45.0)])],
    ):
        table = invoke("report", *arguments, "--table", "results").stdout
        assert cells(table, "A") == [["[oracle]", "45.00", "45.00"]] and "Balanced" in table
    assert "60.00" in invoke("report", "out", "--metric", "accuracy").stdout


def test_json_gives_each_difference():
    result = check(row("A", [49]), row("A", [50, 60]), "--format", "json", status=3)
    found = json.loads(result.stdout)
    assert (found["compared"], found["different"]) == (2, 2)
    assert [
        (d["status"], d["task"], d["accuracy"], d["expected"]) for d in found["differences"]
    ] == [
        ("different", "s->t0", 49, 50),
        ("missing", "s->t1", None, 60),
    ]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"status": "failed", "error": "why"}, "failed (why)"),
        ({"status": "missing"}, "missing ("),
        ({}, "missing (it has no figure)"),
    ],
)
def test_a_run_without_an_accuracy_is_a_difference(change, said):
    assert said in check([record(accuracy=None, **change)], [record()], status=3).stdout


def test_an_outdated_run_is_a_difference():
    out = swept(row("A", [50, 60]), row("A", [50], code="second"))
    assert "A s->t1: missing" in check(out, row("A", [50, 60]), status=3).stdout


def test_every_copy_of_a_run_is_checked():
    for accuracies in ([40.0, 50.0], [50.0, 40.0]):
        check([record("A", each) for each in accuracies], [record()], status=3)


def test_a_renamed_row_is_matched_but_never_stands_in_for_another():
    assert "B is compared with the reference's A" in check([record("B")], [record("A")]).stderr
    check([record("A")], [record("A"), record("B")], status=3)
    check([record("B", method="Other")], [record("A")], status=2)
    check([record("C")], [record("A"), record("B")], status=3)
    check([record("B", params={"a": 2})], [record("A", params={"a": 1})], status=2)


@pytest.mark.parametrize(
    "other",
    [
        {"task": "s->u"},
        {"trial": 1},
        {"protocol": {"shots": 1}},
        {"protocol": {"preprocess": ("l2",)}},
        {"protocol": {"source_per_class": 3}},
        {"backbone": {"name": "net"}},
        {"benchmark": "other", "checksums": {"s": "x", "t": "y"}},
    ],
)
def test_nothing_to_compare_is_an_error(other):
    assert "nothing to compare" in check([record(**other)], [record()], status=2).stderr


def test_the_error_says_how_the_protocols_differ():
    said = check([record(protocol={"preprocess": ("l2",)})], [record()], status=2).stderr
    assert "preprocess l2; in the reference unsupervised with preprocess sum,zscore" in said


def test_results_that_are_checked_against_themselves_get_a_note():
    assert "with itself" in invoke("check", saved([record()]), "--against", "./r.json").stderr


def test_a_note_names_only_the_settings_that_differ():
    ours, theirs = (record(params={"dim": 5, "mu": mu}) for mu in (1, 2))
    assert "differ: mu=1 here, mu=2 in" in check([ours], [theirs]).stderr


def test_a_worse_choice_in_a_grid_is_a_difference():
    def grid(chosen):
        fields = {"grid": {"a": [1, 2]}, "select": "source-cv"}
        return [
            record("A", 50.0 + a, params={"a": a}, selected=a == chosen, **fields) for a in (1, 2)
        ]

    check(grid(2), grid(2))
    assert "chooses A a=1 in place of A a=2" in check(grid(1), grid(2), status=3).stdout


def test_the_reported_figure_is_compared_whichever_rule_chooses_it():
    def grid(rule, chosen, values=(1, 2)):
        fields = {"grid": {"a": list(values)}, "select": rule}
        return [
            record("A", 10.0 * a, params={"a": a}, selected=a == chosen, **fields) for a in values
        ]

    reference = grid("oracle", 2)
    said = check(grid("source-cv", 1), reference, status=3).stdout
    assert "source-cv chooses A a=1 in place of A a=2: 10.00 against 20.00" in said
    check(grid("source-cv", 2), reference)
    check(grid("source-cv", 1), reference, "--tolerance", 10)
    check(grid("source-cv", 0.5, (0.5, 1, 2)), reference, status=3)
    assert "chooses nothing" in check(grid(None, None), reference, status=3).stdout


def test_an_open_set_is_checked_by_hos_beside_a_closed_one():
    def both(hos):
        return [record(), record(hos=hos, metric="hos", protocol={"open_set": True})]

    check(both(40.0), both(40.0))
    assert "30.00 against 40.00" in check(both(30.0), both(40.0), status=3).stdout


def test_other_data_other_libraries_and_unchecked_runs_are_noted():
    ours = record(checksums={"s": "s", "t": "edited"}, libraries={"numpy": "2"})
    notes = check([ours, record("New", method="N")], [record(libraries={"numpy": "1"})]).stderr
    assert all(text in notes for text in ("data of s->t", "numpy 2 against 1", "runs of New"))


def edited(change):
    document = json.loads(Path(saved(as_published())).read_text())
    change(document)
    return write("edited.json", json.dumps(document))


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        (lambda d: None, 0, "12 compared, 0 different"),
        (
            lambda d: d["results"][0].update(accuracy=23.72),
            3,
            "nn surf C->A: 23.72 against 23.70 (quoted",
        ),
        (lambda d: d["results"].pop(), 3, "nn dslr->webcam: missing"),
        (lambda d: (d["results"].pop(), d.pop("planned")), 3, "nn surf D->W: missing"),
        (lambda d: (d["results"].pop(), d["planned"]["nn"].pop()), 0, "11 compared"),
        (lambda d: d["planned"].update(jda=["caltech->amazon"]), 3, "jda caltech->amazon: missing"),
        (lambda d: d["results"].clear(), 2, "not a results file"),
        (lambda d: [r["params"].update(added=1) for r in d["results"]], 0, "only one has added"),
        (
            lambda d: [r.update(benchmark="", sources=[], known_as={}) for r in d["results"]],
            0,
            "12",
        ),
        (lambda d: [r.update(benchmark="mine") for r in d["results"]], 0, "12 compared"),
    ],
)
def test_against_published(change, status, said):
    assert said in check(edited(change), "published", status=status).output


@pytest.mark.parametrize(
    "other",
    [
        {"protocol": {"shots": 3}},
        {"protocol": {"blind": True}},
        {"protocol": {"source_per_class": 5}},
        {"protocol": {"target_classes": ("1",)}},
        {"protocol": {"preprocess": ("zscore",)}},
        {"checksums": {"usps": "other", "mnist": "labels"}},
        {"params": {"kernel": "linear"}},
        {"select": "oracle"},
        {"backbone": {"name": "net"}},
    ],
)
def test_only_the_papers_own_experiment_is_quoted_or_checked(other):
    results = saved(as_published("digits", "jda", **other))
    assert "nothing to compare" in refusal("check", results, "--against", "published")
    assert "Quoted" not in invoke("report", results).stdout


def test_a_tolerance_replaces_the_rows_own():
    check(edited(lambda d: d["results"][0].update(accuracy=24)), "published", "--tolerance", 0.4)


def test_a_task_planned_under_another_protocol_is_not_expected():
    check(as_published()[:1] + as_published(protocol={"shots": 1}), "published")


def test_a_lost_record_is_noticed_under_the_users_own_names():
    text = Path(saved(as_published("digits"))).read_text().replace("usps", "post")
    document = json.loads(text.replace('"post":"post"', '"post":"usps"'))
    document["results"].pop()
    lost = write("lost.json", json.dumps(document))
    assert "nn mnist->post: missing" in check(lost, "published", status=3).stdout


def test_a_parameter_without_effect_keeps_a_row_checkable():
    check(as_published("digits", "jda", params={"gamma": 9}, inactive=["gamma"]), "published")


def test_the_official_splits_are_checked_as_means_over_all_twenty():
    runs = as_published(splits="official")
    assert check(runs + as_published(), "published").stdout == "24 compared, 0 different\n"
    assert "C->A on the official splits: missing" in check(runs[1:], "published", status=3).stdout
    check(as_published(splits="official", protocol={"trials": 4}), "published", status=2)


def test_the_official_splits_have_their_own_settings():
    surf = find_benchmark("surf")
    splits = replace(surf.splits, settings={"pca": {"dim": 7}})
    mine = replace(surf, splits=splits)
    dims = [paper_settings.__wrapped__(mine, "pca", each)["dim"] for each in ("official", "random")]
    assert dims[0] == 7 != dims[1]


def test_a_row_without_a_tolerance_is_shown_and_never_checked():
    wrong = [replace(each, accuracy=1.0) for each in as_published("pie")]
    results = saved(as_published("coil") + wrong)
    assert "runs of nn on pie" in check(results, "published").stderr
    assert cells(invoke("report", results, "--benchmark", "pie").stdout, "nn")[-1][-1] == "34.76"


def test_a_mean_is_quoted_only_beside_all_of_its_tasks():
    assert cells(invoke("report", saved(as_published())).stdout, "nn")[0][-2:] == ["31.37"] * 2
    official = saved(as_published(splits="official"), "official.json")
    assert cells(invoke("report", official).stdout, "nn")[-1][-1] == "25.8"
    assert "Quoted" not in invoke("report", "r.json", "--metric", "balanced-accuracy").stdout
    assert "Quoted" not in invoke("report", saved(as_published()[1:])).stdout


def test_each_published_row_agrees_with_its_own_mean():
    for benchmark in feature_benchmarks():
        for each in benchmark.published:
            assert len(each.cells) == len(benchmark.tasks)
            mean = sum(each.cells) / len(each.cells)
            assert each.mean is None or abs(mean - each.mean) < 10**-each.decimals


def test_the_script_sweeps_every_row_that_can_be_checked():
    script = (ROOT / "scripts/check_published.sh").read_text()
    listed = re.findall(r"^ +sweep (\S+) (\S+) (.*)", script, re.MULTILINE)
    assert {(name, splits, x) for name, splits, methods in listed for x in methods.split()} == {
        (benchmark.name, published.splits, published.method)
        for benchmark in feature_benchmarks()
        for published in benchmark.published
        if published.tolerance is not None
    }
