"""What the commands do, from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from dasuite.arrays import AnyArray, Indices, Matrix
from dasuite.data.benchmarks import find_benchmark
from dasuite.data.sources import DomainSource, InMemory, Loading, as_images, locate
from dasuite.errors import InputError
from dasuite.experiment.config.entries import Entry, single_entry, split_keys
from dasuite.experiment.config.sweep_config import (
    load_config,
    outputs_for,
    single_config,
)
from dasuite.experiment.config.yaml_file import as_mapping
from dasuite.experiment.diagnostics import Diagnostics, diagnose
from dasuite.experiment.outputs import check_outputs
from dasuite.experiment.records import Record, mean_trace
from dasuite.experiment.sweep import run_sweep
from dasuite.experiment.tasks import (
    BenchmarkTask,
    Scope,
    benchmark_task,
    transfer_from_arrays,
)
from dasuite.experiment.trials import Trials, run_trials
from dasuite.methods.contract import Method, Model
from dasuite.methods.registry import MethodSpec, find_method
from dasuite.metrics import METRICS
from dasuite.predictor import Predictor
from dasuite.report.exports import write_outputs
from dasuite.report.notebook import SweepResults, result_html, result_text
from dasuite.spec import Domains, Execution, FileOptions, LoadingOptions, Outputs, Side, keys_of

RUN_KEYS = {*keys_of(Domains, FileOptions, LoadingOptions, Outputs), "jobs"} - {"src", "tgt"}


@dataclass(frozen=True)
class Result:
    """Accuracies are percentages averaged over trials; the rest is the first trial's."""

    scores: dict[str, float | None]  # each metric, which is also an attribute, as in `.accuracy`
    score: float | None  # the metric that the option `metric` names
    iterations: list[float]
    predictions: AnyArray  # in the source's own labels
    rows: AnyArray  # the target rows that `predictions` are for: all but any drawn shots
    model: Model  # takes preprocessed rows and gives class numbers, which index `classes`
    predictor: Predictor  # takes raw rows and gives labels
    classes: AnyArray  # with "unknown" last in an open set
    records: list[Record]
    left_out: dict[str, str]  # the columns that are not features, and why
    filled: dict[str, int]  # for each column with missing values, how many were filled
    notes: list[str]  # what the command would print as notes
    _trials: Trials = field(repr=False)

    def __getattr__(self, name: str) -> float | None:
        if name not in METRICS:
            raise AttributeError(f"'Result' object has no attribute '{name}'")
        return self.scores[name]

    def __repr__(self) -> str:
        return result_text(self.records)

    def _repr_html_(self) -> str | None:
        return result_html(self.records)

    @cached_property
    def probabilities(self) -> Matrix:
        """`rows` x `classes`."""
        found = next(self._trials.predictions(with_probabilities=True)).probabilities
        assert found is not None
        return found

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return diagnose(self._trials)

    def predict(self, rows: object, accept_drift: bool = False) -> AnyArray:
        """Labels for new, raw rows of the target's kind, as `Predictor.predict` gives them."""
        return self.predictor.predict(rows, accept_drift)

    def predict_proba(self, rows: object, accept_drift: bool = False) -> Matrix:
        return self.predictor.predict_proba(rows, accept_drift)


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
    """The raw features and labels of one domain. The labels are None if it has none.

    A missing value is NaN, which `run` fills.

    Args:
        domain: A benchmark's domain, the path of a file, or a folder of images.
        data: The folder to search first for a benchmark's files.
        side: Which domain to take from a file that holds both a source and a target.
        benchmark: The benchmark whose domain a bare name such as "amazon" means.
        backbone: The network that turns images into features.
        weights: A file of that network's weights, to use in place of the model hub's.
        device: Where that network runs.
    """
    loading = Loading.of({"data": data, "backbone": backbone, "weights": weights, "device": device})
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
    """Run one method on one task.

    Args:
        method: A name from `dasuite methods`, "file.py:ClassName", or a `Method` class or instance.
        source: An array, a sparse matrix or a DataFrame with a row per sample; or a benchmark's
            domain, or a path. For several sources, give a list of them.
        source_labels: A label for each row, or a list of those for several sources. For a
            DataFrame or a file it may name a column, and None lets dasuite find the labels.
        target: The rows to label. It is a name or a path if `source` is, and otherwise is not.
        target_labels: As `source_labels`. They are used only to score and to draw shots.
        **options: The method's parameters and the options of `dasuite run`, with `_` for `-`, as
            in `dim=30, source_per_class=20`. Write `lambda_` for `lambda`.

    Raises:
        InputError: The input is refused. The message names the cause and the remedy.
    """
    chosen = method if isinstance(method, Method) else find_method(method)
    keys, own = split_keys(
        type(chosen) if isinstance(chosen, Method) else chosen, options, RUN_KEYS
    )
    entry = single_entry(chosen, own)
    # `result.probabilities` is always there, so asking for it needs no file.
    keys["probabilities"] = keys.get("predictions") and keys.get("probabilities")
    outputs = outputs_for(keys, [entry])
    check_outputs(outputs, [entry.method])
    task = _task(entry, (source, source_labels), (target, target_labels), keys)
    jobs = Execution.of(keys).jobs or 1
    trials = run_trials(task, entry, Loading.of(keys), outputs.metric, jobs=jobs)
    write_outputs(outputs, trials)

    first, predictor = trials.first, trials.first.predictor()
    predicted = first.split.predicted(first.labels)

    def mean(metric: str) -> float | None:
        values = [getattr(record, metric) for record in trials.records]
        return None if None in values else fmean(values)

    return Result(
        scores={metric: mean(metric) for metric in METRICS},
        score=mean(outputs.metric),
        iterations=mean_trace(trials.records),
        predictions=predictor.answers[predicted.labels],
        rows=predicted.rows,
        model=first.model,
        predictor=predictor,
        classes=predictor.answers,
        records=trials.records,
        left_out=first.record.left_out,
        filled=first.record.filled,
        notes=first.record.remarks,
        _trials=trials,
    )


