"""What the commands do, from Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dasuite.arrays import AnyArray
from dasuite.data.domain import Domain, make_domain
from dasuite.data.sources import locate
from dasuite.data.variables import Side
from dasuite.errors import InputError
from dasuite.experiment.config.entries import single_entry
from dasuite.experiment.config.sweep_config import load_config
from dasuite.experiment.protocols.transfers import Transfer
from dasuite.experiment.results.records import Record, mean_trace
from dasuite.experiment.single import run_trials
from dasuite.experiment.sweep import run_sweep
from dasuite.methods.contract import Method, Model
from dasuite.methods.registry import find_method


@dataclass(frozen=True)
class Result:
    """Accuracies are percentages averaged over trials; rows and model are the first trial's."""

    accuracy: float | None
    iterations: list[float]
    predictions: AnyArray  # in the source's own labels
    rows: AnyArray  # the target rows that `predictions` are for: all but the shots
    model: Model  # takes preprocessed rows and gives class numbers, which index `classes`
    classes: AnyArray
    records: list[Record]


def load(
    domain: str | Path, data: str | Path | None = None, side: Side = "source"
) -> tuple[AnyArray, AnyArray | None]:
    """The raw features and labels of a named domain or a file."""
    loaded = locate(str(domain)).load(side, _path(data))
    return loaded.features.copy(), loaded.labels


def run(
    method: str | Method | type[Method],
    source: object,
    source_labels: object,
    target: object,
    target_labels: object = None,
    **options: Any,
) -> Result:
    """Run a method on arrays. `options` are its parameters and the protocol's options.

    For several sources, give a list of matrices and a list of label vectors.
    """
    entry = single_entry(find_method(method) if isinstance(method, str) else method, options)
    transfer = Transfer(
        _sources(source, source_labels), make_domain("target", target, target_labels)
    )
    trials = run_trials(transfer, entry)
    first, scored = trials.first, trials.first.split.truth is not None
    traces = mean_trace(trials.records) if scored else []
    return Result(
        accuracy=traces[-1] if traces else None,
        iterations=traces,
        predictions=np.array(first.predictions),
        rows=first.split.rows,
        model=first.model,
        classes=np.array(first.class_names[: first.split.task.classes]),
        records=trials.records,
    )


def sweep(
    config: str | Path,
    methods: Sequence[str] = (),
    data: str | Path | None = None,
    jobs: int | None = None,
    out: str | Path | None = None,
    scheduler: str | None = None,
) -> list[Record]:
    """Run a config, given by path or by name. A failed run is a record with that status."""
    return run_sweep(load_config(config, methods), _path(data), jobs, _path(out), scheduler)


def _path(value: str | Path | None) -> Path | None:
    return None if value is None else Path(value)


def _sources(features: object, labels: object) -> tuple[Domain, ...]:
    if isinstance(features, list | tuple) and features and np.ndim(features[0]) == 2:
        if not isinstance(labels, list | tuple) or len(labels) != len(features):
            raise InputError("there are several sources; give a list with the labels of each")
        pairs = enumerate(zip(features, labels, strict=True), start=1)
        return tuple(make_domain(f"source{number}", *pair) for number, pair in pairs)
    return (make_domain("source", features, labels),)
