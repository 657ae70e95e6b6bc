"""Print the table of docs/loop.md: the accuracy of each of `loop`'s readings, and of `logistic`."""

import warnings

import click
import numpy as np
from study_sets import HELP, Transfer, study_sets
from tabulate import tabulate

import dasuite

COLUMNS = {shift: ("loop", {"shift": shift}) for shift in ("auto", "instrument", "population")}
COLUMNS["logistic"] = ("logistic", {})


def accuracies(transfer: Transfer) -> list[float]:
    return [
        dasuite.run(method, *transfer.domains, **transfer.options, **settings).accuracy
        for method, settings in COLUMNS.values()
    ]


@click.command(help=f"{__doc__}\n\n{HELP}")
@click.argument("sets", nargs=-1, required=True)
@click.option("--tasks", default=100, show_default=True, help="Of each set, at most.")
def main(sets: tuple[str, ...], tasks: int) -> None:
    warnings.simplefilter("ignore")
    means = {}
    for name, transfers in study_sets(sets, tasks):
        means[name] = np.mean([accuracies(each) for each in transfers], axis=0)
        click.echo(f"{name}: {' '.join(f'{mean:.2f}' for mean in means[name])}", err=True)
    means["Mean"] = np.mean(list(means.values()), axis=0)
    lines = [[name, *row] for name, row in means.items()]
    click.echo(tabulate(lines, ["Set", *COLUMNS], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
