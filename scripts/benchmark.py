"""Speed and memory, as ratios from one run. Needs the real data, and skada for `peers`.

Usage: python scripts/benchmark.py [sweeps] [peers] [methods] [large] [scaling]
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
import psutil
from tabulate import tabulate

import dasuite
from dasuite.data.catalogue import DECAF, SURF
from dasuite.data.named import obtain
from dasuite.methods.registry import BUILT_IN

DASUITE = [sys.executable, "-m", "dasuite"]
PLAIN_JDA = [sys.executable, str(Path(__file__).resolve().with_name("plain_jda.py"))]
SWEEP_TARGETS = {"all12": 9, "jda_grid": 1, "leaderboard": 0.5, "multi_source": 0.5}

Line = dict[str, object]


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median of `repeats` timings."""
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        timings.append(time.perf_counter() - start)
    return float(np.median(timings))


def call(command: Sequence[str], **environment: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise click.ClickException(f"{' '.join(command)} failed: {done.stderr}")
    return done.stdout


def watched(command: Sequence[str]) -> tuple[float, float]:
    """Seconds, and the peak megabytes of a command with its workers, shared pages counted once."""
    peak, start = 0, time.perf_counter()
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [each.memory_full_info() for each in (process, *process.children())]
                peak = max(peak, sum(getattr(each, "pss", each.rss) for each in family))
            time.sleep(0.02 + (time.perf_counter() - start) / 100)
    if process.returncode:
        raise click.ClickException(f"{' '.join(command)} failed")
    return time.perf_counter() - start, peak / 1e6


def generate(rows: int, width: int = 800, classes: int = 10) -> tuple[str, str]:
    """Two files of word counts with a falling spectrum and a shift between them."""
    rng = np.random.default_rng(rows)
    topics = rng.normal(size=(60, width)) / np.sqrt(np.arange(1, 61))[:, None] / 3
    centres, names = rng.normal(size=(classes, 60)) / 2, []
    for side in ("source", "target"):
        labels = rng.integers(classes, size=rows)
        mixtures = centres[labels] + rng.normal(size=60) / 3 + rng.normal(size=(rows, 60))
        counts = rng.poisson(np.exp(mixtures @ topics - 1)).astype(np.uint16)
        names.append(f"{side}{rows}.npz")
        np.savez(names[-1], X=counts, y=labels)
    return names[0], names[1]


def sweeps() -> Iterator[Line]:
    """Whole commands against the plain JDA."""
    plain = [*PLAIN_JDA, *(f"data/{dataset.file}" for dataset in SURF)]
    answers: list[str] = []
    yardstick = seconds(lambda: answers.extend(call(plain, OPENBLAS_NUM_THREADS="1").split()), 3)
    if answers[:12] != [f"{record.accuracy:.2f}" for record in dasuite.sweep("all12", ["jda"])]:
        raise click.ClickException("the plain JDA and ours disagree")
    yield {"Command": "plain SciPy JDA (Y)", "Seconds": yardstick, "Y / time": 1.0}
    for config, target in SWEEP_TARGETS.items():
        command = [*DASUITE, "sweep", config]
        taken = seconds(partial(call, command), 9 if target > 1 else 1)
        line = {"Command": f"sweep {config}", "Seconds": taken, "Y / time": yardstick / taken}
        yield line | {"Target": target, "Peak MB": round(watched(command)[1])}
    stored = [*DASUITE, "sweep", "leaderboard", "--out", "results"]
    call(stored)
    yield {"Command": "sweep leaderboard, stored", "Seconds": seconds(partial(call, stored), 3)}
    yield {"Command": "--help", "Seconds": seconds(partial(call, [*DASUITE, "--help"]), 3)}


def peers() -> Iterator[Line]:
    """Fit and predict on C->A in this process, against skada with the same settings."""
    import skada
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.preprocessing import normalize, scale
    from sklearn.svm import SVC

    (xs, ys), (xt, yt) = dasuite.load("caltech"), dasuite.load("amazon")
    xs, xt = scale(normalize(xs, "l1")), scale(normalize(xt, "l1"))
    nearest, svm = KNeighborsClassifier(1), SVC(kernel="linear", C=0.01)
    coral = skada.CORALAdapter(reg=0.5)  # (cov + I) / 2 on z-scored features: our lambda of 1
    cases: list[tuple[str, dict[str, Any], Any, Any]] = [
        (
            "tca",
            {},
            skada.TransferComponentAnalysisAdapter("linear", n_components=30, mu=1),
            nearest,
        ),
        (
            "tjm",
            {},
            skada.TransferJointMatchingAdapter(20, tradeoff=1, max_iter=10, kernel="linear", tol=0),
            nearest,
        ),
        ("sa", {}, skada.SubspaceAlignmentAdapter(n_components=30), nearest),
        ("coral", {"c": 0.01, "similarity": False}, coral, svm),
        ("coral", {"classifier": "nn"}, coral, nearest),
    ]
    for name, params, adapter, classifier in cases:
        source, target = (normalize(xs), normalize(xt)) if name in ("tca", "tjm") else (xs, xt)
        ours = partial(dasuite.run, name, source, ys, target, preprocess="none", **params)
        theirs = partial(
            fit_and_predict, skada.make_da_pipeline(adapter, classifier), source, ys, target
        )
        scores = [100 * np.mean(found == yt) for found in (ours().predictions, theirs())]
        timings = [seconds(ours, 5), seconds(theirs, 5)]
        header = ["Method", "Ours (s)", "skada (s)", "Speed-up", "Ours (%)", "skada (%)"]
        label = " ".join([name, *(f"{key}={value}" for key, value in params.items())])
        yield dict(zip(header, [label, *timings, timings[1] / timings[0], *scores], strict=True))


def fit_and_predict(pipeline: Any, source: Any, labels: Any, target: Any) -> Any:
    domains = np.repeat([1, -1], [len(source), len(target)])
    masked = np.r_[labels, np.full(len(target), -1)]
    return pipeline.fit(np.vstack([source, target]), masked, sample_domain=domains).predict(target)


def interfaces(method: str, source: str, target: str) -> tuple[float, float, float, float]:
    """Seconds through `run`, `sweep` and Python, and the peak megabytes of `run`."""
    Path("one.yaml").write_text(f"tasks: [{source}->{target}]\nmethods: [{method}]")
    run, peak = watched([*DASUITE, "run", method, "--src", source, "--tgt", target])
    sweep = seconds(partial(call, [*DASUITE, "sweep", "one.yaml"]))
    python = seconds(partial(dasuite.run, method, *dasuite.load(source), *dasuite.load(target)))
    return run, sweep, python, peak


def methods() -> Iterator[Line]:
    """Every method at its defaults, in seconds, on SURF (C->A) and on DeCAF6 (W->D)."""
    pairs = {"SURF": ("caltech", "amazon"), "DeCAF6": ("webcam-decaf6", "dslr-decaf6")}
    for method in BUILT_IN:
        dasuite.run(method, *dasuite.load("demo-thick"), *dasuite.load("demo-noisy"))  # imports
        line: Line = {"Method": method}
        for data, pair in pairs.items():
            columns = (f"{data} {interface}" for interface in ("run", "sweep", "Python"))
            line |= dict(zip(columns, interfaces(method, *pair), strict=False))
        yield line


def large() -> Iterator[Line]:
    """Every method at its defaults, in seconds, on 10,000 + 10,000 generated rows of width 800."""
    pair = generate(10_000)
    for method in BUILT_IN:
        run, sweep, python, peak = interfaces(method, *pair)
        yield {
            "Method": method,
            "run": run,
            "sweep": sweep,
            "Python": python,
            "Peak MB": round(peak),
        }


def scaling() -> Iterator[Line]:
    """Linear `jda` as the rows double, with the neighbour search's time set apart."""
    from cProfile import Profile
    from pstats import Stats

    for rows in (6250, 12_500, 25_000):
        source, target = generate(rows)
        taken, peak = watched([*DASUITE, "run", "jda", "--src", source, "--tgt", target])
        arrays = *dasuite.load(source), *dasuite.load(target)
        with Profile() as profile:
            dasuite.run("jda", *arrays)
        stats = Stats(profile).get_stats_profile()
        search = stats.func_profiles["_screened"].cumtime
        line = {"Rows per domain": rows, "run (s)": taken, "Peak MB": round(peak)}
        yield line | {"Search (s)": search, "The rest (s)": stats.total_tt - search}


PARTS = {part.__name__: part for part in (sweeps, peers, methods, large, scaling)}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts: tuple[str, ...]) -> None:
    """Print a Markdown table for each of PARTS, or for them all."""
    files = {dataset.file: obtain(dataset, None)[0].resolve() for dataset in (*SURF, *DECAF)}
    with TemporaryDirectory() as folder, chdir(folder):
        Path("data").mkdir()
        for name, path in files.items():
            Path("data", name).symlink_to(path)
        for name in parts or PARTS:
            table = tabulate(list(PARTS[name]()), "keys", "pipe", floatfmt=".2f")
            click.echo(f"{PARTS[name].__doc__}\n\n{table}\n")


if __name__ == "__main__":
    main()
