"""Work that runs on the same domains have in common, such as an eigenbasis."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from threading import Lock
from types import ModuleType
from typing import Any, TypeVar, TypeVarTuple

import numpy as np
from xxhash import xxh3_128_digest

from dasuite.arrays import AnyArray, Indices, Matrix, fingerprint, read_only

Arguments = TypeVarTuple("Arguments")
Value = TypeVar("Value")

LEAST_BYTES, MOST_BYTES = 200_000_000, 1_000_000_000
COPIES_OF_THE_DATA = 8  # room for the bases of several methods, each about two copies


def capacity(data_bytes: int) -> int:
    """The most that a cache holds of work on this much data."""
    return min(max(COPIES_OF_THE_DATA * data_bytes, LEAST_BYTES), MOST_BYTES)


class Cache:
    """Results of pure functions, keyed on their arguments' content.

    Every array in a result is read-only, since a run that wrote to one would spoil the later runs.
    Without a `limit` in bytes, it holds the `capacity` for the largest arguments that it has seen.
    """

    def __init__(self, limit: int | None = None) -> None:
        self._limit = limit
        self._data_bytes = 0
        # Each result and the seconds that it took, the least recently used first.
        self._entries: dict[Hashable, tuple[Any, float]] = {}
        self._reused: dict[Hashable, float] = {}  # seconds saved by key; 0 for this run's own work
        self._lock = Lock()  # a method may work on its two domains in two threads

    def begin_run(self) -> None:
        self._reused = {}

    @property
    def reused_seconds(self) -> float:
        """How much longer the run would have taken so far, had it begun with an empty cache."""
        return sum(self._reused.values())

    def __call__(self, function: Callable[[*Arguments], Value], *arguments: *Arguments) -> Value:
        # A result may hold its arguments, and the caller's own arrays must stay writable.
        views: Any = [read_only(x) if isinstance(x, np.ndarray) else x for x in arguments]
        key = (function, *map(fingerprint, arguments))
        return self._result(key, lambda: function(*views), arguments)

    def in_any_order(
        self,
        function: Callable[[Matrix, *Arguments], Value],
        parts: Sequence[Matrix],
        *options: *Arguments,
    ) -> tuple[Value, Indices]:
        """Apply `function` to the rows of all `parts`, sorted by their content.

        So a task shares the work with its reverse, and with any shuffle of either domain. With the
        result comes each row's place among the sorted ones.
        """
        rows = (row for part in parts for row in np.ascontiguousarray(part))
        checksums = np.array([xxh3_128_digest(row) for row in rows])
        order = np.argsort(checksums)
        key = (function, fingerprint(checksums[order], *options))
        result = self._result(key, lambda: function(np.vstack(parts)[order], *options), parts)
        return result, np.argsort(order)

    def _result(self, key: Hashable, work: Callable[[], Value], data: object) -> Value:
        start, known = time.perf_counter(), self._entries.get(key)
        value, seconds = entry = known or (work(), time.perf_counter() - start)
        for array in _arrays_in(value, set()):
            array.flags.writeable = False
        with self._lock:
            self._reused.setdefault(key, seconds if known else 0.0)
            self._entries.pop(key, None)
            self._entries[key] = entry
            if not known:
                self._data_bytes = max(self._data_bytes, _bytes_in(data))
                self._evict()
        return value

    def _evict(self) -> None:
        """Keep the most recent entries that fit, measuring each again as it may have grown."""
        room = capacity(self._data_bytes) if self._limit is None else self._limit
        for key, (value, _) in reversed(list(self._entries.items())):
            size = _bytes_in(value)
            if size <= room:
                room -= size
            else:
                del self._entries[key]

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled model that refers to its task does not take the cache with it."""
        return Cache, (self._limit,)


def _bytes_in(value: object) -> int:
    return sum(array.nbytes for array in _arrays_in(value, set()))


def _arrays_in(value: object, seen: set[int]) -> Iterator[AnyArray]:
    """The arrays in a value, in its items and in its attributes, each once."""
    if id(value) in seen or isinstance(value, type | ModuleType):
        return
    seen.add(id(value))
    if isinstance(value, np.ndarray):
        yield value
        return
    parts = [*getattr(value, "__dict__", {}).values()]
    parts += [getattr(value, name, None) for name in getattr(value, "__slots__", ())]
    if isinstance(value, dict):
        parts += value.values()
    elif isinstance(value, tuple | list):
        parts += value
    for part in parts:
        yield from _arrays_in(part, seen)
