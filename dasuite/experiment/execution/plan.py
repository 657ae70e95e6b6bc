"""Planning: every run of an experiment, checked before the first one starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import dasuite
from dasuite import memory
from dasuite.arrays import fingerprint
from dasuite.data.domain import Domain
from dasuite.errors import InputError
from dasuite.experiment.config.entries import Entry
from dasuite.experiment.protocols.pairs import Pair, Preparer
from dasuite.experiment.protocols.protocol import Protocol
from dasuite.experiment.protocols.splits import split_size
from dasuite.experiment.protocols.transfers import Transfer
from dasuite.experiment.results.records import LABEL_FREE_RULES, Record, canonical
from dasuite.methods.contract import Method, Size
from dasuite.methods.parameters import settings
from dasuite.methods.registry import BUILT_IN, find_method

MAX_RUNS = 200_000


@dataclass(frozen=True, eq=False)
class Run:
    method: Method
    pair: Pair
    size: Size
    record: Record  # with the status `missing` until the run has an outcome

    @property
    def group(self) -> frozenset[str]:
        """Runs on the same domains, in either direction, can share work."""
        return frozenset(self.pair.checksums)

    @property
    def memory(self) -> int:
        fits = 2 if self.record.select in LABEL_FREE_RULES else 1
        return fits * self.method.memory(self.size)

    def require_memory(self) -> None:
        memory.require(
            self.memory,
            f"{self.record.name} on {self.record.task} ({self.size.rows:,} rows of width "
            f"{self.size.width:,})",
            "use fewer rows (source_per_class) or smaller settings; nn, sa, and jda or tca with "
            "the linear or primal kernel need the least",
        )


def plan(transfers: Sequence[Transfer[Domain]], entries: Sequence[Entry]) -> list[Run]:
    """The runs in the order of their records: by method, then task, then trial."""
    count = len(transfers) * sum(entry.options.trials for entry in entries)
    if count > MAX_RUNS:
        raise InputError(f"this is {count:,} runs and the limit is {MAX_RUNS:,}; split the sweep")
    preparer, runs = Preparer(), []
    for entry in entries:
        protocol = entry.protocol
        for transfer in transfers:
            pair = preparer.pair(transfer, entry.options.steps, protocol.blind)
            _check_widths(entry, pair)
            _check_selection(entry, protocol, pair)
            size = split_size(pair, protocol)
            runs += [
                Run(entry.method, pair, size, _record(entry, protocol, pair, trial))
                for trial in range(protocol.trials)
            ]
    return runs


@cache
def package_code() -> str:
    """A fingerprint of all the package's code that a result can depend on."""
    root = Path(dasuite.__file__).parent
    files = [
        path
        for layer in ("data", "numerics", "models", "methods", "experiment")
        for path in sorted((root / layer).rglob("*.py"))
    ]
    return fingerprint(*(path.read_text(encoding="utf-8") for path in files))


def _record(entry: Entry, protocol: Protocol, pair: Pair, trial: int) -> Record:
    params = settings(entry.method)
    # Neither the number of trials nor the rest of a grid changes a run's outcome.
    depends_on = canonical(
        (entry.name, entry.method.code, package_code(), params),
        (pair.checksums, pair.steps, [protocol.source_limit(name) for name in pair.names[:-1]]),
        (protocol.shots, protocol.blind, protocol.seed, trial),
        entry.select if entry.select in LABEL_FREE_RULES else None,
    )
    return Record(
        method=entry.name,
        params=params,
        source="+".join(pair.names[:-1]),
        target=pair.names[-1],
        sources=list(pair.names[:-1]),
        inactive=sorted(entry.method.inactive),
        code=fingerprint(package_code(), entry.method.code),
        trial=trial,
        status="missing",
        label=entry.label,
        step=entry.method.step,
        tuned=entry.method.tuned,
        grid=entry.grid,
        select=entry.select,
        protocol=protocol,
        preprocessing=dict(zip(pair.names, pair.steps, strict=True)),
        widths=pair.widths,
        checksums=dict(zip(pair.names, pair.checksums, strict=True)),
        notes=list(pair.notes),
        version=dasuite.__version__,
        key=fingerprint(depends_on),
    )


def _check_widths(entry: Entry, pair: Pair) -> None:
    source, *_, target = pair.widths
    if source != target and entry.method.needs.equal_widths:
        able = [name for name in BUILT_IN if not find_method(name)().needs.equal_widths]
        raise InputError(
            f"{entry.name} needs equal widths, but {pair.names[0]} has {source} features and "
            f"{pair.names[-1]} has {target}; use {', '.join(able)} or svm with train_on target"
        )


def _check_selection(entry: Entry, protocol: Protocol, pair: Pair) -> None:
    reason = None
    if entry.select == "oracle":
        reason = f"{pair.names[-1]} has no labels" if pair.encoding.target is None else None
    elif entry.select and len(set(pair.widths)) > 1:
        reason = "the domains differ in width"
    elif entry.select == "reverse-validation" and (protocol.blind or entry.method.needs.shots):
        reason = "its reverse task takes the target's rows and has no shots"
    if reason:
        raise InputError(
            f"{entry.name} cannot be selected by {entry.select}, as {reason}; choose another rule"
        )
