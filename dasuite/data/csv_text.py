"""Writing CSV that is safe to open in a spreadsheet, and reading its cells back as they were."""

import re
from collections.abc import Iterable, Sequence

# Apostrophes are part of the pattern so that a cell which began with one also reads back whole.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
GUARDED = f"^'({FORMULA.pattern})"  # how a cell starts once `as_csv` has guarded it
PLAIN_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def as_csv(lines: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return "".join(",".join(map(_written, line)) + "\n" for line in lines)


def _written(cell: object) -> str:
    if not isinstance(cell, str):
        return "" if cell is None or cell != cell else str(cell)
    if FORMULA.match(cell) and not PLAIN_NUMBER.fullmatch(cell):
        cell = f"'{cell}"
    # Before Python 3.13, the csv module leaves a lone carriage return unquoted.
    return '"' + cell.replace('"', '""') + '"' if NEEDS_QUOTES.search(cell) else cell
