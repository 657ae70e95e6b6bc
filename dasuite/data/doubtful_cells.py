"""Questions about cells that can be read, but that may not mean what they would be taken for."""

from collections.abc import Iterator, Sequence

import numpy as np

from dasuite.data import identifiers
from dasuite.data.cells import FEW_VALUES, FEWEST_ROWS, Column
from dasuite.data.contents import Input
from dasuite.data.questions import Question, typed
from dasuite.data.schema import (
    USUAL_MARKS,
    is_far_mark,
)
from dasuite.errors import some
from dasuite.spec import NOTHING

MOST_CATEGORIES = 1000
TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")


def doubtful_categories(name: str, column: Column, count: int, is_kept: bool) -> Iterator[Question]:
    """A question if a text feature has too many categories, or they look like measurements."""
    drop, keep = typed("drop", column.name), typed("keep", column.name)
    if count > MOST_CATEGORIES:
        yield Question(
            f"{name}: {column.title} holds {count:,} different texts, and at most "
            f"{MOST_CATEGORIES:,} are encoded",
            f"leave it out with {drop}",
            column.name,
        )
    elif not is_kept and _holds_measurements(column):
        yield Question(
            f"{name}: {column.title} holds {some(column.values[:3].tolist())}, which are not "
            "numbers in one unit",
            "write one plain number in each cell, without thousands separators or mixed units, "
            f"or leave it out with {drop}, or take its values as categories with {keep}",
            column.name,
        )


def _holds_measurements(column: Column) -> bool:
    """A few ranges such as 10-19 are categories, but many readings such as 120/80 are not."""
    are_many = column.distinct > FEW_VALUES or not column.repeats
    return are_many and not column.nominal and column.mostly(identifiers.MEASUREMENT)


def far_marks(in_each: Sequence[tuple[Input, Column]], is_wide: bool) -> Iterator[Question]:
    """A question for a value such as -999 that is far from a feature's other values.

    `in_each` has each table, with that feature's column in it.
    """
    if NOTHING in in_each[0][1].marks:
        return
    values = np.concatenate([column.numbers for _, column in in_each])
    values = values[np.isfinite(values)]
    # Among many pixels or counts, some column has a lone 99 by chance.
    if not len(values) or max(-values.min(), values.max()) < (256 if is_wide else 9):
        return
    others = values[~np.isin(values, USUAL_MARKS)]
    if len(others) < FEWEST_ROWS:
        return
    for mark in np.unique(values[is_far_mark(values, others.min(), others.max())]):
        given, column = next(each for each in in_each if mark in each[1].numbers)
        yield Question(
            f"{given.name}: {given.table.where(np.argmax(column.numbers == mark), column)} holds "
            f"{mark:g}, which is far from the other values",
            f"if it marks a missing value, add --missing {mark:g}; "
            f"if it is real, add --missing {NOTHING}",
        )


def summary_line(given: Input, known: set[str]) -> Iterator[Question]:
    """A question if the last row is called a total, by a word that is `known` nowhere else."""
    for cells in (column.cells for column in given.table.columns if column.is_written):
        word = cells[-1]
        is_new = not {word, word.lower()} & known
        if (
            len(cells) > 2
            and word.lower().rstrip(":") in TOTALS
            and is_new
            and word not in cells[:-1]
        ):
            yield Question(
                f"{given.name}: the last {given.table.unit} is labelled '{word}'",
                f"remove that summary from {given.name}",
            )
