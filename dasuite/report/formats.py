"""Results in each of the output formats."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import msgspec

from dasuite.data.csv_text import as_csv
from dasuite.experiment.records import Record, Results
from dasuite.metrics import METRICS, OPEN_SET_METRICS
from dasuite.report import wording
from dasuite.report.labels import latex_sources, with_marked_labels
from dasuite.report.layout import TableOptions
from dasuite.report.render import Table, as_markdown, as_text


def format_results(
    results: Results, tables: Iterable[Table], style: str, inches: float | None = None
) -> str:
    """JSON, CSV and BibTeX come from the records, and the others from `tables`.

    `inches` is the width of the page, for LaTeX.
    """
    if style == "json":
        return as_json(results)
    if style == "csv":
        more = OPEN_SET_METRICS if any(each.protocol.open_set for each in results.results) else ()
        lines = [
            _csv_fields(record) | {name: getattr(record, name) for name in more}
            for record in results.results
        ]
        return as_csv([list(lines[0]), *(list(line.values()) for line in lines)]).rstrip("\n")
    if style == "bibtex":
        from dasuite.report.bibliography import as_bibtex

        return as_bibtex([*results.results, *results.baseline])
    if style == "latex":
        from dasuite.report.latex import as_latex

        return "\n\n".join(as_latex(tables, latex_sources(results.results), inches))
    return "\n\n".join(map(as_markdown if style == "markdown" else as_text, tables))


def format_tables(
    results: Results,
    make_tables: Callable[[list[Record], TableOptions], Iterable[Table]],
    options: TableOptions,
    style: str,
    inches: float | None = None,
) -> str:
    """As `format_results`, except that JSON and CSV give the tables that the options ask for."""
    if style in ("csv", "json") and (options.kinds or options.baseline):
        # A baseline adds its tests to the table of ranks.
        options = replace(options, kinds=options.kinds or ("ranks",))
        return _tables_as_data(results, make_tables(results.results, options), style)
    records = results.results
    if style == "latex":
        records = with_marked_labels(records)
        if options.caption_latex:
            options = replace(options, caption=None)
    return format_results(results, make_tables(records, options), style, inches)


def _tables_as_data(results: Results, tables: Iterable[Table], style: str) -> str:
    """Tables for programs. JSON adds them to the records, and CSV has the lines of them all."""
    described = [(table, *_numbers_of(table)) for table in tables]
    if style == "json":
        listed = [
            {"name": t.name, "caption": t.caption, "columns": own, "lines": lines, "notes": t.notes}
            for t, own, lines in described
        ]
        return as_json(msgspec.structs.asdict(results) | {"tables": listed})
    columns = list(dict.fromkeys(column for _, own, _ in described for column in own))
    body = [
        [*map(dict(zip(own, line, strict=True)).get, columns), t.name, t.caption, " ".join(t.notes)]
        for t, own, lines in described
        for line in lines
    ]
    return as_csv([[*columns, "table", "caption", "notes"], *body]).rstrip("\n")


def _numbers_of(table: Table) -> tuple[list[str], list[tuple[object, ...]]]:
    """The header and the lines, with figures as numbers and standard errors in columns apart."""
    header: list[str] = []
    columns: list[Sequence[object]] = []
    for place, (heading, *cells) in enumerate(zip(table.header, *table.body, strict=True)):
        header.append(heading)
        if place < table.labels:
            columns.append(cells)
            continue
        means, _, errors = zip(*(cell.partition("±") for cell in cells), strict=True)
        columns.append([*map(_number_or_text, means)])
        if any(errors):
            header.append(f"{heading} standard error")
            columns.append([*map(_number_or_text, errors)])
    return header, list(zip(*columns, strict=True))


def _number_or_text(cell: str) -> float | str | None:
    try:
        return msgspec.json.decode(cell, type=int | float)
    except msgspec.DecodeError:
        return None if cell in ("", "-") else cell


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
        **{name: getattr(record, name) for name in METRICS if name not in OPEN_SET_METRICS},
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
