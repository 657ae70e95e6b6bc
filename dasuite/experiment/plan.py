"""Planning: every run of an experiment, checked before the first one starts."""

import math
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

import dasuite
from dasuite import memory
from dasuite.arrays import fingerprint
from dasuite.data.named import NotFoundError
from dasuite.declarations import settings
from dasuite.errors import InputError
from dasuite.experiment.class_choice import class_choice, with_class_labels
from dasuite.experiment.code import package_code
from dasuite.experiment.columns import differing_headings
from dasuite.experiment.config.entries import Entry
from dasuite.experiment.config.loading import BenchmarkPlan, Config
from dasuite.experiment.identity import Identity, identity
from dasuite.experiment.pairs import Pair, Preparer
from dasuite.experiment.protocol import (
    official_protocol,
    official_rows,
    official_splits,
    protocol_of,
)
from dasuite.experiment.records import KNOWN_LABELS, Record, canonical
from dasuite.experiment.rules import RULES_ON_THE_SOURCE, SCORERS, Rule
from dasuite.experiment.splits import GivenRows, Split, Trial
from dasuite.experiment.tasks import LoadedTask, load_tasks
from dasuite.methods.cache import Cache
from dasuite.methods.contract import Method, Size
from dasuite.methods.networks.base import NetworkBase
from dasuite.methods.registry import BUILT_IN, code_of, find_method, may_use_torch, plugin_of
from dasuite.methods.rejection import THRESHOLD_TRAIT
from dasuite.metrics import METRICS
from dasuite.spec import Protocol

MAX_RUNS = 200_000
MOST_ROWS_FOR_NN = 10_000


@dataclass(frozen=True, eq=False)
class Run:
    method: Method
    pair: Pair
    size: Size
    record: Record  # with the status `missing` until the run has an outcome
    given: GivenRows | None
    rules: frozenset[Rule]  # by which it is to be scored
    image_shape: tuple[int, ...] | None
    device: str
    with_views: bool
    with_auc: bool
    files: Mapping[str, Path]  # as `LoadedTask` has them

    @property
    def needs_fitting(self) -> bool:
        """A stored outcome will do, unless it lacks the views or the AUC that are asked for."""
        record = self.record
        lacks_auc = record.metric == "auc" and record.auc is None and record.accuracy is not None
        return record.status != "ok" or lacks_auc or (self.with_views and record.before is None)

    @property
    def rules_left(self) -> list[Rule]:
        return [rule for rule in self.rules if rule.name not in self.record.validation_scores]

    @property
    def group(self) -> frozenset[str]:
        """Runs on the same domains, in either direction, can share work.

        Work on one domain alone, such as a baseline's fit, can be shared by any task that has the
        domain. So those runs form one group, unless they have views, which are shared by task.
        """
        by_domain = self.method.shares_by_domain or self.method.needs.target != "required"
        return frozenset(() if by_domain and not self.with_views else self.pair.checksums)

    @property
    def memory(self) -> int:
        return (2 if self.rules else 1) * self.method.memory(self.size)

    def split(self, cache: Cache) -> Split:
        trial = Trial(self.pair, self.record.protocol, self.record.trial, self.given)
        return trial.split(cache, self.image_shape, self.device)

    def require_memory(self) -> None:
        memory.require(
            self.memory,
            f"{self.record.name} on {self.record.task} ({self.size.rows:,} rows of width "
            f"{self.size.width:,})",
            "use fewer rows (source_per_class) or smaller settings; nn, sa, and jda or tca with "
            "the linear or primal kernel need the least",
        )


def plan(config: Config) -> list[Run]:
    """The runs in the order of their records: by benchmark, method, task and trial."""
    count = sum(
        protocol_of(entry).trials * len(each.tasks)
        for each in config.plans
        for entry in each.entries
    )
    if count > MAX_RUNS:
        raise InputError(f"this is {count:,} runs and the limit is {MAX_RUNS:,}; split the sweep")
    targets = {task[-1].name for each in config.plans for task in each.tasks}
    if len(targets) > 1 and config.entries[0].options.get("known_labels"):
        raise InputError("known_labels are those of one target, and there are several; give --tgt")
    planner, runs = Planner(config), dict[Identity, Run]()
    for run in (run for each in config.plans for run in planner.runs_on(each)):
        # A repeat is dropped, as when one entry names the steps that another gets by default.
        if runs.setdefault(identity(run.record), run).record.key != run.record.key:
            raise InputError(
                f"two different runs of {run.record.name} on {run.record.task} would share a cell; "
                "give each method its own `label`, and each domain once"
            )
    return list(runs.values())


