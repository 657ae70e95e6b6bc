"""New rows for a fitted model, from a file or from Python, read by the model's schema."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dasuite.arrays import AnyArray, Matrix, is_sparse
from dasuite.data import identifiers
from dasuite.data.assembly import require_named_columns
from dasuite.data.cells import Column
from dasuite.data.contents import Input, Table, Variables
from dasuite.data.domain import as_matrix, checked, require_room
from dasuite.data.doubtful_cells import summary_line
from dasuite.data.headings import is_id_heading, is_label_heading, match
from dasuite.data.layout import by_place, matches_by_heading
from dasuite.data.matrices import from_libsvm, from_variables, oriented
from dasuite.data.questions import ask
from dasuite.data.readers import read_parts
from dasuite.data.readers.frames import frame_table, is_frame
from dasuite.data.readers.text import Request
from dasuite.data.schema import Schema
from dasuite.errors import InputError, some
from dasuite.spec import NOTHING, FileOptions

PART_CELLS = 1 << 20


class NewRows(NamedTuple):
    features: Matrix  # with NaN for a gap
    ids: AnyArray | None


def read_new_rows(
    path: Path, schema: Schema, options: FileOptions, classes: Collection[str] = ()
) -> Iterator[NewRows]:
    """The file's rows. Those of a text file come a part at a time."""
    options = replace(options, labels=NOTHING, missing=(*schema.marks, *options.missing))
    ids = (schema.id_heading,) if schema.id_heading else ()
    request = Request(
        path.name,
        path,
        "target",
        replace(options, keep=ids),  # A column that is named is read as it is written.
        part_cells=PART_CELLS,
        headings=(*schema.headings, *ids),
    )
    places = None
    for contents in read_parts(request):
        given = Input(path.name, contents, "target", options)
        require_named_columns([given])
        if isinstance(contents, Variables):
            yield _from_variables(given, contents, schema)
            continue
        places = places or _find_columns(given, schema)
        known = {*classes, *(each for own in schema.categories for each in own)}
        ask(summary_line(given, known))
        yield _from_table(given, schema, *places)


def as_new_rows(rows: object, schema: Schema) -> NewRows:
    """From an array, a sparse matrix or a data frame, with a row per sample."""
    if not is_frame(rows):
        matrix = checked("X", as_matrix("X", rows), allow_gaps=True)
        return NewRows(_fitting("X", matrix, schema), None)
    given = Input("X", frame_table("X", rows).with_marks(schema.marks), "target", from_file=False)
    return _from_table(given, schema, *_find_columns(given, schema))


def _find_columns(given: Input, schema: Schema) -> tuple[list[int], int | None]:
    """The places of the model's features in the table, and of its id. Other columns are ignored."""
    table, options = given.table, given.options
    named = {word: column for word in options.columns if (column := table.find(word))}
    free = [column for column in table.columns if column not in named.values()]
    id = named.get(options.id or "")
    if schema.headings and matches_by_heading([*schema.headings, *schema.left_out], table):
        headings = [column.heading for column in free]
        *found, own_id = match([*schema.headings, schema.id_heading], headings)
        if lacking := [x for x, at in zip(schema.headings, found, strict=True) if at is None]:
            raise InputError(f"{given.name} lacks the column(s) {some(lacking)}; add them")
        features = [free[at] for at in found if at is not None]
        if schema.id_heading and own_id is not None:
            id = id or free[own_id]
    else:
        places, count = schema.places or range(schema.width), schema.count or schema.width
        label = schema.label_place
        if label is None:  # New rows may end in labels although the model's target had none.
            label, count = count, count + 1
        plain = [column for column in free if not _is_no_feature(column, table)]
        layout = by_place(free, count, places, [label])
        if not layout or not set(plain) >= {layout[at] for at in places if layout[at].heading}:
            layout = by_place(plain, count, places, [label])
        if not layout or (label in layout and not layout[label].is_discrete):
            raise _wrong_width(given.name, len(plain), schema.features)
        features = [layout[at] for at in places]
        id = id or (None if schema.id_place is None else layout.get(schema.id_place))
    headed = (column for column in free if is_id_heading(column.heading) and column not in features)
    id = id or next((x for x in headed if x.distinct > 1 or len(x.cells) == 1), None)
    return [column.place for column in features], id.place if id else None


def _is_no_feature(column: Column, table: Table) -> bool:
    reason = identifiers.why_never_a_feature(column, any(table.headings))
    return bool(reason) or is_label_heading(column.heading)


def _from_table(given: Input, schema: Schema, places: list[int], id: int | None) -> NewRows:
    table = given.table
    columns = [table.columns[place] for place in places]
    ask(schema.unreadable_cells(given, columns))
    require_room(given.name, len(table.lines) * schema.width)
    ids = table.index if id is None else table.columns[id].text.astype(str)
    return NewRows(schema.encode(columns), ids)


def _from_variables(given: Input, variables: Variables, schema: Schema) -> NewRows:
    if not given.options.features and schema.variable in variables.arrays:
        given = replace(given, options=replace(given.options, features=schema.variable))
    if variables.indexed:
        domain = from_libsvm(given, range(schema.first_index, schema.first_index + schema.width))
    else:
        domain = from_variables(given)
    if variables.headings and schema.headings:
        places = match(schema.headings, variables.headings)
        if None in places:
            missing = schema.headings[places.index(None)]
            raise InputError(f"{given.name} lacks the column '{missing}'; add it")
        domain = replace(domain, features=domain.features[:, places])  # type: ignore[index]
    elif domain.width != schema.count:
        domain = oriented(domain, schema.width)
    return NewRows(_fitting(given.name, domain.features, schema), domain.ids)


def _fitting(name: str, rows: Any, schema: Schema) -> Matrix:
    """The features, dense or sparse as the fitted preprocessing takes them."""
    if rows.shape[1] == schema.count != schema.width and not schema.categories:
        rows = rows[:, np.array(schema.places)]  # They still have the columns that were left out.
    if rows.shape[1] != schema.width:
        raise _wrong_width(name, rows.shape[1], schema.width)
    if is_sparse(rows) and not schema.sparse:
        require_room(name, rows.shape[0] * schema.width)
        rows = rows.toarray()
    return rows  # type: ignore[no-any-return]


def _wrong_width(name: str, found: int, wanted: int) -> InputError:
    return InputError(
        f"{name} has {found} features, but the model is expecting {wanted} features as input; "
        "give a row per sample, with the target's columns and headings"
    )
