"""A folder shows the latest sweep of each command, so `check` passes only what would afresh."""

import json
import random
import shutil
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

import dasuite
from dasuite.cli.main import cli
from dasuite.experiment import sweep as sweeping
from made_up import cells
from support import ROOT, TWO_FILES, blobs, invoke, records, save_mat, write

pytestmark = pytest.mark.usefixtures("pair")

PLUGIN = """
from pathlib import Path
from dasuite import Method, Model
from helper import SHIFT

class Mine(Method):
    guess: int = 0

    def fit(self, task):
        labels = [(self.guess + SHIFT + {step} * (i // 5)) % 3 for i in range(len(task.target))]
        yield Model(labels, None)
"""
METHODS = [
    "nn",
    {"pca": {"dim": 8}},
    {"pca": {"dim": 1}},
    {"sa": {"dim": 3, "label": "SA"}},
    {"sa": {"dim": [1, 4], "select": "oracle"}},
    {"sa": {"dim": [1, 2], "select": "source-cv"}},
    "mine.py:Mine",
    {"mine.py:Mine": {"guess": 1, "label": "Ablated"}},
]
CHOICES = {
    "preprocess": [None, "l2", "zscore"],
    "seed": [None, 1],
    "shots": [None, 1],
    "tasks": [None, ["s->t"], ["t->s"]],
    "select": [None, "consensus"],
    "step": [0, 1],
    "shift": [0, 1],
    "noise": [1, 2],
}


def sweep(*arguments, out="out"):
    return invoke("sweep", *arguments, "--out", out, "--jobs", 1, "--format", "json")


def shown(folder="out"):
    return sorted({each["label"] for each in records("report", folder)})


def config(methods, path="c.yaml", domains=TWO_FILES):
    return write(path, f"{domains}tasks: [s->t]\nmethods: [{methods}]")


def checked(folder, reference):
    arguments = ["check", folder, "--against", reference, "--format", "json"]
    result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    return result.exit_code, result.stdout


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_a_reused_folder_checks_as_a_new_one_does(seed):
    rng = random.Random(seed)
    state = {key: values[0] for key, values in CHOICES.items()} | {"methods": METHODS[1::5]}
    states, statuses, stored = [state], set(), set()
    for turn in range(8):
        keys = dict(state)
        write("mine.py", PLUGIN.format(step=keys.pop("step")))
        write("helper.py", f"SHIFT = {keys.pop('shift')}")
        *_, rows, labels = blobs(noise=keys.pop("noise"))
        save_mat("t.mat", X=rows, y=labels)
        write("c.yaml", TWO_FILES + yaml.safe_dump({k: v for k, v in keys.items() if v}))
        sweep("c.yaml")
        write(f"reference-{turn}.json", sweep("c.yaml", out=f"new-{turn}").stdout)
        for reference in (f"reference-{earlier}.json" for earlier in range(turn + 1)):
            found = checked("out", reference)
            assert found == checked(f"new-{turn}", reference)
            statuses.add(found[0])
        assert stored <= (stored := set(Path("out/records").iterdir()))
        key = rng.choice([*CHOICES, *["methods", "undo"] * 3])
        if key == "undo":
            state = rng.choice(states)
        elif key == "methods":
            state = state | {key: [rng.choice(METHODS[:4]), rng.choice(METHODS[4:])]}
        else:
            state = state | {key: rng.choice([x for x in CHOICES[key] if x != state[key]])}
        states.append(state)
    assert statuses > {0}


@pytest.mark.parametrize(
    ("edit", "status"),
    [
        ("methods: [nn, pca: {dim: 1}]", 3),
        ("methods: [nn]", 3),
        ("methods: [nn, pca: {dim: 8}]\npreprocess: l2", 2),
        ("methods: [nn, pca: {dim: 8}]\nshots: 1", 2),
    ],
)
def test_leftover_runs_pass_no_check_and_undoing_the_edit_costs_nothing(edit, status):
    first = TWO_FILES + "methods: [nn, pca: {dim: 8}]"
    write("reference.json", sweep(write("c.yaml", first)).stdout)
    sweep(write("c.yaml", TWO_FILES + edit))
    assert checked("out", "reference.json")[0] == status
    assert "4 runs reused, 0 to do" in sweep(write("c.yaml", first)).stderr
    assert checked("out", "reference.json")[0] == 0


def test_different_commands_add_up_and_each_keeps_its_own_runs():
    sweep(config("nn", "a.yaml"))
    sweep(config("nn, sa", "b.yaml"))
    sweep("a.yaml", "--method", "coral")
    sweep(config("pca", "b.yaml"))
    assert shown() == ["coral", "nn", "pca"]


def test_where_and_how_a_sweep_runs_does_not_make_another_command(monkeypatch):
    first = ["--src", "s.mat", "--tgt", "t.mat", "--trials", "01", "--preprocess", "l2,zscore"]
    sweep(config("nn"), *first)
    config("pca")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    again = {"src": "../s.mat", "tgt": Path("../t.mat").resolve(), "trials": 1, "fresh": True}
    dasuite.sweep("../c.yaml", out="../out", data=".", preprocess=["l2", "zscore"], **again)
    assert shown("../out") == ["pca"]


@pytest.mark.parametrize(("before", "after"), [("old/out", "new/out"), ("out", "out")])
def test_a_project_that_has_moved_repeats_its_command(before, after):
    domains = "domains: {s: ../s.mat, t: ../t.mat}\n"
    sweep(config("nn", "old/c.yaml", domains), out=before)
    shutil.move("old", "new")
    sweep(config("pca", "new/c.yaml", domains), out=after)
    assert shown(after) == ["pca"]
    sweep(config("sa", "old/c.yaml", domains), out=after)
    assert shown(after) == ["pca", "sa"]


