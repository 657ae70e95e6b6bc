"""CSV, TSV and the like. The first lines tell the layout, and pandas parses the rest."""

import csv
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TextIO

import numpy as np
import pandas as pd

from dasuite.data.contents import Column, Table, parse_number
from dasuite.data.domain import require_room
from dasuite.data.headings import IDENTIFIER, says
from dasuite.data.labels import MISSING, TRUTH_VALUES
from dasuite.data.readers.frames import cells_of
from dasuite.data.readers.header import Cells, find_header
from dasuite.data.readers.text import COMPRESSIONS, Request, open_text
from dasuite.errors import InputError

SAMPLE_LINES = (20, 200)  # the fewest and the most, with about this many cells between them:
SAMPLE_CELLS = 20_000
USUAL_COMPRESSION = 3
SEPARATORS = "\t;|, "  # in order of preference: commas may be decimal, and spaces mere padding
DECIMAL_COMMA = re.compile(r"(?![+-]?[1-9]\d{0,2},\d{3}$)[+-]?\d+,\d+([eE][+-]?\d+)?")
DECIMAL_POINT = re.compile(r"[+-]?\d*\.\d+([eE][+-]?\d+)?")
LOST_AS_NUMBER = re.compile(r"0\d+|\d{16,}")
TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}


def read(request: Request) -> Iterator[Table]:
    if request.names.features:
        raise InputError(
            f"{request.name}: a table's features are all its other columns; name only the labels, "
            "and leave columns out with --drop"
        )
    yield from read_table(request, partial(open_text, request.path))


def read_table(
    request: Request, open_stream: Callable[[], TextIO], sheet: str | None = None
) -> Iterator[Table]:
    """The table in the requested file, or in one `sheet` of it whose text is tab-separated."""
    with open_stream() as stream:
        separator = _separator(stream, request.only_labels) if sheet is None else "\t"
    with open_stream() as stream:
        sample = _sample(stream, separator)
    start, headings = find_header(request.name, list(sample.values()))
    skipped, body = list(sample)[start], list(sample.values())[start:]
    if sheet is None and not request.part_cells:
        _require_room(request, body)
    decimal, count = _decimal_mark(body), max(len(headings), *map(len, body))
    written = [i for i, each in enumerate(headings) if _keep_as_text(each, i, body, decimal)]
    options: dict[str, Any] = {
        "sep": r"\s+" if separator == " " else separator,
        "decimal": decimal,
        "skipinitialspace": True,
        "header": None,
        "names": range(count),
        "skiprows": skipped,
        "skip_blank_lines": False,  # so that a row's index tells its line
        "dtype": dict.fromkeys(written, str) or None,
        "keep_default_na": False,
        "na_values": [""],
        "encoding": "utf-8-sig",
    }
    part = request.part_cells and max(1, request.part_cells // count)
    for frame in _frames(request, request.path if sheet is None else open_stream(), part, options):
        cells = [cells_of(series) for _, series in frame.items()]
        columns = [
            Column(place, heading, own, decimal)
            for place, (heading, own) in enumerate(
                zip(headings + [""] * count, cells, strict=False)
            )
        ]
        lines = frame.index.to_numpy() + skipped + 1
        table = _tidied(
            Table(columns, lines, "line" if sheet is None else "row", sheet=sheet or "")
        )
        if len(table.lines):
            yield _checked(request.name, table, len(headings))


def _frames(request: Request, source: Any, part: int | None, options: Any) -> Iterator[Any]:
    try:
        with pd.read_csv(source, iterator=True, **options) as reader:
            while True:
                with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                    frame = reader.read(part)
                yield frame
                if not part:
                    return
    except StopIteration:
        return
    except pd.errors.ParserError as error:
        cause = " ".join(str(error).rpartition("error: ")[2].split())
        raise InputError(
            f"{request.name} is not a table throughout ({cause}); correct or remove that line"
        ) from None


def _separator(stream: TextIO, one_column: bool) -> str:
    """The first that most lines hold, outside quotes."""
    filled = (re.sub('"[^"]*"', "", line).strip("\n ") for line in stream if line.strip())
    lines = list(islice(filled, SAMPLE_LINES[1]))
    later = lines[len(lines) // 2 :]  # beneath any title
    for separator in SEPARATORS.strip(" ") if one_column and len(lines) > 1 else SEPARATORS:
        if 2 * sum(separator in line for line in later) > len(later):
            return separator
    return ","


def _sample(stream: TextIO, separator: str) -> dict[int, Cells]:
    """The first lines that hold anything, by how many come before them."""
    sample, (fewest, most) = {}, SAMPLE_LINES
    for index, cells in enumerate(csv.reader(stream, delimiter=separator, skipinitialspace=True)):
        if any(trimmed := [cell.strip() for cell in cells]):
            sample[index] = trimmed
        if len(sample) >= most or (
            len(sample) >= fewest and len(sample) * len(cells) > SAMPLE_CELLS
        ):
            break
    return sample


def _require_room(request: Request, body: Sequence[Cells]) -> None:
    size = request.path.stat().st_size
    size *= USUAL_COMPRESSION if request.path.suffix.lower() in COMPRESSIONS else 1
    require_room(request.name, int(size / np.mean([len(x) + 1 for row in body for x in row])))


def _decimal_mark(body: Sequence[Cells]) -> str:
    """A comma only where some number shows that it marks no thousands."""
    cells = [cell for row in body for cell in row]
    commas = any(map(DECIMAL_COMMA.fullmatch, cells))
    return "," if commas and not any(map(DECIMAL_POINT.fullmatch, cells)) else "."


def _keep_as_text(heading: str, place: int, body: Sequence[Cells], decimal: str) -> bool:
    """Words, and what numbers would lose: the zeros of 007, or that 1.10 is not 1.1."""
    cells = {row[place] for row in body if row[place:] and row[place].lower() not in MISSING}
    numbers = [parse_number(cell, decimal) for cell in cells]
    fractions = [number for number in numbers if math.isfinite(number) and number % 1]
    return (
        any(map(math.isnan, numbers))
        or any(LOST_AS_NUMBER.fullmatch(cell) or cell.lower() in TRUTH_VALUES for cell in cells)
        or len(set(fractions)) < len(fractions)
        or bool(heading and says(IDENTIFIER, heading))
    )


def _tidied(table: Table) -> Table:
    """Without the rows that hold nothing."""
    blank = np.arange(len(table.lines))
    for column in table.columns:
        blank = blank[column.blanks[blank]]
        if not len(blank):
            return table
    columns = [replace(column, cells=np.delete(column.cells, blank)) for column in table.columns]
    return replace(table, columns=columns, lines=np.delete(table.lines, blank))


def _checked(name: str, table: Table, width: int) -> Table:
    """Cut to the columns that have a heading, and refused if it has more or ends in a summary."""
    for column in table.columns[width:]:
        if not column.is_empty:
            raise InputError(
                f"{name}: {table.where(np.argmin(column.blanks), column)} is past the "
                f"table's {width} columns; correct or remove that {table.unit}"
            )
    for cells in (column.cells for column in table.columns if column.is_written):
        if (
            len(cells) > 2
            and cells[-1].lower().rstrip(":") in TOTALS
            and cells[-1] not in cells[:-1]
        ):
            raise InputError(
                f"{name}: the last line is labelled '{cells[-1]}'; remove that summary"
            )
    return replace(table, columns=table.columns[:width])
