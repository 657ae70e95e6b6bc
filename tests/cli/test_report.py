import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.metrics import balanced_accuracy_score

import dasuite
from made_up import as_published, cells, record, row, saved, swept, unfinished
from support import ROOT, TWO_FILES, blobs, invoke, records, refusal, save_mat, write

AWKWARD = r"=a_b%c&d|$e$ [f] <g> \h #~^{}"


@pytest.fixture
def awkward(pair):
    methods = (
        f"methods: [aelm, jda: {{dim: [2, 3]}}, nn: {{label: '{AWKWARD}'}}, nn: {{label: '[x]*'}}]"
    )
    invoke(
        "sweep", write("c.yaml", "domains: {'=s_1%&': s.mat, t: t.mat}\n" + methods), "--out", "out"
    )


def test_a_sweep_prints_traces_then_results_within_100_columns():
    output = invoke("sweep", "demo").stdout
    assert max(map(len, output.splitlines())) <= 100 and output.count("DEMO DATA") == 2
    assert [len(line) for line in cells(output, "T->S")] == [10]
    (*_, jda), (nn,) = cells(output, "jda"), cells(output, "nn")
    assert float(nn[-1]) == pytest.approx(np.mean(np.array(nn[:-1], float)), abs=0.01)
    assert float(jda[-1]) > float(nn[-1]) + 3  # the demo is one on which adaptation helps


def test_a_table_too_wide_is_split():
    config = (ROOT / "configs/demo.yaml").read_text() + "shots: 1\ntrials: 2"
    output = invoke("sweep", write("c.yaml", config), "--method", "nn").stdout
    assert max(map(len, output.splitlines())) <= 100
    assert [len(line) for line in cells(output, "nn")] == [7, 6]


def test_balanced_accuracy(pair):
    xs, ys, xt, yt = blobs(noise=2)
    save_mat("s.mat", X=xs, y=ys)
    save_mat("t.mat", X=xt[9:], y=yt[9:])
    write("r.json", invoke("run", "nn", *pair, "--format", "json").stdout)
    expected = 100 * balanced_accuracy_score(yt[9:], dasuite.run("nn", xs, ys, xt[9:]).predictions)
    (line,) = cells(invoke("report", "r.json", "--metric", "balanced-accuracy").stdout, "nn")
    assert line[-1] == f"{expected:.2f}"


def test_different_protocols_never_share_a_table(pair):
    methods = "methods: [nn, aelm, adaboost, nn: {preprocess: [l2]}, nn: {source_per_class: 2}]"
    output = invoke("sweep", write("c.yaml", TWO_FILES + methods), "--format", "markdown").stdout
    tables = re.findall(r"^Accuracy \(%\)\. (.*)\n\n((?:\|.*\n?)+)", output, re.MULTILINE)
    assert len({caption for caption, _ in tables}) == 5
    assert all(len(body.splitlines()) == 3 for _, body in tables)


def test_names_stay_text(awkward):
    markdown = invoke("report", "out", "--format", "markdown").stdout
    assert r"=a\_b%c\&d\|\$e\$ \[f\] \<g> \\h #\~^{}" in markdown
    assert r"=s\_1\%\&$\rightarrow$t" in invoke("report", "out", "--format", "latex").stdout
    lines = list(csv.DictReader(invoke("report", "out", "--format", "csv").stdout.splitlines()))
    assert lines[0]["source"] == "'=s_1%&" and lines[-3]["label"] == f"'{AWKWARD}"


def test_a_folder_and_its_json_report_alike(awkward):
    kept = write("r.json", invoke("report", "out", "--format", "json").stdout)
    assert json.loads(Path(kept).read_text())["schema"] == 1
    assert invoke("report", kept).stdout == invoke("report", "out").stdout


def two_benchmarks():
    one = row("A", [10, 20], benchmark="one") + row("B", [30, 40], benchmark="one")
    return saved(one + row("A", [90], benchmark="two", protocol={"preprocess": ("l2",)}))


def test_each_benchmark_has_its_own_table_and_mean():
    output = invoke("report", two_benchmarks(), "--table", "results", "--table", "summary").stdout
    assert cells(output, "A") == [["10.00", "20.00", "15.00"], ["90.00"] * 2, ["15.00", "90.00"]]
    assert "Accuracy (%) on two. Protocol: unsupervised. Preprocessing: l2." in output
    assert cells(output, "B")[-1] == ["35.00", "-"]


def test_a_summary_joins_only_what_has_one_protocol():
    results = saved([record(benchmark="one"), record(benchmark="two", protocol={"shots": 1})])
    assert "each benchmark" not in invoke("report", results).stdout


def test_rows_and_benchmarks_can_be_chosen():
    results = two_benchmarks()
    found = records("report", results, "--benchmark", "ONE", "--method", "a")
    assert [each["accuracy"] for each in found] == [10, 20]
    assert len(records("report", results, "--method", "M")) == 5
    assert "unknown --method" in refusal("report", results, "--method", "C")
    assert "unknown --benchmark" in refusal("report", results, "--benchmark", "three")
    assert "nothing for --table" in refusal("report", results, "--table", "settings")


