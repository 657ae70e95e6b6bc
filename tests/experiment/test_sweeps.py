"""Long sweeps: parallel runs, failures, interruptions and reuse."""

import errno
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import dasuite
from dasuite import memory
from dasuite.experiment.execution import worker_process, workers
from dasuite.methods.contract import Method
from support import (
    COMMAND,
    TWO_FILES,
    blobs,
    calls,
    install_plugin,
    invoke,
    outcomes,
    records,
    save_mat,
    wait_until,
    write,
)

SWEEP = ["sweep", "c.yaml", "--out", "out"]


@pytest.fixture(autouse=True)
def config(pair):
    """Six runs of the plug-in: three guesses on targets of 36 and 45 rows."""
    install_plugin()
    write("c.yaml", TWO_FILES + "methods: [mine.py:Mine: {guess: [0, 1, 2]}]")


def stored():
    return len(list(Path("out/records").glob("*.json")))


def test_results_do_not_depend_on_jobs():
    write("c.yaml", TWO_FILES + "shots: 2\ntrials: 2\nmethods: [jda, covboost, tpn: {epochs: 3}]")
    assert outcomes(records(*SWEEP[:2], "--jobs", 1)) == outcomes(records(*SWEEP[:2], "--jobs", 3))


def test_workers_that_are_spawned_get_the_plugin_too(monkeypatch):
    expected = outcomes(records(*SWEEP[:2]))
    monkeypatch.setattr(worker_process, "CAN_FORK", False)
    assert outcomes(records(*SWEEP[:2], "--jobs", 1)) == expected


def test_without_out_nothing_is_stored_or_reused():
    before = set(Path().iterdir())
    assert [each.status for each in dasuite.sweep("c.yaml") + dasuite.sweep("c.yaml")] == [
        "ok"
    ] * 12
    assert len(calls()) == 12 and set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("order", "reason"), [("raise", "told to (mine.py, line"), ("crash", "exit code 7")]
)
def test_one_failure_spares_the_rest_and_only_it_is_retried(order, reason):
    write("calls/on-1-36", order)
    assert [each["status"] for each in records(*SWEEP, status=1)].count("ok") == 5
    table = invoke("report", "out").stdout
    assert next(line for line in table.splitlines() if " failed " in line).split()[-1] == "n/a"
    assert reason in " ".join(table.split())
    write("calls/on-1-36", "behave")
    invoke(*SWEEP)
    assert [call[:2] for call in calls()].count((1, 36)) == 2 and len(calls()) == 7


def test_reordering_or_adding_methods_reuses_the_rest():
    first = records(*SWEEP)
    write("c.yaml", TWO_FILES + "methods: [nn, mine.py:Mine: {guess: [2, 1, 0]}]")
    second = records(*SWEEP)
    assert len(calls()) == 6
    assert {each["seconds"] for each in first} < {each["seconds"] for each in second}


def test_a_folder_keeps_the_results_of_earlier_sweeps():
    invoke(*SWEEP, "--method", "nn")
    invoke(*SWEEP, "--method", "pca")
    assert [each["method"] for each in records("report", "out")] == ["nn", "nn", "pca", "pca"]


@pytest.mark.parametrize("edit", ["plug-in", "helper", "data", "seed"])
def test_an_edit_makes_its_results_be_computed_again(edit):
    write("helper.py", "VALUE = 1\n")
    write("mine.py", Path("mine.py").read_text() + "\nimport helper\n")
    invoke(*SWEEP)
    if edit == "data":
        save_mat("t.mat", X=blobs()[2] + 1, y=blobs()[3])
    else:
        with Path({"plug-in": "mine.py", "helper": "helper.py", "seed": "c.yaml"}[edit]).open(
            "a"
        ) as file:
            file.write("\nseed: 1\n")
    invoke(*SWEEP)
    assert len(calls()) == 12 and stored() == 12
    assert len(records("report", "out")) == 6


