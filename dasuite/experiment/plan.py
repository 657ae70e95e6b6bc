"""Planning: every run of an experiment, checked before the first one starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

import dasuite
from dasuite import memory
from dasuite.arrays import fingerprint
from dasuite.declarations import settings
from dasuite.errors import InputError
from dasuite.experiment.config.entries import Entry
from dasuite.experiment.protocols.official import official_protocol, official_rows
from dasuite.experiment.protocols.pairs import Pair, Preparer
from dasuite.experiment.protocols.protocol import Protocol
from dasuite.experiment.protocols.splits import Split, make_split, split_size
from dasuite.experiment.protocols.tasks import BenchmarkTask, GivenRows
from dasuite.experiment.results.records import VALIDATION_RULES, Record, Rule, canonical
from dasuite.methods.cache import Cache
from dasuite.methods.contract import Method, Size
from dasuite.methods.registry import BUILT_IN, find_method

MAX_RUNS = 200_000
RESULT_CODE = ("data", "numerics", "models", "methods", "experiment", "arrays.py", "fitted.py")


@dataclass(frozen=True, eq=False)
class Run:
    method: Method
    pair: Pair
    size: Size
    record: Record  # with the status `missing` until the run has an outcome
    given: GivenRows | None = None
    rules: tuple[Rule, ...] = ()  # the validation scores that are wanted of it

    @property
    def group(self) -> frozenset[str]:
        """Runs on the same domains, in either direction, can share work."""
        return frozenset(self.pair.checksums)

    @property
    def memory(self) -> int:
        return (2 if self.rules else 1) * self.method.memory(self.size)

    def split(self, cache: Cache) -> Split:
        return make_split(self.pair, self.record.protocol, self.record.trial, cache, self.given)

    def require_memory(self) -> None:
        memory.require(
            self.memory,
            f"{self.record.name} on {self.record.task} ({self.size.rows:,} rows of width "
            f"{self.size.width:,})",
            "use fewer rows (source_per_class) or smaller settings; nn, sa, and jda or tca with "
            "the linear or primal kernel need the least",
        )


def plan(
    tasks: Sequence[BenchmarkTask], entries: Sequence[Entry], data: Path | None = None
) -> list[Run]:
    """The runs in the order of their records: by method, then task, then trial."""
    limit_runs(len(tasks) * sum(entry.protocol.trials for entry in entries))
    preparer, official = Preparer(), cache(lambda task: official_rows(task, data))
    runs = []
    for listed in entries:
        for task in tasks:
            entry = listed.under(task.settings)
            protocol = entry.protocol
            pair = preparer.pair(
                task.transfer,
                entry.options.steps,
                protocol.blind,
                task.preprocess,
                protocol.target_classes,
            )
            protocol = msgspec.structs.replace(protocol, preprocess=pair.preprocess)
            given: Sequence[GivenRows | None] = [task.given] * protocol.trials
            if protocol.splits == "official":
                protocol = official_protocol(protocol, entry.options.trials, pair, official(task))
                given = official(task)[: protocol.trials]
            _check_widths(entry, pair)
            _check_selection(entry, protocol, pair)
            size = split_size(pair, protocol, given[0])
            rules = tuple(rule for rule in VALIDATION_RULES if rule == entry.select)
            for trial, rows in enumerate(given):
                record = _record(entry, protocol, task, pair, trial)
                runs.append(Run(entry.method, pair, size, record, rows, rules))
    return runs


def limit_runs(count: int) -> None:
    if count > MAX_RUNS:
        raise InputError(f"this is {count:,} runs and the limit is {MAX_RUNS:,}; split the sweep")


@cache
def package_code() -> str:
    """A fingerprint of all the package's code that a result can depend on."""
    paths = (Path(dasuite.__file__).parent / name for name in RESULT_CODE)
    files = (
        file for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])
    )
    return fingerprint(*(np.frombuffer(file.read_bytes(), np.uint8) for file in files))


def _record(
    entry: Entry, protocol: Protocol, task: BenchmarkTask, pair: Pair, trial: int
) -> Record:
    params, code = settings(entry.method), fingerprint(package_code(), entry.method.code)
    # The number of trials, the rest of a grid and the selection rule do not change an outcome.
    depends_on = canonical(
        (entry.name, code, params),
        (pair.checksums, pair.steps, [protocol.source_limit(name) for name in pair.names[:-1]]),
        (protocol.shots, protocol.blind, protocol.seed, trial),
        (protocol.splits, protocol.target_classes),
    )
    return Record(
        method=entry.name,
        params=params,
        source="+".join(pair.names[:-1]),
        target=pair.names[-1],
        sources=list(pair.names[:-1]),
        benchmark=task.benchmark,
        trial=trial,
        status="missing",
        label=entry.label,
        latex=entry.latex,
        inactive=sorted(entry.method.inactive),
        step=entry.method.step,
        tuned=entry.method.tuned,
        traits=list(entry.method.traits),
        grid=entry.grid,
        select=entry.select,
        protocol=protocol,
        preprocessing=dict(zip(pair.names, pair.steps, strict=True)),
        widths=pair.widths,
        checksums=dict(zip(pair.names, pair.checksums, strict=True)),
        known_as={name: named.entry.name for name, named in task.known_as.items()},
        backbone=dict(pair.backbone),
        roles=dict(pair.roles),
        notes=list(pair.notes),
        version=dasuite.__version__,
        code=code,
        key=fingerprint(depends_on),
    )


def _check_widths(entry: Entry, pair: Pair) -> None:
    source, *_, target = pair.widths
    if source != target and entry.method.needs.equal_widths:
        if pair.unmatched:
            raise InputError(pair.unmatched)
        able = [name for name in BUILT_IN if not find_method(name)().needs.equal_widths]
        raise InputError(
            f"{entry.name} needs equal widths, but {pair.names[0]} has {source} features and "
            f"{pair.names[-1]} has {target}; use {', '.join(able)} or svm with train_on target"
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
