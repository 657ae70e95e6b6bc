"""Questions about cells that cannot be read, or that may not mean what they would be taken for."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from dasuite.data.tables.columns import Column
from dasuite.data.tables.drift import LARGE, USUAL_MARKS, far_marks
from dasuite.data.tables.numbers import is_number
from dasuite.data.tables.questions import Question, typed
from dasuite.data.tables.schema import Schema, category
from dasuite.data.tables.thresholds import FEWEST_ROWS, LARGEST_VALUE
from dasuite.spec import NOTHING

SPREADSHEET_ERROR = re.compile(r"#[A-Z][A-Z/0_]+[!?]")
TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
MOST_MARKS = 5


def unreadable_cells(schema: Schema, columns: Sequence[Column]) -> Iterator[Question]:
    """A question for each feature that has cells which `Schema.transform` cannot take."""
    for feature, column in enumerate(columns):
        if feature in schema.texts:
            continue
        if schema.categories and schema.categories[feature]:
            bad = np.isin(column.text, list(filter(SPREADSHEET_ERROR.fullmatch, column.spellings)))
        else:
            bad = np.abs(column.numbers) > LARGEST_VALUE
            yield from _other_unit(column, schema.units[feature] if schema.units else "")
        if bad.any():
            yield _not_a_number(column, list(dict.fromkeys(column.text[bad])), np.argmax(bad))


def _not_a_number(column: Column, cells: list[str], row: np.intp) -> Question:
    found, drop = f"{column.where(row)} holds {cells[0]!r}", typed("drop", column.name)
    if any(is_number(cells[0], mark) for mark in ".," if not is_number(cells[0], column.decimal)):
        doubt = f"{found}, whose mark may be decimal or may separate thousands"
        return Question("decimal", doubt, ("--decimal .", "--decimal ,"), column=column.name)
    if len(cells) <= MOST_MARKS and not any(re.search(r"\d[\d.,]|^\d", cell) for cell in cells):
        option, edit = typed("missing", ",".join(cells)), "correct it"
    else:
        option, edit = typed("categorical", column.name), "write plain numbers in one unit"
    return Question(
        "cell", f"{found}, which is no usable number", (option, drop), edit, column.name
    )


def _other_unit(column: Column, unit: str) -> Iterator[Question]:
    """A file may leave a unit out, but a percentage or duration could then be on another scale."""
    units = {unit, column.unit}
    if len(units) > 1 and np.any(column.values) and ("" not in units or units & {"%", ":"}):
        ours, theirs = (each or "plain numbers" for each in (column.unit, unit))
        question = column.question("unit", f"is in {ours}, and in the source in {theirs}", "drop")
        yield question._replace(edit="write both in one unit")


def unnamed_marks(in_each: Sequence[Column], features: int) -> Iterator[Question]:
    """A question for a value such as -999 that is far from a feature's others, in any table."""
    values = np.concatenate([column.numbers for column in in_each])
    if NOTHING in in_each[0].marks or not (np.abs(values) >= LARGE).any():
        return
    is_mark = np.isin(values, USUAL_MARKS)
    others = values[~is_mark & np.isfinite(values)]
    if len(others) < FEWEST_ROWS:
        return
    for mark in far_marks(values[is_mark], others.min(), others.max(), features):
        column = next(each for each in in_each if mark in each.numbers)
        yield Question(
            "mark",
            f"{column.where(np.argmax(column.numbers == mark))} holds {mark:g}, which is far from "
            "the other values and may mark a missing one",
            (f"--missing {mark:g}", f"--missing {NOTHING}"),
        )


def totals(columns: Sequence[Column], known: Collection[str]) -> Iterator[Question]:
    """A question if the last row is called a total, by a word that is no `known` category."""
    for column in columns:
        last = column.text[-1] if column.is_written and len(column.text) > 2 else ""
        if TOTAL.fullmatch(last) and column.spellings[last] == 1 and category(last) not in known:
            yield Question(
                "total", f"{column.where(-1)} holds {last!r}", edit="remove that summary"
            )
