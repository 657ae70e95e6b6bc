"""Work that runs on the same domains have in common, such as an eigenbasis."""

from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from typing import Any, TypeVar, TypeVarTuple, cast

import numpy as np

from dasuite.arrays import fingerprint

Arguments = TypeVarTuple("Arguments")
Value = TypeVar("Value")

CACHE_BYTES = 200_000_000


class Cache:
    """Results of pure functions, keyed on their arguments' content. Callers must not alter them."""

    def __init__(self, limit: int = CACHE_BYTES) -> None:
        self._limit = limit
        self._entries: dict[tuple[object, str], tuple[object, int]] = {}  # least recent first

    def __call__(self, function: Callable[[*Arguments], Value], *arguments: *Arguments) -> Value:
        key = (function, fingerprint(*arguments))
        if key in self._entries:
            value, size = self._entries.pop(key)
        else:
            value = function(*arguments)
            size = _bytes_in(value)
        if size <= self._limit:
            self._entries[key] = (value, size)
            while sum(size for _, size in self._entries.values()) > self._limit:
                del self._entries[next(iter(self._entries))]
        return cast(Value, value)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled model that refers to its task does not take the cache with it."""
        return Cache, (self._limit,)


def _bytes_in(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    parts: Iterable[object] = ()
    if is_dataclass(value):
        parts = vars(value).values()
    elif isinstance(value, tuple | list):
        parts = value
    return sum(map(_bytes_in, parts))
