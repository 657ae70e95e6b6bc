"""Each method's time, on real tasks and on generated ones that are large in some direction."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import dasuite
from benchmarking.bench import (
    DASUITE,
    Bench,
    Line,
    Measured,
    label,
    measure,
    run_command,
    seconds,
)
from benchmarking.inputs import generated, office31_pair

OFFICE31_METHODS = "svm tca jda tjm jgsa coral easytl ot meda tpn aelm pa covboost loop"
SMALL_TASKS = {"SURF": ("caltech", "amazon"), "DeCAF6": ("webcam-decaf6", "dslr-decaf6")}
LARGE = (10_000, 800, 10)  # rows of each domain, width and classes
MANY_CLASSES = (3450, 512, 345)
OTHER_LARGE_TASKS = [
    ("svm", {}, MANY_CLASSES),
    ("coral", {}, MANY_CLASSES),
    ("jda", {"kernel": "rbf"}, (2500, 800, 10)),
]


def office31(bench: Bench) -> Iterator[Line]:
    """Whole `run` commands on Office-31: 2,817 + 795 rows of width 2,048, in 31 classes."""
    task, pair = office31_pair(bench)
    methods = bench.methods(OFFICE31_METHODS.split())
    checkouts = {"Ours": {}}
    if bench.against:
        checkouts["Other"] = bench.other_checkout
    for environment in checkouts.values():  # so that no timing includes a first read of the files
        measure(run_command("nn", pair), **environment)
    for preprocess in ("l2", "sum,zscore") if methods else ():
        lines: list[dict[str, float]] = []
        heading = {"Task": task, "Preprocess": preprocess}
        for method in methods:
            command = run_command(method, pair, "--preprocess", preprocess, "--format", "json")
            done = {name: measure(command, **values) for name, values in checkouts.items()}
            lines.append({f"{name} (s)": each.seconds for name, each in done.items()})
            if bench.against:
                lines[-1]["Speed-up"] = done["Other"].seconds / done["Ours"].seconds
            accuracies = {f"{name} (%)": each.accuracy for name, each in done.items()}
            yield heading | {"Method": method} | accuracies | lines[-1]
        means = {column: geometric_mean(line[column] for line in lines) for column in lines[0]}
        yield heading | {"Method": f"geometric mean of {len(lines)}"} | means


def methods(bench: Bench) -> Iterator[Line]:
    """Every method at its defaults, in seconds, on SURF (C->A) and on DeCAF6 (W->D)."""
    for method in bench.methods():
        dasuite.run(method, *dasuite.load("demo-thick"), *dasuite.load("demo-noisy"))  # imports
        line: Line = {"Method": method}
        for data, (source, target) in SMALL_TASKS.items():
            sweep = ["sweep", "all12", "--method", method, "--src", source, "--tgt", target]
            arrays = *dasuite.load(source), *dasuite.load(target)
            line[f"{data} run"] = measure(run_command(method, (source, target))).seconds
            line[f"{data} sweep"] = measure([*DASUITE, *sweep]).seconds
            line[f"{data} Python"] = seconds(partial(dasuite.run, method, *arrays))
        yield line


def large(bench: Bench) -> Iterator[Line]:
    """Whole `run` commands on generated rows, by default 10,000 + 10,000 of width 800."""
    for method, params, shape in [
        (each, {}, LARGE) for each in bench.methods()
    ] + OTHER_LARGE_TASKS:
        if bench.wants(method):
            options = [f"--{key}={value}" for key, value in params.items()]
            done = _run_generated(bench, method, shape, *options)
            line: Line = {"Method": label(method, params)}
            line |= dict(zip(("Rows a side", "Width", "Classes"), shape, strict=True))
            line |= {"Seconds": done.seconds, "Peak MB": done.megabytes}
            if bench.against:
                other = _run_generated(bench, method, shape, *options, **bench.other_checkout)
                line |= {"Other (s)": other.seconds, "Speed-up": other.seconds / done.seconds}
            yield line


def scaling(bench: Bench) -> Iterator[Line]:
    """Whole `run` commands of linear `jda` as the rows double, at width 800."""
    before = None
    for rows in (6250, 12_500, 25_000) if bench.wants("jda") else ():
        done = _run_generated(bench, "jda", (rows, *LARGE[1:]))
        yield {
            "Rows a side": rows,
            "Seconds": done.seconds,
            "Time's growth": before and done.seconds / before.seconds,
            "Peak MB": done.megabytes,
            "Memory's growth": before and done.megabytes / before.megabytes,
        }
        before = done


def _run_generated(
    bench: Bench, method: str, shape: tuple[int, ...], *options: str, **environment: str
) -> Measured:
    rows, width, classes = shape
    pair = generated(bench, (rows, rows), width, classes)
    command = run_command(method, pair, "--preprocess", "sum,zscore", *options)
    return measure(command, watch=True, **environment)
