"""CSV, TSV and the like. The first lines tell the layout, and pandas parses the rest."""

import csv
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, zip_longest
from typing import Any, TextIO

import numpy as np
import pandas as pd

from dasuite.arrays import AnyArray
from dasuite.data.cells import NUMBER, Column, parse_number
from dasuite.data.contents import Table, find_place
from dasuite.data.csv_text import unguarded
from dasuite.data.domain import require_room
from dasuite.data.headings import is_id_heading, is_label_heading
from dasuite.data.labels import MISSING
from dasuite.data.readers.frames import cells_of
from dasuite.data.readers.header import Cells, find_header
from dasuite.data.readers.text import COMPRESSIONS, Request, open_text
from dasuite.errors import InputError

FEWEST_SAMPLE_LINES, MOST_SAMPLE_LINES, SAMPLE_CELLS = 20, 200, 20_000
USUAL_COMPRESSION = 3
WIDEST_IN_CHUNKS = 1000  # pandas' own chunks make the time grow with the square of the width.
SEPARATORS = "\t;|, "  # in order of preference: commas may be decimal, and spaces mere padding
# The comma in 1,234 may be decimal or may mark thousands, so such a cell shows neither.
DECIMAL_COMMA = re.compile(r"(?!\D*[1-9]\d{0,2},\d{3}\D*$)[^\w,]*[\d.]*\d,\d+([eE][+-]?\d+|\D*)")
DECIMAL_POINT = re.compile(r"[^\w.]*[\d,]*\.\d+([eE][+-]?\d+|\D*)|[$£]\d.*")
LOST_AS_NUMBER = re.compile(r"0\d+|\d{16,}")
REMARK = re.compile(r"#.*|\D.* .*")


def read(request: Request) -> Iterator[Table]:
    if request.options.features:
        raise InputError(
            f"{request.name}: a table's features are all its other columns; name only the labels, "
            "and leave columns out with --drop"
        )
    yield from read_table(request, partial(open_text, request))


