"""From columns with roles to the numbers that methods take."""

from collections.abc import Sequence

import numpy as np

from dasuite.arrays import AnyArray, Matrix
from dasuite.data.columns import Columns
from dasuite.data.contents import Column
from dasuite.data.domain import LARGEST_VALUE, require_room
from dasuite.data.headings import words
from dasuite.data.labels import MISSING, identity, labels_from_text
from dasuite.data.roles import identifiers
from dasuite.data.roles.label_column import FEW_VALUES
from dasuite.data.roles.tables import Roles
from dasuite.errors import InputError

MOST_CATEGORIES = 1000
BLOCK_COLUMNS = 32  # written together, so that each row's memory is visited less often
NINES = (99, 999, 9999, 99999, 999999, 99.9, 999.9, 99.99, 999.99, 9999.9, 999.25)
MISSING_MARKS = {*NINES, *(-nines for nines in NINES), -32768, 65535} - {99, 99.9, 99.99}
MARK_DISTANCE = 3  # beyond the other values, in multiples of their range


def category(cell: str) -> str:
    return "" if cell.lower() in MISSING else str(identity(cell))


def categories_in(column: Column) -> set[str]:
    return set(map(category, set(column.text.tolist())))


def categories(sources: Sequence[Roles]) -> tuple[tuple[str, ...], ...]:
    """Of each feature that is text in the first source."""
    found = []
    for columns in zip(*(roles.features for roles in sources), strict=True):
        first = columns[0]
        own = set().union(*map(categories_in, columns)) if first.is_text else set()
        if own and not first.nominal and _is_measured(first, len(own)):
            raise _not_a_number(sources[0], first)
        if len(own) > MOST_CATEGORIES:
            raise InputError(
                f"{sources[0].given.name}: {first.title} holds {len(own):,} different texts, and "
                f"at most {MOST_CATEGORIES:,} are encoded; leave it out with --drop"
            )
        found.append(tuple(sorted(own)))
    return tuple(found)


def _is_measured(column: Column, distinct: int) -> bool:
    """A few doses such as 5 mg are categories. Many are numbers that were saved with their unit."""
    many = distinct > FEW_VALUES or not column.repeats or "," in column.sample[0]
    return many and identifiers.is_quantity(column)


def matrix(roles: Roles, model: Columns) -> Matrix:
    """A category is a column of 0 and 1. One that the model lacks is 0 in all of them."""
    rows = len(roles.table.lines)
    require_room(roles.given.name, rows * model.width)
    parts: list[AnyArray] = []
    for column, known in zip(roles.features, model.categories or [()] * model.width, strict=True):
        if known:
            places = {each: place for place, each in enumerate(known)}
            place_of = {cell: places.get(category(cell), -1) for cell in set(column.text.tolist())}
            codes = np.fromiter(map(place_of.__getitem__, column.text), np.intp, rows)
            parts += [codes == place for place in range(len(known))]
        else:
            parts.append(_checked_numbers(roles, column))
    features = np.empty((rows, model.width))
    for start in range(0, model.width, BLOCK_COLUMNS):
        block = slice(start, start + BLOCK_COLUMNS)
        features[:, block] = np.array(parts[block]).T
    return features


def labels_of(roles: Roles) -> AnyArray | None:
    if len(roles.labels) < 2:
        return roles.labels[0].labels if roles.labels else None
    # Each one-hot column is named after its class, as in label_0 or species_setosa.
    stem = words(roles.labels[0].heading).split()[0].rstrip("0123456789")
    names = np.array([each.heading[len(stem) :].lstrip(" _.-=") for each in roles.labels], object)
    marked = np.argmax([column.numbers for column in roles.labels], axis=0)
    return np.asarray(labels_from_text(names)[marked])


def ids_of(roles: Roles) -> AnyArray | None:
    return roles.id.text.astype(str) if roles.id else roles.table.index


def _checked_numbers(roles: Roles, column: Column) -> AnyArray:
    numbers = column.numbers if column.is_written else column.cells
    low, high = float(numbers.min()), float(numbers.max())
    if not max(-low, high) <= LARGEST_VALUE:
        raise _not_a_number(roles, column)
    for mark in {low, high} & MISSING_MARKS:
        others = column.numbers[numbers != mark]
        distance = np.abs(others - mark).min(initial=np.inf)
        if len(others) >= identifiers.FEWEST_ROWS and distance > MARK_DISTANCE * np.ptp(others):
            place = roles.table.where(np.argmax(numbers == mark), column)
            raise InputError(
                f"{roles.given.name}: {place} holds {mark:g}, which is far from every other value "
                "and usually marks a missing one; "
                f"fill or remove such rows, or leave the column out with {column.drop_option}"
            )
    return numbers


def _not_a_number(roles: Roles, column: Column) -> InputError:
    table, row = roles.table, np.argmin(np.abs(column.numbers) <= LARGEST_VALUE)
    cell, remedy = column.text[row], "correct it, remove the row"
    rest = table.columns[column.place :]
    if table.unit == "line" and len(rest) > 1 and all(each.blanks[row] for each in rest):
        return InputError(
            f"{roles.given.name}: line {table.lines[row]} has {column.place} cells where "
            f"{len(table.columns)} are expected; correct or remove it"
        )
    if not cell:
        what = "is empty" if table.unit == "line" else "is empty or NaN"
    elif np.isfinite(column.numbers[row]):
        what = f"holds {cell}, which is too large"
    elif identifiers.QUANTITY.fullmatch(cell):
        what = f"holds {cell!r}"
        remedy = "save plain numbers, with one decimal mark and no thousands separators or units"
    else:
        what = f"holds {cell!r}, which is not a finite number"
    return InputError(
        f"{roles.given.name}: {table.where(row, column)} {what}; {remedy}, "
        f"or leave the column out with {column.drop_option}"
    )
