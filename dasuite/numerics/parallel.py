"""Sharing blocks of work among the threads that a run is allowed.

BLAS's own threads speed up only its products, and thin products poorly. Threads that each take
whole blocks also share the exponentials, sorts and sparse products between them.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from threading import RLock
from typing import TypeVar

import scipy.linalg  # noqa: F401  Its BLAS must be loaded before the libraries are listed.
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Value = TypeVar("Value")

LEAST_ITEMS = 4  # With fewer, one thread is left waiting and BLAS's own threads do better.
# BLAS has one count of threads for the whole process. Whoever changes it holds this lock, since
# two overlapping changes would end with one restoring the other's temporary count.
BLAS_LOCK = RLock()

_spare_cores: ContextVar[int] = ContextVar("spare_cores", default=1)


def in_parallel(work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """`work` on each item, in the threads that BLAS has or else on spare cores.

    Meanwhile BLAS has one thread. So if it had one before, the values are the same to the bit.
    """
    items = list(items)
    of_blas = min((each.num_threads for each in _blas().lib_controllers), default=1)
    threads = min(max(of_blas, _spare_cores.get()), len(items))
    if threads < 2 or (of_blas > 1 and len(items) < LEAST_ITEMS):
        return [work(item) for item in items]
    with _one_thread(_blas()), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


@contextmanager
def spare_cores(count: int) -> Iterator[None]:
    """Let `in_parallel` use this many cores, for a run that has no other beside it."""
    token = _spare_cores.set(count)
    try:
        yield
    finally:
        _spare_cores.reset(token)


def without_scipys_threads() -> AbstractContextManager[None]:
    """For a loop that alternates between NumPy's BLAS and SciPy's, and needs only NumPy's threads.

    Their wheels each have a copy of the library, whose idle threads hold up the other's.
    """
    paths = [each.filepath for each in _blas().lib_controllers]
    scipys = [path for path in paths if Path(path).parent.name == "scipy.libs"]
    return _one_thread(_blas().select(filepath=scipys))


@contextmanager
def _one_thread(libraries: ThreadpoolController) -> Iterator[None]:
    """Limit the libraries, unless another thread is in charge of them. It never waits."""
    with ExitStack() as stack:
        if BLAS_LOCK.acquire(blocking=False):
            stack.callback(BLAS_LOCK.release)
            stack.enter_context(libraries.limit(limits=1))
        yield


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