def suggest(
    source: object,
    source_labels: object,
    target: object,
    rows: int = 20,
    random: bool = False,
    **options: Any,
) -> Indices:
    """The target's rows that are most worth labelling by hand, as their places from 0.

    Give their labels to `run` as `known_labels={row: label, ...}`.

    Args:
        source: As for `run`.
        source_labels: As for `run`.
        target: As for `run`.
        rows: How many to pick.
        random: Pick them at random, to measure accuracy and not to improve it.
        **options: The options of `dasuite suggest`. With `known_labels`, the next rows are picked.
    """
    from dasuite.experiment import suggestion

    allowed = (RUN_KEYS - {"jobs", *keys_of(Outputs)}) | {*suggestion.PROTOCOL_OPTIONS}
    keys = as_mapping(options, sorted(allowed))
    entry = suggestion.advising_entry(keys)
    task = _task(entry, (source, source_labels), (target, None), keys)
    return suggestion.suggest_rows(task, entry, Loading.of(keys), rows, random).rows


def sweep(
    config: str | Path | Mapping[str, Any],
    methods: Sequence[MethodSpec] = (),
    data: str | Path | None = None,
    jobs: int | None = None,
    out: str | Path | None = None,
    scheduler: str | None = None,
    **keys: Any,
) -> SweepResults:
    """Run a config's methods over its tasks.

    Args:
        config: The path of a YAML file, the name of a shipped config, or a mapping of its keys.
        methods: Methods to run in place of the config's. One that it lists keeps its settings.
        data: The folder to search first for a benchmark's files.
        jobs: How many processes to use; by default, one for each core.
        out: A folder in which to store the results, and from which to reuse stored ones.
        scheduler: The address of a Dask cluster to run on.
        **keys: Any other key of a config, which replaces the config's own. `src`, `tgt` and
            `file` may be DataFrames or arrays, and `src_labels` and `tgt_labels` their labels.

    Returns:
        A record for each method, setting, task and trial. A run that failed has that status.
    """
    loaded = load_config(
        config, methods, data=data, jobs=jobs, out=out, scheduler=scheduler, **_with_sources(keys)
    )
    loaded.check_outputs()
    done = run_sweep(loaded)
    if loaded.outputs.files:
        write_outputs(loaded.outputs, done.chosen())
    return SweepResults(done.records)


def _with_sources(keys: dict[str, Any]) -> dict[str, Any]:
    """The keys, with each array or data frame and its labels wrapped as a domain."""
    keys = dict(keys)

    def wrapped(name: str, rows: Any, labels: Any) -> Any:
        is_rows = len(getattr(rows, "shape", ())) > 1
        return DomainSource(name, held=InMemory(rows, labels)) if is_rows else rows

    for key, name in (("src", "source"), ("tgt", "target"), ("file", "the table")):
        are_apart = not isinstance(keys.get(f"{key}_labels"), str | int | Path | None)
        rows, labels = keys.get(key), keys.pop(f"{key}_labels") if are_apart else None
        if isinstance(rows, list | tuple):
            each = enumerate(zip(rows, labels or [None] * len(rows), strict=True), start=1)
            keys[key] = [wrapped(f"{name}{number}", *given) for number, given in each]
        elif rows is not None:
            keys[key] = wrapped(name, rows, labels)
    return keys


def _task(
    entry: Entry, source: tuple[Any, Any], target: tuple[Any, Any], keys: dict[str, Any]
) -> BenchmarkTask:
    (sources, source_labels), (rows, target_labels) = source, target
    first = sources[0] if isinstance(sources, list | tuple) and sources else sources
    by_name = {isinstance(each, str | Path) for each in (first, rows)}
    if by_name == {True} or keys.get("file") is not None:
        if not all(isinstance(each, str | Path | None) for each in (source_labels, target_labels)):
            raise InputError("the labels of a file are None, or name its column, variable or file")
        named = {
            "src": sources,
            "tgt": rows,
            "src_labels": source_labels,
            "tgt_labels": target_labels,
        }
        config = single_config(entry, named | _with_sources(keys))
        config.check_outputs()
        return config.load_only_task()
    loading = Loading.of(keys)
    if True in by_name or loading.wants_images:
        raise InputError(
            "give both domains as arrays, or both as names or paths, as a backbone needs"
        )
    options = FileOptions(**FileOptions.for_side(keys, "source"))
    transfer = transfer_from_arrays(sources, source_labels, rows, target_labels, options)
    benchmark = keys.get("benchmark")
    scope = Scope(built_in=find_benchmark(benchmark) if benchmark else None)
    return benchmark_task(transfer, scope, image_shape=loading.image_shape)
