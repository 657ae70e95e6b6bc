"""Several of a user's files in one experiment."""

import json
import shutil

import pytest

from dasuite.methods.registry import BUILT_IN, find_method
from support import TWO_FILES, blobs, invoke, records, save_mat, write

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
    assert first == second and not find_method("nn").code


def test_a_project_that_has_moved_keeps_its_results(pair):
    write("old/same.py", PLUGIN.format(top="GUESS = 0", inside=""))
    write("old/c.yaml", "domains: {s: ../s.mat, t: ../t.mat}\nmethods: [same.py:Same]")
    invoke("sweep", "old/c.yaml", "--out", "out")
    shutil.move("old", "new")
    assert "2 runs reused" in invoke("sweep", "new/c.yaml", "--out", "out").stderr


def test_methods_are_described_in_json():
    listed = json.loads(invoke("methods", "--format", "json").stdout)["methods"]
    assert [each["name"] for each in listed] == list(BUILT_IN)
    (jda,) = json.loads(invoke("methods", "jda", "--format", "json").stdout)["methods"]
    parameters = {each["name"]: each for each in jda["parameters"]}
    assert jda in listed and jda["protocol"] == "unsupervised"
    assert (parameters["dim"]["type"], parameters["dim"]["default"]) == ("integer", 100)
    assert "rbf" in parameters["kernel"]["enum"] and parameters["lambda"]["type"] == "number"
