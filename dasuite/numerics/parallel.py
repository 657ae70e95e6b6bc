"""Sharing blocks of work among the threads that a large run is allowed.

BLAS's own threads speed up only its products, and thin products poorly. Threads that each take
whole blocks also share the exponentials, sorts and sparse products between them.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  Its BLAS must be loaded before the libraries are listed.
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Value = TypeVar("Value")

LEAST_ITEMS = 4  # With fewer, one thread is left waiting and BLAS's own do better.


def in_parallel(work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """`work` on each item, in as many threads as BLAS has. Meanwhile BLAS has one."""
    items = list(items)
    if len(items) >= LEAST_ITEMS:
        threads = min((each.num_threads for each in _blas().lib_controllers), default=1)
        if threads > 1:
            with _blas().limit(limits=1), ThreadPoolExecutor(min(threads, len(items))) as pool:
                return list(pool.map(work, items))
    return [work(item) for item in items]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
