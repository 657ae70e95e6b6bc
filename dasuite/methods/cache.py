"""Work that runs on the same domains have in common, such as an eigenbasis."""

import time
from collections.abc import Callable, Hashable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Lock
from types import ModuleType
from typing import Any, TypeVar, TypeVarTuple, cast

import numpy as np

from dasuite.arrays import fingerprint

Arguments = TypeVarTuple("Arguments")
Value = TypeVar("Value")

LEAST_BYTES, MOST_BYTES = 200_000_000, 1_000_000_000
COPIES_OF_THE_DATA = 8  # room for the bases of several methods, each about two copies


def capacity(data_bytes: int) -> int:
    """The most that a cache holds of work on this much data."""
    return min(max(COPIES_OF_THE_DATA * data_bytes, LEAST_BYTES), MOST_BYTES)


@dataclass
class _Entry:
    value: object = None
    # What this entry took to compute, and what each one that it used took, none counted twice.
    seconds: dict[Hashable, float] = field(default_factory=dict)
    nested_seconds: float = 0.0  # spent inside calls of its own to the cache


_being_computed: ContextVar[_Entry | None] = ContextVar("being_computed", default=None)


class Cache:
    """Results of pure functions, keyed on their arguments' content. Callers must not alter them.

    Without a `limit` in bytes, it holds the `capacity` for the largest arguments that it has seen.
    """

    def __init__(self, limit: int | None = None) -> None:
        self._limit = limit
        self._data_bytes = 0
        self._entries: dict[Hashable, _Entry] = {}  # least recent first
        self._reused: dict[Hashable, float] = {}  # 0 for what this run has computed itself
        self._lock = Lock()  # a method may work on its two domains in two threads

    def begin_run(self) -> None:
        self._reused = {}

    @property
    def reused_seconds(self) -> float:
        """How much longer the run would have taken so far, had it begun with an empty cache."""
        return sum(self._reused.values())

    def __call__(self, function: Callable[[*Arguments], Value], *arguments: *Arguments) -> Value:
        start = time.perf_counter()
        key = (function, *map(_content, arguments))
        known = self._entries.get(key)
        entry = known or _compute(key, lambda: function(*arguments))
        with self._lock:
            self._reused = entry.seconds | self._reused | ({} if known else {key: 0.0})
            self._entries.pop(key, None)
            self._entries[key] = entry
            if not known:
                self._data_bytes = max(self._data_bytes, _bytes_in(arguments, set()))
                self._evict()
        if outer := _being_computed.get():
            outer.seconds |= entry.seconds
            outer.nested_seconds += time.perf_counter() - start
        return cast(Value, entry.value)

    def _evict(self) -> None:
        """Keep the most recent entries that fit. Each is measured anew: lazy attributes grow."""
        room = capacity(self._data_bytes) if self._limit is None else self._limit
        for key, entry in reversed(list(self._entries.items())):
            size = _bytes_in(entry.value, set())
            if size <= room:
                room -= size
            else:
                del self._entries[key]

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled model that refers to its task does not take the cache with it."""
        return Cache, (self._limit,)


def _compute(key: Hashable, work: Callable[[], object]) -> _Entry:
    entry, start = _Entry(), time.perf_counter()
    token = _being_computed.set(entry)
    try:
        entry.value = work()
    finally:
        _being_computed.reset(token)
    entry.seconds[key] = time.perf_counter() - start - entry.nested_seconds
    return entry


def _content(argument: object) -> str:
    """A column-major array is read as it lies: reordering it would cost more than its checksum."""
    if isinstance(argument, np.ndarray) and not argument.flags.c_contiguous:
        return fingerprint("transposed", argument.T)
    return fingerprint(argument)


def _bytes_in(value: object, seen: set[int]) -> int:
    """Of the arrays in a value, its items and its attributes."""
    if id(value) in seen or isinstance(value, type | ModuleType):
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray):
        return value.nbytes
    parts: Iterable[object]
    if isinstance(value, tuple | list):
        parts = value
    else:
        parts = (value if isinstance(value, dict) else getattr(value, "__dict__", {})).values()
    return sum(_bytes_in(part, seen) for part in list(parts))
