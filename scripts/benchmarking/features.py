"""Everything besides the methods themselves, on small input and on ten times as much."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas
from scipy import sparse

import dasuite
from benchmarking.bench import DASUITE, Bench, Line, measure, run_command, seconds
from benchmarking.inputs import generated, word_counts

DISTINCT_ROWS = 1000  # a long CSV file repeats this many, which is far quicker to write
SPARSE_WIDTH, WORDS_PER_ROW = 206_908, 100
PROTOCOLS: list[dict[str, Any]] = [
    {},
    {"shots": 3},
    {"label_shift": 0.5},
    {"open_set": True},
    {"holdout": 0.2},
    {"equal_priors": True},
]
RULES = ("entropy", "snd", "mixval", "iw-cv", "dev")


def features(bench: Bench) -> Iterator[Line]:
    """Seconds through the command line and through Python, and the command's peak memory."""
    if not bench.only:
        yield from _reading(bench)
        yield from _choosing(bench)
        yield from _protocols(bench)
        yield from _selecting(bench)
        yield from _texts(bench)
        yield from _reporting(bench)
    for method in bench.only or ("jda",):
        yield from _trials(method)
        yield from _predicting(bench, method)
        yield from _sparse_rows(bench, method)


def _reading(bench: Bench) -> Iterator[Line]:
    for rows in (1000, 50_000):
        values = np.random.default_rng(0).normal(size=(DISTINCT_ROWS, 800))
        path = _csv(bench.folder / "read.csv", values, rows, np.arange(DISTINCT_ROWS) % 10)
        ours = seconds(partial(dasuite.load, path), 3)
        theirs = seconds(partial(np.loadtxt, path, delimiter=",", skiprows=1), 3)
        target = f"numpy.loadtxt: {theirs:.2f} s"
        yield _line("read CSV", f"{rows:,} x 800", target=target) | {"Python (s)": ours}


def _choosing(bench: Bench) -> Iterator[Line]:
    for rows, target in ((200, None), (2000, "20 s")):
        source, unlabelled = generated(bench, (rows, rows))
        keys = {"src": source, "tgt": unlabelled, "predictions": str(bench.folder / "chosen.csv")}
        command = [*DASUITE, "sweep", "choose", *_options(keys), "--tgt-labels=none"]
        python = partial(dasuite.sweep, "choose", **keys, tgt_labels="none")
        yield _line("sweep choose", f"{rows:,} + {rows:,} x 800", command, python, target)


def _protocols(bench: Bench) -> Iterator[Line]:
    """Options of `loop` on the user's own files, and `suggest`."""
    for rows in (200, 2000):
        (source, target), size = generated(bench, (rows, rows)), f"{rows:,} + {rows:,} x 800"
        for keys in PROTOCOLS:
            yield _each_interface("loop", source, target, size, keys)
        command = [*DASUITE, "suggest", "--src", source, "--tgt", target, "--tgt-labels=none"]
        python = partial(dasuite.suggest, source, None, target, tgt_labels="none")
        yield _line("suggest", size, command, python)


def _selecting(bench: Bench) -> Iterator[Line]:
    for rows in (200, 2000):
        (source, target), size = generated(bench, (rows, rows)), f"{rows:,} + {rows:,} x 800"
        for rule in RULES:
            keys = {"src": source, "tgt": target, "select": rule}
            command = [*DASUITE, "sweep", "jda_grid", *_options(keys)]
            python = partial(dasuite.sweep, "jda_grid", **keys)
            yield _line(f"sweep jda_grid --select={rule}", size, command, python)


