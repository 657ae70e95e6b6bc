"""Reading a domain from CSV or TSV, a row at a time."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from dasuite.arrays import AnyArray, Vector
from dasuite.data.columns import Columns, Layout, Line, find_layout, is_number
from dasuite.data.domain import Domain, make_domain, require_room
from dasuite.data.names import Names
from dasuite.errors import InputError

SAMPLE_LINES = 200
SEPARATORS = "\t;|, "  # in order of preference: commas may be decimal, and spaces mere padding
THOUSANDS = re.compile(r"\s*[+-]?[1-9]\d{0,2},\d{3}\s*")
TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}


def read_delimited(name: str, path: Path, names: Names, width: int | None) -> Domain:
    try:
        with path.open(encoding="utf-8-sig", newline="") as stream:
            lines = _lines(stream)
            sample = list(islice(lines, SAMPLE_LINES))
            layout = find_layout(name, sample, names, width)
            body = sample[layout.start :]
            cell_size = np.mean([len(cell) + 1 for _, cells in body[:10] for cell in cells])
            require_room(name, int(path.stat().st_size / cell_size))
            return _read_body(name, chain(body, lines), layout)
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(
            f"{path} is not UTF-8 text in columns ({error}); save it as CSV UTF-8"
        ) from None


def _lines(stream: TextIO) -> Iterator[Line]:
    """The numbered lines that hold anything, split into cells."""
    sample = list(islice((line for line in stream if line.strip()), SAMPLE_LINES))
    stream.seek(0)
    separator = next((each for each in SEPARATORS if _divides(each, sample)), ",")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if any(map(str.strip, cells)):
            yield reader.line_num, cells


def _divides(separator: str, lines: list[str]) -> bool:
    """Whether most lines hold the separator outside quotes."""
    found = sum(separator in re.sub('"[^"]*"', "", line).strip("\r\n") for line in lines)
    return 2 * found > len(lines)


def _read_body(name: str, lines: Iterator[Line], layout: Layout) -> Domain:
    numbers = _Numbers(name, layout.features)
    rows, labels = [], []
    for number, cells in lines:
        if len(cells) < layout.used or any(map(str.strip, cells[layout.used :])):
            raise InputError(
                f"{name}: line {number} has {len(cells)} cells where {layout.used} are expected; "
                "correct or remove it"
            )
        rows.append(numbers.parse(number, cells))
        if layout.labels is not None:
            labels.append(cells[layout.labels].strip())
    numbers.refuse_ambiguity()
    if labels and labels[-1].lower() in TOTALS and labels.count(labels[-1]) == 1:
        raise InputError(f"{name}: the last line is labelled '{labels[-1]}'; remove that summary")
    domain = make_domain(name, np.array(rows), _typed(labels) if labels else None)
    return replace(domain, columns=Columns(domain.width, layout.columns), notes=layout.notes)


def _typed(labels: list[str]) -> AnyArray:
    """Numbers if that loses nothing of how the labels were written, and otherwise text."""
    if all(is_number(label) and not re.match(r"0\d|\d{16}", label) for label in set(labels)):
        return np.array([float(label.replace(",", ".")) for label in labels])
    return np.array(labels)


class _Numbers:
    """Parses feature cells, and keeps what tells a decimal comma from a thousands separator."""

    def __init__(self, name: str, columns: list[int]) -> None:
        self.name, self.columns = name, columns
        self.comma: tuple[int, str] | None = None  # the first line and cell with one
        self.point = self.surely_decimal = False

    def parse(self, line: int, cells: list[str]) -> Vector:
        chosen = [cells[column] for column in self.columns]
        text = "".join(chosen)
        self.point |= "." in text
        if "," in text:
            commas = [cell for cell in chosen if "," in cell]
            self.comma = self.comma or (line, commas[0])
            self.surely_decimal = self.surely_decimal or not all(map(THOUSANDS.fullmatch, commas))
            chosen = [cell.replace(",", ".") for cell in chosen]
        try:
            row = np.array(chosen, dtype=float)
            if np.isfinite(row).all():
                return row
        except ValueError:
            pass
        bad = next(column for column in self.columns if not is_number(cells[column]))
        raise InputError(
            f"{self.name}: line {line}, column {bad + 1} holds {cells[bad]!r}, "
            "which is not a finite number; correct it or remove the row"
        )

    def refuse_ambiguity(self) -> None:
        if self.comma and (self.point or not self.surely_decimal):
            raise InputError(
                f"{self.name}: the comma in {self.comma[1]!r} on line {self.comma[0]} could mark "
                "decimals or thousands; save the numbers without thousands separators"
            )
