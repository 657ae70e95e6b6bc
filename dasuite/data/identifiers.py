"""Columns that say which row this is, or whose or when, and whether they tell the label.

`classes` is each row's class number, which is negative for a row that has no label.
"""

import re

import numpy as np

from dasuite.arrays import Indices
from dasuite.data.cells import FEWEST_ROWS, Column
from dasuite.data.headings import is_id_heading
from dasuite.data.schema import categories_in, category

ID_HEADING, DATES, RARE_TEXT = "an id by its heading", "dates", "text that seldom repeats"
ORDERED, COUNTS = "follows the row order", "looks like a serial number"
UNSHARED_VALUES = "has only values in the target that the source lacks"
FEWEST_CODES = 6
SERIAL_DIGITS, LONG_SERIAL_DIGITS = 6, 8  # for the first column, and for any other
# A link with the label counts if chance would give it less often than this. A column that repeats
# is more likely to be a real feature, so less evidence is enough to ask about it.
CHANCE, CHANCE_IF_REPEATING = 0.003, 0.03

MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sept?(ember)?"
    "|oct(ober)?|nov(ember)?|dec(ember)?)"
)
DATE = re.compile(
    r"(19|20)\d\d[-/.]\d\d?([-/.]\d\d?([ T].*)?)?"  # 2024-01-31 12:00
    r"|\d\d?([-/.])\d\d?\4(19|20)?\d\d([ ,].*)?"  # 31/01/2024
    rf"|(.*[ -]|\d\d?)?{MONTH}\.?,?[ -]?\d\d?.*"  # 31 Jan 2024, or January 31
    r"|\d\d?:\d\d(:\d\d)? ?[ap]m",
    re.IGNORECASE,
)
COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
# These are measurements, though not one number in one unit: 120/80, 5'11", (3), or 2 kg and 3 lb.
MEASUREMENT = re.compile(
    r"(?!\d{16})[(<>≤≥~$€£¥₹+\- ]*\d([\d.,'\u2019\s]*\d)?\s?[^\d\s._]{0,6}"
    r"|\d{1,3}([.,]\d+)?\s?(ft|[-/x±'h])\s?\d{1,3}([.,]\d+)?\s?[^\d\s._]{0,6}"
    r"|\D{0,4}[^\w.][\d,]*\d[.,]\d+\W?|\d+[.,]\d+ .{1,24}"  # USD 3.50, or 4.1 x10^9/L
    r"|\d+ days?,? \d+:[\d:.]+"
)


def why_never_a_feature(column: Column, has_header: bool) -> str:
    """The reason to leave the column out without asking, if its heading or its text gives one."""
    if is_id_heading(column.heading) or (has_header and not column.heading):
        return "empty" if column.is_empty else ID_HEADING
    if column.mostly(DATE) or _holds_compact_dates(column):
        return DATES
    if column.is_text and not column.repeats and not column.mostly(MEASUREMENT):
        return RARE_TEXT
    return ""


def _holds_compact_dates(column: Column) -> bool:
    """Whether every cell is a date such as 20240131."""
    if column.is_text or column.is_empty or not 19e6 < column.values[0] < 21e6:
        return False
    return all(COMPACT_DATE.fullmatch(cell) for cell in set(column.text.tolist()) - {""})


def why_like_an_identifier(column: Column, classes: Indices | None, target: Column | None) -> str:
    """How the column's values resemble an identifier's, if they do. `target` is its partner."""
    if len(column.values) < FEWEST_ROWS or not (column.is_text or np.isfinite(column.values).all()):
        return ""
    if not column.is_text and _counts(column):
        return COUNTS
    if not column.is_text and _follows_row_order(column):
        return ORDERED
    if not (column.is_discrete and column.repeats):
        return ""
    if classes is not None and _codes_belong_to_classes(column, classes):
        return "has many codes that each belong to one class"
    if target and len(target.values) >= FEWEST_ROWS and not _share_values(column, target):
        return UNSHARED_VALUES
    return ""


def _follows_row_order(column: Column) -> bool:
    """A long column may start again now and then, as the time does in each recording."""
    steps = column.values[1:] - column.values[:-1]
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    changes = rises + falls
    return bool(min(rises, falls) <= (changes + 1 - FEWEST_ROWS) / 10)


