"""Figures quoted from the literature. They are displayed and compared, and feed no result."""

from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

from dasuite.data.benchmarks import Benchmark, Published
from dasuite.declarations import configure, settings
from dasuite.experiment.identity import changed_settings
from dasuite.experiment.records import Record
from dasuite.methods.registry import find_method
from dasuite.report.domains import altered_domains, papers_task
from dasuite.report.references import cite_quoted
from dasuite.report.table import Number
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
    def is_checked(self) -> bool:
        return self.published.tolerance is not None

    @property
    def has_been_run(self) -> bool:
        """Whether dasuite has been run on the benchmark's files, and so knows their checksums."""
        return all(domain.checksum for domain in self.benchmark.domains)

    @property
    def citation(self) -> str:
        return cite_quoted(self.published.table)


def quoted(value: float, printed: int, most: int | None = None) -> Number:
    """A figure with the decimals that its paper printed. It may lose some, but never gains any."""
    return Number(value, f".{printed if most is None else min(printed, most)}f")


def quoted_mean(published: Published, most_decimals: int | None = None) -> Number:
    """The paper's mean, or the mean of its figures if it gave none."""
    mean = published.mean or fmean(published.cells)
    is_as_printed = round(mean, published.decimals) == published.mean
    return quoted(mean, published.decimals if is_as_printed else 2, most_decimals)


def quote_for(record: Record) -> Quote | None:
    """The figure to quote beside `record`, if its data, protocol and settings are the paper's."""
    if not (task := papers_task(record)):
        return None
    benchmark, place = task
    kind = record.method, record.protocol.splits
    for published in benchmark.published:
        if (published.method, published.splits) == kind and _is_papers_run(benchmark, record):
            return Quote(benchmark, published, place)
    return None


def _is_papers_run(benchmark: Benchmark, record: Record) -> bool:
    protocol = record.protocol
    theirs = paper_settings(benchmark, record.method, protocol.splits)
    is_official = protocol.splits == "official"
    departures = [
        changed_settings(record.params, theirs, record.inactive),
        record.select,
        record.backbone,
        altered_domains(record),
        {*record.preprocessing.values()} != {benchmark.preprocess},
        protocol.shots,
        protocol.known_labels,
        protocol.blind,
        protocol.source_classes,
        protocol.target_classes,
        protocol.label_shift,
        protocol.holdout,
        protocol.equal_priors,
        protocol.open_set and protocol.splits not in NAMED_SPLITS,
        protocol.trials != OFFICIAL_TRIALS if is_official else protocol.source_per_class,
    ]
    return not any(departures)


@cache
def paper_settings(benchmark: Benchmark, method: str, splits: str) -> dict[str, Any]:
    by_method = benchmark.settings
    if splits == "official" and benchmark.splits:
        by_method = by_method | benchmark.splits.settings
    return settings(configure(find_method(method), by_method.get(method, {})))
