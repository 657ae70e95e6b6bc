"""CSV, TSV and the like. The first lines tell the layout, and pandas parses the rest."""

import csv
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, dropwhile, islice, zip_longest
from statistics import mode
from typing import Any, TextIO

import pandas as pd

from dasuite.data.csv_text import GUARDED
from dasuite.data.domain import require_room
from dasuite.data.inputs import Table
from dasuite.data.labels import MISSING
from dasuite.data.readers import COMPRESSIONS, Request
from dasuite.data.readers.header import Line, find_layout
from dasuite.data.tables.headings import find_place, is_id_heading, is_label_heading
from dasuite.data.tables.numbers import MISSING_NUMBERS, decimal_mark
from dasuite.errors import InputError

FEWEST_SAMPLE_LINES, MOST_SAMPLE_LINES, SAMPLE_CELLS = 20, 200, 20_000
USUAL_COMPRESSION = 3
WIDEST_IN_CHUNKS = 1000  # pandas' own chunks make the time grow with the square of the width.
SEPARATORS = "\t;|,"  # in order of preference, since commas may be decimal
# Leading zeros and a sixteenth digit would be lost from a whole number.
LOSSLESS_NUMBER = re.compile(r"(?!0\d+$|\d{16,}$)[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
QUOTED = re.compile(r'(?<![^\s,;|])("[^"]*("|$))+')  # a cell, which may span lines
REMARK = r"#.*|\D.* .*"


def read(request: Request) -> Iterator[Table]:
    if request.options.features:
        raise InputError(
            f"{request.name}: a table's features are all its other columns; name only the labels, "
            "and leave columns out with --drop"
        )
    with request.open() as stream:
        separator = _separator(stream, request.only_labels)
    yield from read_table(request, request.open, separator)


def read_table(
    request: Request, open_text: Callable[[], TextIO], separator: str
) -> Iterator[Table]:
    is_unquoted = separator == "\t" and _has_stray_quotes(open_text)
    quoting: Any = csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL

    def lines() -> Iterator[tuple[int, Line]]:
        """Each line's number and cells. NumPy writes `# ` before a header."""
        with open_text() as stream:
            text = (re.sub("^# +", "#", x.strip()) if separator == " " else x for x in stream)
            rows = csv.reader(text, delimiter=separator, skipinitialspace=True, quoting=quoting)
            yield from enumerate(rows, 1)

    sample = _sample(lines())
    numbers, rows = list(sample), list(sample.values())
    headings, header, start = find_layout(request, rows) if rows else ([], None, 0)
    if not (body := rows[start:]):
        raise InputError(f"{request.name} has no rows of data; give a table with a row per sample")
    if not request.part_cells:
        _require_room(request, body)
    decimal = request.options.decimal or _decimal_mark(body, separator)
    width = len(headings)
    fewest, most = min(width, mode(map(len, body))), max(width, *map(len, body))
    written = _written_columns(request, headings, body, decimal)
    # Any other mark makes its column text, which is slower to parse but gives the same numbers.
    marks = {"", *MISSING.intersection(chain(*body))}
    options = {
        "sep": r"\s+" if separator == " " else separator,
        "decimal": decimal or ".",
        "skipinitialspace": True,
        "quoting": quoting,
        "header": None,
        "names": range(most),
        "skiprows": numbers[start] - 1,
        "skip_blank_lines": False,  # so that a row's index tells its line
        "dtype": dict.fromkeys(written, str) or None,
        "keep_default_na": False,
        "na_values": {place: [""] if place in written else marks for place in range(most)},
        # A column that is parsed in chunks may come as numbers and text, with two decimal marks.
        "low_memory": most <= WIDEST_IN_CHUNKS and decimal != ",",
    }
    short_lines = cache(lambda: [number for number, line in lines() if len(line) < fewest])
    above = [number for at, number in enumerate(numbers[:start]) if at != header]
    for frame in _frames(request, open_text, options):
        frame.index = (frame.index + numbers[start]).rename("line")
        frame, skipped = _only_samples(frame, [] if header is None else rows[:start])
        uneven = [line for at in frame.columns[width:] for line in frame.pop(at).dropna().index]
        # pandas pads a short line with gaps, though its cells may be in the wrong columns.
        if frame[fewest - 1].hasnans:
            uneven += frame.index.intersection(short_lines()).tolist()
        if uneven:
            raise InputError(
                f"{request.name}: line {min(uneven)} does not have the table's {width} cells; "
                "correct or remove it"
            )
        frame.columns = pd.Index(headings, dtype=object)
        if len(frame):
            yield Table(frame, decimal, skipped=(*above, *skipped))


def _has_stray_quotes(open_text: Callable[[], TextIO]) -> bool:
    """Text between tabs is seldom quoted, and a quote that opens one would swallow later lines."""
    with open_text() as stream:
        from_first_quote = dropwhile(lambda line: '"' not in line, stream)
        try:
            for _ in csv.reader(from_first_quote, delimiter="\t", strict=True):
                pass
        except csv.Error:
            return True
    return False


def _frames(request: Request, open_text: Callable[[], TextIO], options: Any) -> Iterator[Any]:
    rows = request.part_cells and max(1, request.part_cells // len(options["names"]))
    try:
        with open_text() as stream, pd.read_csv(stream, iterator=True, **options) as reader:
            while True:
                with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                    frame = reader.read(rows)
                yield frame
                if not rows:
                    return
    except StopIteration:
        return
    except pd.errors.ParserError as error:
        cause = " ".join(str(error).rpartition("error: ")[2].split())
        raise InputError(
            f"{request.name} is not a table throughout ({cause}); correct or remove that line"
        ) from None


def _decimal_mark(body: Sequence[Line], separator: str) -> str:
    """Where commas only ever separate the cells, the decimal mark is the point."""
    cells = {cell for line in body for cell in line}
    is_plain = separator == "," and not any("," in cell for cell in cells)
    return "." if is_plain else decimal_mark(cells)


def _separator(stream: TextIO, only_labels: bool) -> str:
    """The first separator that most lines hold outside quotes, or else spaces if they are even."""
    sample = "".join(islice(filter(str.strip, stream), MOST_SAMPLE_LINES))
    lines = [line.strip(" ") for line in re.findall("[^\r\n]+", QUOTED.sub("x", sample))]
    later = lines[len(lines) // 2 :]  # beneath any title
    if held := [x for x in SEPARATORS if 2 * sum(x in line for line in later) > len(later)]:
        # A column of text may hold the others, but not equally often in every line.
        return next((x for x in held if len({line.count(x) for line in lines}) == 1), held[0])
    counts = [len(line.split()) for line in later]
    is_even = counts and mode(counts) > 1 and 2 * counts.count(mode(counts)) > len(counts)
    # A class's name may hold a space.
    return " " if is_even and not (only_labels and len(lines) > 1) else ","


def _sample(lines: Iterator[tuple[int, Line]]) -> dict[int, Line]:
    """The first lines that hold anything, by number."""
    sample: dict[int, Line] = {}
    for number, cells in lines:
        if any(line := [cell.strip() for cell in cells]):
            sample[number] = line
        is_enough = len(sample) >= FEWEST_SAMPLE_LINES and len(sample) * len(cells) > SAMPLE_CELLS
        if is_enough or len(sample) >= MOST_SAMPLE_LINES:
            break
    return sample


def _require_room(request: Request, body: Sequence[Line]) -> None:
    size = request.path.stat().st_size
    size *= USUAL_COMPRESSION if request.path.suffix.lower() in COMPRESSIONS else 1
    require_room(request.name, size * len(body[0]) // len(",".join(body[0])))


def _written_columns(request: Request, headings: Line, body: list[Line], decimal: str) -> set[int]:
    """The columns to read as text: words, and possible ids or labels, in which 007 is not 7."""
    options = request.options
    named = filter(None, (options.labels, *options.columns, request.model.id_heading))
    found = {place for word in named if (place := find_place(word, headings)) is not None}
    columns = zip_longest(*body, fillvalue="")
    for place, (heading, column) in enumerate(zip(headings, columns, strict=False)):
        cells = set(column) - MISSING
        may_be_labels = place in (0, len(headings) - 1) or is_label_heading(heading)
        # Beside 969, the point in 4.584 may separate thousands.
        may_be_thousands = not decimal and len({"." in cell for cell in cells}) > 1
        if (
            not all(map(LOSSLESS_NUMBER.fullmatch, cells))
            or is_id_heading(heading)
            or (may_be_labels and 2 * len(cells) < len(body))
            or may_be_thousands
            or request.only_labels
        ):
            found.add(place)
    return found


def _only_samples(frame: pd.DataFrame, above: Sequence[Line]) -> tuple[pd.DataFrame, list[int]]:
    """The frame without blank lines, lone remarks and repeats of the lines `above` its samples.

    The numbers of the lines that held text are returned too.
    """
    text = {
        at: frame[at].astype(str).str.strip() for at, x in frame.dtypes.items() if x.kind == "O"
    }
    for place, cells in text.items():
        if cells.str.startswith("'").any():
            cells = cells.str.replace(GUARDED, r"\1", regex=True)
        frame[place] = cells.mask(cells == "")
    skipped = pd.Series(False, frame.index)
    for line in above:
        words = {at: x for at, x in enumerate(line) if x.lower() not in MISSING_NUMBERS}
        words = {at: x for at, x in words.items() if not LOSSLESS_NUMBER.fullmatch(x)}
        if words and words.keys() <= text.keys() and len(line) > 1:
            skipped |= pd.DataFrame({at: text[at] == x for at, x in words.items()}).all(axis=1)
    blank = frame.iloc[:, -1].isna()
    if blank.any():
        alone = frame.iloc[:, 1:].isna().all(axis=1)  # the rows with nothing after their first cell
        if 0 in text and frame.shape[1] > 2:
            skipped |= alone & text[0].str.fullmatch(REMARK)
        blank = alone & frame[0].isna()
    unwanted = skipped | blank
    return frame[~unwanted] if unwanted.any() else frame, frame.index[skipped].tolist()
