"""One worker process: starting it safely, giving it runs, and ending it with its children."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import Any

import psutil

from dasuite.declarations import settings
from dasuite.experiment.execution import children
from dasuite.experiment.execution.runner import Runner, failed
from dasuite.experiment.execution.threads import thread_variables, threads_for
from dasuite.experiment.pairs import Pair
from dasuite.experiment.plan import Run
from dasuite.experiment.records import Record
from dasuite.methods.plugins import origin_of
from dasuite.methods.registry import is_built_in
from dasuite.portable import Portable

CAN_FORK = sys.platform == "linux"


class Worker:
    """A fork if that is safe, as it has the data already, or else a new interpreter."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        self.index: int | None = None  # of the run that it is busy with
        self.group: object = None  # of its latest run
        self._process: BaseProcess | None = None
        self._has_plugins = not all(map(is_built_in, {type(run.method) for run in runs}))

    def assign(self, index: int) -> None:
        """Get a process ready for a run, without waiting for it."""
        run = self.runs[index]
        threads = threads_for(run.size)
        # Accelerate keeps the number of threads that its process started with.
        if not self._is_alive() or threads != self._threads:
            self.stop()
            self._launch(threads)
        self.index, self.group = index, run.group

    def start(self) -> None:
        assert self.index is not None
        with suppress(ConnectionError):  # `collect` reports that it has died.
            self.pipe.send(self.index if self._forked else self._pack(self.runs[self.index]))

    def has_ended_its_run(self) -> bool:
        """A dead worker's pipe stays open and silent if one of its children holds it."""
        return self._has_answered() or not self._is_alive()

    def collect(self) -> Record:
        assert self.index is not None and self._process
        run, process, self.index = self.runs[self.index], self._process, None
        with suppress(EOFError, ConnectionError):
            if self._has_answered():
                record: Record | None = self.pipe.recv()
                # None means that the worker could not load the method, so it is run here.
                return record or _record(Runner(), run)
        process.join(children.GRACE_SECONDS)  # Its pipe closes just before it has an exit code.
        self.stop()
        reason = f"its process died with exit code {process.exitcode}"
        return failed(run, f"{reason}: it crashed or ran out of memory")

    def stop(self) -> None:
        if self._process is None:
            return
        process, self._process = self._process, None
        assert process.pid
        process.kill()
        process.join()
        self.pipe.close()
        children.end_group(process.pid)

    def _has_answered(self) -> bool:
        try:
            return bool(self.pipe.poll())
        except OSError:  # On Windows, polling raises once the worker has died.
            return False

    def _is_alive(self) -> bool:
        return self._process is not None and self._process.is_alive()

    def _launch(self, threads: int) -> None:
        self._threads = threads
        self._pair: Pair | None = None  # the one that a new interpreter was last sent
        if CAN_FORK:
            self._start_process("fork")
            # If OpenMP, PyTorch or polars has threads here, a fork that uses them hangs. Built-in
            # methods on one thread use none of them but PyTorch. OpenBLAS stops its own threads
            # during a fork, so the threads are counted after it.
            harmless = threads == 1 and not self._has_plugins and "torch" not in sys.modules
            if harmless or psutil.Process().num_threads() <= threading.active_count():
                return
            self.stop()
        with thread_variables(threads), _main_module_hidden():
            self._start_process("spawn")

    def _start_process(self, how: str) -> None:
        context: Any = multiprocessing.get_context(how)
        self._forked = how == "fork"
        self.pipe, far_end = context.Pipe()
        inherited = self.runs if self._forked else ()
        callers_method = multiprocessing.get_start_method(allow_none=True)
        process = context.Process(target=_serve, args=(far_end, inherited, callers_method))
        process.start()
        self._process = process
        far_end.close()

    def _pack(self, run: Run) -> tuple[bytes, bytes]:
        """Pickle a run for a new interpreter: its data, unless that was sent last, and the rest."""
        # Protocol 5 keeps arrays read-only.
        pair = b"" if run.pair is self._pair else pickle.dumps(run.pair, 5)
        self._pair = run.pair
        # The worker runs a plug-in's file again, since a copy of the class would lack its set-up.
        origin = origin_of(run.method)
        make = partial(origin.make, settings(run.method)) if origin else partial(copy, run.method)
        try:
            return pair, pickle.dumps((Portable(make), vars(run) | {"method": None, "pair": None}))
        except Exception:  # A class from a script may refer to a lock or an open file.
            return pair, b""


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
            record = run and _record(runner, run)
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
        run = None
        with suppress(Exception, SystemExit):
            make, fields = pickle.loads(packed_rest)
            run = Run(**fields | {"method": make.value(), "pair": pair})
        yield run


def _record(runner: Runner, run: Run) -> Record:
    if origin := origin_of(run.method):
        origin.load()  # Another plug-in may have modules of the same names.
    return runner.record(run)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)  # This ends the worker too.
    os._exit(1)