@pytest.mark.parametrize("table", ["results", "summary", "ranks", "runtime"])
@pytest.mark.parametrize("benchmarks", [["one"], ["one", "two"]])
def test_rows_are_ranked_or_keep_the_configs_order(table, benchmarks):
    figures = {"A": 20.0, "B": 10.0, "C": 30.0}
    results = saved([record(*each, benchmark=b) for b in benchmarks for each in figures.items()])
    for order, expected in [("mean", "CAB"), ("config", "ABC")]:
        output = invoke("report", results, "--table", table, "--order", order).stdout
        assert "".join(re.findall(r"^([ABC]) ", output, re.MULTILINE)[:3]) == expected


def test_a_caption_names_the_splits_the_target_classes_and_the_backbone():
    protocol = {"splits": "official", "target_classes": ("1", "2")}
    made = record(protocol=protocol, backbone={"name": "net", "precision": "bfloat16"})
    caption = invoke("report", saved([made]), "--format", "markdown").stdout.splitlines()[0]
    assert "partial adaptation (target classes 1, 2), official splits" in caption
    assert "Backbone: net in bfloat16" in caption


def test_trials_give_a_mean_and_its_standard_error_or_nothing():
    trials = [record("A", 10.0 * t, trial=t, protocol={"trials": 3}) for t in range(3)]
    assert cells(invoke("report", saved(trials)).stdout, "A") == [["10.00±5.77"] * 2]
    assert cells(invoke("report", saved(trials[1:])).stdout, "A") == [["missing", "n/a"]]


@pytest.mark.parametrize(
    ("names", "heading"),
    [
        ("usps->mnist", "U->M"),
        ("Post->Census", "Post->Census"),
        ("a.mat:X_src->a.mat:X_tar", "U->M"),
    ],
)
def test_headings_keep_the_users_own_names(names, heading):
    made = as_published("digits")[0]
    source, target = names.split("->")
    fields = {
        key: dict(zip((source, target), getattr(made, key).values(), strict=True))
        for key in ("known_as", "checksums")
    }
    output = invoke("report", saved([record(task=names, benchmark="digits", **fields)])).stdout
    assert cells(output, "Method") == [[heading, "Mean"]]
    assert ("U = usps" in output) == (heading == "U->M")


def test_a_benchmarks_domain_is_one_column_under_any_name_and_says_if_it_was_altered():
    first = as_published()
    fields = {"known_as": {"s": "caltech", "t": "amazon"}, "benchmark": "surf"}
    output = invoke("report", saved([*reversed(first), record(**fields)])).stdout
    assert (
        cells(output, "Method")[0][:2] == ["C->A", "C->W"] and cells(output, "A")[0][0] == "50.00"
    )
    assert "The content of s, t differs" in output


def test_the_features_of_a_benchmarks_images_are_not_called_altered():
    made = record(task="dslr->webcam", benchmark="oc10-images", known_as={"dslr": "dslr"})
    output = invoke("report", saved([made])).stdout
    assert "D->webcam" in output and "differs" not in output


def chosen_from_a_grid(**fields):
    return [
        record(
            "A",
            50.0 + a,
            params={"a": a},
            grid={"a": [1, 2]},
            validation_scores={"source-cv": -a},
            standalone_seconds=a,
            **fields,
        )
        for a in (1, 2)
    ]


def test_a_stored_grid_can_be_chosen_from_by_another_rule():
    out = swept(chosen_from_a_grid(select="oracle"), chosen_from_a_grid(select="source-cv"))
    output = invoke("report", out, "--select", "source-cv", "--table", "results").stdout
    assert cells(output, "A") == [["[source-cv]", "51.00", "51.00"]]
    assert len(records("report", out, "--select", "none")) == 2
    assert "looking at the target's labels" in " ".join(invoke("report", out).stdout.split())


def test_runtimes_charge_shared_work_and_a_whole_grid():
    alone = record("B", seconds=0.001, standalone_seconds=0.25)
    out = swept([alone, *chosen_from_a_grid(select="oracle")])
    output = invoke("report", out, "--table", "runtime").stdout
    assert (cells(output, "B")[0][0], cells(output, "A")[0][1]) == ("0.250", "3.000")


def test_over_trials_the_commonest_choice_and_the_mean_runtime_are_shown():
    runs = [
        replace(each, selected=each.params["a"] == chosen)
        for trial, chosen in enumerate([1, 2, 2])
        for each in chosen_from_a_grid(select="oracle", trial=trial, protocol={"trials": 3})
    ]
    output = invoke("report", saved(runs), "--table", "settings", "--table", "runtime").stdout
    assert cells(output, "s->t") == [["2"]] and cells(output, "A")[-1][-1] == "3.000"


