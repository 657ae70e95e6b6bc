"""Rule 1: which column holds the labels, when the user has not said."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dasuite.arrays import AnyArray
from dasuite.data.labels import is_one_hot, labels_from_text
from dasuite.data.tables.columns import Column
from dasuite.data.tables.headings import LABEL_WORDS, is_id_heading, is_label_heading, words
from dasuite.data.tables.questions import Question, side_option, typed
from dasuite.data.tables.rules import divide_alike
from dasuite.data.tables.thresholds import FEW_VALUES
from dasuite.spec import Side

MOST_OFFERED = 8
ONE_HOT_HEADING = re.compile(rf"(?:{LABEL_WORDS})(?:[ _.=-]+|(?=\d))(.+)", re.IGNORECASE)


class Choice(NamedTuple):
    columns: list[Column]  # several if they are one-hot; the likeliest if it is in doubt
    reason: str
    candidates: Sequence[Column] = ()  # if it is in doubt


def choose_label(
    columns: Sequence[Column], target: Mapping[Column, Column], spare: Sequence[Column]
) -> Choice:
    """`target` gives the columns' partners, if it has any, and `spare` are its other columns."""
    ends, last = (columns[0], columns[-1]), columns[-1]
    headed = headed_as_labels(columns)
    if not headed and (hot := one_hot_columns(columns)):
        return Choice(hot, "one-hot")
    # Many classes with arbitrary numbers look like a measurement, except in the usual place.
    possible = [x for x in columns[:-1] if is_class_like(x) and not is_id_heading(x.heading)]
    possible += [last] if _could_be_classes(last) else []
    candidates = list(dict.fromkeys([*headed, *reversed(possible)]))
    withheld = [
        x for x in candidates if target and (x not in target or _is_mostly_empty(target[x]))
    ]
    # `class`, `target` and the like often head a feature, but `label` seldom does.
    says_label = any("label" in words(column.heading) for column in headed)

    if headed and (says_label or not withheld):
        found, reason = [x for x in headed if x in withheld] or headed, "headed as a label"
        is_sure = says_label or last in headed or last not in possible
    elif withheld:
        found, reason = [x for x in withheld if x in headed] or withheld, "the target lacks it"
        # A feature too may be missing from the target, or be there under another heading.
        has_rival = any(x in ends for x in headed) or any(map(is_class_like, spare))
        is_plain = found[0] in ends and not _is_mostly_empty(found[0]) and not has_rival
        is_sure = found[0] in headed or is_plain
    elif possible:
        found, reason = possible, "the only column like classes"
        # Text outranks counts and scores, but not a 1 or 0, nor what is in a label's usual place.
        if last.is_text and last in possible:
            found = [x for x in possible if x.is_text or x.distinct == 2 or x in ends]
        # A last column that the target lacks is what the user wants predicted, whatever it holds.
        is_sure = is_class_like(found[-1]) and (not target or last in target)
    else:
        return Choice([], "")
    if is_sure and all(divide_alike(found[0], other) for other in found[1:]):
        return Choice(found[:1], reason)
    likeliest = list(dict.fromkeys([*withheld, *candidates]))
    return Choice(likeliest[:1], "in doubt", likeliest)


def which_label(candidates: Sequence[Column], side: Side) -> Question:
    """The likeliest `candidates` come first. The first column is always worth offering too."""
    first = min(candidates, key=lambda column: column.place)
    shown = sorted({first, *candidates[:MOST_OFFERED]}, key=lambda column: column.place)
    titles = " or ".join(column.title for column in shown)
    if more := len(candidates) - len(shown):
        titles += f" or one of {more} more, which `dasuite data inspect` shows"
    options = tuple(typed(side_option("labels", side), column.name) for column in shown)
    return Question("label", f"{first.file}: the labels could be {titles}", options)


def headed_as_labels(columns: Sequence[Column]) -> list[Column]:
    """One that holds a measurement, as the middle of x, y, z does, counts only at an end."""
    return [
        column
        for column in columns
        if is_label_heading(column.heading)
        and (column in (columns[0], columns[-1]) or column.gaps.all() or is_class_like(column))
    ]


def is_class_like(column: Column) -> bool:
    """Whether it repeats text, a few whole numbers, or the whole numbers from 0 or 1 upwards."""
    if not _could_be_classes(column):
        return False
    if column.is_text or column.distinct <= FEW_VALUES:
        return True
    return bool(column.values.min() in (0, 1) and np.ptp(column.values) == column.distinct - 1)


def _could_be_classes(column: Column) -> bool:
    return column.is_discrete and column.repeats and column.distinct > 1


def _is_mostly_empty(column: Column) -> bool:
    return bool(column.gaps.mean() > 0.5)


def one_hot_columns(columns: Sequence[Column]) -> list[Column]:
    """The columns headed like label_0 and label_1, if they mark one class in each row."""
    found = [column for column in columns if ONE_HOT_HEADING.fullmatch(column.heading)]
    return found if is_one_hot(np.array([column.numbers for column in found]).T) else []


def labels_in(columns: Sequence[Column]) -> AnyArray:
    """The labels in one column, or in several that hold them one-hot."""
    if len(columns) == 1:
        return columns[0].labels
    names = np.array([ONE_HOT_HEADING.sub(r"\1", column.heading) for column in columns], object)
    return np.asarray(labels_from_text(names)[np.argmax([x.numbers for x in columns], axis=0)])
