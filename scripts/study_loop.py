"""Print the tables of docs/loop.md: `loop`'s accuracy, and what each of its parts is worth."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import click
import numpy as np
from study_sets import HELP, Transfer, study_sets
from tabulate import tabulate

import dasuite
from dasuite.data.benchmarks import find_benchmark
from dasuite.experiment.validation import final_model
from dasuite.methods.baselines.logistic import Logistic
from dasuite.methods.contract import Method, Model, Task
from dasuite.methods.self_training import loop
from dasuite.methods.self_training.loop import Loop

HUGE = 1e6
# The constants, or parameters, that switch each part off.
PARTS: dict[str, dict[str, Any]] = {
    "Population reading": {"shift": "instrument"},
    "Instrument reading": {"shift": "population"},
    "Overlap": {"even_overlap": 1 / HUGE, "overlap_quantile": 1},
    "Gap": {"even_gap": HUGE},
    "Cross-validation": {"even_gap": 1 / HUGE},
    "Offset": {"offset": False},
    "asinh": {"asinh_scale": 1000},
    "Several views": {"views": 1},
    "Bias coordinate": {"bias_coordinate": 0},
    "Shrinking the nuisance": {"nuisance_shrinkage": 0},
    "Whitening": {"whitening_gain": HUGE},
    "Learning the space again": {"relearn_every": HUGE},
    "Kernel regression": {"landmarks": 1},
    "Nearest rows": {"nearest_weight": 0},
    "Discounting hubs": {"hub_discount": 0},
    "Distrust of the views": {"trusted_smoothing": 1 / HUGE},
    "Graph": {"smooth": 0},
    "Evening out the proportions": {"chance_imbalance": 1 / HUGE},
    "Sharpening": {"sharpening": 1},
    "Pull to the proportions": {"balance": 0},
    "Departure from them": {"largest_departure": 1},
}


def loop_with(settings: dict[str, Any]) -> Loop:
    own = {name: value for name, value in settings.items() if hasattr(Loop.constants, name)}

    class Changed(Loop):
        constants = replace(Loop.constants, **own)

        def fit(self, task: Task) -> Iterator[Model]:
            if settings.get("offset", True):
                yield from super().fit(task)
                return
            with patch.object(loop, "unexplained_offset", lambda rows, *_: 0 * rows[0]):
                yield from super().fit(task)

    return Changed(**{name: settings[name] for name in settings.keys() - own.keys() - {"offset"}})


def accuracies(transfer: Transfer, methods: list[Method]) -> list[float]:
    """The methods are fitted on one task, so that they share what its cache holds."""

    class EachInTurn(Method):
        def fit(self, task: Task) -> Iterator[Model]:
            return (final_model(method, task) for method in methods)

    return dasuite.run(EachInTurn(), *transfer.domains, **transfer.options).iterations


def show(lines: list[list[Any]], headings: list[str]) -> None:
    click.echo(tabulate(lines, headings, "github", floatfmt=".2f") + "\n")


@click.command(help=f"{__doc__}\n\n{HELP}")
@click.argument("sets", nargs=-1, required=True)
@click.option("--tasks", default=100, show_default=True, help="Of each set, at most.")
@click.option("--ablate", is_flag=True, help="Switch each part off in turn.")
@click.option("--part", "parts", multiple=True, type=click.Choice(list(PARTS)), help="Only this.")
def main(sets: tuple[str, ...], tasks: int, ablate: bool, parts: tuple[str, ...]) -> None:
    warnings.simplefilter("ignore")
    parts = parts or (tuple(PARTS) if ablate else ())
    means = {}
    for name, transfers in study_sets(sets, tasks):
        if parts:
            benchmark = transfers[0].options.get("benchmark")
            declared = find_benchmark(benchmark).settings.get("loop", {}) if benchmark else {}
            methods = [loop_with(declared | each) for each in ({}, *map(PARTS.get, parts))]
        else:
            methods = [Loop(), Loop(shift="instrument"), Loop(shift="population"), Logistic()]
        means[name] = np.mean([accuracies(each, methods) for each in transfers], axis=0)
        click.echo(f"{name}: {' '.join(f'{mean:.2f}' for mean in means[name])}", err=True)

    names, table = list(means), np.array(list(means.values()))
    if not parts:
        lines = [[name, *row] for name, row in means.items()] + [["Mean", *table.mean(axis=0)]]
        show(lines, ["Set", "auto", "instrument", "population", "logistic"])
        return
    lines = []
    for part, worth in zip(parts, (table[:, :1] - table[:, 1:]).T, strict=True):
        extremes = [f"{worth[at]:.1f} ({names[at]})" for at in (worth.argmax(), worth.argmin())]
        lines.append([part, worth.mean(), *extremes])
    show(lines, ["Part", "Mean gain", "Largest", "Smallest"])


if __name__ == "__main__":
    main()
