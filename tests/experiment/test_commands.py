"""A folder shows the latest sweep of each command, so `check` passes only what would afresh."""

import base64
import json
import random
import shutil
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

import dasuite
from dasuite.cli.main import cli
from dasuite.experiment.execution import workers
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


def test_a_clock_that_was_ahead_does_not_keep_an_old_sweep_the_latest():
    sweep(config("nn"))
    (file,) = Path("out/sweeps").iterdir()
    file.write_text(json.dumps(json.loads(file.read_text()) | {"started": 1e10}))
    sweep(config("pca"))
    assert shown() == ["pca"]


def test_runs_of_an_earlier_release_are_reported_but_pass_no_check_after_a_new_sweep():
    stored = ROOT / "tests/stored/schema-1-0.2.0"
    shutil.copytree(stored / "folder", "out")
    before = shown()
    invoke("check", stored / "results.json", "--against", "out")
    sweep(write("c.yaml", "tasks: [demo-thick->demo-noisy]\nmethods: [nn, coral]"))
    assert shown() == sorted([*before, "coral"])
    result = invoke("check", "out", "--against", stored / "results.json", status=3)
    assert "missing" in result.stdout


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
    assert [checked("out", f"pca-{site}.json")[0] for site in (1, 2)] == [3, 0]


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
        patch.setattr(workers, "run_locally", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            dasuite.sweep("c.yaml", out="out", fresh=True)
    assert [each["status"] for each in records("report", "out")] == ["missing"]
    assert "0 runs reused" in sweep("c.yaml").stderr


def test_a_project_that_has_moved_with_its_results_repeats_its_command():
    domains = "domains: {s: ../s.mat, t: ../t.mat}\n"
    sweep(config("nn", "old/c.yaml", domains), out="old/out")
    shutil.move("old", "new")
    sweep(config("pca", "new/c.yaml", domains), out="new/out")
    assert shown("new/out") == ["pca"]


@pytest.mark.parametrize("option", ["--trials 2", "--seed 1", "--preprocess l2"])
def test_a_check_counts_the_last_sweep_alone_and_a_report_shows_both(option):
    write("reference.json", sweep(config("pca: {dim: 8, label: P}")).stdout)
    sweep(config("pca: {dim: 1, label: P}"), *option.split())
    sweep("c.yaml", *option.split(), out="new")
    assert checked("out", "reference.json") == checked("new", "reference.json")
    assert checked("out", "reference.json")[0] != 0
    assert {each["params"]["dim"] for each in records("report", "out")} == {1, 8}


def lists_in(value):
    for each in value.values() if isinstance(value, dict) else value:
        if isinstance(each, list | dict) and each:
            yield each
            yield from lists_in(each)


def test_no_emptied_list_gives_a_traceback_and_sweeping_again_mends_each():
    text = "nn, pca: {dim: [1, 2], select: oracle}"
    write("reference.json", sweep(config(text), "--shots", "0,1").stdout)
    (file,) = Path("out/sweeps").iterdir()
    whole, expected = json.loads(file.read_text()), invoke("report", "out").stdout
    for part in list(lists_in(whole | {"runs": whole["runs"][::3], "all": [whole["runs"]]})):
        kept = part.copy()
        part.clear()
        file.write_text(json.dumps(whole))
        (part.update if isinstance(part, dict) else part.extend)(kept)
        for arguments in (["report", "out"], ["check", "out", "--against", "reference.json"]):
            CliRunner().invoke(cli, arguments, catch_exceptions=False)
    sweep("c.yaml", "--shots", "0,1")
    assert invoke("report", "out").stdout == expected


@pytest.mark.parametrize("field", ["packed_labels", "packed_confusion"])
def test_a_record_with_a_flipped_bit_is_named_and_computed_again(field):
    sweep(config("nn"))
    expected = invoke("report", "out", "--table", "results").stdout
    (file,) = Path("out/records").iterdir()
    stored = json.loads(file.read_text())
    packed = bytearray(base64.b64decode(stored["results"][0][field]))
    packed[5] ^= 1
    stored["results"][0][field] = base64.b64encode(packed).decode()
    file.write_text(json.dumps(stored))
    assert file.name in records("report", "out")[0]["error"]
    assert "0 runs reused" in sweep("c.yaml").stderr
    assert invoke("report", "out", "--table", "results").stdout == expected
