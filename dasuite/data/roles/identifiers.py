"""Columns that say which row this is, or whose or when, rather than what it is like.

In a file sorted by class such a column gives the label away, so it is never a feature.
"""

import re

import numpy as np

from dasuite.arrays import Indices, Vector
from dasuite.data import headings
from dasuite.data.contents import SAMPLE_CELLS, Column
from dasuite.data.headings import says

ROW, GROUP, TIME, REMARK = "an identifier", "identifies groups of rows", "a time", "remarks"
FEWEST_ROWS = 10  # that show a pattern
FEWEST_GROUPS, MANY_GROUPS = 6, 32
LARGEST_EXACT = 2**53
UNIX_SECONDS = (6e8, 4e9)  # 1989 to 2096
RECENT_SECONDS = (1.2e9, 2e9)  # 2008 to 2033
DAY = 86_400
DATE = re.compile(
    r"\d{4}[-/]\d\d?([-/]\d\d?\b.*|[-/]\d\dT.*)?|\d\d?([-/.])\d\d?\2\d\d(\d\d)?\b.*|\d\d?:\d\d.*"
    r"|(.*\d[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[ -]\d.*",
    re.IGNORECASE,
)
# 1,234.5, $12, 7%, (3), <0.1 and 12 kg are measurements, though no library would parse them.
QUANTITY = re.compile(
    r"[(<>~$€£¥+\-\u2212 ]*\d([\d.,'\u2019\s]*\d)?\s?([^\W\d]{0,5}|[%€$£)°/\-]\D{0,5})"
)


def by_heading(column: Column, headed: bool) -> str:
    """Why the column is no feature, going by its heading; or nothing."""
    heading = column.heading
    if not heading:
        return ROW if headed and column.place == 0 else ""
    if says(headings.DATE, heading):
        return TIME
    if says(headings.REMARK, heading) and column.is_text:
        return REMARK
    if says(headings.SPLIT, heading) and column.is_discrete:
        return GROUP
    if says(headings.IDENTIFIER, heading) and column.is_discrete:
        if not column.repeats or len(column.cells) < 3:
            return ROW
        return "" if says(headings.ALSO_MEASURED, heading) else GROUP
    return ""


def by_text(column: Column) -> str:
    if _mostly(DATE, column):
        return TIME
    return "" if column.repeats or is_quantity(column) else ROW


def is_quantity(column: Column) -> bool:
    return _mostly(QUANTITY, column)


def by_numbers(column: Column) -> str:
    numbers = column.numbers
    if len(numbers) < FEWEST_ROWS or says(headings.MEASURE, column.heading):
        return ""
    steps = np.diff(numbers)
    in_order = (np.mean(steps >= 0) > 0.9 or np.mean(steps <= 0) > 0.9) and not column.repeats
    if in_order and (says(headings.CLOCK, column.heading) or _is_unix_time(numbers)):
        return TIME
    if not column.is_whole:
        return TIME if in_order and steps[0] and np.allclose(steps, steps[0], 1e-3, 0) else ""
    recent = RECENT_SECONDS[0] < numbers.min() < numbers.max() - DAY < RECENT_SECONDS[1]
    clock = says(headings.CLOCK, column.heading) and _is_unix_time(numbers)
    if recent or clock or _is_calendar_date(numbers):
        return TIME
    if column.is_written and numbers.min() > LARGEST_EXACT:  # written out to the last digit
        return ROW
    if max(np.mean(steps == 1), np.mean(steps == -1)) > 0.85:  # a count, which may start again
        return ROW
    head = numbers[:SAMPLE_CELLS]
    if len(set(head.tolist())) < len(head) or len(column.counts) < len(numbers):
        return ""
    # Measurements this close together would include equal ones: about n / (3 x the usual gap).
    expected_ties = len(numbers) / (3 * np.median(np.diff(np.sort(numbers))))
    digits = {len(str(int(number))) for number in (numbers.min(), numbers.max())}
    is_serial = column.place == 0 and numbers.min() >= 1e6 and len(digits) == 1
    return ROW if is_serial or expected_ties > (3 if in_order else 6) else ""


def by_labels(column: Column, classes: Indices) -> str:
    """What shows only beside the labels: subjects' numbers, and ascending ones in a sorted file."""
    if len(classes) < FEWEST_ROWS or not column.is_discrete:
        return ""
    if says(headings.MEASURE, column.heading) or not _fixes_label(column, classes):
        return ""
    groups, kinds = len(column.counts), classes.max() + 1
    distinct = groups == len(classes)
    if not column.is_text and (distinct or groups >= MANY_GROUPS):
        steps = np.diff(column.codes)
        if abs(steps.sum()) == np.abs(steps).sum() and _runs(classes) == kinds:  # sorted alike
            return ROW if distinct else GROUP
    if groups < max(FEWEST_GROUPS, 2 * kinds) or not column.repeats or np.median(column.counts) < 2:
        return ""
    if column.is_text:
        return GROUP if are_codes(column) else ""
    # A measurement that settles the label does so by a few thresholds, and is unevenly spread.
    thresholds = _runs(classes[np.argsort(column.codes)])
    consecutive = np.ptp(column.numbers) == groups - 1 and _runs(column.codes) == groups
    even = np.ptp(column.counts) == 0
    return GROUP if thresholds > max(kinds, groups / 4) or consecutive or even else ""


def are_codes(column: Column) -> bool:
    """Such as S01, rather than words."""
    return _mostly(re.compile(r".*\d.*"), column) and not is_quantity(column)


def _fixes_label(column: Column, classes: Indices) -> bool:
    """Whether equal cells always have equal labels. A sample settles most columns."""
    for step in (max(1, len(classes) // SAMPLE_CELLS), 1):
        cells = (column.cells if column.is_text else column.numbers)[::step].tolist()
        if len(set(zip(cells, classes[::step].tolist(), strict=True))) > len(set(cells)):
            return False
    return True


def follows_label(column: Column, classes: Indices) -> bool:
    """Whether the label alone gives the column's value, which is not always the same."""
    if len(classes) < max(FEWEST_ROWS, 3 * (classes.max() + 1)):
        return False
    cells = column.cells if column.is_text else column.numbers
    of_class = np.empty(classes.max() + 1, cells.dtype)
    of_class[classes] = cells
    return bool((of_class[classes] == cells).all() and len(column.counts) > 1)


def _runs(values: Indices) -> int:
    return int(np.count_nonzero(np.diff(values))) + 1


def _mostly(pattern: re.Pattern[str], column: Column) -> bool:
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in column.sample) > len(column.sample)


def _is_unix_time(numbers: Vector) -> bool:
    low, high = UNIX_SECONDS
    return any(low * 1000**k < numbers.min() and numbers.max() < high * 1000**k for k in range(4))


def _is_calendar_date(numbers: Vector) -> bool:
    """Such as 20240131."""
    if not 19_000_000 < numbers.min() < numbers.max() < 21_000_000:
        return False
    months, days = numbers // 100 % 100, numbers % 100
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())
