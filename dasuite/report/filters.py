"""Choosing which stored records to report or check, and by which rule and metric."""

from collections.abc import Sequence

from msgspec.structs import replace

from dasuite.errors import InputError, unknown
from dasuite.experiment.config.entries import parse_rule
from dasuite.experiment.identity import identity
from dasuite.experiment.records import Record, group
from dasuite.experiment.selection import mark_selected, with_rule
from dasuite.metrics import METRICS
from dasuite.spec import Outputs


def on_benchmarks(records: list[Record], names: Sequence[str]) -> list[Record]:
    known = group(records, lambda record: record.benchmark.lower())
    for name in names:
        if name.lower() not in known:
            raise unknown("--benchmark", name, filter(None, known))
    wanted = {name.lower() for name in names}
    return [record for record in records if record.benchmark.lower() in wanted]


def of_methods(records: list[Record], names: Sequence[str]) -> list[Record]:
    """A name is a label or, if no record has that label, a method."""
    labels = {record.name.lower(): record.name for record in records}
    methods = {record.method.lower() for record in records}
    for name in names:
        if name.lower() not in labels.keys() | methods:
            raise unknown("--method", name, labels.values())
    wanted = {name.lower() for name in names}
    by_method = wanted - labels.keys()
    return [r for r in records if r.name.lower() in wanted or r.method.lower() in by_method]


def chosen_again(records: list[Record], rule_name: str) -> list[Record]:
    """The records as chosen by another rule. A run swept under several rules counts once."""
    rule = parse_rule(rule_name)
    runs = group(records, lambda record: identity(replace(record, select=None)))
    return with_rule([max(own, key=lambda r: r.select == rule) for own in runs.values()], rule)


def metric_for(records: list[Record], asked: str | None) -> str:
    """The metric that the user asked for, or else the one that all the sweeps were run with."""
    used = {record.metric for record in records}
    metric = Outputs.of({"metric": asked or (used.pop() if len(used) == 1 else None)}).metric
    if asked and METRICS[metric].open_set and not any(each.protocol.open_set for each in records):
        raise InputError(f"--metric {asked} is for an open set; sweep again with --open-set")
    return metric


def with_metric(records: list[Record], metric: str) -> list[Record]:
    """The records as if they had been swept with this metric, which `oracle` chooses by."""
    if all(record.metric == metric for record in records):
        return records
    records = [replace(record, metric=metric) for record in records]
    chosen = iter(mark_selected([record for record in records if record.select == "oracle"]))
    return [next(chosen) if record.select == "oracle" else record for record in records]
