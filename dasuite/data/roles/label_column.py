"""Which of a table's columns holds the labels, when the user has not said."""

from collections.abc import Collection, Sequence

import numpy as np

from dasuite.data import headings
from dasuite.data.contents import Column, Input
from dasuite.data.headings import in_series, says, words
from dasuite.data.names import how_to_name
from dasuite.errors import InputError

FEW_VALUES = 12
CLEAR_LEAD = 2
ONE_HOT = f"({headings.LABEL_WORDS}|{headings.OUTCOME_WORDS})[ \\d].*"


def headed_as_labels(columns: Sequence[Column]) -> list[Column]:
    found = [column for column in columns if says(headings.LABEL, column.heading)]
    if any(words(column.heading) == "x" for column in columns):  # then y is a coordinate
        found = [column for column in found if words(column.heading) != "y"]
    discrete = [column for column in found if column.is_discrete]
    return discrete or found or one_hot(columns)


def by_heading(given: Input, columns: Sequence[Column]) -> list[Column]:
    """The column headed as a label, or several that hold it one-hot, or none."""
    found = headed_as_labels(columns)
    if not found or not says(headings.LABEL, found[0].heading):
        return found
    first = found[0]
    rivals = [column for column in found[1:] if not _same_partition(column, first)]
    if words(first.heading) in ("class", "target", "y") and first is not columns[-1]:
        # As often an attribute: a ticket's class, a sales target, a position.
        last, inner = columns[-1], first is not columns[0]
        rivals += [
            column
            for column in columns
            if column not in found and _is_class_like(column) and not _same_partition(column, first)
            if says(headings.OUTCOME, column.heading)
            or (inner and column is last and last.is_text and _standing(last) == 0)
        ]
    if rivals:
        raise ambiguous(given, [first, *rivals])
    return [first]


def by_values(
    given: Input, columns: Sequence[Column], headed: bool, absent: Collection[Column]
) -> list[Column]:
    """The column with a clear lead in evidence. `absent` are those that the target lacks."""
    if len(columns) < 2:
        return []
    first, last = columns[0], columns[-1]
    series = in_series([column.heading for column in columns])
    named = headed and not all(series)
    candidates = [
        column
        for column, numbered in zip(columns, series, strict=True)
        if not (named and numbered and column not in absent)
        and (column in (first, last) or column.is_text or (named and _is_class_like(column)))
        and column.is_discrete
        and (len(column.counts) > 1 or len(column.cells) < 3 or given.side == "target")
    ]
    if not named and any(map(_is_numbered_classes, candidates)):
        candidates = [column for column in candidates if not _is_count(column)]
    texts = [column for column in candidates if column.is_text]

    def evidence(column: Column) -> int:
        at_end = column is last or (column is first and _is_numbered_classes(column))
        lacking = column in absent and column.repeats
        declared = column is last and column.nominal  # as ARFF's class is
        return _standing(column) + at_end + (texts == [column] or declared) + 2 * lacking

    ranked = sorted(candidates, key=evidence, reverse=True)
    if not ranked:
        return []
    best = ranked[0]
    rivals = [column for column in ranked[1:] if evidence(best) - evidence(column) < CLEAR_LEAD]
    close = [best, *(each for each in rivals if not (best.repeats and _same_partition(each, best)))]
    sure = evidence(best) > 0 or (best is first and _standing(best) == 0)
    if len(close) > 1 or not sure or _ends_one_hot(best, columns):
        raise ambiguous(given, sorted(close, key=lambda column: column.place))
    return [best]


def ambiguous(given: Input, candidates: Sequence[Column], or_else: str = "") -> InputError:
    shown = [*candidates[:-1][:5], candidates[-1]]
    options = " or ".join(column.title for column in shown)
    doubt = "" if len(candidates) > 1 else ", but nothing shows that they are"
    return InputError(
        f"{given.name}: the labels could be {options}{doubt}; name the column (a heading, a number "
        f"from 1, first, last or none) {how_to_name('labels', given.side)}{or_else}"
    )


def is_named_as_one(column: Column) -> bool:
    return any(
        says(pattern, column.heading) for pattern in (headings.LABEL, headings.OUTCOME, ONE_HOT)
    )


def _standing(column: Column) -> int:
    """What its heading says for or against."""
    if says(headings.OUTCOME, column.heading):
        return 2
    if says(headings.GROUPING, column.heading):
        return 1
    if says(headings.ATTRIBUTE, column.heading):
        return -2
    return -1 if column.heading and says(headings.IDENTIFIER, column.heading) else 0


def _is_class_like(column: Column) -> bool:
    if not (column.is_discrete and column.repeats):
        return False
    return column.is_text or len(column.counts) <= FEW_VALUES or _standing(column) > 0


def _is_numbered_classes(column: Column) -> bool:
    """Such as 0 to 9, or -1 and 1, each several times."""
    if column.is_text or not column.repeats or column.counts.min() < 2:
        return False
    low, high = float(np.nanmin(column.numbers)), float(np.nanmax(column.numbers))
    return bool((low, high) == (-1, 1) or (low in (0, 1) and high - low + 1 == len(column.counts)))


def _is_count(column: Column) -> bool:
    """Whole numbers with a thin tail, or with many values that have gaps between them."""
    if column.is_text or _is_numbered_classes(column):
        return False
    return bool(column.counts.min() == 1 or len(column.counts) > 2 * FEW_VALUES)


def _same_partition(one: Column, other: Column) -> bool:
    pairs = set(zip(one.codes.tolist(), other.codes.tolist(), strict=True))
    return len(pairs) == len(one.counts) == len(other.counts)


def _is_binary(column: Column) -> bool:
    return not column.is_text and bool(np.isin(column.numbers, (0, 1)).all())


def one_hot(columns: Sequence[Column]) -> list[Column]:
    """Those headed like label_0, label_1, if they mark one class in each row."""
    found = [column for column in columns if says(ONE_HOT, column.heading)]
    if len(found) > 1 and all(map(_is_binary, found)):
        return found if (np.sum([column.numbers for column in found], axis=0) == 1).all() else []
    return []


def _ends_one_hot(column: Column, columns: Sequence[Column]) -> bool:
    """Whether it is only the last of several columns that together mark one class."""
    total = np.zeros(len(column.cells))
    for each in reversed(columns) if column is columns[-1] else columns:
        if not _is_binary(each) or (total := total + each.numbers).max() > 1:
            return False
        if total.min() == 1:
            return each is not column and column in (columns[0], columns[-1])
    return False
