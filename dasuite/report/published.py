"""Figures quoted from the literature. They are displayed and compared, and feed no result."""

from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

from dasuite.data.benchmarks import Benchmark, Published, feature_benchmarks
from dasuite.declarations import configure, settings
from dasuite.experiment.results.identity import changed_settings
from dasuite.experiment.results.records import Record
from dasuite.methods.registry import BUILT_IN, find_method
from dasuite.report.naming import altered, members_of

OFFICIAL_TRIALS = 20  # a published row on the official splits is the mean over all of them


class Quote(NamedTuple):
    """One cell of a published row."""

    benchmark: Benchmark
    row: Published
    place: int  # among the benchmark's tasks

    @property
    def value(self) -> float:
        return self.row.cells[self.place]

    @property
    def has_been_run(self) -> bool:
        return all(domain.checksum for domain in self.benchmark.domains)

    @property
    def caveat(self) -> str:
        """What to say of a row that is never checked."""
        if self.row.tolerance is not None:
            return ""
        return "other settings" if self.has_been_run else "unchecked"

    def __str__(self) -> str:
        return printed(self.row, self.value)


def printed(row: Published, value: float) -> str:
    return f"{value:.{row.decimals}f}"


def quoted_mean(row: Published) -> str:
    """With no more decimals than the paper gave. Where it gave no mean, that of its cells."""
    mean = fmean(row.cells) if row.mean is None else row.mean
    return printed(row, mean) if round(mean, row.decimals) == row.mean else f"{mean:.2f}"


def quote_for(record: Record) -> Quote | None:
    """The cell that `record` belongs beside, if its data, protocol and settings are the paper's."""
    members = members_of(record)
    if not members[0] or record.method not in BUILT_IN:
        return None
    benchmark, pair = members[0].benchmark, tuple(members)
    kind = record.method, record.protocol.splits
    row = next((row for row in benchmark.published if (row.method, row.splits) == kind), None)
    if not row or pair not in benchmark.pairs:
        return None
    theirs = paper_settings(benchmark, record.method, record.protocol.splits)
    same_settings = not changed_settings(record.params, theirs, record.inactive)
    if same_settings and not altered(record) and _has_protocol_of(benchmark, record):
        return Quote(benchmark, row, benchmark.pairs.index(pair))
    return None


def checkable_methods() -> dict[tuple[str, str], list[str]]:
    """For each benchmark and kind of splits, the methods that have a row with a tolerance."""
    found: dict[tuple[str, str], list[str]] = {}
    for benchmark in feature_benchmarks():
        for row in benchmark.published:
            if row.tolerance is not None:
                found.setdefault((benchmark.name, row.splits), []).append(row.method)
    return found


@cache
def paper_settings(benchmark: Benchmark, method: str, splits: str) -> dict[str, Any]:
    by_method = benchmark.settings
    if splits == "official" and benchmark.splits:
        by_method = by_method | benchmark.splits.settings
    return settings(configure(find_method(method), by_method.get(method, {})))


def _has_protocol_of(benchmark: Benchmark, record: Record) -> bool:
    protocol = record.protocol
    if protocol.shots or protocol.blind or protocol.target_classes or record.select:
        return False
    if record.backbone or {*record.preprocessing.values()} != {benchmark.preprocess}:
        return False
    if protocol.splits == "official":
        return protocol.trials == OFFICIAL_TRIALS
    return not protocol.source_per_class
