"""Several of a user's files in one experiment."""

import importlib
import json
import multiprocessing
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dasuite
from dasuite.methods.plugins import ORIGINS
from dasuite.methods.registry import BUILT_IN, find_method
from support import COMMAND, TWO_FILES, blobs, invoke, records, save_mat, write

PLUGIN = """
import numpy as np
from pathlib import Path
from dasuite import Method, Model
{top}

class Same(Method):
    def fit(self, task):
        {inside}
        yield Model(np.full(len(task.target), GUESS), None)
"""


def sweep(*specs):
    save_mat("t.mat", X=blobs()[2])
    methods = ", ".join(f"{spec}: {{label: m{number}}}" for number, spec in enumerate(specs))
    write("c.yaml", TWO_FILES + f"tasks: [s->t]\nmethods: [{methods}]")
    found = records("sweep", "c.yaml", "--jobs", 1)
    assert len({each["key"] for each in found}) == len(specs)
    return [each["predictions"][0] for each in found]


@pytest.mark.parametrize(
    ("top", "inside"),
    [
        ("from helper import GUESS", ""),
        ("", "from helper import GUESS"),
        ("exec(Path(__file__).with_name('helper.py').read_text())", ""),
    ],
)
def test_copies_of_a_file_each_use_what_lies_beside_them(pair, top, inside):
    for guess, folder in enumerate("ab"):
        write(f"{folder}/same.py", PLUGIN.format(top=top, inside=inside))
        write(f"{folder}/helper.py", f"GUESS = {guess}")
    assert sweep("a/same.py:Same", "b/same.py:Same") == [0, 1]


def test_files_that_import_each_other_are_told_apart(pair):
    for guess, (name, other) in enumerate(["ab", "ba"]):
        top = f"GUESS = {guess}\ndef unused():\n    import file_{other}"
        write(f"file_{name}.py", PLUGIN.format(top=top, inside=""))
    assert sweep("file_a.py:Same", "file_b.py:Same") == [0, 1]


def test_a_file_that_names_an_installed_class_leaves_it_as_it_was(pair):
    module, name = BUILT_IN["nn"]
    for file in ("a.py", "b.py"):
        write(file, f"from {module} import {name} as Same")
    first, second = sweep("a.py:Same", "b.py:Same")
    assert first == second and find_method("nn") not in ORIGINS


def test_a_project_that_has_moved_keeps_its_results(pair):
    write("old/same.py", PLUGIN.format(top="GUESS = 0", inside=""))
    write("old/c.yaml", "domains: {s: ../s.mat, t: ../t.mat}\nmethods: [same.py:Same]")
    invoke("sweep", "old/c.yaml", "--out", "out")
    shutil.move("old", "new")
    assert "2 runs reused" in invoke("sweep", "new/c.yaml", "--out", "out").stderr


@pytest.fixture
def library(pair, monkeypatch):
    """A folder on the path, away from the plug-in, whose modules are forgotten afterwards."""
    save_mat("t.mat", X=blobs()[2])
    write("c.yaml", TWO_FILES + "tasks: [s->t]\nmethods: [project/same.py:Same]")
    write("lib/ours/__init__.py", "from .inner import GUESS")
    monkeypatch.setattr(sys, "path", [*sys.path, str(Path("lib").resolve())])
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    yield
    for name in ("ours", "ours.inner", "plain", "plain.inner"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("top", "inside", "file"),
    [
        ("from ours import GUESS", "", "lib/ours/inner.py"),
        ("", "import ours; GUESS = ours.GUESS", "lib/ours/inner.py"),
        ("", "from plain import inner; GUESS = inner.GUESS", "lib/plain/inner.py"),
        ("GUESS = __import__('ou' + 'rs').GUESS", "", "lib/ours/inner.py"),
        ("import importlib", "GUESS = importlib.import_module('ours').GUESS", "lib/ours/inner.py"),
        ("", "GUESS = __import__('ou' + 'rs').GUESS", "lib/ours/inner.py"),
        ("import sys; sys.path.append('far'); from plain import GUESS", "", "far/plain.py"),
    ],
)
def test_an_edit_to_an_own_module_counts_wherever_it_lies(library, top, inside, file):
    write("project/same.py", PLUGIN.format(top=top, inside=inside))
    for guess, reused in [(0, 0), (1, 0), (1, 1), (0, int(not inside))]:
        write(file, f"GUESS = {guess}")
        result = invoke("sweep", "c.yaml", "--out", "out", "--format", "json", "--jobs", 1)
        assert json.loads(result.stdout)["results"][0]["predictions"][0] == guess
        assert f"{reused} runs reused" in result.stderr


