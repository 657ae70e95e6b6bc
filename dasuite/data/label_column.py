"""Which of a table's columns holds the labels, when the user has not said."""

from collections.abc import Collection, Sequence

import numpy as np

from dasuite.arrays import AnyArray
from dasuite.data.cells import FEW_VALUES, Column
from dasuite.data.headings import LABEL_HEADINGS, is_label_heading, words
from dasuite.data.labels import labels_from_text


def label_candidates(
    columns: Sequence[Column], lacking: Collection[Column] = (), renamed: bool = False
) -> tuple[list[Column], bool]:
    """The columns that could be the label, and whether the first of them surely is.

    The target lacks the columns in `lacking`. If `renamed`, it may have one under another heading.
    """
    if not columns:
        return [], False
    last = columns[-1]
    # Many classes with arbitrary numbers look like a measurement, except in the usual place.
    possible = [x for x in columns if is_class_like(x) or (x is last and _could_be_classes(x))]
    headed = headed_as_labels(columns)
    absent = [column for column in dict.fromkeys([*headed, *possible]) if column in lacking]
    if absent and absent[0] in headed:
        return _one_of([column for column in absent if column in headed])
    if len(absent) == 1:
        rivals = [column for column in headed if column in (columns[0], last)]
        if rivals or renamed:
            return [*absent, *(headed or (x for x in possible if x not in absent))], False
        return absent, True
    if headed:
        # `class`, `target` and the like often head a feature, but `label` does not.
        beyond_doubt = "label" in words(headed[0].heading) or last in headed
        return _one_of(headed if beyond_doubt or last not in possible else [*headed, last])
    if absent or last in lacking:
        found, sure = _one_of(absent or [*possible, last])
        return found, sure and bool(absent)
    found, sure = _one_of(possible)
    return found, sure and is_class_like(found[0])


def _one_of(candidates: list[Column]) -> tuple[list[Column], bool]:
    """Columns that divide the rows alike, such as a class's name and its number, are no rivals."""
    return candidates, bool(candidates) and all(
        _divide_alike(candidates[0], other) for other in candidates[1:]
    )


def _divide_alike(one: Column, other: Column) -> bool:
    if one.distinct != other.distinct or not np.array_equal(one.gaps, other.gaps):
        return False
    return len(set(zip(one.codes.tolist(), other.codes.tolist(), strict=True))) == one.distinct


def headed_as_labels(columns: Sequence[Column]) -> list[Column]:
    """One that holds a measurement, as the middle of x, y, z does, counts only at an end."""
    return [
        column
        for column in columns
        if is_label_heading(column.heading)
        and (column in (columns[0], columns[-1]) or column.is_empty or is_class_like(column))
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


def one_hot_columns(columns: Sequence[Column]) -> list[Column]:
    """The columns headed like label_0 and label_1, if they mark one class in each row."""
    found = [column for column in columns if _class_in_heading(column) and not column.is_text]
    marks = np.array([column.numbers for column in found])
    is_one_hot = len(found) > 1 and np.isin(marks, (0, 1)).all() and (marks.sum(axis=0) == 1).all()
    return found if is_one_hot else []


def _class_in_heading(column: Column) -> str:
    """The `0` of label_0, or the `setosa` of species_setosa."""
    stem = words(column.heading).partition(" ")[0].rstrip("0123456789")
    return column.heading[len(stem) :].lstrip(" _.-=") if stem in LABEL_HEADINGS else ""


def labels_in(columns: Sequence[Column]) -> AnyArray:
    """The labels in one column, or in several that hold them one-hot."""
    if len(columns) == 1:
        return columns[0].labels
    names = labels_from_text(np.array(list(map(_class_in_heading, columns)), dtype=object))
    return np.asarray(names[np.argmax([column.numbers for column in columns], axis=0)])