class Planner:
    """Makes one config's runs, and does once what several of them need."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.preparer = Preparer(config.trusts_labels)
        self.official_rows = cache(partial(official_rows, data=config.loading.data))
        self.code_of = cache(code_of)

    def runs_on(self, listed: BenchmarkPlan) -> Iterator[Run]:
        load = cache(partial(load_tasks, listed.benchmark, listed.tasks, self.config.loading))
        for entry in listed.entries:
            plugin = plugin_of(entry.method)
            with plugin.active() if plugin else nullcontext():
                entry.method.check()
            if isinstance(entry.method, NetworkBase):
                entry.method.check_device(self.config.loading.device)
            try:
                tasks = load(entry.method.needs.pixels)
            except NotFoundError as error:
                if len(self.config.plans) == 1:
                    raise
                raise InputError(
                    f"{error}, or name the other benchmarks with --benchmark"
                ) from None
            for task in tasks:
                if entry.runs_on(task.listed_under):
                    yield from self._runs(entry, task)
                if self.config.with_baseline and (baseline := _baseline(entry, task)):
                    yield from self._runs(baseline, task)

    def _runs(self, entry: Entry, task: LoadedTask) -> Iterator[Run]:
        protocol = protocol_of(entry)
        pair = self._pair(entry, protocol, task, trial=0)
        protocol = replace(protocol, preprocess=pair.preprocess)
        given: list[GivenRows | None] = [None] * protocol.trials
        paper_settings = task.settings
        if protocol.splits == "official":
            rows = self.official_rows(task)
            protocol = official_protocol(protocol, entry.options.get("trials"), pair, rows)
            given = [*rows[: protocol.trials]]
            paper_settings = {**paper_settings, **official_splits(task)[0].settings}
        if protocol.known_labels:
            protocol, known = _with_known_labels(protocol, task, pair)
            given = [known] * protocol.trials
        entry = entry.with_paper_settings(paper_settings)
        size = Trial(pair, protocol, 0, given[0]).size()
        _check_data(entry, task, pair, size)
        metric = self.config.outputs.metric or ("hos" if protocol.open_set else "accuracy")
        _check_selection(entry, protocol, pair, size, metric)
        rule = entry.select
        is_scored = rule and (rule.score or (rule.name == KNOWN_LABELS and protocol.known_labels))
        # Probabilities can cost as much as a fit, so a sweep of a benchmark finds them on request.
        # A single fit from Python keeps its model, so its AUC can wait until it is read.
        can_wait = self.config.from_python and protocol.trials == 1 and not protocol.holdout
        with_auc = not can_wait and (self.config.is_single or not task.known_as)
        shape = task.image_shape if entry.method.needs.pixels else None
        for trial, trial_rows in enumerate(given):
            if protocol.label_shift or protocol.holdout:  # Each trial has its own target rows.
                pair = self._pair(entry, protocol, task, trial)
                size = Trial(pair, protocol, trial).size()
            yield Run(
                entry.method,
                pair,
                size,
                self._record(entry, protocol, task, pair, trial, shape, metric),
                trial_rows,
                frozenset([rule] if rule and is_scored else []),
                shape,
                self.config.loading.device,
                self.config.execution.embeddings,
                with_auc,
                task.files,
            )

    def _pair(self, entry: Entry, protocol: Protocol, task: LoadedTask, trial: int) -> Pair:
        classes = class_choice(protocol, task, trial)
        return self.preparer.pair(task, _steps(entry), protocol.blind, classes)

    def _record(
        self,
        entry: Entry,
        protocol: Protocol,
        task: LoadedTask,
        pair: Pair,
        trial: int,
        image_shape: tuple[int, ...] | None,
        metric: str,
    ) -> Record:
        method, (*sources, target) = entry.method, pair.names
        code = fingerprint(package_code(), self.code_of(type(method)))
        is_thresholded = protocol.open_set and not method.answers_unknown
        # All that decides the outcome. The data counts by its content, and not by its name.
        deciding = canonical(
            (entry.name, code, settings(method), pair.checksums, image_shape, trial),
            replace(with_class_labels(protocol, task), trials=1, source_per_class=None),
            [protocol.source_limit(name) for name in sources],
            may_use_torch(method) and self.config.loading.device,
        )
        return Record(
            method=entry.name,
            params=settings(method),
            source="+".join(sources),
            target=target,
            sources=sources,
            benchmark=task.benchmark,
            trial=trial,
            status="missing",
            label=entry.label,
            latex=entry.latex,
            inactive=sorted(method.inactive),
            per_benchmark=list(entry.per_benchmark),
            step=method.step,
            tuned=method.tuned,
            traits=[*method.traits, *([THRESHOLD_TRAIT] if is_thresholded else [])],
            grid=entry.grid,
            select=entry.select.name if entry.select else None,
            metric=metric,
            protocol=protocol,
            varied=list(entry.varied),
            classes=task.class_names.shown(pair.encoding.names),
            preprocessing=dict.fromkeys(pair.names, pair.preprocess),
            widths=pair.widths,
            checksums=dict(zip(pair.names, pair.checksums, strict=True)),
            known_as={name: named.entry.name for name, named in task.known_as.items()},
            backbone=dict(task.domains[-1].backbone),
            label_column=task.domains[0].schema.label_heading,
            roles=pair.report.roles,
            left_out=pair.report.left_out,
            filled=pair.report.filled,
            notes=pair.report.notes if self.config.from_python else pair.notes,
            version=dasuite.__version__,
            code=code,
            key=fingerprint(deciding),
        )


def _steps(entry: Entry) -> tuple[str, ...] | None:
    """The preprocessing, or None if the task's default applies."""
    return entry.options.get("preprocess", () if entry.method.needs.pixels else None)


