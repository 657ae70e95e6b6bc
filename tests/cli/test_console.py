"""Stdout holds results alone, and progress goes to stderr."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import dasuite
from dasuite import progress
from support import COMMAND, TWO_FILES, invoke, wait_until, write

NOISY = """
    import ctypes, os, sys
    from dasuite import Method, Model

    def shout(when):
        print("python", when)
        print("original", when, file=sys.__stdout__, flush=True)
        os.system(f"echo subprocess {when}")
        ctypes.CDLL(None).puts(f"buffered {when}".encode())

    shout("loading")

    class Noisy(Method):
        def fit(self, task):
            shout("fitting")
            yield Model(task.labels[: len(task.target)], None)
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell and C library")


@pytest.fixture(params=["run", "sweep"])
def command(request, pair):
    write("noisy.py", NOISY)
    write("c.yaml", TWO_FILES + "tasks: [s->t]\nmethods: [noisy.py:Noisy]")
    arguments = [*pair, "noisy.py:Noisy"] if request.param == "run" else ["c.yaml"]
    return [*COMMAND, request.param, *arguments, "--format", "json"]


@posix
def test_nothing_that_a_plugin_writes_reaches_stdout(command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert [each["status"] for each in json.loads(done.stdout)["results"]] == ["ok"]
    for how in ("python", "original", "subprocess"):
        assert done.stderr.count(f"{how} loading") == done.stderr.count(f"{how} fitting") == 1


@posix
@pytest.mark.parametrize("command", ["sweep"], indirect=True)
def test_closed_streams_do_no_harm(command):
    assert subprocess.run(["sh", "-c", 'exec "$@" >&- 2>&-', "sh", *command]).returncode == 0


def test_only_the_command_line_shows_progress(pair, monkeypatch, capsys):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    write("c.yaml", TWO_FILES + "methods: [nn]")
    log = invoke("sweep", "c.yaml").stderr_bytes
    assert re.search(rb"^Running: 1 of 2 \[.*\]$", log, re.M)
    assert b"\r" not in log and log.endswith(b"]\n")
    dasuite.sweep("c.yaml")
    assert not capsys.readouterr().err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["run", "predict", "methods"])
def test_a_full_stdout_exits_with_1_and_one_line(pair, name):
    invoke("run", "nn", *pair, "--save-model", "m.npz")
    arguments = {"run": ["nn", *pair], "predict": ["m.npz", "t.mat"], "methods": []}[name]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, name, *arguments], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and done.stderr.count(b"\n") == 1


@posix
@pytest.mark.parametrize("name", ["run", "predict"])
def test_sigterm_while_writing_leaves_the_old_file_and_no_other(pair, name):
    invoke("run", "nn", *pair, "--save-model", "m.npz")
    write("out/labels.csv", "old")
    stall = "import os, time; os.fsync = lambda _: time.sleep(60); import dasuite.cli.main as m"
    arguments = {"run": ["nn", *pair], "predict": ["m.npz", "t.mat"]}[name]
    command = [sys.executable, "-c", f"{stall}; m.main()", name, *arguments]
    process = subprocess.Popen([*command, "--predictions", "out/labels.csv"])
    wait_until(lambda: len(list(Path("out").iterdir())) == 2)
    process.send_signal(signal.SIGTERM)
    assert process.wait(timeout=30) == 143
    assert [path.read_text() for path in Path("out").iterdir()] == ["old"]
