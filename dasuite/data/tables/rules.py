"""Rules 2 to 5: which columns are features. Each rule gives its reason, or nothing.

`classes` is each row's class number in the source, which is negative for a row that has no label.
"""

import re
import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format
from scipy.special import chdtrc

from dasuite.arrays import Indices
from dasuite.data.tables.cells import SPREADSHEET_ERROR
from dasuite.data.tables.columns import Column
from dasuite.data.tables.headings import is_id_heading, words
from dasuite.data.tables.schema import category, unknown_categories
from dasuite.data.tables.thresholds import FEW_VALUES, FEWEST_ROWS, WIDE
from dasuite.data.text.texts import is_sentence

ID_HEADING, RARE_TEXT, INDEX = "an id by its heading", "text that seldom repeats", "a row index"
SERIAL = "a serial number"
SMALLEST_SERIAL = 100_000
# A link with the label counts if chance would give it less often than this. A column that repeats
# is more likely to be a real feature, so less evidence is enough to ask about it.
CHANCE, CHANCE_IF_REPEATING = 0.003, 0.03
COMMON_ROWS, COMMON_SHARE = 5, 0.1  # that a spelling needs, the second of its category's rows


def why_no_feature(column: Column, has_headings: bool) -> str:
    """Rule 2, as far as one column shows it: the reason to leave it out without asking."""
    is_unnamed = re.fullmatch(r"unnamed \d+|rownames", words(column.heading)) or not column.heading
    if has_headings and is_unnamed and (column.is_discrete or column.place == 0):
        return INDEX
    if is_id_heading(column.heading) and column.is_discrete and not column.repeats:
        return ID_HEADING
    if _holds_dates(column):
        return "dates"
    if column.is_text and not column.repeats and not is_prose(column):
        return RARE_TEXT
    return ""


def _holds_dates(column: Column) -> bool:
    # The only numbers that are dates are those such as 20240131.
    if not (column.is_text or np.isinf(column.values).any() or (column.values > 19e6).all()):
        return False
    with warnings.catch_warnings(action="ignore"):  # about a day that comes before the month
        return column.mostly(lambda cell: re.search("%[mbB]", guess_datetime_format(cell) or ""))


def why_uninformative(sources: Sequence[Column], target: Column | None, columns: int) -> str:
    """The rest of rule 2, from the column in each table. `columns` is how many there are."""
    if all(column.gaps.all() for column in sources):
        return "empty"
    if target and target.gaps.all() and len(target.gaps) >= FEWEST_ROWS:
        return "empty in the target"
    everywhere = [*sources, target] if target else sources
    if not all(map(_is_constant, everywhere)):
        return ""
    # One number throughout may be a blank pixel, or have its partner in a matrix.
    is_blank = not sources[0].is_text and len({x.numbers[0] for x in everywhere}) == 1
    return "" if is_blank and (columns >= WIDE or not target) else "constant within each domain"


def _is_constant(column: Column) -> bool:
    cells = column.text if column.is_written else column.numbers
    if column.gaps.any() or (cells != cells[0]).any():
        return bool(column.gaps.all())
    # If a formula has failed throughout, the user must hear of it.
    return not (column.is_written and SPREADSHEET_ERROR.fullmatch(column.text[0]))


def why_like_an_id(column: Column, target: Column | None) -> str:
    """Rule 3: the reason to leave the column out, unless it tells the label."""
    if is_id_heading(column.heading):
        return ID_HEADING
    if is_serial(column):
        return SERIAL
    if column.is_text and target and len(target.values) >= FEWEST_ROWS:
        # A rare shared value, such as `other`, does not show that the rest are written alike.
        unknown = unknown_categories(target, set(map(category, column.spellings)))
        if sum(unknown.values()) >= 0.9 * len(target.values):
            return "categories that the target does not share"
    return ""


def is_serial(column: Column) -> bool:
    """Whether it holds whole numbers that all differ, and are sorted, consecutive or long."""
    values = column.values
    if (
        column.is_text
        or not column.is_discrete
        or not FEWEST_ROWS <= len(values) == column.distinct
    ):
        return False
    is_long = SMALLEST_SERIAL <= np.median(values) < np.inf
    return bool(is_sorted(column) or values.max() < values.min() + len(values) or is_long)


