"""Results in each of the five output formats."""

from collections.abc import Iterable

import msgspec

from dasuite.data.csv_text import as_csv
from dasuite.experiment.results.records import Record, Results
from dasuite.metrics import METRICS
from dasuite.report import wording
from dasuite.report.render import Table, as_markdown, as_text


def format_results(
    results: Results, tables: Iterable[Table], style: str, inches: float | None = None
) -> str:
    """JSON and CSV hold the records. The others hold `tables`, LaTeX for a page of `inches`."""
    if style == "json":
        return as_json(results)
    if style == "csv":
        lines = [_csv_fields(record) for record in results.results]
        return as_csv([list(lines[0]), *(list(line.values()) for line in lines)]).rstrip("\n")
    if style == "latex":
        from dasuite.report.latex import as_latex

        return "\n\n".join(as_latex(tables, inches))
    return "\n\n".join(map(as_markdown if style == "markdown" else as_text, tables))


def as_json(content: object) -> str:
    return msgspec.json.format(msgspec.json.encode(content), indent=1).decode()


def _csv_fields(record: Record) -> dict[str, object]:
    return {
        "method": record.method,
        "label": record.name,
        "params": wording.describe_settings(record.params),
        "source": record.source,
        "target": record.target,
        "trial": record.trial,
        "status": record.status,
        **{name: getattr(record, name) for name in METRICS},
        "iterations": " ".join(str(value) for value in record.iterations if value is not None),
        "seconds": record.seconds,
        "protocol": wording.describe_protocol(record),
        "preprocessing": wording.describe_preprocessing([record]),
        "select": record.select,
        "selected": record.selected if record.select else None,
        "tuned_on_target": record.tuned,
        "error": record.error,
        "benchmark": record.benchmark,
        "backbone": wording.describe_backbone(record),
        "standalone_seconds": record.standalone_seconds,
        "traits": ", ".join(record.traits),
        "finding": record.finding,
    }