def read_table(
    request: Request, open_stream: Callable[[], TextIO], sheet: str | None = None
) -> Iterator[Table]:
    """The table in the requested file, or in one `sheet` of it whose text is tab-separated."""
    with open_stream() as stream:
        separator = _separator(stream, request.only_labels) if sheet is None else "\t"

    def lines() -> Iterator[Cells]:
        with open_stream() as stream:
            padded = (line.strip() for line in stream) if separator == " " else stream
            yield from csv.reader(padded, delimiter=separator, skipinitialspace=True)

    sample = _sample(lines())
    numbers, rows = list(sample), list(sample.values())
    headings, header, start = find_header(request.name, rows, request.headings)
    body = rows[start:]
    if sheet is None and not request.part_cells:
        _require_room(request, body)
    decimal, count = _decimal_mark(body), max(len(headings), *map(len, body))
    written = _text_columns(request, headings, body, decimal)
    options: dict[str, Any] = {
        "sep": r"\s+" if separator == " " else separator,
        "decimal": decimal or ".",
        "skipinitialspace": True,
        "header": None,
        "names": range(count),
        "skiprows": numbers[start],
        "skip_blank_lines": False,  # so that a row's index tells its line
        "dtype": dict.fromkeys(written, str) or None,
        "keep_default_na": False,
        "na_values": {place: [""] if place in written else MISSING for place in range(count)},
        "encoding": request.encoding,
        "low_memory": count <= WIDEST_IN_CHUNKS,
    }
    usual = min(len(headings), int(np.median([len(row) for row in body])))
    lengths = ((number, len(cells)) for number, cells in enumerate(lines(), start=1))
    units = (
        tuple(number + 1 for number in numbers[header + 1 : start]) if header is not None else ()
    )
    part = request.part_cells and max(1, request.part_cells // count)
    for frame in _frames(request, request.path if sheet is None else open_stream(), part, options):
        columns = [
            Column(place, heading or "", _unguarded(cells_of(series)), decimal)
            for heading, (place, series) in zip_longest(headings, frame.items())
        ]
        unit = "line" if sheet is None else "row"
        table = Table(columns, frame.index.to_numpy() + numbers[start] + 1, unit, None, sheet or "")
        table = _only_samples(replace(table, skipped=units), rows[:start])
        if len(table.lines):
            _refuse_short_lines(request.name, table, usual, lengths)
            _refuse_long_lines(request.name, table, len(headings))
            yield replace(table, columns=table.columns[: len(headings)])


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
    """The first separator that most lines hold, outside quotes."""
    filled = (re.sub('"[^"]*"', "", line).strip("\r\n ") for line in stream if line.strip())
    lines = list(islice(filled, MOST_SAMPLE_LINES))
    later = lines[len(lines) // 2 :]  # beneath any title
    for separator in SEPARATORS.strip(" ") if one_column and len(lines) > 1 else SEPARATORS:
        if 2 * sum(separator in line for line in later) > len(later):
            return separator
    return ","


def _sample(lines: Iterator[Cells]) -> dict[int, Cells]:
    """The first lines that hold anything, each under the number of lines that come before it."""
    sample: dict[int, Cells] = {}
    for index, cells in enumerate(lines):
        if any(trimmed := [cell.strip() for cell in cells]):
            sample[index] = trimmed
        enough = len(sample) >= FEWEST_SAMPLE_LINES and len(sample) * len(cells) > SAMPLE_CELLS
        if enough or len(sample) >= MOST_SAMPLE_LINES:
            break
    return sample


def _require_room(request: Request, body: Sequence[Cells]) -> None:
    size = request.path.stat().st_size
    size *= USUAL_COMPRESSION if request.path.suffix.lower() in COMPRESSIONS else 1
    require_room(request.name, int(size / np.mean([len(x) + 1 for row in body for x in row])))


def _decimal_mark(body: Sequence[Cells]) -> str:
    """The decimal mark that the cells show, or nothing if they show none."""
    cells = {cell for row in body for cell in row}
    if any(map(DECIMAL_POINT.fullmatch, cells)):
        return "."
    return "," if any(map(DECIMAL_COMMA.fullmatch, cells)) else ""


def _text_columns(request: Request, headings: Cells, body: list[Cells], decimal: str) -> set[int]:
    """The columns to read as written: words, and any ids or labels, in which 007 is not 7."""
    options = request.options
    words = filter(None, (options.labels, *options.columns))
    found = {place for word in words if (place := find_place(word, headings)) is not None}
    columns = zip_longest(*body, fillvalue="")
    for place, (heading, column) in enumerate(zip(headings, columns, strict=False)):
        cells = set(column) - MISSING
        numbers = [cell.replace(decimal or ".", ".") for cell in cells]
        is_discrete = all(map(str.isdecimal, cells)) or 2 * len(cells) < len(body)
        if (
            not all(map(NUMBER.fullmatch, numbers))
            or any(map(LOST_AS_NUMBER.fullmatch, cells))
            or (is_discrete and place in (0, len(headings) - 1))
            or (is_discrete and len(set(map(float, numbers))) < len(cells))  # as in 1.1 and 1.10
            or is_id_heading(heading)
            or (is_discrete and is_label_heading(heading))
        ):
            found.add(place)
    return found


def _unguarded(cells: AnyArray) -> AnyArray:
    return np.array(list(map(unguarded, cells)), object) if cells.dtype.kind == "O" else cells


def _blanks(column: Column) -> AnyArray:
    return np.asarray(column.cells == "" if column.is_written else np.isnan(column.cells))


def _only_samples(table: Table, above: Sequence[Cells]) -> Table:
    """The table without blank lines, lone remarks, and repeats of the lines `above` its data."""
    first, *others = table.columns
    alone = np.arange(len(table.lines))  # the rows that have nothing beyond their first cell
    for column in others:
        if len(alone := alone[_blanks(column)[alone]]) == 0:
            break
    blank = alone[_blanks(first)[alone]]
    skipped = set()
    if first.is_written and len(others) > 1:
        skipped |= {row for row in alone.tolist() if REMARK.fullmatch(first.cells[row])}
    for line in above:
        if sum(map(bool, line)) > 1 and not all(map(NUMBER.fullmatch, filter(None, line))):
            skipped |= set(_rows_like(table, line).tolist())
    if not skipped and not len(blank):
        return table
    lines = (*table.skipped, *table.lines[sorted(skipped)].tolist())
    kept = np.delete(np.arange(len(table.lines)), [*skipped, *blank])
    return replace(table.with_rows(kept), skipped=lines)


def _rows_like(table: Table, line: Cells) -> AnyArray:
    rows = np.arange(len(table.lines))
    for column, cell in zip(table.columns, line, strict=False):
        if column.is_written:
            rows = rows[column.cells[rows] == cell]
        elif cell not in MISSING:
            rows = rows[column.cells[rows] == parse_number(cell, column.decimal)]
        else:
            rows = rows[np.isnan(column.cells[rows])]
        if not len(rows):
            break
    return rows


def _refuse_short_lines(
    name: str, table: Table, usual: int, lengths: Iterator[tuple[int, int]]
) -> None:
    """pandas pads a short line with gaps, though its cells may be in the wrong columns.

    `lengths` gives the number and the length of each line in turn.
    """
    doubtful = set(table.lines[_blanks(table.columns[usual - 1])].tolist())
    last = max(doubtful, default=0)
    for number, length in lengths if doubtful else ():
        if number in doubtful and length < usual:
            raise InputError(
                f"{name}: line {number} has {length} cells where {usual} are expected; "
                "correct or remove it"
            )
        if number == last:
            return


def _refuse_long_lines(name: str, table: Table, width: int) -> None:
    for column in table.columns[width:]:
        if not column.is_empty:
            raise InputError(
                f"{name}: {table.where(np.argmin(column.gaps), column)} is past the "
                f"table's {width} columns; correct or remove that {table.unit}"
            )
