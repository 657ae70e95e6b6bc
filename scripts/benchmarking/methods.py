"""Each method's time, on real tasks and on generated ones that are large in some direction."""

from collections.abc import Iterator
from functools import cache, partial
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

OFFICE31_METHODS = "svm tca jda tjm jgsa coral easytl ot meda tpn aelm pa covboost"
OFFICE31_TARGET = 2.0
SMALL_TASKS = {"SURF": ("caltech", "amazon"), "DeCAF6": ("webcam-decaf6", "dslr-decaf6")}
LARGE = (10_000, 800, 10)  # rows of each domain, width and classes
MANY_CLASSES = (3450, 512, 345)
# The method, its settings, the task, and the most seconds or megabytes that it should take.
LIMITS = [
    ("meda", {}, LARGE, 20, None),
    ("ot", {}, LARGE, None, 2000),
    ("svm", {}, MANY_CLASSES, 10, None),
    ("coral", {}, MANY_CLASSES, 10, None),
    ("jda", {"kernel": "rbf"}, (2500, 800, 10), 6, None),
]


def office31(bench: Bench) -> Iterator[Line]:
    """Whole `run` commands on Office-31: 2,817 + 795 rows of width 2,048, in 31 classes."""
    task, pair = office31_pair(bench)
    methods = bench.methods(OFFICE31_METHODS.split())
    checkouts = {"Ours": {}}
    if bench.against:
        checkouts["Other"] = {"PYTHONPATH": str(bench.against)}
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
        target = {"Target": OFFICE31_TARGET} if bench.against and not bench.only else {}
        yield heading | {"Method": f"geometric mean of {len(lines)}"} | means | target


def limits(bench: Bench) -> Iterator[Line]:
    """Whole `run` commands at the sizes that have a target, on generated rows."""
    for method, params, shape, most_seconds, most_megabytes in LIMITS:
        if bench.wants(method):
            options = (f"--{key}={value}" for key, value in params.items())
            done = _run_generated(bench, method, shape, *options)
            yield {
                "Method": label(method, params),
                **dict(zip(("Rows a side", "Width", "Classes"), shape, strict=True)),
                "Seconds": done.seconds,
                "Target (s)": most_seconds,
                "Peak MB": done.megabytes,
                "Target (MB)": most_megabytes,
            }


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
    """Whole `run` commands at each method's defaults, on 10,000 + 10,000 rows of width 800."""
    for method in bench.methods():
        done = _run_generated(bench, method, LARGE)
        yield {"Method": method, "Seconds": done.seconds, "Peak MB": done.megabytes}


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


@cache  # `limits` and `large` have runs in common
def _run_generated(bench: Bench, method: str, shape: tuple[int, ...], *options: str) -> Measured:
    rows, width, classes = shape
    pair = generated(bench, (rows, rows), width, classes)
    return measure(run_command(method, pair, "--preprocess", "sum,zscore", *options), watch=True)
