"""One worker process: starting it safely, giving it runs, and ending it with its children."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any

import psutil

from dasuite.declarations import configure, settings
from dasuite.experiment.execution.runner import Runner, failed
from dasuite.experiment.execution.threads import thread_variables, threads_for
from dasuite.experiment.pairs import Pair
from dasuite.experiment.plan import Run
from dasuite.experiment.records import Record
from dasuite.methods.contract import Method
from dasuite.methods.plugins import ORIGINS
from dasuite.methods.registry import find_method, is_built_in
from dasuite.numerics.parallel import BLAS_LOCK

CAN_FORK = sys.platform == "linux"
EXIT_SECONDS = 0.5  # between a dying worker's pipe closing and its having an exit code


class Worker:
    """A fork if that is safe, as it has the data already, or else a new interpreter."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        self.index: int | None = None  # of the run that it is busy with
        self.group: object = None  # of its latest run
        self._process: Any = None

    def assign(self, index: int) -> None:
        """Get a process ready for a run, without waiting for it."""
        threads = threads_for(self.runs[index].size)
        # Accelerate keeps the number of threads that its process started with.
        if not (self._process and self._process.is_alive() and threads == self._threads):
            self._launch(threads)
        self.index, self.group = index, self.runs[index].group

    def start(self) -> None:
        assert self.index is not None
        with suppress(ConnectionError):  # `collect` reports that it has died.
            self.pipe.send(self.index if self._forked else self._pack(self.runs[self.index]))

    def collect(self) -> Record | None:
        """The record of its run, if that has ended."""
        assert self.index is not None
        run, process = self.runs[self.index], self._process
        # A dead worker's pipe stays open and silent if one of its children holds it.
        is_alive = process.is_alive()
        try:
            if is_alive and not self.pipe.poll():
                return None
            record = self.pipe.recv() if self.pipe.poll() else self._death(run)
        except (EOFError, OSError):  # On Windows, even polling raises once the worker has died.
            record = self._death(run)
        self.index = None
        return record or Runner().record(run)  # The worker could not load the method.

    def _death(self, run: Run) -> Record:
        self._process.join(EXIT_SECONDS)
        reason = f"its process died with exit code {self._process.exitcode}"
        self.stop()
        return failed(run, f"{reason}: it crashed or ran out of memory")

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            _kill_group(process.pid)
            process.join()
            self.pipe.close()

    def _launch(self, threads: int) -> None:
        self._threads = threads
        self._pair: Pair | None = None  # the one that a new interpreter was last sent
        if CAN_FORK:
            self._start_process("fork")
            # If OpenMP, PyTorch or polars has threads here, a fork that uses them hangs. Built-in
            # methods on one thread use none of them but PyTorch. OpenBLAS stops its own threads
            # during a fork, so the threads are counted after it.
            are_built_in = all(map(is_built_in, {type(run.method) for run in self.runs}))
            is_harmless = threads == 1 and are_built_in and "torch" not in sys.modules
            if is_harmless or psutil.Process().num_threads() <= threading.active_count():
                return
        with thread_variables(threads), _main_module_hidden():
            self._start_process("spawn")

    def _start_process(self, how: str) -> None:
        self.stop()
        context: Any = multiprocessing.get_context(how)
        self._forked = how == "fork"
        self.pipe, far_end = context.Pipe()
        inherited = self.runs if self._forked else ()
        callers_method = multiprocessing.get_start_method(allow_none=True)
        process = context.Process(target=_serve, args=(far_end, inherited, callers_method))
        with BLAS_LOCK:  # A fork would wait for ever on a lock that another thread had held.
            process.start()
        self._process = process
        far_end.close()

    def _pack(self, run: Run) -> tuple[bytes, bytes]:
        """Pickle a run for a new interpreter: its data, unless that was sent last, and the rest."""
        import cloudpickle

        # Protocol 5 keeps arrays read-only.
        pair = b"" if run.pair is self._pair else pickle.dumps(run.pair, 5)
        self._pair = run.pair
        method: object = run.method
        if origin := ORIGINS.get(type(run.method)):
            method = f"{origin.plugin.path}:{origin.name}", origin.plugin.code, settings(method)
        try:
            return pair, cloudpickle.dumps((method, vars(run) | {"method": None, "pair": None}))
        except Exception:  # A class from a script may refer to a lock or an open file.
            return pair, b""


def _from_file(spec: str, code: str, values: dict[str, Any]) -> Method:
    """The plug-in's file is run again, since a copy of its class would lack the file's set-up."""
    cls = find_method(spec)
    if ORIGINS[cls].plugin.code != code:
        raise ImportError(f"{spec} has been edited since the sweep began")
    return configure(cls, values)


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Hide the caller's script, which a new interpreter would otherwise run again."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _serve(pipe: Connection, inherited: Sequence[Run], start_method: str | None) -> None:
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent stops its workers.
    else:
        # Ctrl-C does not reach a new session, and whatever a method starts joins its group.
        os.setsid()
    multiprocessing.set_start_method(start_method, force=True)  # A method's own pools use it.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    runner, pid = Runner(), os.getpid()
    with suppress(EOFError, ConnectionError):
        for run in _received(pipe, inherited):
            record = run and runner.record(run)
            if os.getpid() != pid:  # The method forked, and this is its child leaving `fit`.
                os._exit(0)
            if sys.stdout:
                sys.stdout.flush()
            pipe.send(record)
    _end_with_parent()


def _received(pipe: Connection, inherited: Sequence[Run]) -> Iterator[Run | None]:
    """Each run that the parent sends, or None if its method cannot be loaded here."""
    while inherited:
        yield inherited[pipe.recv()]
    while True:
        packed_pair, packed_rest = pipe.recv()
        if packed_pair:
            pair = pickle.loads(packed_pair)
        del packed_pair
        try:
            method, rest = pickle.loads(packed_rest)
            method = method if isinstance(method, Method) else _from_file(*method)
            run = Run(**rest | {"method": method, "pair": pair})
        except (Exception, SystemExit):
            run = None
        yield run


def _kill_group(leader: int) -> None:
    """A worker's process group holds whatever a method has started in it."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # macOS raises the second for zombies.
            os.killpg(leader, signal.SIGKILL)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    _kill_group(os.getpid())
    os._exit(1)
