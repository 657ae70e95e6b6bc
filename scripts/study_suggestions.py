"""What labelling a few target rows is worth to `loop`, as a Markdown table.

It takes the sets that `study_loop.py` takes. The labelled rows count as right.
"""

import warnings
from statistics import fmean

import click
import numpy as np
from study_sets import study_sets
from tabulate import tabulate

import dasuite

FEWEST_TARGET_ROWS = 100
RANDOM_DRAWS = 3


@click.command()
@click.argument("sets", nargs=-1, required=True)
@click.option("--rows", default=20, show_default=True, help="How many to label.")
def main(sets: tuple[str, ...], rows: int) -> None:
    """Print the accuracy with no labels, with random rows' labels and with suggested rows'."""
    warnings.simplefilter("ignore")
    lines = []
    for name, transfers in study_sets(sets, most=1000):
        found = (_accuracies(*transfer, rows) for transfer in transfers)
        if by_task := list(filter(None, found)):
            lines.append([name, len(by_task), *np.mean(by_task, axis=0)])
    lines.append(["Mean", None, *np.mean([line[2:] for line in lines], axis=0)])
    headings = ["Set", "Tasks", "No labels", "Random rows", "Suggested rows"]
    click.echo(tabulate(lines, headings, "pipe", floatfmt=".1f"))


def _accuracies(task: tuple, options: dict, rows: int) -> list[float]:
    plain = dasuite.run("loop", *task, **options)
    truth = dasuite.load(task[2], side="target")[1] if task[3] is None else task[3]
    if len(truth) < FEWEST_TARGET_ROWS:
        return []

    def with_labels(**choice: object) -> float:
        asked = dasuite.suggest(*task[:3], rows=rows, **choice, **options)
        known = {row: truth[row] for row in asked if truth[row] in plain.classes}
        result = dasuite.run("loop", *task, known_labels=known, **options)
        return 100 * np.mean(result.predictions == truth)

    at_random = fmean(with_labels(random=True, seed=seed) for seed in range(RANDOM_DRAWS))
    return [plain.accuracy, at_random, with_labels()]


if __name__ == "__main__":
    main()
