"""A stored result is reused if, and only if, nothing that it depends on has changed."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import dasuite
from dasuite.data.benchmarks import Splits
from dasuite.experiment import plan
from dasuite.experiment.splits import GivenRows
from support import ROOT, blobs, install_plugin, save_mat

pytestmark = pytest.mark.usefixtures("pair")


def sweep(method="nn", **keys):
    """Its first record. Reuse shows as the very same `seconds`."""
    config = {"src": "s.mat", "tgt": "t.mat", "methods": [method]}
    record, *_ = dasuite.sweep(config | keys, out="out", jobs=1)
    assert record.status == "ok"
    return record


def test_a_change_of_method_or_protocol_is_computed_anew(monkeypatch):
    given = [GivenRows(np.arange(0, 45, 5), np.arange(0, 36, 12))]
    monkeypatch.setattr(plan, "official_rows", lambda task, data: given)
    monkeypatch.setattr(plan, "official_splits", lambda task: (Splits(files={}), ""))
    changes = [
        {},
        {"shots": 1},
        {"shots": 2},
        {"blind": True},
        {"seed": 1},
        {"preprocess": "l2"},
        {"source_per_class": 3},
        {"source_per_class": {"s.mat": 4}},
        {"splits": "official"},
        {"target_classes": [0, 1]},
        {"target_classes": [0, 2]},
        {"src": "t.mat", "tgt": "s.mat"},
        {"method": {"pca": {"dim": 2}}},
        {"method": {"pca": {"dim": 3}}},
        {"method": {"sa": {"dim": 3}}},
    ]
    keys = [sweep(**change).key for change in changes]
    assert [change for change, key in zip(changes, keys, strict=True) if keys.count(key) > 1] == []
    assert len(list(Path("out/records").iterdir())) == len(changes)


@pytest.mark.parametrize("file", ["s.mat", "t.mat"])
def test_a_change_of_labels_alone_is_computed_anew(file):
    before = sweep()
    rows, labels = blobs()[:2] if file == "s.mat" else blobs()[2:]
    save_mat(file, fts=rows, labels=(labels + 1) % 3)
    assert sweep().accuracy < before.accuracy


def test_what_cannot_change_an_outcome_does_not_cost_it():
    first = sweep({"pca": {"dim": 2}})
    for again in (
        sweep({"pca": {"dim": 2}}, trials=2),
        sweep({"pca": {"dim": 2, "label": "mine"}}),
        sweep({"pca": {"dim": [2, 3]}}, select="source-cv"),
    ):
        assert again.seconds == first.seconds
    assert again.selection_score is not None


@pytest.fixture
def edit(monkeypatch):
    """Edits a file in a copy of the package, which the fingerprint is taken from."""
    shutil.copytree(ROOT / "dasuite", "copy", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(dasuite, "__file__", str(Path("copy/__init__.py").resolve()))

    def append(file):
        file.write_bytes(file.read_bytes() + b"\n")
        plan.package_code.cache_clear()

    yield append
    plan.package_code.cache_clear()


def test_an_edit_of_the_package_is_computed_anew_unless_it_only_presents(edit):
    first = sweep()
    edit(Path("copy/cli/main.py"))
    assert sweep().seconds == first.seconds
    edit(Path("copy/methods/baselines/nn.py"))
    again = sweep()
    assert again.key != first.key and again.code != first.code and again.seconds != first.seconds


def test_every_folder_that_computes_is_in_the_fingerprint(edit):
    last_in_folder = {
        file.parent: file
        for file in Path("copy").glob("*/**/*.py")
        if file.parts[1] not in ("cli", "report")
    }
    assert max(len(folder.parts) for folder in last_in_folder) > 2
    for file in [*last_in_folder.values(), Path("copy/arrays.py"), Path("copy/fitted.py")]:
        before = plan.package_code()
        edit(file)
        assert plan.package_code() != before, file


def test_the_device_counts_for_a_method_that_may_use_it():
    mine = install_plugin() + ":Mine"
    assert sweep(mine).key != sweep(mine, device="cuda").key
    assert sweep().key == sweep(device="cuda").key


def test_only_a_run_that_may_have_used_pytorch_holds_its_version():
    torch = pytest.importorskip("torch")
    assert sweep({"mlp": {"epochs": 1}}).libraries["torch"] == torch.__version__
    assert "torch" not in sweep().libraries
