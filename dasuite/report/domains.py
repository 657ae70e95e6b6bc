"""Which built-in benchmark and domains a record's data is, and the names that papers give them."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from dasuite.data.benchmarks import (
    DEFAULT,
    NAMES,
    Benchmark,
    NamedDomain,
    find_benchmark,
    find_domain,
    recognise,
)
from dasuite.data.labels import UNKNOWN
from dasuite.experiment.records import Record, TaskName

DEMO = "demo"


def built_in_benchmark(record: Record) -> Benchmark | None:
    return find_benchmark(record.benchmark) if record.benchmark in NAMES else None


def built_in_domains(record: Record) -> dict[str, NamedDomain]:
    """The record's domains that are built in, by the record's names for them."""
    benchmark = built_in_benchmark(record)
    found = {
        name: benchmark.member(known)
        if benchmark
        else recognise(record.checksums.get(name, "none")) or find_domain(name)
        for name, known in record.known_as.items()
    }
    return {name: domain for name, domain in found.items() if domain}


def domain_names(record: Record) -> list[str]:
    return [*record.sources, record.target]


def papers_task(record: Record) -> tuple[Benchmark, int] | None:
    """The benchmark that has this task, and the task's place in it."""
    pair = tuple(map(built_in_domains(record).get, domain_names(record)))
    if pair[0] and pair in pair[0].benchmark.pairs:
        return pair[0].benchmark, pair[0].benchmark.pairs.index(pair)
    return None


def place_in_papers(record: Record) -> tuple[int, int]:
    """A sort key: a benchmark's own tasks, then its others by target, then all the rest."""
    if found := papers_task(record):
        return 0, found[1]
    domains = built_in_domains(record)
    benchmarks = {each.benchmark for each in domains.values()}
    if len(benchmarks) == 1 and domains.keys() >= {*domain_names(record)}:
        return 1, benchmarks.pop().members.index(domains[record.target])
    return 2, 0


def altered_domains(record: Record) -> list[str]:
    """The domains that count as a benchmark's, but whose features or labels differ from it."""
    return [
        name
        for name, domain in built_in_domains(record).items()
        # An image benchmark's checksum is that of its images, and not of their features.
        if domain.entry.checksum and not domain.benchmark.archives
        if record.checksums.get(name)
        not in (None, domain.entry.checksum, domain.entry.features_checksum)
    ]


def is_demo(record: Record) -> bool:
    return any(each.benchmark.name == DEMO for each in built_in_domains(record).values())


def benchmark_title(record: Record) -> str:
    """Empty for files that belong to no benchmark. Demo data always says that it is."""
    names, title = record.benchmark.split("+"), record.benchmark
    if set(names) <= set(NAMES):
        title = " and ".join(find_benchmark(name).title for name in names if name != DEMO)
    return ", ".join(filter(None, [title, find_benchmark(DEMO).title if is_demo(record) else ""]))


def _headings(record: Record) -> dict[str, str]:
    """The papers' initials for its built-in domains, unless the user gave them other names."""
    return {
        name: domain.entry.short
        if domain.benchmark.name in (record.benchmark, DEFAULT, DEMO)
        else domain.name
        for name, domain in built_in_domains(record).items()
        if name == domain.name or PurePath(name).suffix
    }


def task_heading(record: Record) -> str:
    """For example, C->A for caltech->amazon."""
    headings = _headings(record)
    *sources, target = (headings.get(name, name) for name in domain_names(record))
    return str(TaskName(tuple(sources), target))


def initials_note(records: Iterable[Record]) -> list[str]:
    """What the initials stand for, except the well-known ones of the default benchmark."""
    meanings = dict.fromkeys(
        f"{domain.entry.short} = {domain.entry.name}"
        for record in records
        for name, domain in built_in_domains(record).items()
        if domain.benchmark.name != DEFAULT and _headings(record).get(name) == domain.entry.short
    )
    return [f"{', '.join(meanings)}."] if meanings else []


def in_reading_order(classes: Iterable[str], record: Record) -> list[str]:
    """As the benchmark lists them, or else by name with 2 before 10. `unknown` is last."""
    benchmark = built_in_benchmark(record)
    declared = list(benchmark.classes.values()) if benchmark else []

    def place(name: str) -> tuple[bool, int, str]:
        return (
            record.protocol.open_set and name == UNKNOWN,
            [*declared, name].index(name),
            re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()),
        )

    return sorted(classes, key=place)
