"""Each method's peak memory against the estimate by which a task is refused."""

import tracemalloc
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarking.bench import Bench, Line, label
from benchmarking.inputs import word_counts
from dasuite import Method, Size, Task
from dasuite.methods.registry import find_method

Shape = tuple[int, int, int]  # rows of each domain, width and classes

SHAPES: dict[str, Shape] = {
    "Rows": (2500, 200, 5),
    "Square": (1000, 1500, 10),
    "Width": (300, 10_000, 5),
    "Classes": (1725, 128, 345),
}
VARIANTS: dict[str, list[dict[str, Any]]] = {
    "jda": [{"kernel": "rbf"}, {"classifier": "svm"}, {"classifier": "logistic"}],
    "coral": [{"similarity": False}, {"classifier": "nn"}],
    "ot": [{"transport": "class-regularised"}, {"transport": "linear"}],
    "pa": [{"classifier": "svm"}],
    "tpn": [{"kernel": "gaussian", "hidden": 500}],
}
ITERATION_COUNTS = ("iterations", "epochs", "passes", "rounds")
ITERATIONS = 3  # by then a run holds one model while it makes the next
SHOTS = 2
LOOSEST = 3.0
ALLOWANCE = 30e6  # bytes that are not judged: the allocator's and BLAS's own buffers
WORKERS = 2
STATUS = Path("/proc/self/status")


def memory(bench: Bench) -> Iterator[Line]:
    """A fit's peak MB in a fresh process / its estimate, which should be 1 to 3 times the peak."""
    yield {"Method": "(rows a side, width, classes)"} | {k: str(v) for k, v in SHAPES.items()}
    cases = [(name, each) for name in bench.methods() for each in [{}, *VARIANTS.get(name, [])]]
    with ProcessPoolExecutor(WORKERS, get_context("spawn"), max_tasks_per_child=1) as pool:
        pending = [
            {
                column: pool.submit(peak_and_estimate, *case, shape)
                for column, shape in SHAPES.items()
            }
            for case in cases
        ]
        for case, futures in zip(cases, pending, strict=True):
            cells = {
                column: f"failed: {future.exception()}"
                if future.exception()
                else _cell(*future.result())
                for column, future in futures.items()
            }
            yield {"Method": label(*case)} | cells


def peak_and_estimate(name: str, params: dict[str, Any], shape: Shape) -> tuple[int, int]:
    """Bytes beyond the task's own: the larger of what Python traces and what becomes resident."""
    warnings.simplefilter("ignore")  # about the rank of the small task below
    kind = find_method(name)
    short = {each.name: ITERATIONS for each in fields(kind) if each.name in ITERATION_COUNTS}
    method = kind(**short, **params)
    _fit(method, _task(method, (60, 40, 3))[0])  # whatever it imports is not counted
    task, target = _task(method, shape)
    size = Size(len(task.source), *shape, shots=len(task.shots))
    with threadpool_limits(1):
        if STATUS.exists():
            STATUS.with_name("clear_refs").write_text("5")  # resets the high-water mark
        before = _resident_peak()
        tracemalloc.start()
        _fit(method, task, target)
        peak = max(tracemalloc.get_traced_memory()[1], _resident_peak() - before)
    return peak, method.memory(size)


def _fit(method: Method, task: Task, target: Any = None) -> None:
    for model in method.fit(task):
        if target is not None and not len(task.target):
            model.predict(target)


def _task(method: Method, shape: Shape) -> tuple[Task, Any]:
    """A task under the method's own protocol, and the rows to label, which it may be denied."""
    rows, width, classes = shape
    (xs, ys), (xt, yt) = word_counts((rows, rows), width, classes)
    xs, xt = ((x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-9) for x in (xs, xt))
    shots = SHOTS if method.needs.shots else 0
    chosen = np.concatenate([np.flatnonzero(yt == each)[:shots] for each in range(classes)])
    target = np.delete(xt, chosen, axis=0)
    seen = target[:0] if method.needs.target == "hidden" else target
    return Task(xs, ys, np.zeros_like(ys), seen, xt[chosen], yt[chosen]), target


def _resident_peak() -> int:
    """0 outside Linux, where libraries' own allocations then go unseen."""
    words = STATUS.read_text().split() if STATUS.exists() else []
    return 1024 * int(words[words.index("VmHWM:") + 1]) if words else 0


def _cell(peak: int, estimate: int) -> str:
    low, high = peak > estimate + ALLOWANCE, estimate > LOOSEST * peak + ALLOWANCE
    return f"{peak / 1e6:.0f} / {estimate / 1e6:.0f}" + " **low**" * low + " **high**" * high
