"""Which records are reported or checked, and by which rule and metric."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dasuite.errors import InputError
from dasuite.experiment.identity import identity, table_of
from dasuite.experiment.records import Record, Results, document, group
from dasuite.experiment.selection import mark_selected, with_rule
from dasuite.experiment.store import load_several
from dasuite.metrics import METRICS
from dasuite.report.grid import metric_of, pooled
from dasuite.report.naming import only_named
from dasuite.report.options import ReportOptions


def read_results(results: Any) -> Results:
    """From a sweep's records, a run's result, or one or more folders and files."""
    results = getattr(results, "records", results)
    is_several = isinstance(results, Iterable) and not isinstance(results, str)
    items: list[Any] = list(results) if is_several else [results]
    if items and all(isinstance(item, str | PathLike) for item in items):
        return load_several([*map(Path, items)])
    if not items or not all(isinstance(item, Record) for item in items):
        raise InputError(
            f"the results are {results!r:.60}; give a list of records, as dasuite.sweep returns, "
            "or the paths of results"
        )
    # Arrays have no names of their own, so two sweeps on other arrays would share their columns.
    for own in group(items, lambda record: (table_of(record), record.task)).values():
        if any(record.checksums != own[0].checksums for record in own):
            raise InputError(
                f"these records have different data for {own[0].task}; report each sweep alone"
            )
    return document(items)


def narrowed(results: Results, options: ReportOptions) -> Results:
    """The results that the options ask for, as their rule chooses among them."""
    records = results.results
    if options.benchmark:
        records = only_named(records, "--benchmark", options.benchmark, "benchmark")
    if options.method:
        records = only_named(records, "--method", options.method, "name", "method")
    if records is not results.results:
        results = document(records, results.baseline)
    check_metric(records, options.metric)

    def table(record: Record) -> bytes:
        return table_of(pooled(record, options))

    metrics = {key: options.metric or metric_of(own) for key, own in group(records, table).items()}
    records = with_metric(records, lambda record: metrics[table(record)])
    if options.select:
        from dasuite.experiment.rules import find_rule

        # The scores of a user's own rule are stored, so its file need not be run.
        is_stored = any(options.select in record.validation_scores for record in records)
        found = options.select if is_stored else find_rule(options.select)
        rule = str(found) if found else None
        # A run that was swept under several rules counts once.
        runs = group(records, lambda record: identity(replace(record, select=None))).values()
        records = with_rule([max(own, key=lambda r: r.select == rule) for own in runs], rule)
    return replace(results, results=records)


def check_metric(records: list[Record], asked: str | None) -> None:
    if asked and METRICS[asked].open_set and not any(each.protocol.open_set for each in records):
        raise InputError(f"--metric {asked} is for an open set; sweep again with --open-set")


def with_metric(records: list[Record], metric_for: Callable[[Record], str]) -> list[Record]:
    """The records as if they had been swept with these metrics, which `oracle` chooses by."""
    if all(record.metric == metric_for(record) for record in records):
        return records
    records = [replace(record, metric=metric_for(record)) for record in records]
    chosen = iter(mark_selected([record for record in records if record.select == "oracle"]))
    return [next(chosen) if record.select == "oracle" else record for record in records]
