"""New rows of a fitted target's kind, from a file or from Python, as the features it had."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from dasuite.arrays import AnyArray, Matrix, is_sparse
from dasuite.data.columns import Columns
from dasuite.data.contents import Input, Table, Variables
from dasuite.data.domain import Domain, as_matrix, checked, require_room
from dasuite.data.headings import match
from dasuite.data.names import NOTHING, Names
from dasuite.data.readers import read_parts
from dasuite.data.readers.frames import frame_table, is_frame
from dasuite.data.readers.text import Request
from dasuite.data.roles import following, require_named_columns, values
from dasuite.data.roles.matrices import from_variables, indexed, oriented
from dasuite.data.roles.tables import NAMED_ID, Roles
from dasuite.errors import InputError

PART_CELLS = 1 << 20


def read_new_rows(
    path: Path, columns: Columns, names: Names
) -> Iterator[tuple[Matrix, AnyArray | None]]:
    """The rows with their ids, if the file has any. Text files come a part at a time."""
    names = replace(names, labels=names.labels or NOTHING)
    roles: Roles | None = None
    for contents in read_parts(Request(path.name, path, "target", names, part_cells=PART_CELLS)):
        given = Input(path.name, contents, "target", names)
        require_named_columns([given])
        if isinstance(contents, Variables):
            found = _from_variables(given, contents, columns)
            if isinstance(found, Domain):
                yield _fitting(path.name, found.features, columns), found.ids
                continue
            given = found
        assert isinstance(given.contents, Table)
        roles = _moved(roles, given.contents) if roles else _follow(given, given.contents, columns)
        yield _fitting(path.name, values.matrix(roles, columns), columns), values.ids_of(roles)


def as_new_rows(rows: object, columns: Columns) -> Matrix:
    """From an array, a sparse matrix or a data frame, with a row per sample."""
    if not is_frame(rows):
        return _fitting("X", checked("X", as_matrix("X", rows)), columns)
    table = frame_table("X", rows)
    roles = _follow(
        Input("X", table, "target", Names(labels=NOTHING), from_file=False), table, columns
    )
    return _fitting("X", values.matrix(roles, columns), columns)


def _follow(given: Input, table: Table, columns: Columns) -> Roles:
    roles = following.follow(given, table, columns)
    if len(roles.features) != columns.features:
        raise _wrong_width(given.name, len(roles.features), columns.features)
    return roles


def _moved(roles: Roles, table: Table) -> Roles:
    """The first part's roles, in a later part."""
    features = [table.columns[column.place] for column in roles.features]
    ids = {table.columns[roles.id.place]: NAMED_ID} if roles.id else {}
    return Roles(roles.given, table, features, left_out=ids)


def _from_variables(given: Input, variables: Variables, columns: Columns) -> Domain | Input:
    if variables.indexed:
        first = columns.first_index
        variables = indexed(variables, range(first, first + columns.width))
    if not given.names.features and columns.variable in variables.arrays:
        given = replace(given, names=replace(given.names, features=columns.variable))
    found = from_variables(given, variables)
    if isinstance(found, Input):
        return found
    if variables.headings and columns.headings:
        places = match(columns.headings, variables.headings)
        if None in places:
            missing = columns.headings[places.index(None)]
            raise InputError(f"{given.name} lacks the column '{missing}'; add it")
        return replace(found, features=found.features[:, places])  # type: ignore[index]
    return oriented(found, columns.width)


def _fitting(name: str, rows: Any, columns: Columns) -> Matrix:
    """Dense or sparse as the fitted preprocessing takes them."""
    if rows.shape[1] != columns.width:
        raise _wrong_width(name, rows.shape[1], columns.width)
    if is_sparse(rows) and not columns.sparse:
        require_room(name, rows.shape[0] * columns.width)
        rows = rows.toarray()
    return rows  # type: ignore[no-any-return]


def _wrong_width(name: str, found: int, wanted: int) -> InputError:
    return InputError(
        f"{name} has {found} features, but the model is expecting {wanted} features as input; "
        "give a row per sample, with the target's columns"
    )