def _counts(column: Column) -> bool:
    """Whether it holds whole numbers that never repeat, although measurements like them would."""
    if not column.is_discrete or column.distinct < len(column.values):
        return False
    numbers = np.sort(column.values)
    # Measurements this close together would hold about n / (3 x the usual step) equal pairs.
    expected_ties = len(numbers) / (3 * np.median(np.diff(numbers)))
    shortest, longest = (len(f"{number:.0f}") for number in numbers[[0, -1]])
    is_serial = shortest == longest >= (LONG_SERIAL_DIGITS if column.place else SERIAL_DIGITS)
    return bool(expected_ties > 6 or np.ptp(numbers) < len(numbers) or is_serial)


def _codes_belong_to_classes(column: Column, classes: Indices) -> bool:
    codes, own = _labelled(column.codes, classes[~column.gaps])
    if column.distinct < max(FEWEST_CODES, 2 * (classes.max() + 1)):
        return False
    return determines(codes, own)


def _share_values(column: Column, other: Column) -> bool:
    if column.is_text:
        known = categories_in(column)
        shared = [cell for cell in set(other.text.tolist()) if cell and category(cell) in known]
        # A rare shared value, such as `other`, does not show that the rest are written alike.
        return bool(np.isin(other.text, shared).sum() > len(other.values) / 10)
    return (
        other.is_text or not other.is_discrete or bool(np.isin(other.values, column.values).any())
    )


def determines(keys: Indices, values: Indices) -> bool:
    """Whether rows with equal keys always have equal values."""
    value_of = np.empty(keys.max(initial=0) + 1, values.dtype)
    value_of[keys] = values
    return bool((value_of[keys] == values).all())


def label_copies(columns: list[Column], classes: Indices) -> list[Column]:
    """The columns that the label alone determines, if together they give the label away."""
    labelled, count = classes >= 0, classes.max() + 1
    own = classes[labelled]
    if len(own) < max(FEWEST_ROWS, 3 * count) or count < 2:
        return []
    copies, joint = [], np.zeros(len(own), np.intp)
    for column in columns:
        if not column.is_discrete or not 1 < column.distinct <= count:
            continue
        codes = np.full(len(classes), column.distinct)
        codes[~column.gaps] = column.codes
        if determines(own, codes[labelled]):
            copies.append(column)
            joint = np.unique(joint * (count + 1) + codes[labelled], return_inverse=True)[1]
    exact = [column for column in copies if column.distinct == count]
    return (exact or copies) if determines(joint, own) else []


def tells_label(column: Column, classes: Indices) -> bool:
    """Whether the column's values, or their ranks, depend on the class by more than chance."""
    from scipy.special import chdtrc

    codes, own = _labelled(column.codes, classes[~column.gaps])
    if len(set(own.tolist())) < 2 or len(set(codes.tolist())) < 2:
        return False
    own = np.unique(own, return_inverse=True)[1]
    tests = [_pearson(codes, own)] if column.repeats else []
    if not column.is_text:
        ranks = np.searchsorted(np.sort(codes), codes)
        tests += [_pearson(ranks * ranges // len(ranks), own) for ranges in (4, 10)]
        tests.append(_kruskal_wallis(ranks, own))
    chance = CHANCE_IF_REPEATING if column.repeats else CHANCE
    return any(chdtrc(freedom, statistic) < chance for statistic, freedom in tests if freedom)


def _pearson(groups: Indices, classes: Indices) -> tuple[float, int]:
    """The chi-squared statistic of independence, and its degrees of freedom."""
    group_sizes, class_sizes = np.bincount(groups), np.bincount(classes)
    cells, counts = np.unique(groups * len(class_sizes) + classes, return_counts=True)
    group, label = np.divmod(cells, len(class_sizes))
    expected = group_sizes[group] * class_sizes[label] / len(classes)
    freedom = int(np.count_nonzero(group_sizes) - 1) * (len(class_sizes) - 1)
    return float(np.sum(counts**2 / expected)) - len(classes), freedom


def _kruskal_wallis(ranks: Indices, classes: Indices) -> tuple[float, int]:
    """The statistic for a difference between the classes' mean ranks, and its freedom."""
    centred, sizes = ranks - ranks.mean(), np.bincount(classes)
    between = np.sum(np.bincount(classes, centred) ** 2 / sizes)
    return float(between / centred.var(ddof=1)), len(sizes) - 1


def _labelled(codes: Indices, classes: Indices) -> tuple[Indices, Indices]:
    return codes[classes >= 0], classes[classes >= 0]
