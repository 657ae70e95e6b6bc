"""What makes two records the same result, and what makes them two versions of it.

A result is its row's label with its grid point, its benchmark and protocol, its task and its trial.
Its settings, its code and its data are its version.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from dasuite.data.benchmarks import NAMES
from dasuite.experiment.results.records import Record, TaskName, canonical


class Identity(NamedTuple):
    table: bytes
    row: bytes
    task: TaskName
    trial: int
    point: bytes

    @property
    def line(self) -> tuple[bytes, bytes]:
        """Its row in its table."""
        return self.table, self.row

    @property
    def cell(self) -> "Identity":
        """What the points of a grid have in common, where a rule chooses among them."""
        return self._replace(point=b"")


def identity(record: Record) -> Identity:
    point = canonical(point_of(record))
    return Identity(table_of(record), row_of(record), task_of(record), record.trial, point)


def table_of(record: Record) -> bytes:
    """Equal for results that may be set side by side."""
    return canonical(record.benchmark, record.backbone.get("name"), record.protocol)


def row_of(record: Record) -> bytes:
    return canonical(record.name, record.select, None if is_chosen(record) else point_of(record))


def task_of(record: Record) -> TaskName:
    """A built-in benchmark's domain is the same one under any name."""
    names = record.known_as if record.benchmark in NAMES else {}
    sources, target = record.task_name
    return TaskName(tuple(names.get(name, name) for name in sources), names.get(target, target))


def point_of(record: Record) -> dict[str, Any]:
    return {name: record.params.get(name) for name in record.grid}


def is_chosen(record: Record) -> bool:
    """Whether its row shows one point of its grid for each task. Consensus ranks them all."""
    return record.select not in (None, "consensus")


def changed_settings(
    first: Mapping[str, Any], second: Mapping[str, Any], ignored: Collection[str] = ()
) -> list[str]:
    """The parameters that both have, with other values. One that was added since is no change."""
    return [n for n in first if n in second and n not in ignored and first[n] != second[n]]


def what_changed(old: Record, new: Record) -> str | None:
    """Why two records with one label cannot stand in one table, if they cannot."""
    if (old.method, old.code) != (new.method, new.code):
        return "code"
    other_grid = is_chosen(old) and old.select == new.select and old.grid != new.grid
    if other_grid or changed_settings(old.params, new.params, {*old.grid, *new.grid}):
        return "settings"
    return "backbone" if old.backbone != new.backbone else None
