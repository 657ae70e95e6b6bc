"""Print the table of docs/tuning.md: how good the choice of `configs/choose.yaml` is."""

from statistics import fmean

import click
import numpy as np
from study_sets import HELP, Transfer, study_sets
from tabulate import tabulate

import dasuite

COLUMNS = ["Selected", "Average candidate", "Best candidate", "loop"]


def figures(transfer: Transfer) -> list[float]:
    source, _, target, _ = transfer.domains
    records = dasuite.sweep("choose", src=source, tgt=target, jobs=1, **transfer.options)
    (selected,) = (record.accuracy for record in records if record.selected)
    accuracies = [record.accuracy for record in records]
    return [selected, fmean(accuracies), max(accuracies), accuracies[0]]


@click.command(help=f"{__doc__}\n\n{HELP}\nOnly benchmarks and whole files can be swept.")
@click.argument("sets", nargs=-1, required=True)
@click.option("--tasks", default=4, show_default=True, help="Of each set, at most.")
def main(sets: tuple[str, ...], tasks: int) -> None:
    lines = [
        [name, *np.mean([figures(each) for each in transfers], axis=0)]
        for name, transfers in study_sets(sets, tasks)
    ]
    lines.append(["Mean", *np.mean([line[1:] for line in lines], axis=0)])
    click.echo(tabulate(lines, ["Set", *COLUMNS], "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