def test_a_record_holds_the_users_modules_and_not_installed_libraries(library):
    write(
        "project/same.py", PLUGIN.format(top="import json, yaml", inside="from ours import GUESS")
    )
    write("lib/ours/inner.py", "GUESS = 0")
    assert set(records("sweep", "c.yaml")[0]["modules"]) == {"ours", "ours.inner"}
    write("installed/theirs.py", "GUESS = 0")
    write("installed/theirs-1.0.dist-info/METADATA", "")
    sys.path.append(str(Path("installed").resolve()))
    write("project/same.py", PLUGIN.format(top="from theirs import GUESS", inside=""))
    assert not records("sweep", "c.yaml")[0]["modules"]


POOLED = """
import multiprocessing
from dasuite import Method, Model
from helper import ONE

def double(value):
    return 2 * value

class Pooled(Method):
    start: str = "spawn"

    def fit(self, task):
        with multiprocessing.get_context(self.start).Pool(1) as pool:
            guess = pool.apply_async(double, [ONE]).get(60)
        yield Model([guess] * len(task.target), None)
"""


@pytest.mark.parametrize("command", ["run", "sweep"])
@pytest.mark.parametrize("start", ["spawn", "forkserver"])
def test_a_plugins_pool_can_import_the_plugin(pair, command, start):
    if start not in multiprocessing.get_all_start_methods():
        pytest.skip(f"no {start} here")
    save_mat("t.mat", X=blobs()[2])
    write("v1.2 é/helper.py", "ONE = 1")
    spec = write("v1.2 é/my-method.py", POOLED) + ":Pooled"
    write("c.yaml", f"methods: ['{spec}': {{start: {start}}}]")
    given = [spec, "--start", start] if command == "run" else ["c.yaml"]
    done = subprocess.run(
        [*COMMAND, command, *given, *pair, "--format", "json"], capture_output=True, check=True
    )
    assert set(json.loads(done.stdout)["results"][0]["predictions"]) == {2}


def test_methods_are_described_in_json():
    listed = json.loads(invoke("methods", "--format", "json").stdout)["methods"]
    assert [each["name"] for each in listed] == list(BUILT_IN)
    (jda,) = json.loads(invoke("methods", "jda", "--format", "json").stdout)["methods"]
    parameters = {each["name"]: each for each in jda["parameters"]}
    assert jda in listed and jda["protocol"] == "unsupervised"
    assert (parameters["dim"]["type"], parameters["dim"]["default"]) == ("integer", 100)
    assert "rbf" in parameters["kernel"]["enum"] and parameters["lambda"]["type"] == "number"


def test_a_module_that_is_edited_during_a_run_is_not_stored_under_its_new_hash(library):
    edit = "from ours import GUESS; Path('lib/ours/inner.py').write_text('GUESS = 1')"
    write("project/same.py", PLUGIN.format(top="import time", inside=f"time.sleep(0.05); {edit}"))
    write("lib/ours/inner.py", "GUESS = 0")
    found = [records("sweep", "c.yaml", "--out", "out")[0] for _ in range(2)]
    assert [each["predictions"][0] for each in found] == [0, 1]


def test_a_live_process_runs_an_edited_module_and_keeps_the_callers_own_copy(library):
    write("project/same.py", PLUGIN.format(top="", inside="from ours import GUESS"))
    write("lib/ours/inner.py", "GUESS = 0")
    importlib.invalidate_caches()
    callers = importlib.import_module("ours")
    for guess in ("1 + 0", "2", "1"):
        write("lib/ours/inner.py", f"GUESS = {guess}")
        result = dasuite.run("project/same.py:Same", "s.mat", None, "t.mat")
        assert result.predictions[0] == int(guess[0]) and sys.modules["ours"] is callers


def test_an_edit_to_one_plugin_does_not_cost_anothers_results(pair):
    for name in "ab":
        write(f"{name}.py", PLUGIN.format(top=f"from helper_{name} import GUESS", inside=""))
        write(f"helper_{name}.py", "GUESS = 0")
    write("c.yaml", TWO_FILES + "tasks: [s->t]\nmethods: [a.py:Same: {label: a}, b.py:Same]")
    invoke("sweep", "c.yaml", "--out", "out", "--jobs", 1)
    write("helper_a.py", "GUESS = 1")
    assert "1 runs reused" in invoke("sweep", "c.yaml", "--out", "out", "--jobs", 1).stderr
