"""Print the table of docs/skada-bench.md: our accuracy under skada-bench's protocol."""

import warnings
from collections.abc import Iterator
from typing import Any

import click
import numpy as np
from skada import source_target_split
from skada.datasets import make_shifted_datasets
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC
from tabulate import tabulate

import dasuite
from dasuite.arrays import AnyArray

Domain = tuple[AnyArray, Any]  # rows and labels

HELD_OUT = 0.2
# Each simulated set's shift, the size that skada's generator is given, and its noise.
SIMULATED = {
    "Covariate": ("covariate_shift", 100, 0.6),
    "Target": ("target_shift", 100, 0.8),
    "Conditional": ("conditional_shift", 100, 0.8),
    "Subspace": ("subspace", 300, 0.4),
}
SETS = [*SIMULATED, "Mushrooms"]
# These are skada-bench's own figures, from its table for selection without target labels.
QUOTED = {
    "Quoted: no adaptation": dict(zip(SETS, [88, 85, 66, 19, 74], strict=True)),
    "Quoted: best of 20 methods": dict(zip(SETS, [89, 86, 82, 58, 87], strict=True)),
}
UNSCALED = {"preprocess": "none"}  # as skada-bench leaves these sets
METHODS: dict[str, tuple[object, dict[str, Any]]] = {
    "RBF SVM": (SVC(), UNSCALED),
    **{name: (name, UNSCALED) for name in ("svm", "logistic", "iw", "em", "coral", "sa", "jda")},
    "loop": ("loop", {}),
    "loop, shift=instrument": ("loop", {"shift": "instrument"}),
}


def simulated(shift: str, size: int, noise: float, seeds: int) -> Iterator[tuple[Domain, Domain]]:
    for seed in range(seeds):
        x, y, domains = make_shifted_datasets(
            n_samples_source=size,
            n_samples_target=size,
            shift=shift,
            noise=noise,
            label="binary",
            center_cov_shift=(-0.4, 3),
            random_state=seed,
        )
        xs, xt, ys, yt = source_target_split(x, y, sample_domain=domains)
        yield (xs, ys), (xt, yt)


def accuracy(name: str, source: Domain, target: Domain, split: int) -> float | None:
    """skada-bench withholds the same share of both domains, and scores the target's."""
    method, options = METHODS[name]
    xs, _, ys, _ = train_test_split(
        *source, test_size=HELD_OUT, stratify=source[1], random_state=split
    )
    return dasuite.run(method, xs, ys, *target, holdout=HELD_OUT, seed=split, **options).accuracy


@click.command(help=__doc__)
@click.option(
    "--mushrooms",
    nargs=2,
    metavar="ENLARGING TAPERING",
    help="A file of one-hot rows and their labels for each shape of stalk.",
)
@click.option(
    "--method", "names", type=click.Choice(list(METHODS)), multiple=True, default=list(METHODS)
)
@click.option("--seeds", default=5, show_default=True, help="Of each simulated set.")
@click.option("--splits", default=5, show_default=True, help="Of each task.")
def main(mushrooms: tuple[str, str] | None, names: list[str], seeds: int, splits: int) -> None:
    warnings.simplefilter("ignore")
    tasks = {name: list(simulated(*settings, seeds)) for name, settings in SIMULATED.items()}
    if mushrooms:
        enlarging, tapering = map(dasuite.load, mushrooms)
        tasks["Mushrooms"] = [(enlarging, tapering), (tapering, enlarging)]
    lines = [[name, *(str(quoted[each]) for each in tasks)] for name, quoted in QUOTED.items()]
    for name in names:
        scores = (
            [accuracy(name, *pair, split) for pair in pairs for split in range(splits)]
            for pairs in tasks.values()
        )
        lines.append([name, *(f"{np.mean(each):.1f}" for each in scores)])
        click.echo(" ".join(lines[-1]), err=True)
    click.echo(tabulate(lines, ["Method", *tasks], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
