"""Print a column of the table in docs/tuning.md: how far each rule falls below the oracle."""

import warnings
from statistics import fmean

import click
import numpy as np
import yaml
from study_sets import HELP, Transfer, study_sets
from tabulate import tabulate

from dasuite.experiment.config.loading import load_config
from dasuite.experiment.plan import plan
from dasuite.experiment.rules import SCORERS
from dasuite.experiment.validation import Candidate
from dasuite.methods.cache import Cache
from dasuite.methods.contract import RankWarning


def accuracies(method: object, transfer: Transfer) -> dict[str, float]:
    """The accuracy of the point that each rule selects. The rules share each point's fits."""
    source, _, target, _ = transfer.domains
    config = load_config({"methods": [method]}, src=source, tgt=target, **transfer.options)
    cache, points, scores = Cache(), [], []
    for run in plan(config):
        split = run.split(cache)
        candidate = Candidate(run.method, split.task)
        labels = split.in_file_order(candidate.model.labels)
        points.append(split.scores(labels, ["accuracy"])["accuracy"])
        scores.append([score(candidate) for score in SCORERS.values()])
    chosen = {rule: points[at] for rule, at in zip(SCORERS, np.argmax(scores, axis=0), strict=True)}
    return {"oracle": max(points), **chosen, "a point at random": fmean(points)}


@click.command(help=f"{__doc__}\n\nGRID is a method of a config, in YAML.\n\n{HELP}")
@click.argument("grid")
@click.argument("sets", nargs=-1, required=True)
@click.option("--tasks", default=12, show_default=True, help="Of each set, at most.")
def main(grid: str, sets: tuple[str, ...], tasks: int) -> None:
    warnings.simplefilter("ignore", RankWarning)
    transfers = [each for _, own in study_sets(sets, tasks) for each in own]
    found = [accuracies(yaml.safe_load(grid), transfer) for transfer in transfers]
    means = {rule: fmean(each[rule] for each in found) for rule in found[0]}
    lines = [[rule, mean, means["oracle"] - mean] for rule, mean in means.items()]
    click.echo(tabulate(lines, ["Rule", "Mean", "Below the oracle"], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
