"""Shared work: what is kept, and what it would have cost."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest

from dasuite.methods import cache
from dasuite.methods.cache import Cache
from support import blob_task, last, quick_method


@pytest.fixture
def spend(monkeypatch):
    """A function that takes as long as it is told to, on a clock that nothing else moves."""
    spent = []
    monkeypatch.setattr(cache, "time", SimpleNamespace(perf_counter=lambda: sum(spent)))
    return spent.append


def test_work_from_an_earlier_run_counts_once_and_a_runs_own_not_at_all(spend):
    shared = Cache()
    for seconds in (1, 2, 2):
        shared(spend, seconds)
    assert shared.reused_seconds == 0
    shared.begin_run()
    for seconds in (2, 2, 4, 4):
        shared(spend, seconds)
    assert shared.reused_seconds == 2
    shared.begin_run()
    assert shared.reused_seconds == 0


@pytest.mark.parametrize("wrap", [lambda a: [a], lambda a: {0: a}, lambda a: SimpleNamespace(a=a)])
def test_the_least_recent_entry_makes_room(wrap):
    shared, computed = Cache(limit=250), []

    def zeros(name, size):
        computed.append(name)
        return wrap(np.zeros(size, np.uint8))

    for name in "abacXXacb":
        shared(zeros, name, 300 if name == "X" else 100)
    assert "".join(computed) == "abcXXb"


def test_the_room_grows_with_the_data(monkeypatch):
    monkeypatch.setattr(cache, "LEAST_BYTES", 100)
    shared, rows = Cache(), np.ones((20, 20))
    first = [shared(np.multiply, rows, factor) for factor in range(6)]
    assert all(shared(np.multiply, rows, factor) is first[factor] for factor in range(6))


def test_a_matrix_and_its_transpose_are_told_apart():
    shared, rows = Cache(), np.arange(9.0).reshape(3, 3)
    assert (shared(np.copy, rows) == rows).all() and (shared(np.copy, rows.T) == rows.T).all()


def test_work_on_rows_is_shared_whatever_their_order():
    rng, shared, calls = np.random.default_rng(0), Cache(), []
    first, second = rng.normal(size=(5, 3)), rng.normal(size=(7, 3))[[*range(7), 2]]

    def times(rows, factor):
        calls.append(factor)
        return factor * rows

    for parts in (first, second), (np.asfortranarray(second), rng.permutation(first)):
        found, places = shared.in_any_order(times, parts, 2)
        assert np.array_equal(found[places], 2 * np.vstack(parts))
    shared.in_any_order(times, (first, second), 3)
    shared.in_any_order(times, (first, second[:-1]), 2)
    assert calls == [2, 3, 2]


@pytest.mark.parametrize("name", ["jda", "tjm", "dice", "pca", "spl", "tpn", "gfk", "easytl"])
def test_a_task_and_its_reverse_share_their_work_though_the_targets_are_shuffled(name):
    task, method, rng = blob_task(rows=(10, 10)), quick_method(name), np.random.default_rng(0)
    last(method, replace(task, target=rng.permutation(task.target)))
    reverse = replace(task, source=task.target, target=rng.permutation(task.source))
    task.shared.begin_run()
    cached, alone = last(method, reverse), last(method, replace(reverse, shared=Cache(0)))
    assert task.shared.reused_seconds > 0
    assert all(map(np.array_equal, cached.arrays().values(), alone.arrays().values()))


@dataclass(slots=True)
class Slotted:
    array: np.ndarray


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (lambda a: a, lambda a: a),
        (lambda a: (0, [a]), lambda value: value[1][0]),
        (lambda a: {"key": SimpleNamespace(a=a)}, lambda value: value["key"].a),
        (Slotted, lambda value: value.array),
    ],
)
def test_no_run_can_write_to_a_shared_array(wrap, unwrap):
    shared, rows = Cache(), np.ones(3)
    for function in (lambda x: wrap(2 * x), wrap):
        with pytest.raises(ValueError, match="read-only"):
            unwrap(shared(function, rows))[0] = 0
    assert rows.flags.writeable