def tells_label(column: Column, classes: Indices) -> bool:
    """Whether Pearson's test links the class with the column's values, or with ranges of them."""
    known = classes >= 0
    groupings = [column.codes[known] + 1] if column.repeats else []
    if not column.is_text:
        ranks = np.searchsorted(np.sort(column.numbers[known]), column.numbers[known])
        groupings += [ranks * ranges // len(ranks) for ranges in (2, 4, 10)]
    chance = CHANCE_IF_REPEATING if column.repeats else CHANCE
    return any(_chance_of_link(groups, classes[known]) < chance for groups in groupings)


def _chance_of_link(groups: Indices, classes: Indices) -> float:
    """The p-value of the chi-squared test of independence. Only cells that occur are counted."""
    group_sizes, class_sizes = np.bincount(groups), np.bincount(classes)
    cells, counts = np.unique(groups * len(class_sizes) + classes, return_counts=True)
    group, label = np.divmod(cells, len(class_sizes))
    statistic = len(classes) * (np.sum(counts**2 / group_sizes[group] / class_sizes[label]) - 1)
    freedom = (np.count_nonzero(group_sizes) - 1) * (np.count_nonzero(class_sizes) - 1)
    return float(chdtrc(freedom, statistic)) if freedom else 1


def is_sorted(column: Column) -> bool:
    """Rule 4: whether it holds many numbers, and they only rise or only fall."""
    if column.is_text or not np.isfinite(column.values).all():
        return False
    steps = np.diff(column.values)
    is_one_way = (steps >= 0).all() or (steps <= 0).all()
    return bool(is_one_way and np.count_nonzero(steps) + 1 >= FEWEST_ROWS)


def is_prose(column: Column) -> bool:
    """Rule 4: whether it holds sentences. A few that repeat are a survey's answers, and are not."""
    are_many = column.is_text and (column.distinct > FEW_VALUES or not column.repeats)
    return are_many and column.mostly(is_sentence)


def label_copies(columns: Sequence[Column], classes: Indices) -> set[Column]:
    """Rule 4: the columns of repeating values that give the label away, alone or together."""
    known = classes >= 0
    classes, count = classes[known], classes.max() + 1
    if len(classes) < max(FEWEST_ROWS, 3 * count) or count < 2:
        return set()
    repeating = {x: x.codes[known] + 1 for x in columns if x.is_discrete and x.repeats}
    copies = {x for x, codes in repeating.items() if _names_the_class(codes, classes)}
    # One-hot columns do so only together. Each of them has one value for each class.
    parts, joint = set(), np.zeros(len(classes), np.intp)
    for column, codes in repeating.items():
        if column not in copies and 1 < column.distinct < count and _determines(classes, codes):
            parts.add(column)
            joint = pd.factorize(joint * (count + 1) + codes)[0]
    return copies | (parts if _determines(joint, classes) else set())


def _names_the_class(codes: Indices, classes: Indices) -> bool:
    """A value that occurs once belongs to one class anyway, so it is no evidence."""
    return _determines(codes, classes) and len(set(classes[np.bincount(codes)[codes] > 1])) > 1


def _determines(keys: Indices, values: Indices) -> bool:
    """Whether rows with equal keys always have equal values."""
    value_of = np.empty(keys.max() + 1, values.dtype)
    value_of[keys] = values
    return bool((value_of[keys] == values).all())


def divide_alike(one: Column, other: Column) -> bool:
    """Whether they group the rows in the same way, as a class's name and its number do."""
    return np.array_equal(one.codes, other.codes)


def categories_of(sources: Sequence[Column], target: Column | None) -> tuple[str, ...]:
    """Rule 5: the categories of a feature, or none if it holds numbers."""
    first = next((column for column in sources if not column.gaps.all()), sources[0])
    # A column of one number and gaps, such as a tick, would be constant if it were filled.
    is_tick = first.gaps.any() and first.distinct == 1
    if is_tick and target:
        is_tick = not unknown_categories(target, set(map(category, first.spellings)))
    if not (first.is_text or is_tick):
        return ()
    rows = Counter[str]()
    for cell, count in first.spellings.items():
        rows[category(cell)] += count
    common = [
        cell
        for cell, count in first.spellings.items()
        if count >= max(COMMON_ROWS, COMMON_SHARE * rows[category(cell)])
    ]
    rivals = Counter(map(category, common))
    spelt = {cell for cell in common if rivals[category(cell)] > 1}
    return tuple(sorted({category(cell, spelt) for each in sources for cell in each.spellings}))
