"""What the commands do, from Python."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from dasuite.arrays import AnyArray, Indices, Matrix
from dasuite.data.benchmarks import find_benchmark
from dasuite.data.sources import LoadOptions, as_images, locate
from dasuite.errors import InputError
from dasuite.experiment.config.entries import split_keys
from dasuite.experiment.config.loading import load_config, single_config
from dasuite.experiment.config.yaml_file import as_mapping
from dasuite.experiment.diagnostics import Diagnostics, diagnose
from dasuite.experiment.pipeline import run_experiment
from dasuite.experiment.records import Record, mean_trace
from dasuite.experiment.trials import Trials
from dasuite.methods.registry import find_method
from dasuite.metrics import METRICS
from dasuite.report.exports import write_outputs
from dasuite.report.notebook import SweepResults, result_html, result_text
from dasuite.spec import RUN_GROUPS, SUGGEST_KEYS, Outputs, Side, keys_of

RUN_KEYS = {*keys_of(*RUN_GROUPS), "jobs"} - {"src", "tgt"}


class Result:
    """Accuracies are percentages averaged over trials; the rest is the first trial's."""

    def __init__(self, trials: Trials) -> None:
        self._trials, first = trials, trials.first
        self.score = _mean(trials.records, first.record.metric)
        self.iterations = mean_trace(trials.records)
        self.model = first.model  # takes preprocessed rows and gives class numbers
        self.predictor = first.predictor()  # takes raw rows and gives labels
        self.predict, self.predict_proba = self.predictor.predict, self.predictor.predict_proba
        self.classes = self.predictor.answers  # with "unknown" last in an open set
        # The rows of the target that are predicted are all but any drawn shots.
        self.rows, labels, _ = first.split.predicted(first.labels)
        self.predictions = self.classes[labels]
        self.left_out, self.filled = first.record.left_out, first.record.filled

    def __getattr__(self, name: str) -> float | None:
        """Each metric is an attribute, as in `.accuracy`."""
        if name not in METRICS:
            raise AttributeError(f"'Result' object has no attribute '{name}'")
        trials = self._trials
        return _mean(trials.records_with_auc if name == "auc" else trials.records, name)

    def __repr__(self) -> str:
        return result_text(self._trials.records_with_auc)

    def _repr_html_(self) -> str | None:
        return result_html(self._trials.records_with_auc)

    @property
    def scores(self) -> dict[str, float | None]:
        return {metric: getattr(self, metric) for metric in METRICS}

    @cached_property
    def records(self) -> list[Record]:
        """One for each trial."""
        return self._trials.with_all_notes()

    @cached_property
    def probabilities(self) -> Matrix:
        """`rows` x `classes`."""
        found = next(self._trials.predictions(with_probabilities=True)).probabilities
        assert found is not None
        return found

    @cached_property
    def notes(self) -> list[str]:
        """What the command would print as notes."""
        return self._trials.notes()

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return diagnose(self._trials)


def _mean(records: list[Record], metric: str) -> float | None:
    values = [getattr(record, metric) for record in records]
    return None if None in values else fmean(values)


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

    A missing value is NaN, which `run` fills. A domain of text gives its strings.

    Args:
        domain: A benchmark's domain, the path of a file, or a folder of images.
        data: The folder to search first for a benchmark's files.
        side: Which domain to take from a file that holds both a source and a target.
        benchmark: The benchmark whose domain a bare name such as "amazon" means.
        backbone: The network that turns images into features.
        weights: A file of that network's weights, to use in place of the model hub's.
        device: Where that network runs.
    """
    loading = LoadOptions.of(
        {"data": data, "backbone": backbone, "weights": weights, "device": device}
    )
    source = locate(str(domain), within=find_benchmark(benchmark) if benchmark else None)
    loaded = (as_images(source) if loading.has_backbone else source).load(side, loading)
    if loaded.texts and loaded.width > len(loaded.schema.texts):
        raise InputError(f"{loaded.name} has text beside other features; give `run` its path")
    return (loaded.texts.strings if loaded.texts else loaded.features).copy(), loaded.labels


def run(
    method: object,
    source: object,
    source_labels: object,
    target: object,
    target_labels: object = None,
    **options: Any,
) -> Result:
    """Run one method on one task.

    Args:
        method: A name from `dasuite methods`, "file.py:ClassName", a `Method` class or instance,
            or a scikit-learn or skada estimator.
        source: An array, a sparse matrix or a DataFrame with a row per sample; a list of texts;
            a benchmark's domain; or a path. For several sources, give a list of them.
        source_labels: A label for each row, or a list of those for several sources. For a
            DataFrame or a file it may name a column, and None lets dasuite find the labels.
        target: The rows to label, in any of those forms.
        target_labels: As `source_labels`. They are used only to score and to draw shots.
        **options: The method's parameters and the options of `dasuite run`, with `_` for `-`, as
            in `dim=30, source_per_class=20`. Write `lambda_` for `lambda`.

    Raises:
        InputError: The input is refused. The message names the cause and the remedy.
    """
    keys, parameters = split_keys(find_method(method), options, RUN_KEYS)
    # `result.probabilities` is always there, so asking for it needs no file.
    keys["probabilities"] = keys.get("predictions") and keys.get("probabilities")
    keys = _with_labels(keys, src_labels=source_labels, tgt_labels=target_labels)
    config = single_config(method, parameters, src=source, tgt=target, **keys)
    trials = run_experiment(replace(config, from_python=True))
    _write(config.outputs, trials)
    return Result(trials)


def _write(outputs: Outputs, trials: Trials) -> None:
    if outputs.files and trials.source_check.verdict:
        warnings.warn(trials.source_check.verdict, stacklevel=3)
    write_outputs(outputs, trials)


def _with_labels(keys: dict[str, Any], **labels: object) -> dict[str, Any]:
    """Labels may be given by position, or by the keywords that `sweep` has."""
    given = {key: value for key, value in labels.items() if value is not None}
    if twice := [key for key in given if keys.get(key) is not None]:
        raise InputError(f"labels are given both by position and as {twice[0]}; give them once")
    return keys | given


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
    from dasuite.experiment.suggestion import suggest_rows

    keys = _with_labels(as_mapping(options, SUGGEST_KEYS), src_labels=source_labels)
    return suggest_rows(keys | {"src": source, "tgt": target}, rows, random).rows


def sweep(
    config: str | Path | Mapping[str, Any],
    methods: Sequence[object] = (),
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
        config, methods, data=data, jobs=jobs, out=out, scheduler=scheduler, **keys
    )
    trials = run_experiment(loaded)
    if loaded.outputs.files:
        _write(loaded.outputs, trials.chosen())
    return SweepResults(trials.records)
