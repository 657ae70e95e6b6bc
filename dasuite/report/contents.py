"""Choosing what a report holds: which records, and which tables of them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from dasuite.errors import InputError, unknown
from dasuite.experiment.config.entries import parse_rule
from dasuite.experiment.results.identity import identity
from dasuite.experiment.results.records import Record, group
from dasuite.experiment.selection import with_rule
from dasuite.report.overview import comparable, runtime_table, summary_table
from dasuite.report.render import Table
from dasuite.report.summary import Section
from dasuite.report.tables import choice_tables, consensus_tables, results_table, trace_tables

USUAL = ("settings", "results", "summary", "ranks")


@dataclass(frozen=True)
class Contents:
    kinds: Collection[str] = ()  # of the only tables to give
    iterations: bool = False
    metric: str = "accuracy"
    baseline: str | None = None
    caption: str | None = None
    label: str | None = None


def on_benchmarks(records: list[Record], names: Sequence[str]) -> list[Record]:
    known = group(records, lambda record: record.benchmark.lower())
    for name in names:
        if name.lower() not in known:
            raise unknown("--benchmark", name, filter(None, known))
    wanted = {name.lower() for name in names}
    return [record for record in records if record.benchmark.lower() in wanted]


def of_methods(records: list[Record], names: Sequence[str]) -> list[Record]:
    """A name is a label or, if no row has that label, a method."""
    labels = {record.name.lower(): record.name for record in records}
    methods = {record.method.lower() for record in records}
    for name in names:
        if name.lower() not in labels.keys() | methods:
            raise unknown("--method", name, labels.values())
    wanted = {name.lower() for name in names}
    by_method = wanted - labels.keys()
    return [r for r in records if r.name.lower() in wanted or r.method.lower() in by_method]


def chosen_again(records: list[Record], rule_name: str) -> list[Record]:
    """Under another rule. A run that was swept under several rules counts once."""
    rule = parse_rule(rule_name)
    runs = group(records, lambda record: identity(structs.replace(record, select=None)))
    return with_rule([max(own, key=lambda r: r.select == rule) for own in runs.values()], rule)


def report_tables(
    records: list[Record], sections: list[Section], contents: Contents
) -> Iterator[Table]:
    tables = list(_tables(records, sections, contents))
    if not tables:
        raise InputError(
            f"these results hold nothing for --table {' or '.join(contents.kinds)}; leave it out "
            "to see what they hold"
        )
    for table in tables:
        name = table.name
        if contents.label:
            name = contents.label + f"-{table.name}" * (len(tables) > 1)
        caption = " ".join(filter(None, [contents.caption, table.caption]))
        yield replace(table, name=name, caption=caption)


def _tables(records: list[Record], sections: list[Section], contents: Contents) -> Iterable[Table]:
    kinds = {*(contents.kinds or USUAL), *["iterations"] * contents.iterations}
    metric, suites = contents.metric, comparable(sections)
    if contents.baseline:
        from dasuite.report.statistics import check_baseline

        check_baseline(sections, contents.baseline)
    for section in sections:
        if "iterations" in kinds:
            yield from trace_tables(section)
        if "settings" in kinds:
            yield from choice_tables(section)
        if "results" in kinds:
            yield results_table(section, metric)
    if "results" in kinds:
        yield from consensus_tables(records, metric)
    for suite in suites:
        if "summary" in kinds and (suite.spans or contents.kinds):
            yield summary_table(suite, metric)
        if "ranks" in kinds:
            from dasuite.report.statistics import statistics_table

            yield from filter(None, [statistics_table(suite, metric, contents.baseline)])
        if "runtime" in kinds:
            yield runtime_table(suite, metric)
