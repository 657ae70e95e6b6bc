"""Print the table of docs/tuning.md: how good the choice of `configs/choose.yaml` is.

Each SET is a benchmark's name, or files joined by commas. A few of each one's tasks are run.
"""

from itertools import permutations
from pathlib import Path
from statistics import fmean

import click
import numpy as np
from tabulate import tabulate

import dasuite
from dasuite.data.benchmarks import NAMES, find_benchmark

COLUMNS = ["Selected", "Average candidate", "Best candidate", "loop"]


def tasks_of(name: str, most: int) -> list[tuple[str, str]]:
    """At most that many, evenly spaced."""
    if name in NAMES:
        pairs = [(source.name, target.name) for source, target in find_benchmark(name).pairs]
    else:
        pairs = list(permutations(name.split(","), 2))
    return [pairs[place] for place in np.unique(np.linspace(0, len(pairs) - 1, most).astype(int))]


def figures(source: str, target: str) -> list[float]:
    records = dasuite.sweep("choose", src=source, tgt=target)
    (selected,) = (record.accuracy for record in records if record.selected)
    accuracies = [record.accuracy for record in records]
    return [selected, fmean(accuracies), max(accuracies), accuracies[0]]


@click.command(help=__doc__)
@click.argument("sets", nargs=-1, required=True)
@click.option("--tasks", default=4, show_default=True, help="Of each set.")
def main(sets: tuple[str, ...], tasks: int) -> None:
    means = [np.mean([figures(*task) for task in tasks_of(name, tasks)], axis=0) for name in sets]
    lines = [[Path(name).name, *mean] for name, mean in zip(sets, means, strict=True)]
    lines.append(["Mean", *np.mean(means, axis=0)])
    click.echo(tabulate(lines, ["Set", *COLUMNS], "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
