"""Running a sweep on a Dask cluster, whose workers need dasuite but none of the client's files."""

import logging
import warnings
from asyncio import CancelledError
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from dasuite import memory
from dasuite.errors import InputError, RunError, describe
from dasuite.experiment.code import package_code
from dasuite.experiment.execution.runner import Runner, failed
from dasuite.experiment.pairs import Pair
from dasuite.experiment.plan import Run
from dasuite.experiment.records import Record
from dasuite.portable import Portable
from dasuite.progress import activity

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 5

log = logging.getLogger(__name__)
_one_at_a_time = Lock()  # A worker's threads share one runner, and its memory.


def run_on_cluster(runs: Sequence[Run], address: str, finish: Callable[[Record], None]) -> None:
    """Pass each run's record to `finish` as it ends. The work of a lost worker is done again."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask; install dasuite with its extra, as in pip install '.[dask]'"
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler: no Dask scheduler answers at {address} ({describe(error)}); "
            "check the address"
        ) from None
    with _dask_logs_silenced(), client, warnings.catch_warnings():
        # Data in the graph stays with the scheduler. Scattered data would die with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            if not client.nthreads():
                log.info("waiting for a worker to join %s", address)
            _run_all(client, runs, finish)
        except (Exception, CancelledError):
            if client.status == "running":
                raise
            raise RunError(
                f"the Dask scheduler at {address} was lost; start it again and repeat the sweep, "
                "which reuses any runs that --out has stored"
            ) from None


def _run_all(client: "Client", runs: Sequence[Run], finish: Callable[[Record], None]) -> None:
    from distributed import as_completed

    pairs = {
        pair: client.submit(_unpack, Portable(pair), key=f"pair-{uuid4().hex}")
        for pair in dict.fromkeys(run.pair for run in runs)
    }
    futures = {
        client.submit(
            _execute,
            Portable({name: part for name, part in vars(run).items() if name != "pair"}),
            pairs[run.pair],
            package_code(),
            key=f"run-{uuid4().hex}",
        ): run
        for run in runs
    }
    with activity("Running", "run", len(runs)) as progress:
        for future in as_completed(futures, loop=client.loop):
            try:
                record = future.result()
            except (Exception, CancelledError) as error:
                if client.status != "running":  # The scheduler has failed, and not this run.
                    raise
                record = failed(futures[future], describe(error))
            future.release()  # Dask would otherwise compute it again if its worker were lost.
            finish(record)
            progress.update()


@contextmanager
def _dask_logs_silenced() -> Iterator[None]:
    """Dask logs tracebacks when it loses its scheduler, which we report in one line."""
    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield


def _unpack(pair: Portable[Pair]) -> Pair:
    return pair.value


@cache
def _runner() -> Runner:
    return Runner()


def _execute(job: Portable[dict[str, Any]], pair: Pair, code: str) -> Record:
    if code != package_code():
        raise RuntimeError("the worker has another version of dasuite; install the client's on it")
    run = Run(pair=pair, **job.value)
    with _one_at_a_time:
        memory.resident_limit = _worker_limit()
        run.require_memory()
        return _runner().record(run)


def _worker_limit() -> int | None:
    """The resident size at which Dask would end this worker, and then give its run to the next."""
    from dask import config
    from distributed import get_worker

    limit = get_worker().memory_manager.memory_limit
    return limit and int(limit * (config.get("distributed.worker.memory.terminate") or 1))
