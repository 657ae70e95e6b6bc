"""Planning: every run of an experiment, checked before the first one starts."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

import dasuite
from dasuite import memory
from dasuite.arrays import fingerprint
from dasuite.data.sources import Loading
from dasuite.declarations import settings
from dasuite.errors import InputError
from dasuite.experiment.class_choice import class_choice, with_class_labels
from dasuite.experiment.code import package_code
from dasuite.experiment.columns import differing_headings
from dasuite.experiment.config.entries import Entry
from dasuite.experiment.pairs import Pair, Preparer
from dasuite.experiment.protocol import (
    known_rows,
    official_protocol,
    official_rows,
    official_splits,
    with_known_labels,
)
from dasuite.experiment.records import VALIDATION_RULES, Record, canonical
from dasuite.experiment.selection import KNOWN_LABELS
from dasuite.experiment.splits import Split, make_split, split_size
from dasuite.experiment.tasks import BenchmarkTask, GivenRows
from dasuite.methods.cache import Cache
from dasuite.methods.contract import Method, Size
from dasuite.methods.registry import BUILT_IN, find_method
from dasuite.methods.rejection import THRESHOLD_TRAIT
from dasuite.metrics import METRICS
from dasuite.spec import Protocol

MAX_RUNS = 200_000


@dataclass(frozen=True, eq=False)
class Run:
    method: Method
    pair: Pair
    size: Size
    record: Record  # with the status `missing` until the run has an outcome
    given: GivenRows | None = None
    rules: tuple[str, ...] = ()  # the validation scores that are wanted of it
    image_shape: tuple[int, ...] | None = None
    device: str = "cpu"
    with_views: bool = False

    @property
    def needs_fitting(self) -> bool:
        """A stored outcome will do, unless it lacks the views that are wanted."""
        return self.record.status != "ok" or (self.with_views and self.record.before is None)

    @property
    def group(self) -> frozenset[str]:
        """Runs on the same domains, in either direction, can share work.

        Work on one domain alone, such as a baseline's fit, can be shared by any task that has the
        domain. So those runs form one group, unless they have views, which are shared by task.
        """
        by_domain = self.method.shares_by_domain or self.method.needs.target != "required"
        if by_domain and not self.with_views:
            return frozenset()
        return frozenset(self.pair.checksums)

    @property
    def memory(self) -> int:
        return (2 if self.rules else 1) * self.method.memory(self.size)

    def split(self, cache: Cache) -> Split:
        split = make_split(self.pair, self.record.protocol, self.record.trial, cache, self.given)
        task = replace(split.task, image_shape=self.image_shape, device=self.device)
        return replace(split, task=task)

    def require_memory(self) -> None:
        memory.require(
            self.memory,
            f"{self.record.name} on {self.record.task} ({self.size.rows:,} rows of width "
            f"{self.size.width:,})",
            "use fewer rows (source_per_class) or smaller settings; nn, sa, and jda or tca with "
            "the linear or primal kernel need the least",
        )


def plan(
    tasks: Sequence[BenchmarkTask], entries: Sequence[Entry], loading: Loading, metric: str
) -> list[Run]:
    """The runs in the order of their records: by method, then task, then trial."""
    counts = Counter(task.listed_under for task in tasks)
    limit_runs(
        sum(
            entry.protocol.trials * count
            for entry, (benchmark, count) in product(entries, counts.items())
            if entry.runs_on(benchmark)
        )
    )
    has_known_labels = any(entry.protocol.known_labels for entry in entries)
    if has_known_labels and len({task.transfer.target.name for task in tasks}) > 1:
        raise InputError("known_labels are those of one target, and there are several; give --tgt")
    preparer, official = Preparer(), cache(lambda task: official_rows(task, loading.data))
    runs = []
    for listed, task in product(entries, tasks):
        if not listed.runs_on(task.listed_under):
            continue
        entry, protocol = _with_paper_settings(listed, task), listed.protocol
        entry.method.check()
        pair = _pair(preparer, entry, task, trial=0)
        protocol = replace(protocol, preprocess=pair.preprocess)
        given: Sequence[GivenRows | None] = [task.given] * protocol.trials
        if protocol.splits == "official":
            protocol = official_protocol(
                protocol, entry.options.get("trials"), pair, official(task)
            )
            given = official(task)[: protocol.trials]
        if protocol.known_labels:
            protocol = with_known_labels(protocol, task.transfer.target)
            given = [known_rows(protocol, pair)] * protocol.trials
        _check_widths(entry, task, pair)
        _check_selection(entry, protocol, pair)
        _check_metric(metric, entry, protocol, pair)
        shape = _image_shape(entry, task, pair) if entry.method.needs.pixels else None
        size = split_size(pair, protocol, given[0])
        rules: tuple[str, ...] = tuple(rule for rule in VALIDATION_RULES if rule == entry.select)
        if entry.select == "consensus" and protocol.known_labels:
            rules = (KNOWN_LABELS,)
        for trial, rows in enumerate(given):
            if protocol.label_shift:  # Each trial has its own target rows.
                pair = _pair(preparer, entry, task, trial)
                size = split_size(pair, protocol, rows)
            record = _record(entry, protocol, task, pair, trial, metric)
            runs.append(Run(entry.method, pair, size, record, rows, rules, shape, loading.device))
    return runs


def _pair(preparer: Preparer, entry: Entry, task: BenchmarkTask, trial: int) -> Pair:
    protocol = entry.protocol
    classes = class_choice(protocol, task, trial)
    return preparer.pair(
        task.transfer, entry.steps, protocol.blind, task.preprocess, classes, task.trusts_labels
    )


def _with_paper_settings(entry: Entry, task: BenchmarkTask) -> Entry:
    settings = task.settings
    if entry.protocol.splits == "official":
        settings = {**settings, **official_splits(task)[0].settings}
    return entry.with_paper_settings(settings)


def limit_runs(count: int) -> None:
    if count > MAX_RUNS:
        raise InputError(f"this is {count:,} runs and the limit is {MAX_RUNS:,}; split the sweep")


def _reuse_key(
    entry: Entry, code: str, protocol: Protocol, task: BenchmarkTask, pair: Pair, trial: int
) -> str:
    """A fingerprint of all that decides a run's outcome. The data counts by content, not name."""
    limits = [protocol.source_limit(name) for name in pair.names[:-1]]
    one_trial = replace(with_class_labels(protocol, task), trials=1, source_per_class=None)
    shape = task.image_shape if entry.method.needs.pixels else None
    method = entry.name, code, settings(entry.method)
    return fingerprint(canonical(method, pair.checksums, shape, one_trial, limits, trial))


