"""Generated data and short ways to drive the product."""

import json
import sys
import time
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import msgspec
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.io import savemat

from dasuite.cli.main import cli
from dasuite.data import benchmarks
from dasuite.declarations import declared
from dasuite.methods.contract import Task
from dasuite.methods.registry import find_method

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "dasuite"]
QUICK = {"iterations": 3, "rounds": 4, "epochs": 3, "passes": 2, "hidden": 40, "atoms": 16}
TWO_FILES = "domains: {s: s.mat, t: t.mat}\n"


def blobs(seed=0, classes=3, rows=(15, 12), width=12, noise=1.0):
    """Histogram-like classes, `rows` of each per domain, with a shift between the domains."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(classes, width))
    arrays = []
    for count, shift in zip(rows, (0, rng.normal(size=width) / 2), strict=True):
        labels = np.repeat(np.arange(classes), count)
        logs = centres[labels] + shift + noise * rng.normal(size=(len(labels), width))
        arrays += [np.exp(logs / 3), labels]
    return arrays


def standardised(rows):
    return (rows - rows.mean(axis=0)) / rows.std(axis=0)


def make_task(xs, ys, xt, shots=None, shot_labels=None, origins=None):
    return Task(
        source=xs,
        source_labels=ys,
        origins=np.zeros_like(ys) if origins is None else origins,
        target=xt,
        shots=xt[:0] if shots is None else shots,
        shot_labels=ys[:0] if shots is None else shot_labels,
    )


def blob_task(**shape):
    xs, ys, xt, _ = blobs(**shape)
    return make_task(standardised(xs), ys, standardised(xt))


def needs_networks(name):
    """Whether the method needs the extra `networks` at its defaults."""
    return find_method(name).__module__.startswith("dasuite.methods.networks.")


def quick_method(name):
    if needs_networks(name):
        pytest.importorskip("torch", reason="the extra `networks` is not installed")
    cls = find_method(name)
    return cls(**{p.name: QUICK[p.name] for p in declared(cls) if p.name in QUICK and p.default})


def variants_of(method):
    """The method, and the same with each other choice of each parameter that takes features."""
    others = [
        replace(method, **{parameter.attribute: value})
        for parameter in declared(type(method))
        for value in ((True, False) if parameter.kind is bool else parameter.choices)
    ]
    return [each for each in dict.fromkeys([method, *others]) if not each.needs.pixels]


def last(method, task):
    return list(method.fit(task))[-1]


def redeclare(monkeypatch, name, **changes):
    """Change part of a benchmark's declaration."""
    read, changed = (
        benchmarks._read,
        msgspec.structs.replace(benchmarks.find_benchmark(name), **changes),
    )
    monkeypatch.setattr(benchmarks, "_read", lambda each: changed if each == name else read(each))


def save_mat(path, **variables):
    savemat(path, variables)
    return str(path)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(dedent(text), encoding="utf-8")
    return str(path)


def invoke(*arguments, status=0):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def records(*arguments, status=0):
    return json.loads(invoke(*arguments, "--format", "json", status=status).stdout)["results"]


def refusal(*arguments):
    """The one line with which the command refuses, having printed no result."""
    result = invoke(*arguments, status=2)
    assert not result.stdout
    (line,) = result.stderr.splitlines()
    return line


def outcomes(found):
    return [(each["method"], each["source"], each["target"], each["iterations"]) for each in found]


def install_plugin():
    Path("calls").mkdir()
    return write("mine.py", (ROOT / "tests/plugin.py").read_text())


def calls():
    """Each fit of the plug-in so far, as (guess, target rows, process)."""
    return sorted(
        tuple(map(int, path.name.split("-")[:3])) for path in Path("calls").glob("[0-9]*")
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value
