"""What the commands do, from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from dasuite.arrays import AnyArray, Matrix
from dasuite.data.benchmarks import find_benchmark
from dasuite.data.names import Side
from dasuite.data.sources import as_images, locate
from dasuite.errors import InputError
from dasuite.experiment.config.entries import Entry, single_entry, split_keys
from dasuite.experiment.config.sweep_config import (
    LOADING_KEYS,
    load_config,
    loading_of,
    single_config,
)
from dasuite.experiment.config.task_list import COLUMN_KEYS, column_names
from dasuite.experiment.diagnostics import Diagnostics, diagnose
from dasuite.experiment.outputs import OUTPUT_KEYS, Outputs
from dasuite.experiment.protocols.tasks import (
    BenchmarkTask,
    Scope,
    load_tasks,
    place,
    transfer_from_arrays,
)
from dasuite.experiment.results.records import Record, mean_trace
from dasuite.experiment.sweep import run_sweep
from dasuite.experiment.trials import Trials, run_trials
from dasuite.methods.contract import Method, Model
from dasuite.methods.registry import MethodSpec, find_method
from dasuite.predictor import Predictor
from dasuite.report.exports import write_outputs

RUN_KEYS = ("benchmark", "jobs", *COLUMN_KEYS, *LOADING_KEYS, *OUTPUT_KEYS)


@dataclass(frozen=True)
class Result:
    """Accuracies are percentages averaged over trials; the rest is the first trial's."""

    accuracy: float | None
    balanced_accuracy: float | None
    score: float | None  # whichever of those two `metric` names
    iterations: list[float]
    predictions: AnyArray  # in the source's own labels
    rows: AnyArray  # the target rows that `predictions` are for: all but the shots
    model: Model  # takes preprocessed rows and gives class numbers, which index `classes`
    predictor: Predictor  # takes raw rows and gives labels
    classes: AnyArray
    records: list[Record]
    _trials: Trials = field(repr=False)

    @cached_property
    def probabilities(self) -> Matrix:
        """`rows` x `classes`."""
        return self._trials.first.probabilities()

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return diagnose(self._trials)

    def predict(self, rows: object) -> AnyArray:
        """Labels for new, raw rows of the target's kind."""
        return self.predictor.predict(rows)

    def predict_proba(self, rows: object) -> Matrix:
        return self.predictor.predict_proba(rows)


def load(
    domain: str | Path,
    data: str | Path | None = None,
    side: Side = "source",
    *,
    benchmark: str | None = None,
    backbone: str | None = None,
    weights: str | Path | None = None,
    device: str | None = None,
) -> tuple[AnyArray, AnyArray | None]:
    """The raw features and labels of a named domain, a file or a folder of images."""
    loading = loading_of({"data": data, "backbone": backbone, "weights": weights, "device": device})
    source = locate(str(domain), within=find_benchmark(benchmark) if benchmark else None)
    loaded = (as_images(source) if loading.wants_images else source).load(side, loading)
    return loaded.features.copy(), loaded.labels


def run(
    method: str | Method | type[Method],
    source: object,
    source_labels: object,
    target: object,
    target_labels: object = None,
    **options: Any,
) -> Result:
    """Run a method. `options` are its parameters and the options of `dasuite run`.

    The domains are arrays or DataFrames; or else names or paths, whose labels are None or say
    where they are. For several sources, give a list of them and a list of their labels.
    """
    chosen = method if isinstance(method, Method) else find_method(method)
    keys, own = split_keys(
        type(chosen) if isinstance(chosen, Method) else chosen, options, RUN_KEYS
    )
    entry = single_entry(chosen, own)
    # `result.probabilities` is always there, so asking for it needs no file.
    keys["probabilities"] = keys.get("predictions") and keys.get("probabilities")
    outputs = Outputs.of(keys)
    outputs.check([entry.method])
    task = _task(entry, (source, source_labels), (target, target_labels), keys)
    trials = run_trials(task, entry, loading_of(keys).data, jobs=keys.get("jobs") or 1)
    write_outputs(outputs, trials)

    first, predictor = trials.first, trials.first.predictor()
    means = {
        metric: None
        if first.split.truth is None
        else fmean(getattr(r, metric) for r in trials.records)
        for metric in ("accuracy", "balanced_accuracy")
    }
    return Result(
        **means,
        score=means[outputs.metric],
        iterations=mean_trace(trials.records),
        predictions=predictor.classes[first.labels],
        rows=first.split.rows,
        model=first.model,
        predictor=predictor,
        classes=predictor.classes,
        records=trials.records,
        _trials=trials,
    )


def sweep(
    config: str | Path | Mapping[str, Any],
    methods: Sequence[MethodSpec] = (),
    data: str | Path | None = None,
    jobs: int | None = None,
    out: str | Path | None = None,
    scheduler: str | None = None,
    **keys: Any,
) -> list[Record]:
    """Run a config: a path, a shipped one's name or a mapping. `keys` replace its own.

    A failed run is a record with that status.
    """
    loaded = load_config(config, methods, data=data, **keys)
    loaded.check_outputs()
    done = run_sweep(loaded, jobs, None if out is None else Path(out), scheduler)
    if loaded.outputs.files:
        write_outputs(loaded.outputs, done.chosen())
    return done.records


def _task(
    entry: Entry, source: tuple[Any, Any], target: tuple[Any, Any], keys: dict[str, Any]
) -> BenchmarkTask:
    (sources, source_labels), (rows, target_labels) = source, target
    first = sources[0] if isinstance(sources, list | tuple) and sources else sources
    by_name = {isinstance(each, str | Path) for each in (first, rows)}
    if by_name == {True}:
        if not all(isinstance(each, str | Path | None) for each in (source_labels, target_labels)):
            raise InputError("the labels of a file are None, or name its column, variable or file")
        named = {
            "src": sources,
            "tgt": rows,
            "src_labels": source_labels,
            "tgt_labels": target_labels,
        }
        config = single_config(entry, named | keys)
        config.check_outputs()
        (part,) = config.parts
        return load_tasks(part.transfers, part.scope, config.loading)[0]
    if True in by_name or loading_of(keys).wants_images:
        raise InputError(
            "give both domains as arrays, or both as names or paths, as a backbone needs"
        )
    names = column_names(keys, "source")
    transfer = transfer_from_arrays(sources, source_labels, rows, target_labels, names)
    benchmark = keys.get("benchmark")
    return place(transfer, Scope(built_in=find_benchmark(benchmark) if benchmark else None))