def _record(
    entry: Entry, protocol: Protocol, task: BenchmarkTask, pair: Pair, trial: int, metric: str
) -> Record:
    code = fingerprint(package_code(), entry.method.code)
    traits = list(entry.method.traits)
    if protocol.open_set and not entry.method.answers_unknown:
        traits.append(THRESHOLD_TRAIT)
    return Record(
        method=entry.name,
        params=settings(entry.method),
        source="+".join(pair.names[:-1]),
        target=pair.names[-1],
        sources=list(pair.names[:-1]),
        benchmark=task.benchmark,
        trial=trial,
        status="missing",
        label=entry.label,
        latex=entry.latex,
        inactive=sorted(entry.method.inactive),
        per_benchmark=list(entry.per_benchmark),
        step=entry.method.step,
        tuned=entry.method.tuned,
        traits=traits,
        grid=entry.grid,
        select=entry.select,
        metric=metric,
        protocol=protocol,
        varied=list(entry.varied),
        classes=task.class_names.shown(pair.encoding.names),
        preprocessing=dict(zip(pair.names, pair.steps, strict=True)),
        widths=pair.widths,
        checksums=dict(zip(pair.names, pair.checksums, strict=True)),
        known_as={name: named.entry.name for name, named in task.known_as.items()},
        backbone=dict(pair.backbone),
        roles=dict(pair.roles),
        left_out=dict(pair.left_out),
        filled=dict(pair.filled),
        notes=list(pair.notes),
        version=dasuite.__version__,
        code=code,
        key=_reuse_key(entry, code, protocol, task, pair, trial),
    )


def _check_widths(entry: Entry, task: BenchmarkTask, pair: Pair) -> None:
    source, *_, target = pair.widths
    if source != target and entry.method.needs.equal_widths:
        if refusal := differing_headings(task.transfer.sources[0], task.transfer.target):
            raise InputError(refusal)
        able = [name for name in BUILT_IN if not find_method(name)().needs.equal_widths]
        raise InputError(
            f"{entry.name} needs equal widths, but {pair.names[0]} has {source} features and "
            f"{pair.names[-1]} has {target}; use {', '.join(able)} or svm with train_on target"
        )


def _image_shape(entry: Entry, task: BenchmarkTask, pair: Pair) -> tuple[int, ...]:
    width = pair.features[0].shape[1]
    if not task.image_shape or math.prod(task.image_shape) != width:
        raise InputError(
            f"{entry.label} takes images, and the rows of {pair.names[0]} have {width} values; if "
            "they are pixels, give an --image-shape with that many, as in 28x28 or 32x32x3"
        )
    return task.image_shape


def _check_metric(metric: str, entry: Entry, protocol: Protocol, pair: Pair) -> None:
    if METRICS[metric].open_set and not protocol.open_set:
        raise InputError(f"{metric} is a metric for open sets; add --open-set")
    needs_unknown_rows = entry.select == "oracle" and metric in ("hos", "unknown_accuracy")
    if needs_unknown_rows and not np.any(pair.encoding.target == pair.encoding.classes):
        raise InputError(
            f"oracle cannot choose by {metric}, as {pair.names[-1]} has no unknown rows; "
            "give --metric known_accuracy"
        )


def _check_selection(entry: Entry, protocol: Protocol, pair: Pair) -> None:
    reason = None
    if entry.select == "oracle":
        reason = f"{pair.names[-1]} has no labels" if pair.encoding.target is None else None
    elif entry.select in VALIDATION_RULES and len(set(pair.widths)) > 1:
        reason = "the domains differ in width"
    elif entry.select == "reverse-validation" and (protocol.blind or entry.method.needs.shots):
        reason = "its reverse task takes the target's rows and has no shots"
    if reason:
        raise InputError(
            f"{entry.name} cannot be selected by {entry.select}, as {reason}; choose another rule"
        )