@pytest.mark.parametrize("helper", ["choice", "folder.choice"])
def test_an_edited_helper_takes_effect_in_the_same_process(helper):
    plugin = Path("mine.py").read_text().replace("len(rows), self.guess", "len(rows), GUESS")
    write("mine.py", f"from {helper} import GUESS\n{plugin}")
    save_mat("t.mat", X=blobs()[2])
    write("c.yaml", TWO_FILES + "tasks: [s->t]\nmethods: [mine.py:Mine]")
    for guess, code in enumerate(["0", "0 + 1"]):
        write(helper.replace(".", "/") + ".py", f"GUESS = {code}\n")
        assert set(records(*SWEEP)[0]["predictions"]) == {guess}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar():
    write("calls/on-2-45", "wait")
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [*COMMAND, *SWEEP, "--jobs", "2"], stdout=subprocess.DEVNULL, stderr=theirs
    ):
        try:
            wait_until(
                lambda: select.select([ours], [], [], 0)[0] and b"5/6" in os.read(ours, 9999)
            )
        finally:
            write("calls/on-2-45", "behave")
    assert stored() == 6


def test_a_damaged_record_is_computed_again():
    invoke(*SWEEP)
    next(Path("out/records").iterdir()).write_text('{"schema": 1, "res')
    invoke(*SWEEP)
    assert len(calls()) == 7


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize(("how", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_an_interrupted_sweep_loses_nothing_finished_and_leaves_no_worker(how, status):
    write("calls/on-2-45", "wait")
    with subprocess.Popen(
        [*COMMAND, *SWEEP, "--jobs", "2"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: stored() == 5 and len(calls()) == 6)
        children = psutil.Process(process.pid).children()
        process.send_signal(getattr(signal, how))
        assert b"Traceback" not in process.communicate(timeout=30)[1]  # ends once the workers do
    assert process.returncode == status and len(children) == 2
    assert "has not finished on t->s" in invoke("report", "out").stdout
    write("calls/on-2-45", "behave")
    invoke(*SWEEP)
    assert len(calls()) == 7


def test_a_full_disk_stops_the_sweep_and_loses_nothing_finished(monkeypatch):
    def fsync(descriptor):
        if stored() == 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fsync)
        assert "No space left" in invoke(*SWEEP, status=1).stderr
    assert len(list(Path("out/records").iterdir())) == 2
    assert "2 runs reused, 4 to do" in invoke(*SWEEP).stderr


def test_runs_that_do_not_fit_together_take_turns(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 10**10)
    monkeypatch.setattr(
        Method, "memory", lambda self, size: 10**9 if size.target == 45 else 9 * 10**9
    )
    running, loads, start, collect = set(), [], workers.Worker.start, workers.Worker.collect

    def spy_start(worker, *arguments):
        start(worker, *arguments)
        running.add(worker)
        loads.append(sum(each.runs[each.index].memory for each in running))

    def spy_collect(worker):
        if record := collect(worker):
            running.remove(worker)
        return record

    monkeypatch.setattr(workers.Worker, "start", spy_start)
    monkeypatch.setattr(workers.Worker, "collect", spy_collect)
    invoke(*SWEEP, "--jobs", 2)
    assert len(loads) == 6 and max(loads) == 9 * 10**9


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
@pytest.mark.parametrize("method", ["jda --kernel rbf", "meda"])
def test_a_problem_too_large_for_a_memory_cap_is_refused(method):
    xs, ys, xt, yt = blobs(classes=2, rows=(12_500, 12_500), width=4)
    save_mat("big.mat", Xs=xs, Ys=ys, Xt=xt, Yt=yt)
    command = [*COMMAND, "run", *method.split(), "--src", "big.mat", "--tgt", "big.mat"]
    done = subprocess.run(
        ["sh", "-c", 'ulimit -v 3000000; exec "$@"', "sh", *command], capture_output=True, text=True
    )
    (message,) = done.stderr.splitlines()
    assert done.returncode == 2 and "GB of memory and 2." in message and "linear" in message
