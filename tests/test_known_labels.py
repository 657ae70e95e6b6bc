"""A few labels by hand: `suggest` picks the rows, and `--known-labels` uses them."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dasuite
from dasuite import InputError, Method, Model
from dasuite.experiment.suggestion import varied_rows
from dasuite.metrics import wilson_interval
from support import blobs, invoke, records, refusal, write

XS, YS, XT, YT = blobs(rows=(30, 30), noise=1.5)
NAMES = np.array(["+ve", "007", "worn"])
TASK = ["--src", "lab.csv", "--tgt", "field.csv"]


@pytest.fixture(autouse=True)
def tables(isolated):
    order = np.random.default_rng(0).permutation(90)
    headings = list("abcdefghijkl")
    pd.DataFrame(XS[order], columns=headings).assign(label=NAMES[YS[order]]).to_csv(
        "lab.csv", index=False
    )
    field = pd.DataFrame(XT, columns=headings).assign(id=[f"{row:04}" for row in range(100, 190)])
    field.to_csv("field.csv", index=False)
    field.assign(label=NAMES[YT]).to_csv("scored.csv", index=False)


def lines_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def suggested(*options):
    return lines_of(invoke("suggest", *TASK, *options).stdout)


def answer(lines, name="ask.csv"):
    filled = [line | {"label": NAMES[YT[int(line["row"])]]} for line in lines]
    pd.DataFrame(filled).to_csv(name, index=False)
    return {int(line["row"]) for line in lines}


def test_suggested_rows_come_back_as_known_labels_and_the_next_ones_are_new():
    first = suggested("--rows", 6)
    assert list(first[0]) == ["row", "id", "prediction", "label"]
    assert all(line["id"] == f"{100 + int(line['row']):04}" and not line["label"] for line in first)
    asked = answer(first)
    later = {int(line["row"]) for line in suggested("--rows", 84, "--known-labels", "ask.csv")}
    assert len(asked) == 6 and later == set(range(90)) - asked
    assert set(dasuite.suggest("lab.csv", None, "field.csv", rows=6).tolist()) == asked
    assert "90 to choose from" in refusal("suggest", *TASK, "--rows", 91)


def test_suggestions_do_not_depend_on_the_targets_own_labels():
    assert lines_of(invoke("suggest", *TASK[:3], "scored.csv").stdout) == suggested()


def test_random_rows_follow_the_seed_and_not_the_data():
    first, again = (suggested("--random", "--seed", seed) for seed in (1, 2))
    elsewhere = dasuite.suggest(XS, YS, XT[::-1], random=True, seed=1)
    assert [int(line["row"]) for line in first] == elsewhere.tolist() and first != again


def test_the_rows_are_spread_over_the_uncertain_clusters():
    rng = np.random.default_rng(0)
    cluster = np.repeat(np.arange(6), 30)
    rows = 20 * rng.normal(size=(6, 40))[cluster] + rng.normal(size=(180, 40))
    chosen = varied_rows(rows, (cluster < 3).astype(float), 3, seed=0)
    assert sorted(cluster[chosen]) == [0, 1, 2]
    assert len(set(varied_rows(np.ones((5, 2)), np.zeros(5), 4, seed=0))) == 4


class Spy(Method):
    def fit(self, task):
        finding = f"{task.shot_labels.tolist()} {len(task.target)}"
        yield Model(np.zeros(len(task.target), int), None, finding=finding)


def test_known_rows_are_shots_that_are_never_scored_and_keep_their_labels():
    known = {80: 1, 3: 2}  # Neither is the label that the target itself has.
    result = dasuite.run(Spy, XS, YS, XT, YT, known_labels=known)
    assert result.records[0].finding == "[2, 1] 88" and result.accuracy == 100 * 29 / 88
    assert result.rows.tolist() == list(range(90))
    assert result.predictions.tolist() == [known.get(row, 0) for row in range(90)]
    probabilities = dasuite.run("nn", XS, YS, XT, known_labels=known).probabilities
    assert probabilities[[80, 3]].tolist() == [[0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize("command", [["run", "covboost"], ["sweep", "choose", "--jobs", 1]])
def test_the_predictions_cover_every_row(command):
    write("ask.csv", "row,label\n0,worn\n5,\n40,+ve\n89,007\n")
    output = invoke(*command, *TASK, "--known-labels", "ask.csv", "--predictions", "p.csv").stdout
    lines = lines_of(Path("p.csv").read_text())
    assert [line["id"] for line in lines] == [f"{row:04}" for row in range(100, 190)]
    assert [lines[row]["prediction"] for row in (0, 40, 89)] == ["worn", "'+ve", "007"]
    assert "3 target rows with known labels" in " ".join(output.split())


@pytest.mark.parametrize(
    "text",
    [
        "row,label\n7,worn\n2,007\n",
        "Label;ID\nWorn;0107\n007;0102\n;0103\n",
        "row,id,label\n0,0107,worn\n1,0102,007\n",  # The target has been sorted since.
        "row,label\n7,worn\nrow,label\n2,007\n7,worn\n",
    ],
)
def test_any_table_with_a_label_and_a_row_or_an_id(text):
    (record,) = records("run", "nn", *TASK, "--known-labels", write("ask.csv", text))
    assert record["protocol"]["known_labels"].keys() == {"2", "7"}
    assert [record["predictions"][row] for row in (2, 7)] == ["007", "worn"]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("row,label\n1,cracked\n", [], "the source has no class 'cracked'"),
        ("row,label\n90,worn\n", [], "the row 90"),
        ("id,label\n0999,worn\n", [], "the id '0999'"),
        ("row,label\n1,worn\n1,007\n", [], "two labels"),
        ("row,prediction,label\n1,worn,\n", [], "nothing in its column label"),
        ("row,prediction,mine\n1,worn,007\n", [], "which of"),
        ("id,label\n102,worn\n", [], "the id '102'"),
        ("label\nworn\n007\n", [], "headed row or id"),
        ("row,label\n1,worn\n", ["--shots", 1], "known_labels and shots"),
        ("row,label\n1,worn\n", ["--blind"], "blind and known_labels"),
        ("row,label\n1,worn\n", ["--predictions", "ask.csv"], "is an input"),
    ],
)
def test_known_labels_that_cannot_be_meant_are_refused(text, options, cause):
    assert cause in refusal("run", "nn", *TASK, "--known-labels", write("ask.csv", text), *options)


def test_a_stored_run_is_reused_only_with_the_same_labels():
    config = write("sub/c.yaml", "methods: [nn]\nknown_labels: ask.csv")
    keys = []
    for label in ("worn", "007", "worn"):
        write("sub/ask.csv", f"row,label\n1,{label}\n")
        keys.append(records("sweep", config, *TASK, "--out", "out")[0]["key"])
    assert keys[0] == keys[2] != keys[1]
    assert "one target" in refusal("sweep", config, "--benchmark", "demo")


GUESS = """
    import numpy as np
    from dasuite import Method, Model

    class Guess(Method):
        answer: int = 0
        copy: int = 0

        def fit(self, task):
            yield Model(np.full(len(task.target), self.answer), None)