def _texts(bench: Bench) -> Iterator[Line]:
    """Sentences of made-up words, whose frequencies follow Zipf's law and the class."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(each) for each in rng.choice(list(ascii_lowercase), (5000, 6))])
    for rows in (1000, 10_000):
        source, target = (str(bench.folder / f"{side}-texts.csv") for side in ("source", "target"))
        for path in (source, target):
            labels = rng.integers(2, size=rows)
            drawn = (len(words) ** rng.random((rows, 20))).astype(int) - labels[:, None]
            texts = [" ".join(each) for each in words[drawn]]
            pandas.DataFrame({"text": texts, "label": labels}).to_csv(path, index=False)
        yield _each_interface("loop", source, target, f"{rows:,} + {rows:,} texts", {})


def _each_interface(method: str, source: str, target: str, size: str, keys: dict[str, Any]) -> Line:
    options = _options(keys)
    command = run_command(method, (source, target), *options)
    python = partial(dasuite.run, method, source, None, target, **keys)
    sweep = [*DASUITE, "sweep", "all12", "--method", method, "--src", source, "--tgt", target]
    line = _line(" ".join(["run", method, *options]), size, command, python)
    return line | {"As a sweep (s)": measure([*sweep, *options]).seconds}


def _options(keys: dict[str, Any]) -> list[str]:
    return [
        f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
        for key, value in keys.items()
    ]


def _reporting(bench: Bench) -> Iterator[Line]:
    """Embeddings of one task, and tables and figures of a list of shots."""
    for rows in (200, 2000):
        source, target = generated(bench, (rows, rows))
        command = [*DASUITE, "sweep", "all12", "--src", source, "--tgt", target, "--embeddings"]
        python = partial(dasuite.sweep, "all12", src=source, tgt=target, embeddings=True)
        yield _line("sweep all12 --embeddings", f"{rows:,} + {rows:,} x 800", command, python)
    for trials in (5, 50):
        folder = str(bench.folder / f"shots-{trials}")
        records = dasuite.sweep("demo", ["nn", "sa"], shots=[1, 3], trials=trials, out=folder)
        for options in (
            ["--format=latex"],
            ["--format=html"],
            ["--table=classes"],
            ["--figure=protocol", f"--plot={folder}.pdf"],
            ["--figure=confusion", f"--plot={folder}.pdf"],
        ):
            command = [*DASUITE, "report", folder, *options]
            yield _line(f"report {options[0]}", f"{len(records):,} runs", command)


def _trials(method: str) -> Iterator[Line]:
    pair = "caltech", "amazon"
    for trials, jobs in ((1, 1), (20, 1), (20, os.cpu_count())):
        keys = {"source_per_class": 20, "trials": trials, "jobs": jobs}
        python = partial(dasuite.run, method, pair[0], None, pair[1], **keys)
        command = run_command(method, pair, *_options(keys))
        yield _line(f"run {method} --trials {trials}", f"SURF C->A, --jobs {jobs}", command, python)


def _predicting(bench: Bench, method: str) -> Iterator[Line]:
    (xs, ys), (xt, yt) = word_counts((DISTINCT_ROWS, DISTINCT_ROWS), 50, 10)
    source = _csv(bench.folder / "source.csv", xs, len(xs), ys)
    target = _csv(bench.folder / "target.csv", xt, len(xt), yt)
    model = str(bench.folder / "model.npz")
    command = run_command(method, (source, target), "--save-model", model)
    python = partial(dasuite.run, method, source, None, target, save_model=model)
    yield _line(f"run {method} --save-model", "1,000 + 1,000 x 50", command, python)
    for rows in (1000, 100_000, 1_000_000):
        new = _csv(bench.folder / "new.csv", xt, rows)
        command = [*DASUITE, "predict", model, new, f"--predictions={bench.folder / 'labels.csv'}"]
        in_memory = np.tile(xt, (rows // len(xt), 1))
        python = partial(dasuite.load_model(model).predict, in_memory)
        yield _line("predict", f"{rows:,} x 50", command, python, "bounded memory")


def _sparse_rows(bench: Bench, method: str) -> Iterator[Line]:
    from sklearn.datasets import dump_svmlight_file

    for rows, target in ((125, None), (1250, "2,000 MB")):
        rng, arrays, pair = np.random.default_rng(0), [], []
        for side in ("source", "target"):
            labels = np.arange(rows) % 2
            # Zipf's law, and a vocabulary shifted by the class. The last word fixes the width.
            words = SPARSE_WIDTH ** rng.random((rows, WORDS_PER_ROW)) + 20 * labels[:, None]
            words = np.minimum(words, SPARSE_WIDTH - 1).astype(np.int32)
            words[0, 0] = SPARSE_WIDTH - 1
            places = np.arange(rows, dtype=np.int32).repeat(WORDS_PER_ROW), words.ravel()
            arrays += [sparse.csr_array((np.ones(words.size), places)), labels]
            pair.append(str(bench.folder / f"{side}.libsvm"))
            dump_svmlight_file(*arrays[-2:], pair[-1], zero_based=False)
        size, python = f"{2 * rows:,} x {SPARSE_WIDTH:,}", partial(dasuite.run, method, *arrays)
        yield _line(f"run {method}, sparse", size, run_command(method, pair), python, target)


def _line(
    what: str, size: str, command: Sequence[str] = (), python: Any = None, target: str | None = None
) -> Line:
    done = measure(command, watch=True) if command else None
    return {
        "What": what,
        "Input": size,
        "Command (s)": done and done.seconds,
        "Peak MB": done and done.megabytes,
        "Python (s)": python and seconds(python),
        "Target": target,
    }


def _csv(path: Path, values: Any, rows: int, labels: Any = None) -> str:
    """`values` repeated to make `rows`, under headings."""
    headings = [f"x{column}" for column in range(values.shape[1])]
    if labels is not None:
        values, headings = np.c_[values, labels], [*headings, "label"]
    block = BytesIO()
    np.savetxt(block, values, fmt="%.6g", delimiter=",")
    with path.open("wb") as file:
        file.write(f"{','.join(headings)}\n".encode())
        file.writelines([block.getvalue()] * (rows // len(values)))
    return str(path)
