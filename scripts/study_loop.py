"""Print the tables of docs/loop.md. Needs the named domains, and takes a few minutes.

Usage: python scripts/study_loop.py COIL_1.mat COIL2_vs_COIL1.mat books_400.mat kitchen_400.mat
"""

import sys
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import yaml
from tabulate import tabulate

import dasuite
from dasuite.data.catalogue import DEMO_NAMES, SURF_NAMES
from dasuite.experiment.results.records import Record, canonical, group

STEPS = ("sum,sqrt,zscore", "sum,zscore")
RIVALS = ["loop", "jda", "meda", "nn"]
ABLATIONS: list[dict[str, Any]] = [
    {},
    {"iterations": 1},
    {"trust": 0},
    {"views": 1, "cut": 32},
    {"whiten": 0},
    {"damping": 0},
    {"refit": 9},
    {"target_weight": 0},
    {"leave_out": False},
    {"nearest": 0},
    {"smooth": 0},
    {"even": 0},
    {"balance": 0},
]
GRID = {"cut": [12, 16, 24], "smooth": [0.45, 0.6, 0.75], "balance": [0.5, 1]}
SEEDS = range(3)


def sweep(folder: Path, **config: Any) -> list[Record]:
    (folder / "config.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    return dasuite.sweep(folder / "config.yaml", out=folder / "results")


def mean(records: list[Record]) -> float:
    return fmean(np.nan if record.accuracy is None else record.accuracy for record in records)


def means(folder: Path, **config: Any) -> list[float]:
    by_name = group(sweep(folder, **config), lambda record: record.name)
    return [mean(records) for records in by_name.values()]


def cut_classes(folder: Path, domain: str, seed: list[int], divisor: int) -> str:
    """Write `domain` with a random half of its classes cut down, and return the file's name."""
    (features, labels), rng = dasuite.load(domain), np.random.default_rng(seed)
    assert labels is not None
    kept, classes = np.ones(len(labels), dtype=bool), np.unique(labels)
    for label in rng.permutation(classes)[: len(classes) // 2]:
        rows = rng.permutation(np.flatnonzero(labels == label))
        kept[rows[round(len(rows) / divisor) :]] = False
    name = f"{Path(domain).stem}_{seed[0]}.npz"
    np.savez(folder / name, X=features[kept], y=labels[kept])
    return name


def unbalanced_tasks(folder: Path, domains: Sequence[str], divisor: int) -> list[str]:
    """For each seed, every task among `domains`, its target being cut before preprocessing."""
    tasks = []
    for seed in SEEDS:
        cut = {
            name: cut_classes(folder, name, [seed, i], divisor) for i, name in enumerate(domains)
        }
        tasks += [f"{source}->{cut[target]}" for source, target in permutations(domains, 2)]
    return tasks


def held_out(records: list[Record]) -> float:
    """Each target domain is scored at the grid point that is best on the other three targets."""
    points = group(records, lambda record: canonical(record.params)).values()
    scored = []
    for target in SURF_NAMES:
        best = max(points, key=lambda point: mean([r for r in point if r.target != target]))
        scored += [record for record in best if record.target == target]
    return mean(scored)


def main(folder: Path, coil: Path, coil_reversed: Path, books: Path, kitchen: Path) -> None:
    unbalanced, reviews = unbalanced_tasks(folder, SURF_NAMES, 5), [str(books), str(kitchen)]
    coils = [f"{coil}->{coil}", f"{coil_reversed}->{coil_reversed}"]
    sets: dict[str, dict[str, Any]] = {
        f"SURF, `{steps}`": {"preprocess": steps} for steps in STEPS
    } | {
        "SURF, unbalanced targets": {"tasks": unbalanced},
        "COIL": {"tasks": coils},
        "COIL, no preprocessing": {"tasks": coils, "preprocess": "none"},
        "Reviews": {"domains": reviews},
        "Reviews, unbalanced targets": {"tasks": unbalanced_tasks(folder, reviews, 10)},
        "DeCAF6": {"domains": ["webcam-decaf6", "dslr-decaf6"]},
        "Demo domains": {"domains": list(DEMO_NAMES)},
    }
    lines = [[name, *means(folder, methods=RIVALS, **config)] for name, config in sets.items()]
    print(tabulate(lines, ["Data", *RIVALS], "github", floatfmt=".2f"), end="\n\n")

    methods = [{"loop": settings} for settings in ABLATIONS]
    columns = dict(list(sets.items())[:4]) | {
        "SURF, unbalanced targets": {"tasks": unbalanced[:12]}
    }
    figures = [means(folder, methods=methods, **config) for config in columns.values()]
    names = [
        " ".join(f"`{k}={v}`".lower() for k, v in each.items()) or "None" for each in ABLATIONS
    ]
    print(
        tabulate(zip(names, *figures, strict=True), ["Change", *columns], "github", floatfmt=".2f"),
        end="\n\n",
    )

    for steps in STEPS:
        records = sweep(folder, methods=[{"loop": GRID}], preprocess=steps)
        points = [mean(point) for point in group(records, lambda r: canonical(r.params)).values()]
        print(
            f"{steps}: held out {held_out(records):.2f}; "
            f"grid {min(points):.2f} to {max(points):.2f}"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), *(Path(file).resolve() for file in sys.argv[1:]))
