"""Workers start safely, and nothing that a plug-in starts is left behind."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import dasuite
from dasuite.experiment.execution import worker_process
from support import COMMAND, TWO_FILES, wait_until, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks and POSIX signals")

PARENT = """
    import multiprocessing, os, time
    from dasuite import Method, Model

    def linger():
        open(f"{os.getpid()}.pid", "w").close()
        time.sleep(300)

    class Parent(Method):
        then: str = "finish"

        def fit(self, task):
            os.system("trap '' TERM; sleep 300 & touch $!.pid")  # an orphan that must be killed
            multiprocessing.Process(target=linger).start()  # holds every pipe of its parent's
            while sum(name.endswith(".pid") for name in os.listdir()) < 2:
                time.sleep(0.01)
            if self.then == "crash":
                os._exit(7)
            if self.then == "wait":
                child = multiprocessing.Process(target=linger)
                try:
                    child.start()
                    open("waiting", "w").close()
                    time.sleep(300)
                finally:
                    child.join()
            yield Model([0] * len(task.target), None)
"""


def started():
    return [int(path.stem) for path in Path().glob("*.pid")]


def running():
    found = []
    for pid in started():
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                found.append(pid)
    return found


@pytest.fixture
def parent(pair):
    write("parent.py", PARENT)

    def command(name, then):
        write("c.yaml", TWO_FILES + f"tasks: [s->t]\nmethods: [parent.py:Parent: {{then: {then}}}]")
        arguments = ["parent.py:Parent", *pair, "--then", then] if name == "run" else ["c.yaml"]
        return [*COMMAND, name, *arguments]

    yield command
    for pid in running():
        os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("name", "how", "status"),
    [
        ("run", None, 0),
        ("run", signal.SIGINT, 130),
        ("run", signal.SIGTERM, 143),
        ("sweep", signal.SIGINT, 130),
        ("sweep", signal.SIGTERM, 143),
        ("sweep", signal.SIGKILL, -9),
    ],
)
def test_a_plugins_children_end_with_the_command(parent, name, how, status):
    process = subprocess.Popen(
        parent(name, "wait" if how else "finish"),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        if how:
            wait_until(lambda: len(started()) == 3 and Path("waiting").exists())
            process.send_signal(how)
        assert b"Traceback" not in process.communicate(timeout=30)[1]  # they hold stderr open
    finally:
        process.kill()
    assert process.returncode == status and len(started()) >= 2
    wait_until(lambda: not running())


@pytest.mark.parametrize(("then", "error"), [("finish", None), ("crash", "exit code 7")])
def test_a_plugins_children_neither_stall_a_sweep_nor_outlive_it(parent, then, error):
    parent("sweep", then)
    (record,) = dasuite.sweep("c.yaml")
    assert error in record.error if error else record.status == "ok"
    assert len(started()) == 2
    wait_until(lambda: not running())


def test_a_script_that_has_used_openmp_can_sweep_without_a_main_guard(pair, openmp):
    plugin = f"""
        import ctypes, multiprocessing, threading
        from dasuite import Method, Model

        lock = threading.Lock()  # which cannot be pickled

        def use_two_threads():
            with lock:
                ctypes.CDLL({openmp!r}).GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0)

        class Threaded(Method):
            def fit(self, task):
                use_two_threads()
                assert multiprocessing.parent_process() and not task.target.flags.writeable
                yield Model([0] * len(task.target), None)
    """
    script = """
        import dasuite, threaded
        threaded.use_two_threads()
        print(*[record.error or record.status for record in dasuite.sweep("c.yaml", jobs=1)])
    """
    write("threaded.py", plugin)
    write("c.yaml", TWO_FILES + "methods: [threaded.py:Threaded]")
    printed = subprocess.check_output([sys.executable, write("script.py", script)], timeout=60)
    assert printed == b"ok ok\n"


def test_the_command_forks_for_a_plugin(pair):
    plugin = """
        import os
        from dasuite import Method, Model

        LOADED_IN = os.getpid()

        class Forked(Method):
            def fit(self, task):
                assert LOADED_IN == os.getppid()
                yield Model([0] * len(task.target), None)
    """
    write("forked.py", plugin)
    write("c.yaml", TWO_FILES + "methods: [forked.py:Forked]")
    assert subprocess.run([*COMMAND, "sweep", "c.yaml"]).returncode == 0


def test_a_method_that_a_new_interpreter_cannot_load_runs_in_the_caller(pair, monkeypatch):
    plugin = f"""
        import os
        from dasuite import Method, Model

        assert os.getpid() == {os.getpid()}

        class Homebound(Method):
            def fit(self, task):
                yield Model([0] * len(task.target), None)
    """
    write("homebound.py", plugin)
    write("c.yaml", TWO_FILES + "methods: [homebound.py:Homebound, nn]")
    monkeypatch.setattr(worker_process, "CAN_FORK", False)
    assert [each.status for each in dasuite.sweep("c.yaml", jobs=1)] == ["ok"] * 4


def test_a_dead_workers_pipe_may_raise_when_polled_as_on_windows(pair, monkeypatch):
    def poll(self, timeout=0.0):
        raise BrokenPipeError

    write("dies.py", "import os, dasuite\nclass Dies(dasuite.Method):\n  def fit(*_): os._exit(7)")
    write("c.yaml", TWO_FILES + "tasks: [s->t]\nmethods: [dies.py:Dies]")
    monkeypatch.setattr(worker_process.Connection, "poll", poll)
    monkeypatch.setattr(worker_process, "EXIT_SECONDS", 60)  # This poll raises before the death.
    assert "exit code 7" in dasuite.sweep("c.yaml")[0].error
