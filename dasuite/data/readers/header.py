"""Telling, from a table's first lines, where its data starts and which line heads the columns."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from dasuite.data.contents import parse_number
from dasuite.data.headings import IDENTIFIER, LABEL, OUTCOME, says
from dasuite.data.labels import MISSING
from dasuite.errors import InputError

Cells: TypeAlias = list[str]


class Header(NamedTuple):
    start: int  # how many of the lines come before the data
    headings: list[str]  # one for each column; blank if there is no header


def find_header(name: str, lines: Sequence[Cells]) -> Header:
    """`lines` are those that hold anything, as trimmed cells."""
    later = lines[len(lines) // 2 :]
    extents = Counter(map(_extent, later))
    usual = max(extents, key=lambda extent: (extents[extent], extent), default=0)
    numeric = [place for place in range(usual) if _holds_numbers(later, place)]
    start = next(
        (i for i, cells in enumerate(lines) if _is_data(cells, usual, numeric)), len(lines)
    )
    if start < len(lines) and _heads(lines[start], lines[start + 1 :], numeric):
        start += 1
    above = [(i, _uncommented(cells, usual)) for i, cells in enumerate(lines[:start])]
    above = [(i, cells) for i, cells in above if _could_head(cells, usual)]
    header: Cells = []
    if above:
        last, header = above.pop()
        rivals = [i for i, cells in above if _extent(cells) >= usual and lines[i][0][:1] != "#"]
        if rivals:
            raise InputError(
                f"{name} has {len(rivals) + 1} lines that could be the header; leave only one"
            )
        start = last + 1
    if start == len(lines):
        raise InputError(f"{name} has no rows of numbers; give a table with a row per sample")
    width = max(_extent(header), usual if header else max(map(_extent, lines[start:])))
    if header and len(header) == width - 1:
        header = ["", *header]  # R leaves out the heading of its row names
    return Header(start, (header + [""] * width)[:width])


def as_number(cell: str) -> float:
    """With either decimal mark."""
    return parse_number(cell.replace(",", "."))


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and math.isnan(as_number(cell))


def _extent(cells: Cells) -> int:
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)


def _holds_numbers(lines: Sequence[Cells], place: int) -> bool:
    cells = [line[place] for line in lines if line[place:] and line[place].lower() not in MISSING]
    return bool(cells) and 2 * sum(map(_is_word, cells)) <= len(cells)


def _is_data(cells: Cells, usual: int, numeric: list[int]) -> bool:
    if cells[0].split()[:1] == ["#"] or (2 * _extent(cells) <= usual and len(cells) < usual):
        return False
    if not numeric:
        return _could_head(cells, usual)
    own = [cells[place] for place in numeric if place < len(cells)]
    numbers = sum(not math.isnan(as_number(cell)) for cell in own)
    return numbers > sum(map(_is_word, own)) and 2 * _extent(cells) > usual


def _could_head(cells: Cells, usual: int) -> bool:
    return _extent(cells) >= usual - 1 and 2 * sum(map(bool, cells)) > usual


def _uncommented(cells: Cells, usual: int) -> Cells:
    """`numpy.savetxt` puts # before its header. Alone, # heads a column of row numbers."""
    if cells[0] == "#":
        return cells[1:] if _extent(cells) > usual else cells
    return [cells[0].lstrip("#").strip(), *cells[1:]]


def _heads(cells: Cells, below: Sequence[Cells], numeric: list[int]) -> bool:
    """Whether a line that passes for data is a header, of words over words or of numbers."""
    if not below:
        return not numeric
    unrepeated = [
        cell
        for place, cell in enumerate(cells)
        if _is_word(cell) and all(line[place : place + 1] != [cell] for line in below)
    ]
    if not numeric:
        return 2 * len(unrepeated) > _extent(cells)
    if any(says(LABEL, cell) or says(OUTCOME, cell) for cell in unrepeated if cell != "Y"):
        return True
    if cells[0] in unrepeated and 0 in numeric and says(IDENTIFIER, cells[0]):
        return True
    return _is_scale(cells, below)


def _is_scale(cells: Cells, below: Sequence[Cells]) -> bool:
    """Column numbers, years or wavelengths run one way, as the rows beneath them do not."""

    def numbers(line: Cells) -> list[float]:
        return [number for number in map(as_number, line) if not math.isnan(number)]

    def steps(line: Cells) -> set[float]:
        return {round(after - before, 6) for before, after in pairwise(numbers(line))}

    def runs_one_way(line: Cells) -> bool:
        return len({(step > 0) - (step < 0) for step in steps(line)}) == 1 and 0 not in steps(line)

    own, even = numbers(cells), len(steps(cells)) == 1
    if len(own) > 2 and sorted(own) in (list(range(len(own))), list(range(1, len(own) + 1))):
        fractions = all(any(number % 1 for number in numbers(line)) for line in below)
        return fractions or (len(own) >= 5 and own == sorted(own) and cells not in below)
    long_enough = len(own) >= (5 if even else 10)
    return long_enough and runs_one_way(cells) and not any(map(runs_one_way, below))
