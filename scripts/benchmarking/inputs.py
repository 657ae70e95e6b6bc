"""Generated domains, and Office-31's files."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarking.bench import Bench
from dasuite.data.benchmarks import find_benchmark

TOPICS = 60

Labelled = tuple[NDArray[np.uint16], NDArray[np.int64]]


def word_counts(rows: tuple[int, int], width: int, classes: int) -> list[Labelled]:
    """Two domains with classes of equal size, a falling spectrum and a shift between them."""
    rng = np.random.default_rng(rows[0])
    topics = rng.normal(size=(TOPICS, width)) / np.sqrt(np.arange(1, TOPICS + 1))[:, None] / 3
    centres, domains = rng.normal(size=(classes, TOPICS)) / 2, []
    for count in rows:
        labels = rng.permutation(count) % classes
        mixtures = centres[labels] + rng.normal(size=TOPICS) / 3 + rng.normal(size=(count, TOPICS))
        domains.append((rng.poisson(np.exp(mixtures @ topics - 1)).astype(np.uint16), labels))
    return domains


def generated(
    bench: Bench, rows: tuple[int, int], width: int = 800, classes: int = 10
) -> tuple[str, str]:
    """`word_counts` as two files."""
    stem = "-".join(map(str, (*rows, width, classes)))
    source, target = (bench.folder / f"{side}-{stem}.npz" for side in ("source", "target"))
    if not target.exists():
        for path, (counts, labels) in zip(
            (source, target), word_counts(rows, width, classes), strict=True
        ):
            np.savez(path, X=counts, y=labels)
    return str(source), str(target)


def office31_pair(bench: Bench) -> tuple[str, tuple[str, str]]:
    """What to call the task, and its two files: given, found, or generated with their shape."""
    benchmark = find_benchmark("office31")
    amazon, webcam = (member.entry for member in benchmark.pairs[0])
    if bench.office31:
        return "A->W", bench.office31
    folder = Path(os.environ.get("DASUITE_DATA", "data")).expanduser()
    for names in (amazon.file, webcam.file), ("office31*/amazon.npz", "office31*/webcam.npz"):
        source, target = (min(folder.rglob(name), default=None) for name in names)
        if source and target:
            return "A->W", (str(source), str(target))
    return "generated A->W", generated(bench, (amazon.rows, webcam.rows), benchmark.width, 31)
