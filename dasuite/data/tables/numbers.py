"""The ways in which people write a number in a cell."""

import math
import re
from collections.abc import Iterable

import numpy as np

from dasuite.arrays import AnyArray
from dasuite.data.labels import MISSING, TRUTH_VALUES

# These also mark a gap among numbers. Among text they may be categories.
MISSING_NUMBERS = {"-", "--", ".", *(mark.lower() for mark in MISSING)}
PLAIN = r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
# A whole number of 16 digits is a code, since a float cannot hold it.
NUMBER = re.compile(rf"(?!\d{{16,}}$)[+-]?({PLAIN}|[1-9]\d{{0,2}}([,\s']\d{{3}})+(\.\d+)?)")
QUANTITY = re.compile(
    r"([<>≤≥]=?\s*)?(?P<sign>[+-]?)(?P<currency>[$€£¥₹]?)\s*"
    r"(?P<digits>[+-]?[.,]?\d([\d.,\s']*\d)?(\.(?!\w))?([eE][+-]?\d+)?)"
    r"\s*(?P<unit>([^\W\d_]|[%°$€£¥₹/])[^\s\d]{0,9}((?<=m)[23])?|(?<=\s)[^\W\d]\D{0,24})?"
)
DURATION = re.compile(r"\d+(:[0-5]\d){1,2}([.,]\d+)?")
# These are measurements, though not one number in one unit: 120/80, 5'11", (3), or USD 3.50.
MEASUREMENT = re.compile(
    r"(?!\d{16})[(<>≤≥~$€£¥₹+\- ]*\d([\d.,'\u2019\s]*\d)?\s?[^\d\s._]{0,6}"
    r"|\d{1,3}([.,]\d+)?\s?(ft|[-/x±'h])\s?\d{1,3}([.,]\d+)?\s?[^\d\s._]{0,6}"
    r"|\D{0,4}[^\w.][\d,]*\d[.,]\d+\W?|\d+[.,]\d+ .{1,24}|\d+ days?,? \d+:[\d:.]+"
)
SWAP_MARKS = str.maketrans(".,", ",.")


def parse_quantity(cell: str, decimal: str = ".") -> tuple[float, str]:
    """The number and unit in a cell such as 7, $1,200.50, 12 kg, <0.1 or 5:32; or else NaN.

    If the `decimal` mark is not known, a number that depends on it, such as 1,234, is not read.
    """
    if DURATION.fullmatch(cell):
        parts = reversed(cell.replace(",", ".").split(":"))
        return sum(float(part) * 60**power for power, part in enumerate(parts)), ":"
    if not (found := QUANTITY.fullmatch(cell.replace("\N{MINUS SIGN}", "-"))):
        return TRUTH_VALUES.get(cell.lower(), math.nan), ""
    readings = set()
    for mark in decimal or ".,":
        digits = found["sign"] + found["digits"]
        digits = digits.translate(SWAP_MARKS) if mark == "," else digits
        if NUMBER.fullmatch(digits):
            readings.add(float(re.sub(r"[,\s']", "", digits)))
    unit = found["currency"] + (found["unit"] or "")
    return readings.pop() if len(readings) == 1 else math.nan, unit


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that some cell shows to be the decimal one, or nothing if no cell does."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    for mark, other in ((".", ","), (",", ".")):
        for cell in marked:
            if is_number(cell, mark) and (cell[0] in "$£" or not is_number(cell, other)):
                return mark
    return ""


def is_number(cell: str, decimal: str) -> bool:
    return not math.isnan(parse_quantity(cell, decimal)[0])


def without_marks(numbers: AnyArray, marks: tuple[str, ...]) -> AnyArray:
    """The numbers with NaN in place of the user's marks for a missing value."""
    if not marks:
        return numbers
    return np.where(np.isin(numbers, [parse_quantity(mark)[0] for mark in marks]), np.nan, numbers)
