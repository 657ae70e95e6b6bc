"""Records with chosen figures, for testing what is done with results without computing any."""

from pathlib import Path

import msgspec
import numpy as np

from dasuite.data.benchmarks import find_benchmark
from dasuite.experiment.records import (
    COUNT_TYPE,
    Provenance,
    Record,
    canonical,
    document,
    pack,
)
from dasuite.experiment.store import Store
from dasuite.report.published import paper_settings
from dasuite.spec import Protocol

PLAIN = ("sum", "zscore")


def record(label="A", accuracy=50.0, task="s->t", **fields):
    source, target = task.split("->")
    protocol = Protocol(**{"preprocess": PLAIN} | fields.pop("protocol", {}))
    defaults = {
        "method": "M",
        "params": {},
        "source": source,
        "sources": source.split("+"),
        "target": target,
        "label": label,
        "status": "ok",
        "accuracy": accuracy,
        "iterations": [accuracy],
        "protocol": protocol,
        "preprocessing": dict.fromkeys((source, target), protocol.preprocess),
        "checksums": {source: source, target: target},
        "code": "first",
    }
    made = Record(**defaults | fields)
    depends_on = (
        label,
        task,
        made.params,
        made.code,
        made.checksums,
        protocol,
        made.trial,
        made.backbone,
    )
    return msgspec.structs.replace(made, key=f"{hash(canonical(*depends_on)):x}")


def unfinished(*arguments, **fields):
    return record(*arguments, **fields | {"accuracy": None, "status": "missing"})


def confused(label, counts, **fields):
    """A record with these lines of a confusion matrix, by the name of the true class."""
    packed = pack(np.array(list(counts.values())), COUNT_TYPE)
    return record(label, classes=list(counts), packed_confusion=packed, **fields)


def row(label, accuracies, **fields):
    """A record on each of as many tasks."""
    return [record(label, float(each), f"s->t{i}", **fields) for i, each in enumerate(accuracies)]


def as_published(name="surf", method="nn", splits="random", **fields):
    """What a method would record if it gave its published row."""
    benchmark = find_benchmark(name)
    (quoted,) = [row for row in benchmark.published if (row.method, row.splits) == (method, splits)]
    trials = 20 if splits == "official" else 1
    protocol = {"preprocess": benchmark.preprocess, "splits": splits, "trials": trials}
    protocol |= fields.pop("protocol", {})
    return [
        record(
            method,
            cell + (-1) ** trial * (trials > 1),
            f"{source.name}->{target.name}",
            **{
                "method": method,
                "params": paper_settings(benchmark, method, splits),
                "benchmark": name,
                "trial": trial,
                "protocol": protocol,
                "known_as": {each.name: each.entry.name for each in (source, target)},
                "checksums": {each.name: each.entry.checksum for each in (source, target)},
            }
            | fields,
        )
        for (source, target), cell in zip(benchmark.pairs, quoted.cells, strict=True)
        for trial in range(protocol["trials"])
    ]


def saved(records, path="r.json"):
    Path(path).write_bytes(msgspec.json.encode(document(records)))
    return path


def swept(*sweeps, folder="out"):
    """A folder in which each list of records was swept by a command of its own."""
    store = Store(Path(folder))
    for records in sweeps:
        planned = [msgspec.structs.replace(r, status="missing", accuracy=None) for r in records]
        store.begin(planned, Provenance())
        for each in records:
            if each.status != "missing":
                store.save(each)
    return folder


def cells(text, name):
    """The words after `name` on each line of a table that begins with it."""
    lines = (line for line in text.splitlines() if line.startswith(f"{name} "))
    return [line.removeprefix(name).split() for line in lines]


def words(text):
    """The text on one line, however it was folded."""
    return " ".join(text.split())
