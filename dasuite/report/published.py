"""Figures quoted from the literature. They are displayed and compared, and feed no result."""

from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

from dasuite.data.benchmarks import Benchmark, Published, class_splits_of, feature_benchmarks
from dasuite.declarations import configure, settings
from dasuite.experiment.identity import changed_settings
from dasuite.experiment.records import Record
from dasuite.methods.registry import BUILT_IN, find_method
from dasuite.report.references import cite_quoted
from dasuite.report.wording import altered_domains, built_in_benchmark, built_in_domains
from dasuite.spec import NAMED_SPLITS

OFFICIAL_TRIALS = 20  # A published figure on the official splits is the mean over all of them.


class Quote(NamedTuple):
    """A paper's figure for one method on one task."""

    benchmark: Benchmark
    published: Published
    place: int  # among the benchmark's tasks

    @property
    def value(self) -> float:
        return self.published.cells[self.place]

    @property
    def metric(self) -> str:
        return "hos" if self.published.splits in NAMED_SPLITS else "accuracy"

    @property
    def has_been_run(self) -> bool:
        """Whether dasuite has been run on the benchmark's files, and so knows their checksums."""
        return all(domain.checksum for domain in self.benchmark.domains)

    @property
    def caveat(self) -> str:
        """Why this figure is never checked, or nothing if it is."""
        if self.published.tolerance is not None:
            return ""
        return "other settings" if self.has_been_run else "unchecked"

    @property
    def citation(self) -> str:
        return cite_quoted(self.published.table)


def printed(published: Published, value: float, most_decimals: int | None = None) -> str:
    """A figure as its paper printed it. It may be shortened, but is never given more decimals."""
    return _shortened(value, published.decimals, most_decimals)


def quoted_mean(published: Published, most_decimals: int | None = None) -> str:
    """The paper's mean as it was printed, or the mean of its figures if it gave none."""
    mean = fmean(published.cells) if published.mean is None else published.mean
    is_as_printed = round(mean, published.decimals) == published.mean
    return _shortened(mean, published.decimals if is_as_printed else 2, most_decimals)


def _shortened(value: float, decimals: int, most: int | None) -> str:
    return f"{value:.{decimals if most is None else min(decimals, most)}f}"


def quote_for(record: Record) -> Quote | None:
    """The figure to quote beside `record`, if its data, protocol and settings are the paper's."""
    members = built_in_domains(record)
    if not members[0] or record.method not in BUILT_IN:
        return None
    benchmark, pair = members[0].benchmark, tuple(members)
    kind = record.method, record.protocol.splits
    published = next(
        (each for each in benchmark.published if (each.method, each.splits) == kind), None
    )
    if not published or pair not in benchmark.pairs:
        return None
    theirs = paper_settings(benchmark, record.method, record.protocol.splits)
    same_settings = not changed_settings(record.params, theirs, record.inactive)
    if same_settings and not altered_domains(record) and _has_protocol_of(benchmark, record):
        return Quote(benchmark, published, benchmark.pairs.index(pair))
    return None


def split_notes(record: Record) -> list[str]:
    """What the literature reports on the record's open-set split, if it has a named one."""
    benchmark = built_in_benchmark(record)
    split = class_splits_of(benchmark).get(record.protocol.splits) if benchmark else None
    if not split or not split.quoted:
        return []
    return [f"Quoted mean HOS on this split with ResNet-50, not measured here: {split.quoted}."]


def checkable_methods() -> dict[tuple[str, str], list[str]]:
    """For each benchmark and kind of splits, the methods whose figures can be checked."""
    found: dict[tuple[str, str], list[str]] = {}
    for benchmark in feature_benchmarks():
        for published in benchmark.published:
            if published.tolerance is not None:
                found.setdefault((benchmark.name, published.splits), []).append(published.method)
    return found


@cache
def paper_settings(benchmark: Benchmark, method: str, splits: str) -> dict[str, Any]:
    by_method = benchmark.settings
    if splits == "official" and benchmark.splits:
        by_method = by_method | benchmark.splits.settings
    return settings(configure(find_method(method), by_method.get(method, {})))


def _has_protocol_of(benchmark: Benchmark, record: Record) -> bool:
    protocol = record.protocol
    has_labels = protocol.shots or protocol.known_labels
    if has_labels or protocol.blind or protocol.target_classes or record.select:
        return False
    is_open = protocol.open_set and protocol.splits not in NAMED_SPLITS
    if is_open or protocol.source_classes or protocol.label_shift:
        return False
    if record.backbone or {*record.preprocessing.values()} != {benchmark.preprocess}:
        return False
    if protocol.splits == "official":
        return protocol.trials == OFFICIAL_TRIALS
    return not protocol.source_per_class
