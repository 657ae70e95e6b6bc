"""How many cores there are, and how many of them one run takes."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from threadpoolctl import ThreadpoolController

from dasuite.memory import control_groups
from dasuite.methods.contract import Size
from dasuite.numerics.parallel import BLAS_LOCK

LARGE_ROWS = 4500
LARGE_GRAM = 5e9  # multiplications in the smaller of X'X and XX'
# A library reads its variable as it loads. Apple's Accelerate can be limited in no other way.
THREAD_VARIABLES = {
    "openmp": "OMP_NUM_THREADS",
    "openblas": "OPENBLAS_NUM_THREADS",
    "mkl": "MKL_NUM_THREADS",
    "accelerate": "VECLIB_MAXIMUM_THREADS",
}


def cores() -> int:
    """The cores that this process may use, within any quota that its container has."""
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min([allowed, *_quotas()])


def threads_for(size: Size) -> int:
    """Small matrices are faster on one thread. The size alone decides, never --jobs."""
    gram = size.rows * size.width * min(size.rows, size.width)
    return cores() if size.rows > LARGE_ROWS or gram > LARGE_GRAM else 1


@contextmanager
def limited_to(threads: int) -> Iterator[None]:
    """Give BLAS and OpenMP this many threads, in libraries that the block loads as well.

    The limit is the whole process's, so another thread that asks for one waits until this ends.
    """
    with BLAS_LOCK:
        loaded = _libraries(len(sys.modules))
        try:
            with thread_variables(threads), loaded.limit(limits=threads):
                yield
        finally:
            known = {each.filepath for each in loaded.lib_controllers}
            for library in _libraries(len(sys.modules)).lib_controllers:
                # A library that loaded inside the block would otherwise keep the limit.
                if library.filepath not in known:
                    asked = os.environ.get(THREAD_VARIABLES.get(library.internal_api, ""), "")
                    library.set_num_threads(int(asked) if asked.isdecimal() else cores())


@contextmanager
def thread_variables(threads: int) -> Iterator[None]:
    """Limit the libraries that load, and the processes that start, during the block."""
    before = {name: os.environ.get(name) for name in THREAD_VARIABLES.values()}
    os.environ.update(dict.fromkeys(before, str(threads)))
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@lru_cache(maxsize=1)
def _libraries(modules_imported: int) -> ThreadpoolController:
    """The search takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()


def _quotas() -> Iterator[int]:
    for group in control_groups("cpu"):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # The file is absent, or says "max".
                quota, period = map(int, " ".join((group / f).read_text() for f in files).split())
                if quota > 0:
                    yield math.ceil(quota / period)