def _with_known_labels(
    protocol: Protocol, task: LoadedTask, pair: Pair
) -> tuple[Protocol, GivenRows]:
    """A record holds the labels themselves, and not the name of their file."""
    from dasuite.data.known_labels import encode_known_labels, read_known_labels

    known = protocol.known_labels or {}
    if isinstance(known, str):
        known = read_known_labels(Path(known).expanduser(), task.domains[-1])
    rows, labels = encode_known_labels(known, pair.encoding, pair.target_rows, protocol.open_set)
    return replace(protocol, known_labels=known), GivenRows(None, rows, labels)


def _baseline(entry: Entry, task: LoadedTask) -> Entry | None:
    """No adaptation on the same splits: 1-NN, or across widths an SVM on the shots alone.

    With no labels to score it by, the baseline is logistic regression, which is the better guide.
    So it is for a large source, where 1-NN would take longer than most methods.
    """
    protocol, (source, *_, target) = protocol_of(entry), task.domains
    if source.width == target.width:
        is_large = sum(each.rows for each in task.domains[:-1]) > MOST_ROWS_FOR_NN
        name, given = "logistic" if target.labels is None or is_large else "nn", {}
    elif protocol.shots or protocol.known_labels:
        name, given = "svm", {"train_on": "target"}
    else:
        return None
    same = {"shots": protocol.shots, "blind": protocol.blind, "preprocess": _steps(entry)}
    options = entry.options | {key: value for key, value in same.items() if value is not None}
    baseline = Entry(find_method(name)(**given), options, given)
    return None if baseline.method == entry.method else baseline


def _check_data(entry: Entry, task: LoadedTask, pair: Pair, size: Size) -> None:
    needs, (source, *_, target) = entry.method.needs, task.domains
    if needs.equal_widths and source.width != target.width:
        able = [name for name in BUILT_IN if not find_method(name)().needs.equal_widths]
        raise InputError(
            differing_headings(source, target)
            or f"{entry.name} needs equal widths, but {source.name} has {source.width} features "
            f"and {target.name} has {target.width}; use {', '.join(able)} or svm with train_on "
            "target"
        )
    width = pair.features[0].shape[1]
    if needs.pixels and math.prod(task.image_shape or [0]) != width:
        raise InputError(
            f"{entry.label} takes images, and the rows of {source.name} have {width} values; if "
            "they are pixels, give an --image-shape with that many, as in 28x28 or 32x32x3"
        )
    if needs.shots and not size.shots:
        raise InputError(f"{entry.name} needs labelled target rows of the source's classes")


def _check_selection(entry: Entry, protocol: Protocol, pair: Pair, size: Size, metric: str) -> None:
    if METRICS[metric].open_set and not protocol.open_set:
        raise InputError(f"{metric} is a metric for open sets; add --open-set")
    if not entry.select:
        return
    rule, truth, target = entry.select.name, pair.encoding.target, pair.names[-1]
    needs_unknown_rows = rule == "oracle" and metric in ("hos", "unknown_accuracy")
    if rule == "oracle" and truth is None:
        reason = f"{target} has no labels"
    elif needs_unknown_rows and not np.any(truth == size.classes):
        reason = f"{target} has no unknown rows for {metric}, unlike for --metric known_accuracy"
    elif rule in RULES_ON_THE_SOURCE and len(set(pair.widths)) > 1:
        reason = "the domains differ in width"
    elif rule in RULES_ON_THE_SOURCE and size.labelled == size.classes:
        reason = "it needs a source class of two rows or more"
    elif protocol.blind and rule in SCORERS.keys() - {"source-cv"}:
        reason = "it looks at the target's rows, which blind hides"
    elif rule == "reverse-validation" and entry.method.needs.shots:
        reason = "its reverse task has no shots"
    else:
        return
    raise InputError(f"{entry.name} cannot be selected by {rule}, as {reason}; choose another rule")