"""


def test_known_labels_overrule_the_first_candidate_but_not_a_vote():
    method = write("guess.py", GUESS) + ":Guess"
    config = {"methods": [{method: {"copy": [0, 1, 2]}}, {method: {"answer": 1}}]}

    def chosen(rule, rows):
        known = dict.fromkeys(rows, 1)
        found = dasuite.sweep(
            config, src=XS, src_labels=YS, tgt=XT, select=rule, known_labels=known
        )
        return [record.params["answer"] for record in found if record.selected]

    assert chosen("consensus", range(20, 30)) == [0] == chosen("known-labels", range(20, 24))
    assert chosen("known-labels", range(20, 25)) == [1]


@pytest.mark.parametrize(("correct", "rows"), [(0, 5), (17, 20), (20, 20), (333, 1000)])
def test_the_interval_is_wilsons(correct, rows):
    share, z = correct / rows, 1.959964
    for bound in np.array(wilson_interval(100 * share, rows)) / 100:
        assert (share - bound) ** 2 == pytest.approx(z**2 * bound * (1 - bound) / rows, abs=1e-7)


@pytest.mark.parametrize("command", [["run", "nn"], ["sweep", "demo", "--method", "nn"]])
def test_a_partly_labelled_targets_accuracy_has_its_interval(command):
    answer(suggested("--random", "--rows", 15), "test.csv")
    record = records(*command, *TASK, "--tgt-labels", "test.csv")[0]
    low, high = wilson_interval(record["accuracy"], 15)
    output = " ".join(invoke(*command, *TASK, "--tgt-labels", "test.csv").stdout.split())
    assert f"({low:.0f} to {high:.0f})" in output and "picked at random" in output
    assert "interval" not in invoke(*command, *TASK[:3], "scored.csv").stdout


def test_known_labels_must_be_a_file_or_a_mapping():
    with pytest.raises(InputError, match="a mapping of row to label"):
        dasuite.run("nn", XS, YS, XT, known_labels=YT)
