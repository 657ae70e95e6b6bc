"""Long tables, from 10,000 rows a domain to a million, against `plain_jda.py`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas

import dasuite
from benchmarking.bench import DASUITE, Bench, Line, measure, run_command, seconds
from benchmarking.sweeps import plain_jda

COLUMNS, CLASSES = 30, 5


def tables(bench: Bench) -> Iterator[Line]:
    """Seconds, with the target unlabelled. A run from CSV also writes its predictions."""
    yardstick = measure(plain_jda(), OPENBLAS_NUM_THREADS="1").seconds
    written, model = str(bench.folder / "labels.csv"), str(bench.folder / "model.npz")
    for rows in (10_000, 100_000, 1_000_000):
        xs, ys, xt = _generated(rows)
        for kind in ("npz", "csv"):
            source = _saved(bench, f"source.{kind}", xs, ys)
            target = _saved(bench, f"target.{kind}", xt, None)
            options = ["--predictions", written, "--save-model", model] if kind == "csv" else []
            jobs = {
                f"run {method}": (
                    run_command(method, (source, target), *options),
                    partial(dasuite.run, method, xs, ys, xt),
                )
                for method in bench.methods(("logistic", "loop"))
            }
            if not bench.only:
                suggest = (*DASUITE, "suggest", "--src", source, "--tgt", target)
                jobs["suggest"] = suggest, partial(dasuite.suggest, xs, ys, xt)
            if kind == "csv" and bench.wants("loop"):
                predict = (*DASUITE, "predict", model, target, "--predictions", written)
                jobs["predict, by loop"] = predict, None
            for what, (command, python) in jobs.items():
                done = measure(command, watch=True)
                yield {
                    "What": what,
                    "Rows": f"{rows:,}",
                    "File": kind,
                    "Command (s)": done.seconds,
                    "Time / yardstick": done.seconds / yardstick,
                    "Peak MB": done.megabytes,
                    "Python (s)": seconds(python) if kind == "npz" else None,
                }


def _generated(rows: int):
    """Classes that overlap, and an offset in the target."""
    rng = np.random.default_rng(0)
    centres, offset = 0.4 * rng.normal(size=(CLASSES, COLUMNS)), 0.6 * rng.normal(size=COLUMNS)
    labels = rng.integers(CLASSES, size=(2, rows))
    xs, xt = centres[labels] + rng.normal(size=(2, rows, COLUMNS))
    return xs, labels[0], xt + offset


def _saved(bench: Bench, name: str, rows: np.ndarray, labels: np.ndarray | None) -> str:
    path, labelled = bench.folder / name, {} if labels is None else {"label": labels}
    if path.suffix == ".npz":
        np.savez(path, X=rows, **labelled)
    else:
        pandas.DataFrame(rows.round(4)).add_prefix("x").assign(**labelled).to_csv(path, index=False)
    return str(path)
