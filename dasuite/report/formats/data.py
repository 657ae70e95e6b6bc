"""Records and tables for programs, as JSON and CSV."""

from collections.abc import Sequence
from typing import Any

import msgspec

from dasuite.data.csv_text import as_csv
from dasuite.declarations import show
from dasuite.experiment.records import Record, Results
from dasuite.metrics import METRICS, OPEN_SET_METRICS
from dasuite.report import wording
from dasuite.report.options import ReportOptions
from dasuite.report.table import Cell, Number, Table, transposed

# Other metrics come last in a line, so that adding one moves no column.
FIRST_METRICS = ("accuracy", "balanced_accuracy")


def as_json(content: object) -> str:
    return msgspec.json.format(msgspec.json.encode(content), indent=1).decode()


def as_data(results: Results, tables: Sequence[Table], options: ReportOptions) -> str:
    """JSON adds any tables to the records. CSV has all their lines, or else the records."""
    listed = [table_as_data(table, options.spread_name) for table in tables]
    if options.format == "json":
        return as_json(msgspec.structs.asdict(results) | {"tables": listed} if listed else results)
    lines = [] if listed else flat_records(results.results)
    headings = [heading for table in listed for heading in table["columns"]]
    for table in listed:
        about = {"table": table["name"], "caption": table["caption"]}
        about["notes"] = " ".join(table["notes"])
        lines += [dict(zip(table["columns"], x, strict=True)) | about for x in table["lines"]]
    header = list(dict.fromkeys([*headings, *lines[0]]))
    return as_csv([header, *([*map(line.get, header)] for line in lines)]).rstrip("\n")


def table_as_data(table: Table, spread_name: str) -> dict[str, Any]:
    """The figures are rounded as they would be printed, and a spread has a column of its own."""
    columns = transposed(table.cells)
    found: list[Sequence[object]] = [*columns[: table.labels]]
    for heading, *cells in columns[table.labels :]:
        found.append([heading, *map(_value, cells)])
        spreads = [*map(_spread, cells)]
        if set(spreads) != {None}:
            found.append([f"{heading} {spread_name}", *spreads])
    header, *lines = transposed(found)
    about = {"name": table.name, "caption": table.caption}
    return about | {"columns": header, "lines": lines, "notes": table.notes}


def _value(cell: Cell) -> object:
    if isinstance(cell, Number):
        return cell.rounded(cell.value)
    if cell in ("", "-"):
        return None
    return cell if type(cell) in (int, float) else show(cell)


def _spread(cell: Cell) -> float | None:
    if isinstance(cell, Number) and cell.spread is not None:
        return cell.rounded(cell.spread)
    return None


def flat_records(records: Sequence[Record]) -> list[dict[str, Any]]:
    """The fields of each record that fit in the cells of a table."""
    first, has_open_set = FIRST_METRICS, any(record.protocol.open_set for record in records)
    last = [x for x in METRICS if x not in first and (has_open_set or x not in OPEN_SET_METRICS)]
    return [
        {
            "method": record.method,
            "label": record.name,
            "params": wording.describe_settings(record.params),
            **_fields(record, "source", "target", "trial", "status", *first),
            "iterations": " ".join(str(value) for value in record.iterations if value is not None),
            "seconds": record.seconds,
            "protocol": wording.describe_protocol([record]),
            "preprocessing": wording.describe_preprocessing([record]),
            "select": record.select,
            "selected": record.selected if record.select else None,
            "tuned_on_target": record.tuned,
            **_fields(record, "error", "benchmark"),
            "backbone": wording.describe_backbone(record),
            "standalone_seconds": record.standalone_seconds,
            "traits": ", ".join(record.traits),
            **_fields(record, "finding", *last),
        }
        for record in records
    ]


def _fields(record: Record, *names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
