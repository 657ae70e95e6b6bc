"""Telling, from a table's first lines, where its data starts and which line heads the columns."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from dasuite.data.cells import FEWEST_ROWS, MISSING_NUMBERS, parse_number
from dasuite.data.headings import is_id_heading, is_label_heading, match
from dasuite.errors import InputError

Cells: TypeAlias = list[str]


class Header(NamedTuple):
    headings: list[str]  # one for each column; blank if there is no header
    line: int | None  # which of the lines holds them
    start: int  # how many of the lines come before the data


def find_header(name: str, lines: Sequence[Cells], known: Sequence[str] | None = None) -> Header:
    """`lines` are those that hold anything. `known` are the headings of a partner or a model."""
    later = lines[len(lines) // 2 :]
    lengths = Counter(map(_length, later))
    usual = max(lengths, key=lambda length: (lengths[length], length), default=0)
    numeric = [place for place in range(usual) if _holds_numbers(later, place)]
    start = next((i for i, x in enumerate(lines) if _is_data(x, usual, numeric)), len(lines))
    if start < len(lines) and _is_header(lines[start], lines[start + 1 :], numeric, known):
        start += 1
    above = {i: _uncommented(cells, usual) for i, cells in enumerate(lines[:start])}
    above = {i: cells for i, cells in above.items() if _could_head(cells, usual)}

    def merit(line: int) -> tuple[bool, int, bool, int]:
        """A row of units or of groups has fewer different cells. A comment heads only if last."""
        is_comment = lines[line][0].startswith("#") and line < max(above)
        cells = set(above[line][:usual]) - {""}
        return not is_comment, len(cells), any(map(is_label_heading, cells)), -line

    line = max(above, key=merit, default=None)
    header = [] if line is None else above[line]
    if line is not None and line + 1 < len(lines):
        # Only a row of units lies between the header and the data. Any other line is a sample.
        start = line + 1 + int(_holds_units(lines[line + 1], lines[line + 2 :], numeric))
    while line is None and start and _is_sample_with_gaps(lines[start - 1], lines[start:], usual):
        start -= 1
    if start >= len(lines):
        raise InputError(f"{name} has no rows of numbers; give a table with a row per sample")
    width = max(_length(header), usual if header else max(map(_length, lines[start:])))
    if header and len(header) == width - 1:
        header = ["", *header]  # R leaves out the heading of its row names.
    return Header((header + [""] * width)[:width], line, start)


def as_number(cell: str) -> float:
    """With either decimal mark, and after any sign of a bound or a currency."""
    return parse_number(cell.lstrip("<>≤≥=$€£¥₹ ").replace(",", "."))


def repeats_headings(cells: Sequence[str], known: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    found = sum(place is not None for place in match(filled, known))
    return 2 * found > min(len(filled), len(known)) > 0 and len(set(filled)) == len(filled)


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING_NUMBERS and math.isnan(as_number(cell))


def _length(cells: Cells) -> int:
    """The number of cells, up to the last that is not blank."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)


def _column(lines: Sequence[Cells], place: int) -> Cells:
    return [line[place] for line in lines if place < len(line)]


def _holds_numbers(lines: Sequence[Cells], place: int) -> bool:
    cells = [cell for cell in _column(lines, place) if cell.lower() not in MISSING_NUMBERS]
    return bool(cells) and 2 * sum(map(_is_word, cells)) <= len(cells)


def _is_data(cells: Cells, usual: int, numeric: list[int]) -> bool:
    if cells[0].split()[:1] == ["#"] or (2 * _length(cells) <= usual and len(cells) < usual):
        return False
    if not numeric:
        return _could_head(cells, usual)
    own = [cells[place] for place in numeric if place < len(cells)]
    numbers, words = sum(not math.isnan(as_number(cell)) for cell in own), sum(map(_is_word, own))
    return (numbers > words or (any(own) and not words)) and 2 * _length(cells) > usual


def _is_sample_with_gaps(cells: Cells, below: Sequence[Cells], usual: int) -> bool:
    """A title may be padded to the table's width too, but its words do not come again."""
    words = [place for place, cell in enumerate(cells) if _is_word(cell)]
    return len(cells) >= usual and all(cells[place] in _column(below, place) for place in words)


def _could_head(cells: Cells, usual: int) -> bool:
    return _length(cells) >= usual - 1 and 2 * sum(map(bool, cells)) > usual


def _holds_units(cells: Cells, below: Sequence[Cells], numeric: list[int]) -> bool:
    """Whether the line has no number, and has words over numbers that do not come again."""
    if not "".join(cells).strip("-"):  # A dash stands for no unit.
        return True
    words = [place for place in numeric if place < len(cells) and _is_word(cells[place])]
    if not words or not all(math.isnan(as_number(cell)) for cell in cells):
        return False
    others = [line for line in below if line != cells]
    return not any(cell and cell in _column(others, place) for place, cell in enumerate(cells))


def _uncommented(cells: Cells, usual: int) -> Cells:
    """`numpy.savetxt` puts # before its header. On its own, # heads a column of row numbers."""
    if cells[0] == "#":
        return cells[1:] if _length(cells) > usual else cells
    return [cells[0].lstrip("#").strip(), *cells[1:]]


def _is_header(
    cells: Cells, below: Sequence[Cells], numeric: list[int], known: Sequence[str] | None
) -> bool:
    """Whether a line that passes for data is a header: words over words, or numbers."""
    if known and repeats_headings(cells, known):
        return True
    others = [line for line in below if line != cells]
    unrepeated = [
        place for place, x in enumerate(cells) if _is_word(x) and x not in _column(others, place)
    ]
    if not numeric:
        enough_rows = known is None or len(below) >= FEWEST_ROWS
        return enough_rows and 2 * len(unrepeated) > _length(cells)
    for place in unrepeated if below else ():
        # A lone Y may be a yes.
        if is_id_heading(cells[place]) or (is_label_heading(cells[place]) and cells[place] != "Y"):
            return True
    return bool(below) and _is_scale(cells, others)


def _is_scale(cells: Cells, below: Sequence[Cells]) -> bool:
    """Column numbers, years or wavelengths run one way, as the rows beneath them do not."""

    def numbers(line: Cells) -> list[float]:
        return [number for number in map(as_number, line) if not math.isnan(number)]

    def steps(line: Cells) -> set[float]:
        return {round(after - before, 6) for before, after in pairwise(numbers(line))}

    def runs_one_way(line: Cells) -> bool:
        own = steps(line)
        return len({step > 0 for step in own}) == 1 and 0 not in own

    own, even = numbers(cells), len(steps(cells)) == 1
    if len(own) > 2 and sorted(own) in (list(range(len(own))), list(range(1, len(own) + 1))):
        fractions = all(any(number % 1 for number in numbers(line)) for line in below)
        return fractions or (len(own) >= 5 and own == sorted(own))
    long_enough = len(own) >= (5 if even else 10)
    return long_enough and runs_one_way(cells) and not any(map(runs_one_way, below))
