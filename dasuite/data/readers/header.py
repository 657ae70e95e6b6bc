"""Which of a text table's first lines is its header, and at which its samples start.

A cell's *shape* is its text with each number replaced by 9. The header is the line whose cells
have shapes that their columns do not otherwise have.
"""

import re
from collections.abc import Sequence
from functools import cache
from statistics import mode
from typing import NamedTuple, TypeAlias

import numpy as np

from dasuite.data.labels import MISSING
from dasuite.data.readers import Request
from dasuite.data.tables.headings import is_id_heading, is_label_heading, match
from dasuite.data.tables.questions import Question, ask
from dasuite.data.tables.thresholds import FEWEST_ROWS

Line: TypeAlias = list[str]
DIGITS = re.compile(r"[<>≤≥+\-\N{MINUS SIGN}]*[.,]?\d([\d.,' ]*\d)?\.?([eE][+-]?\d+)?")
MOST_LINES_ABOVE = 50


class Layout(NamedTuple):
    headings: list[str]  # one for each column; blank if there is no header
    header: int | None  # which of the lines holds them
    start: int  # how many of the lines come before the samples


def find_layout(request: Request, lines: Sequence[Line]) -> Layout:
    """`lines` are the first that hold anything."""
    usual = mode(map(len, lines[len(lines) // 2 :]))  # beneath any title
    width = max(_filled_length(line) for line in lines if len(line) == usual)
    header, start = _header_and_start(request, lines, width)
    if header is None:
        return Layout([""] * width, None, start)
    first, *others = lines[header]
    headings = [first.lstrip("# ") or first, *others]
    if len(headings) == width - 1:  # R leaves out the heading of its row names.
        headings = ["", *headings]
    return Layout((headings + [""] * width)[: max(width, _filled_length(headings))], header, start)


def _filled_length(line: Line) -> int:
    return max((at for at, cell in enumerate(line, start=1) if cell), default=0)


def _header_and_start(
    request: Request, lines: Sequence[Line], width: int
) -> tuple[int | None, int]:
    shape = cache(lambda cell: "" if cell in MISSING else DIGITS.sub("9", cell))
    shapes = [list(map(shape, line)) for line in lines]
    above = range(min(len(lines) - 1, MOST_LINES_ABOVE))
    start = next((at for at in above if _is_sample(shapes[at:], width)), len(lines) - 1)
    # A title fills no more than half of the columns, and a comment may fill more than all.
    full = [at for at in range(start) if 2 * sum(map(bool, lines[at])) > width]
    full = [at for at in full if len(lines[at]) <= len(lines[-1]) or lines[at][0][:1] != "#"]
    is_only_words = len(lines) == 1 and "9" not in shapes[0] and not request.only_labels
    if request.options.header == "no":
        return None, min(full, default=start)
    if full:  # A row of units or of groups has fewer different cells than the header.
        uncommented = [at for at in full if not re.match("#.", lines[at][0])] or full[-1:]
        header = max(uncommented, key=lambda at: len({*lines[at]} - {""}))
    elif request.options.header or is_only_words or _heads_anyway(request, lines[start:]):
        header = start
    else:
        return None, start
    return header, header + 1 + _holds_units(shapes[header + 1 :])


def _columns_below(lines: Sequence[Line]) -> list[list[str]]:
    """The filled cells beneath each cell of the first line. A header may be repeated there."""
    first, *below = lines
    below = [line for line in below if line != first or len(first) == 1 or "9" in first]
    return [[x[at] for x in below if at < len(x) and x[at]] for at in range(len(first))]


def _is_sample(shapes: Sequence[Line], width: int) -> bool:
    """Whether the first line is like those below. A column of names or prose shows nothing."""
    like = unlike = 0
    for shape, column in zip(shapes[0], _columns_below(shapes), strict=True):
        like += shape in column
        unlike += bool(shape) and shape not in column and 2 * len(set(column)) <= len(column) + 1
    return len(shapes[0]) >= width and 2 * like >= (width if unlike else 1)


def _holds_units(shapes: Sequence[Line]) -> bool:
    """Whether the first line has words above numbers, and no cell that is like those below."""
    if len(shapes) < 2 or "9" in shapes[0]:
        return False
    pairs = [pair for pair in zip(shapes[0], _columns_below(shapes), strict=True) if pair[0]]
    return any("9" in below for _, below in pairs) and not any(x in below for x, below in pairs)


def _heads_anyway(request: Request, lines: Sequence[Line]) -> bool:
    """Whether the first line is a header, although it is mostly like the lines below."""
    first, columns = lines[0], _columns_below(lines)
    if 2 * len(match(first, request.model.headings)) > len(first):
        return True
    for cell, column in zip(first, columns, strict=True):
        # A lone Y may be a yes.
        if (is_id_heading(cell) or is_label_heading(cell)) and cell not in ("Y", *column):
            return True
    signs = _signs_of_a_scale(lines) + _is_word_and_years(first, columns)
    if signs == 1:
        doubt = f"{request.name}: its first line of numbers may be a header"
        ask([Question("header", doubt, ("--header yes", "--header no"))])
    return signs > 1


def _is_word_and_years(first: Line, columns: Sequence[Line]) -> bool:
    """Whether whole numbers rise beside a word that is not among its column's repeating ones."""
    numbers = [_number(cell) for cell in first if not np.isnan(_number(cell))]
    has_word = any(
        cell[:1].isalpha() and cell not in column and 2 * len(set(column)) < len(column)
        for cell, column in zip(first, columns, strict=True)
    )
    is_rising = len(numbers) > 1 and (np.diff(numbers) > 0).all()
    return bool(has_word and is_rising and all(map(float.is_integer, numbers)))


def _signs_of_a_scale(lines: Sequence[Line]) -> int:
    """Years, wavelengths and the numbers of columns run one way, as samples seldom do."""
    places = [at for at, cell in enumerate(lines[0]) if not np.isnan(_number(cell))]
    rows = np.array([[_number(x[at]) for at in places] for x in lines if len(x) >= len(lines[0])])
    steps = np.diff(rows).round(6)
    one_way = np.abs(np.sign(steps).sum(axis=1)) == len(places) - 1
    if len(places) < 3 or len(rows) < 2 or not one_way[0] or one_way[1:].mean() > 0.5:
        return 0
    first, below = rows[0], rows[1:]
    is_even = one_way & (np.ptp(steps, axis=1) == 0)
    stands_out = (below < first).all(axis=0) | (below > first).all(axis=0)
    stands_out |= (first % 1 == 0) & ((below % 1 > 0).mean(axis=0) > 0.9)
    signs = [
        len(places) >= FEWEST_ROWS,
        is_even[0] and not is_even[1:].any(),
        len(below) >= FEWEST_ROWS and stands_out.mean() > 0.5,
    ]
    return sum(map(bool, signs))


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan
