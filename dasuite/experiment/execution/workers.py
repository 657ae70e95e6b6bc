"""Running a sweep on this machine's cores.

The standard pools cannot keep a pair of domains on the worker that holds its shared work, hold a
run back until there is memory for it, or outlive a worker that a method has crashed.
"""

import multiprocessing
import os
import signal
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Sequence
from multiprocessing.connection import Connection, wait
from threading import Thread
from typing import Any

from dasuite import memory
from dasuite.experiment.execution.plan import Run
from dasuite.experiment.execution.runner import Runner, failed
from dasuite.experiment.execution.threads import threads_for
from dasuite.experiment.results.records import Record
from dasuite.methods.cache import LEAST_BYTES
from dasuite.portable import Portable

WORKER_BYTES = LEAST_BYTES + 100_000_000  # with its libraries
PATIENCE_SECONDS = 0.25
# A fork has the data and the imports already, but is safe only on Linux.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def run_locally(runs: Sequence[Run], jobs: int, finish: Callable[[Record], None]) -> None:
    """Pass each run's record to `finish` as it ends. No worker outlives the call."""
    free = memory.available()
    needs = [run.memory for run in runs]
    jobs = max(1, min(jobs, len(runs), free // (WORKER_BYTES + max(1, min(needs)))))
    room = max(1, free - jobs * WORKER_BYTES)
    # A run that uses every core takes all the room, which makes it run alone.
    needs = [
        room if threads_for(run.size) > 1 else need for run, need in zip(runs, needs, strict=True)
    ]
    backlog = Backlog(runs)
    workers: list[_Worker] = []
    try:
        workers += (_Worker(runs) for _ in range(jobs))
        patient = True
        while backlog or any(worker.index is not None for worker in workers):
            for worker in workers:
                if worker.index is not None:
                    continue
                taken = sum(needs[each.index] for each in workers if each.index is not None)
                group = backlog.group_for(worker.group, [each.group for each in workers], patient)
                if group and (not taken or taken + needs[backlog.peek(group)] <= room):
                    worker.start(group, backlog.take(group))
            busy = {worker.pipe: worker for worker in workers if worker.index is not None}
            ready = wait(list(busy), PATIENCE_SECONDS)
            patient = bool(ready)
            for pipe, worker in busy.items():
                if pipe in ready:
                    finish(worker.collect())
    finally:
        for worker in workers:
            worker.stop()


class Backlog:
    """The runs not yet started, grouped by their domains, the largest group first."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.groups: dict[object, deque[int]] = defaultdict(deque)
        for index in sorted(
            range(len(runs)), key=lambda i: (-runs[i].size.rows, runs[i].record.trial)
        ):
            self.groups[runs[index].group].append(index)

    def __bool__(self) -> bool:
        return bool(self.groups)

    def group_for(self, own: object, claimed: Collection[object], patient: bool) -> object:
        """A worker stays with its group, then starts a new one, then helps with the longest.

        Helping repeats the group's shared work, so a patient worker leaves a last run to its owner.
        """
        for group in (own, *self.groups):
            if group in self.groups and (group == own or group not in claimed):
                return group
        least = 2 if patient else 1
        worthwhile = [group for group, runs in self.groups.items() if len(runs) >= least]
        return max(worthwhile, key=lambda group: len(self.groups[group]), default=None)

    def peek(self, group: object) -> int:
        return self.groups[group][0]

    def take(self, group: object) -> int:
        index = self.groups[group].popleft()
        if not self.groups[group]:
            del self.groups[group]
        return index


class _Worker:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        self.index: int | None = None  # of the run that it is busy with
        self.group: object = None
        self._launch()

    def _launch(self) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end, Portable(self.runs)))
        self.process.start()
        far_end.close()

    def start(self, group: object, index: int) -> None:
        if not self.process.is_alive():
            self._launch()
        self.group, self.index = group, index
        self.pipe.send(index)

    def collect(self) -> Record:
        assert self.index is not None
        run, self.index = self.runs[self.index], None
        try:
            record: Record = self.pipe.recv()
        except (EOFError, ConnectionError):
            self.stop()
            return failed(
                run,
                f"its process died with exit code {self.process.exitcode}: "
                "it crashed or ran out of memory",
            )
        return record

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _serve(pipe: Connection, runs: Portable[Sequence[Run]]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers
    Thread(target=_end_with_parent, daemon=True).start()
    runner = Runner()
    while True:
        record = runner.record(runs.value[pipe.recv()])
        sys.stdout.flush()
        pipe.send(record)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
