"""Records and tables for programs, as JSON and CSV."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import msgspec

from dasuite.data.csv_text import as_csv
from dasuite.declarations import as_words, show
from dasuite.experiment.records import Record, Results
from dasuite.metrics import METRICS, OPEN_SET_METRICS
from dasuite.report import wording
from dasuite.report.options import ReportOptions
from dasuite.report.table import Cell, Number, Table, transposed

# The columns of a table of records. Other metrics come last, so that adding one moves no column.
COLUMNS = as_words(
    "method, label, params, source, target, trial, status, accuracy, balanced_accuracy, "
    "iterations, seconds, protocol, preprocessing, select, selected, tuned_on_target, error, "
    "benchmark, backbone, standalone_seconds, traits, finding"
)


def as_json(content: object) -> str:
    return msgspec.json.format(msgspec.json.encode(content), indent=1).decode()


def as_data(results: Results, tables: Sequence[Table], options: ReportOptions) -> str:
    """JSON adds any tables to the records. CSV has all their lines, or else the records."""
    listed = [table_as_data(table, options.spread_name) for table in tables]
    if options.format == "json":
        return as_json(msgspec.structs.asdict(results) | {"tables": listed} if listed else results)
    lines = [
        dict(zip(table["columns"], line, strict=True))
        | {"table": table["name"], "caption": table["caption"], "notes": " ".join(table["notes"])}
        for table in listed
        for line in table["lines"]
    ] or flat_records(results.results)
    header = dict.fromkeys(chain(*(table["columns"] for table in listed), lines[0]))
    return as_csv([[*header], *([*map(line.get, header)] for line in lines)]).rstrip("\n")


def table_as_data(table: Table, spread_name: str) -> dict[str, Any]:
    """A spread has a column of its own."""
    columns = transposed(table.cells)
    found: list[Sequence[object]] = [*columns[: table.labels]]
    for heading, *cells in columns[table.labels :]:
        found.append([heading, *map(_value, cells)])
        spreads = [getattr(cell, "spread", None) for cell in cells]
        if set(spreads) != {None}:
            found.append([f"{heading} {spread_name}", *spreads])
    header, *lines = transposed(found)
    return {
        "name": table.name,
        "caption": table.caption,
        "columns": header,
        "lines": lines,
        "notes": table.notes,
    }


def _value(cell: Cell) -> object:
    if isinstance(cell, Number):
        return cell.value
    if cell in ("", "-"):
        return None
    return cell if type(cell) in (int, float) else show(cell)


def flat_records(records: Sequence[Record]) -> list[dict[str, Any]]:
    """The fields of each record that fit in the cells of a table."""
    has_open_set = any(record.protocol.open_set for record in records)
    metrics = [name for name in METRICS if has_open_set or name not in OPEN_SET_METRICS]
    return [
        {name: getattr(record, name, None) for name in COLUMNS + metrics}
        | {
            "label": record.name,
            "params": wording.describe_settings(record.params),
            "iterations": " ".join(str(value) for value in record.iterations if value is not None),
            "protocol": wording.describe_protocol([record]),
            "preprocessing": wording.describe_preprocessing([record]),
            "selected": record.selected if record.select else None,
            "tuned_on_target": record.tuned,
            "backbone": wording.describe_backbone(record),
            "traits": ", ".join(record.traits),
        }
        for record in records
    ]
