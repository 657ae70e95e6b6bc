"""A real Dask cluster on loopback, whose workers run in a folder of their own."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

import dasuite
from dasuite import memory
from dasuite.experiment.execution import cluster
from support import COMMAND, TWO_FILES, calls, install_plugin, refusal, wait_until, write


def scheduler(**options):
    pages = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        n_workers=0, host="127.0.0.1", scheduler_port=0, scheduler_kwargs=pages, **options
    )


@pytest.fixture
def address(tmp_path):
    Path("elsewhere").mkdir()
    with scheduler() as local:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        options = ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        workers = [subprocess.Popen([*command, *options], cwd="elsewhere") for _ in range(2)]
        yield local.scheduler_address
        for worker in workers:
            worker.kill()
            worker.wait()


def test_the_same_results_without_shared_files_though_a_worker_is_killed(pair, address):
    install_plugin()
    write("beside.py", "def same(value):\n    return value\n")
    plugin = Path("mine.py").read_text().replace("import numpy", "import beside\nimport numpy")
    write("mine.py", plugin.replace("len(rows), self.guess", "len(rows), beside.same(self.guess)"))
    mine = f"mine.py:Mine: {{guess: [0, 1, 2], note_to: '{Path('calls').resolve()}'}}"
    write("c.yaml", TWO_FILES + f"methods: [jda: {{dim: [2, 3], select: source-cv}}, {mine}]")
    local = dasuite.sweep("c.yaml")
    done = set(calls())

    write("calls/on-1-36", "wait")
    with ThreadPoolExecutor() as pool:
        remote = pool.submit(dasuite.sweep, "c.yaml", scheduler=address, out="out")
        try:
            (stuck,) = wait_until(lambda: [c for c in set(calls()) - done if c[:2] == (1, 36)])
            psutil.Process(stuck[2]).kill()
        finally:
            write("calls/on-1-36", "behave")
        found = remote.result(timeout=60)
    assert [(r.key, r.status, r.iterations, r.validation_scores) for r in found] == [
        (r.key, "ok", r.iterations, r.validation_scores) for r in local
    ]
    assert len([call for call in set(calls()) - done if call[:2] == (1, 36)]) == 2


def test_a_run_beyond_the_workers_limit_fails_before_it_starts(pair, monkeypatch):
    monkeypatch.setattr(memory, "resident_limit", None)  # the worker is a thread of this process
    install_plugin()
    write("mine.py", Path("mine.py").read_text() + "\n    memory = lambda self, size: 3 * 10**9\n")
    write("c.yaml", TWO_FILES + "tasks: [s->t]\nmethods: [mine.py:Mine, nn]")
    with scheduler(processes=False, protocol="tcp://", memory_limit="3GB") as local:
        local.scale(1)
        large, small = dasuite.sweep("c.yaml", scheduler=local.scheduler_address)
    assert "needs about 3.0 GB of memory" in large.error and small.status == "ok"


def test_an_address_where_nothing_answers(pair, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with scheduler() as local:
        closed = local.scheduler_address
    config = write("c.yaml", TWO_FILES + "methods: [nn]")
    assert "no Dask scheduler answers" in refusal("sweep", config, "--scheduler", closed)


@pytest.mark.parametrize("has_worker", [False, True])
def test_a_lost_scheduler_gets_one_line(pair, has_worker):
    install_plugin()
    write("calls/on-0-36", "wait")
    write("c.yaml", TWO_FILES + "tasks: [s->t]\nmethods: [mine.py:Mine: {guess: [0, 1]}]")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start(program, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *local, *options]
        return subprocess.Popen([*command, "--scheduler-file", "scheduler.json"])

    started = [start("scheduler", "--port", "0")]
    try:
        text = wait_until(
            lambda: Path("scheduler.json").exists() and Path("scheduler.json").read_text()
        )
        if has_worker:
            started.append(start("worker", "--no-nanny"))
        command = [*COMMAND, "sweep", "c.yaml", "--scheduler", json.loads(text)["address"]]
        started.append(sweep := subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        wait_until(calls if has_worker else sweep.stderr.readline)
        started[0].kill()
        lines = sweep.stderr.read().splitlines()
    finally:
        status = started[-1].wait(timeout=60)
        for process in started:
            process.kill()
            process.wait()
    (line,) = [
        each for each in lines if not each.startswith(("Running", "note: waiting", "fitting"))
    ]
    assert status == 1 and "scheduler" in line and "was lost" in line
