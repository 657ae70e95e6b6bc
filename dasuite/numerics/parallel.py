"""Sharing blocks of work among the threads that a run is allowed.

BLAS's own threads speed up only its products, and thin products poorly. Threads that each take
whole blocks also share the exponentials, sorts and sparse products between them.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TypeVar

import scipy.linalg  # noqa: F401  Its BLAS must be loaded before the libraries are listed.
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Value = TypeVar("Value")

LEAST_ITEMS = 4  # With fewer, one thread is left waiting and BLAS's own threads do better.

_spare_cores: ContextVar[int] = ContextVar("spare_cores", default=1)


def in_parallel(work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """`work` on each item, in the threads that BLAS has or else on spare cores.

    Meanwhile BLAS has one thread. So if it had one before, the values are the same to the bit.
    """
    items = list(items)
    if len(items) > 1:
        of_blas = _blas_threads()
        threads = min(max(of_blas, _spare_cores.get()), len(items))
        if threads > 1 and (of_blas == 1 or len(items) >= LEAST_ITEMS):
            with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
                return list(pool.map(work, items))
    return [work(item) for item in items]


@contextmanager
def spare_cores(count: int) -> Iterator[None]:
    """Let `in_parallel` use this many cores, for a run that has no other beside it."""
    token = _spare_cores.set(count)
    try:
        yield
    finally:
        _spare_cores.reset(token)


@contextmanager
def without_blas_threads() -> Iterator[None]:
    """Hand BLAS's threads to `in_parallel` for a series of short steps.

    After each product they would keep the cores busy for a while, waiting for the next.
    """
    with spare_cores(max(_blas_threads(), _spare_cores.get())), _blas().limit(limits=1):
        yield


@contextmanager
def without_scipys_threads() -> Iterator[None]:
    """For a loop that alternates between NumPy's BLAS and SciPy's, and needs only NumPy's threads.

    Their wheels each have a copy of the library, whose idle threads hold up the other's.
    """
    paths = [each.filepath for each in _blas().lib_controllers]
    scipys = [path for path in paths if Path(path).parent.name == "scipy.libs"]
    with _blas().select(filepath=scipys).limit(limits=1):
        yield


def _blas_threads() -> int:
    return min((int(each.num_threads) for each in _blas().lib_controllers), default=1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