def test_a_clock_that_was_ahead_does_not_keep_an_old_sweep_the_latest():
    sweep(config("nn"))
    (file,) = Path("out/sweeps").iterdir()
    file.write_text(json.dumps(json.loads(file.read_text()) | {"started": 1e10}))
    sweep(config("pca"))
    assert shown() == ["pca"]


def test_mappings_add_up_in_a_report_and_only_the_latest_is_checked():
    task = {"src": "s.mat", "tgt": "t.mat"}
    for method in ("nn", "pca"):
        dasuite.sweep(task | {"methods": [method]}, out="out", jobs=1)
        dasuite.sweep(task, [method], out="keywords", jobs=1)
    assert shown() == ["nn", "pca"]
    assert (
        "only the latest mapping"
        in invoke("check", "out", "--against", "keywords", status=3).stderr
    )
    invoke("check", "keywords", "--against", "out")


def test_runs_of_an_earlier_release_are_reported_but_pass_no_check_after_a_new_sweep():
    stored = ROOT / "tests/stored/schema-1-0.2.0"
    shutil.copytree(stored / "folder", "out")
    before = shown()
    invoke("check", "out", "--against", stored / "results.json")
    sweep(write("c.yaml", "tasks: [demo-thick->demo-noisy]\nmethods: [nn, coral]"))
    assert shown() == sorted([*before, "coral"])
    result = invoke("check", "out", "--against", stored / "results.json", status=3)
    assert "another version of dasuite" in result.stderr


def test_an_edited_plugin_outdates_other_commands_but_not_a_copy_of_it():
    write("helper.py", "SHIFT = 0")
    for file in ("mine.py", "twin.py"):
        write(file, PLUGIN.format(step=0))
    sweep(config("mine.py:Mine: {label: Ablated}, twin.py:Mine: {label: Copy}", "a.yaml"))
    write("mine.py", PLUGIN.format(step=1))
    sweep(config("mine.py:Mine"))
    assert shown() == ["Copy", "Mine"]
    assert "left out 1 earlier runs of Ablated" in invoke("report", "out").stderr
    write("mine.py", PLUGIN.format(step=0))
    sweep("c.yaml")
    assert shown() == ["Ablated", "Copy", "Mine"]


def test_an_edited_file_outdates_other_commands_on_other_tasks():
    sweep("demo", "--method", "nn", "--src", "t.mat", "--tgt", "s.mat")
    save_mat("t.mat", X=blobs()[2] + 1, y=blobs()[3])
    sweep("demo", "--method", "pca", "--src", "s.mat", "--tgt", "t.mat")
    assert shown() == ["pca"]


def test_files_of_one_name_in_two_folders_both_stay_visible():
    for site in (1, 2):
        Path(f"s{site}").mkdir()
        source = save_mat(f"s{site}/train.mat", X=blobs(site - 1)[0], y=blobs()[1])
        for method in ("nn", "pca"):
            printed = sweep("demo", "--method", method, "--src", source, "--tgt", "t.mat").stdout
            write(f"{method}-{site}.json", printed)
    summary = invoke("report", "out", "--table", "summary").stdout
    assert cells(summary, "Method") == [["s1/train.mat", "s2/train.mat"]]
    expected = [f"{records('report', f'nn-{site}.json')[0]['accuracy']:.2f}" for site in (1, 2)]
    assert cells(summary, "nn") == [expected] and len(set(expected)) == 2
    assert [checked("out", f"pca-{site}.json")[0] for site in (1, 2)] == [0, 0]


def test_a_target_that_two_sources_encode_differently_stays_visible_with_both():
    for seed, (name, colours) in enumerate({"lab1": "ab", "lab2": "abc", "field": "ab"}.items()):
        rows, labels, *_ = blobs(seed)
        lines = (
            f"{x:.4f},{y:.4f},{colours[i % len(colours)]},{label}"
            for i, ((x, y, *_), label) in enumerate(zip(rows, labels, strict=True))
        )
        write(f"{name}.csv", "\n".join(["x,y,colour,label", *lines]))
    for source in ("lab1.csv", "lab2.csv"):
        sweep("demo", "--method", "nn", "--src", source, "--tgt", "field.csv")
    first, second = records("report", "out")
    assert first["checksums"]["field.csv"] != second["checksums"]["field.csv"]
    assert first["benchmark"] == second["benchmark"] == ""


@pytest.fixture
def untracked():
    """A sweep of a plug-in that reads a file, which is then edited."""
    write("helper.py", "")
    plugin = PLUGIN.format(step=0).replace("from helper import SHIFT", "")
    write("mine.py", plugin.replace("SHIFT", "int(Path('shift.txt').read_text())"))
    write("shift.txt", "0")
    save_mat("t.mat", X=blobs()[2])
    sweep(config("mine.py:Mine"))
    write("shift.txt", "1")


def test_fresh_computes_again_and_keeps_the_old_record(untracked):
    for options, expected in [([], 0), (["--fresh"], 1), ([], 1)]:
        sweep("c.yaml", *options)
        assert records("report", "out")[0]["predictions"][0] == expected
    (old,) = Path("out/replaced").iterdir()
    assert records("report", old)[0]["predictions"][0] == 0


def test_an_interrupted_fresh_sweep_shows_no_old_outcome(untracked, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sweeping, "run_locally", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            dasuite.sweep("c.yaml", out="out", fresh=True)
    assert [each["status"] for each in records("report", "out")] == ["missing"]
    assert "0 runs reused" in sweep("c.yaml").stderr
