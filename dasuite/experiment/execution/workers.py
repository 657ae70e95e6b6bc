"""Running a sweep on this machine's cores.

The standard pools cannot keep a pair of domains on the worker that holds its shared work, hold a
run back until there is memory for it, or outlive a worker that a method has crashed.
"""

import sys
from collections import deque
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from multiprocessing.connection import wait

from dasuite import memory
from dasuite.experiment import records
from dasuite.experiment.execution.threads import threads_for
from dasuite.experiment.execution.worker_process import Worker
from dasuite.experiment.plan import Run
from dasuite.experiment.records import Record
from dasuite.methods.cache import capacity
from dasuite.progress import activity

LIBRARY_BYTES = 100_000_000
PATIENCE_SECONDS = 0.25
MOST_WORKERS = 61 if sys.platform == "win32" else sys.maxsize  # Windows cannot wait on more.


def run_locally(runs: Sequence[Run], jobs: int, finish: Callable[[Record], None]) -> None:
    """Pass each run's record to `finish` as it ends. No worker outlives the call."""
    jobs, needs, room = _share_memory(runs, jobs)
    backlog = Backlog(runs)
    with ExitStack() as stack, activity("Running", "run", len(runs)) as progress:
        workers = [Worker(runs) for _ in range(jobs)]
        for worker in workers:
            stack.callback(worker.stop)
        patient, ended = True, list[Record]()
        while True:
            idle = [worker for worker in workers if worker.index is None]
            for worker in idle:
                reserved = sum(needs[each.index] for each in workers if each.index is not None)
                group = backlog.group_for(worker.group, [each.group for each in workers], patient)
                if group is None:
                    continue
                if not reserved or reserved + needs[backlog.groups[group][0]] <= room:
                    worker.assign(backlog.take(group))
            for worker in idle:  # A second pass lets new interpreters start up side by side.
                if worker.index is not None:
                    worker.start()
            for record in ended:  # Only now, so that no worker waits while a record is stored.
                finish(record)
            progress.update(len(ended))  # A wait moves the bar's clock too.
            busy = [worker for worker in workers if worker.index is not None]
            if not (busy or backlog.groups):
                return
            patient = bool(wait([worker.pipe for worker in busy], PATIENCE_SECONDS))
            ended = [*filter(None, map(Worker.collect, busy))]


def _share_memory(runs: Sequence[Run], jobs: int) -> tuple[int, list[int], int]:
    """How many workers fit, the bytes that each run needs, and the bytes that runs have in all."""
    sizes = {run.size for run in runs}
    data = memory.FLOAT_BYTES * max(size.rows * size.width for size in sizes)
    per_worker, free = LIBRARY_BYTES + capacity(data), memory.available()
    needs = [run.memory for run in runs]
    jobs = max(1, min(jobs, MOST_WORKERS, len(runs), free // (per_worker + min(needs))))
    room = max(1, free - jobs * per_worker)
    # A run that uses every core takes all the room, which makes it run alone.
    large = {size for size in sizes if threads_for(size) > 1}
    needs = [room if run.size in large else need for run, need in zip(runs, needs, strict=True)]
    return jobs, needs, room


class Backlog:
    """The runs not yet started, grouped by their domains, the largest group first."""

    def __init__(self, runs: Sequence[Run]) -> None:
        order = sorted(range(len(runs)), key=lambda i: (-runs[i].size.rows, runs[i].record.trial))
        groups = records.group(order, lambda index: runs[index].group)
        # A run that needs more memory usually takes longer. The quick groups come last, where they
        # fill the time that a worker would spend waiting for the others. So do the runs that are
        # tied to no pair of domains, since any worker can take those.
        longest_first = sorted(
            groups, key=lambda group: -max(runs[i].memory for i in groups[group]) if group else 0
        )
        self.groups: dict[object, deque[int]] = {key: deque(groups[key]) for key in longest_first}

    def group_for(self, own: object, claimed: Collection[object], patient: bool) -> object:
        """The group that a worker should take from: its own, an unclaimed one, or the longest.

        Joining another worker's group repeats that group's shared work. So while runs are ending
        quickly (`patient`), a group's last run is left to the worker that has the group.
        """
        for group in (own, *self.groups):
            if group in self.groups and (group == own or group not in claimed):
                return group
        least = 2 if patient else 1
        worthwhile = [group for group, runs in self.groups.items() if len(runs) >= least]
        return max(worthwhile, key=lambda group: len(self.groups[group]), default=None)

    def take(self, group: object) -> int:
        index = self.groups[group].popleft()
        if not self.groups[group]:
            del self.groups[group]
        return index
