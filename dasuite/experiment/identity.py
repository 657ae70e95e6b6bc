"""What makes two records the same result.

A result is known by its table, its line in that table, its task, its trial and its grid point.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from dasuite.data.benchmarks import NAMES
from dasuite.experiment.records import RULES_ACROSS_METHODS, Record, TaskName, canonical


class Identity(NamedTuple):
    table: bytes
    line: bytes
    task: TaskName
    trial: int
    point: bytes


def identity(record: Record) -> Identity:
    point = canonical(point_of(record))
    return Identity(table_of(record), line_of(record), task_of(record), record.trial, point)


def table_of(record: Record) -> bytes:
    """A key that is equal for results that may be set side by side."""
    return canonical(record.benchmark, record.backbone.get("name"), record.protocol)


def line_of(record: Record) -> bytes:
    """A grid has a line for each of its points, unless a rule chooses among them."""
    return canonical(record.name, record.select, None if is_chosen(record) else point_of(record))


def task_of(record: Record) -> TaskName:
    """A built-in benchmark's domain is the same one under any name."""
    names = record.known_as if record.benchmark in NAMES else {}
    sources, target = record.task_name
    return TaskName(tuple(names.get(name, name) for name in sources), names.get(target, target))


def point_of(record: Record) -> dict[str, Any]:
    """The values of the parameters that its grid varies."""
    return {name: record.params.get(name) for name in record.grid}


def is_chosen(record: Record) -> bool:
    """Whether its line shows one point of its grid for each task. Other rules rank all."""
    return record.select not in (None, *RULES_ACROSS_METHODS)


def version_of(record: Record) -> bytes:
    """Its code, and the settings that its grid does not vary."""
    fixed = {name: value for name, value in record.params.items() if name not in record.grid}
    return canonical(record.method, record.code, fixed, record.backbone)


def changed_settings(
    first: Mapping[str, Any], second: Mapping[str, Any], ignored: Collection[str] = ()
) -> list[str]:
    """The parameters that both have, with other values. One that was added since is no change."""
    return [n for n in first if n in second and n not in ignored and first[n] != second[n]]