def test_candidates_of_a_consensus_are_ranked_together():
    runs = [
        record("A", params={"a": a}, grid={"a": [1, 2]}, select="consensus", selection_score=a)
        for a in (1, 2)
    ]
    assert [line[0] for line in cells(dasuite.report(runs), "A")] == ["a=2", "a=1"]


def test_a_trace_has_no_mean_while_a_task_is_missing():
    runs = [record(iterations=[1.0, 50.0]), unfinished(task="t->s")]
    output = invoke("report", saved(runs), "--table", "iterations").stdout
    assert cells(output, "Mean") == [["n/a", "n/a"]]


@pytest.mark.parametrize("table", ["results", "summary", "ranks"])
def test_demo_data_and_tuned_defaults_are_owned_up_to(table):
    fields = {"known_as": {"s": "demo-thick"}, "tuned": True}
    runs = [record(x, benchmark=b, **fields) for x in "AB" for b in ("demo", "mine")]
    caption, *_, notes = invoke("report", saved(runs), "--table", table).stdout.split("\n\n")
    assert "DEMO DATA" in " ".join(caption.split()) and "looking at target accuracy" in notes


def test_several_sources_are_a_protocol_and_a_skipped_step_is_named():
    steps = {"s": ("zscore",), "t": ("sum", "zscore")}
    runs = [record(preprocessing=steps), record(task="s+u->t", widths=[1, 1, 1])]
    output = invoke("report", saved(runs), "--format", "markdown").stdout
    assert output.count("Protocol:") == 2 and "sum,zscore (no sum for s)" in output


def test_namesakes_in_two_benchmarks_stay_two_tasks():
    known = {"a": "amazon", "w": "webcam", "a6": "amazon", "w6": "webcam"}
    runs = [record(task=t, benchmark="surf+decaf6", known_as=known) for t in ("a->w6", "a6->w")]
    assert cells(invoke("report", saved(runs)).stdout, "Method") == [["a->w6", "a6->w", "Mean"]]


@pytest.mark.parametrize("style", ["table", "markdown", "latex", "csv", "json"])
@pytest.mark.parametrize(
    "table", ["results", "summary", "ranks", "runtime", "settings", "iterations"]
)
def test_every_table_states_a_methods_traits(table, style):
    own = chosen_from_a_grid(select="oracle", traits=["source-free"], iterations=[1.0, 2.0])
    output = invoke(
        "report", swept([*own, record("B")]), "--table", table, "--format", style
    ).stdout
    assert ("source-free" if style in ("csv", "json") else "A: source-free.") in output


def test_traits_that_vary_over_a_grid_are_stated_for_their_own_points():
    plain, augmented = chosen_from_a_grid(select="consensus")
    output = invoke("report", saved([plain, replace(augmented, traits=["augmented"])])).stdout
    assert "\nA a=2: augmented." in output and "Agreement (%)" in output and "Score" not in output


@pytest.mark.parametrize("style", ["table", "markdown", "latex", "csv", "json"])
def test_run_states_a_methods_traits_and_its_finding(pair, style):
    plugin = """
        from dasuite import Method, Model

        class Mine(Method):
            traits = ("source-free",)

            def fit(self, task):
                yield Model([0] * len(task.target), None, finding="an instrument shift")
    """
    output = invoke("run", write("a.py", plugin) + ":Mine", *pair, "--format", style).stdout
    assert "source-free" in output and "an instrument shift" in output


def test_a_table_and_a_baseline_reach_csv_and_json():
    results = saved(row("=A", [10, 20, 30]) + row("B", [15, 25, 20]) + row("C", [1]))
    text = invoke("report", results, "--baseline", "B", "--format", "csv").stdout
    first, second = csv.DictReader(text.splitlines())
    assert (first["Method"], first["Mean"], first["Win/tie/loss vs B"]) == ("'=A", "20.0", "1/0/2")
    assert second["p"] == "" and "C is left out" in second["notes"]
    options = ["--table", "results", "--table", "ranks", "--format"]
    lines = list(csv.DictReader(invoke("report", results, *options, "csv").stdout.splitlines()))
    assert [each["s->t1"] for each in lines] == ["20.0", "25.0", "", "", ""]
    write("tables.json", invoke("report", results, *options, "json").stdout)
    table, ranks = json.loads(Path("tables.json").read_text())["tables"]
    assert table["lines"][::2] == [["=A", 10, 20, 30, 20], ["C", 1, None, None, "n/a"]]
    assert ranks["columns"] == ["Method", "Mean", "Mean rank"]
    assert records("report", "tables.json") == records("report", results)


def test_a_standard_error_is_a_column_of_its_own_in_csv():
    trials = [record("A", 10.0 * t, trial=t, protocol={"trials": 3}) for t in range(3)]
    text = invoke("report", saved(trials), "--table", "results", "--format", "csv").stdout
    (line,) = csv.DictReader(text.splitlines())
    assert (line["Mean"], line["Mean standard error"]) == ("10.0", "5.77")
