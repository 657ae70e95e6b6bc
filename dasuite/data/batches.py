"""New rows for a fitted model, from a file or from Python, a batch at a time."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dasuite.arrays import AnyArray, Indices, Matrix, is_sparse
from dasuite.data import matrices
from dasuite.data.assembly import in_order, require_named_columns
from dasuite.data.domain import require_room
from dasuite.data.inputs import Input, Variables
from dasuite.data.readers import Request, held_input, read_parts
from dasuite.data.tables.headings import is_id_heading
from dasuite.data.tables.questions import ask
from dasuite.data.tables.schema import Schema, unknown_categories
from dasuite.errors import InputError, some
from dasuite.spec import NOTHING, FileOptions

PART_CELLS = 1 << 20


class Batch(NamedTuple):
    features: Matrix  # with NaN for a gap
    ids: AnyArray | None
    unknown: Indices | int = 0  # how many cells of each feature are none of the fitted categories


def read_batches(rows: object, schema: Schema, options: FileOptions) -> Iterator[Batch]:
    """`rows` is the path of a file, or an array, a sparse matrix or a data frame."""
    options = replace(
        options,
        labels=NOTHING,
        missing=(*schema.marks, *options.missing),
        decimal=options.decimal or schema.decimal or None,  # type: ignore[arg-type]
    )
    if isinstance(rows, Path):
        request = Request(rows.name, rows, "target", options, PART_CELLS, schema)
        parts: Any = (Input(rows.name, part, "target", options) for part in read_parts(request))
    else:
        parts = [held_input("X", rows, None, "target", options)]
    for given in parts:
        require_named_columns([given])
        is_matrix = isinstance(given.contents, Variables)
        yield _from_matrix(given, schema) if is_matrix else _from_table(given, schema)


def _from_table(given: Input, schema: Schema) -> Batch:
    from dasuite.data.tables import cells, matching

    named = {word: given.column(word) for word in given.options.columns}
    free = [column for column in given.columns if column not in named.values()]
    if schema.headings and matching.goes_by_heading(schema.headings, free):
        found = matching.by_heading([*schema.headings, schema.id_heading], free)
        places, id = range(schema.features), schema.id_heading and found.get(schema.features)
        if lacking := [schema.headings[at] for at in places if at not in found]:
            raise InputError(f"{given.name} lacks the column(s) {some(lacking)}; add them")
        ask(matching.repeated_headings(free, {at: found[at] for at in np.argsort(schema.places)}))
    else:
        places, count = schema.places or range(schema.width), schema.count or schema.width  # type: ignore[assignment]
        # New rows may end in labels although the model's target had none.
        label = count if schema.label_place is None else schema.label_place
        found = matching.by_position(free, max(count, label + 1), places, [label])
        if not found or (label in found and not found[label].is_discrete):
            raise _wrong_width(given.name, len(free), schema.features)
        id = found.get(schema.id_place)  # type: ignore[arg-type]
    columns = [found[at] for at in places]
    others = [column for column in given.columns if column not in columns]
    headed = next((column for column in others if is_id_heading(column.heading)), None)
    known = [{*ours, *theirs} for ours, theirs in _fitted_categories(schema)]
    ask(
        [
            *cells.unreadable_cells(schema, columns),
            *cells.totals(given.columns, set().union(*known)),
        ]
    )
    require_room(given.name, len(given.file_rows) * schema.width)
    unknown = [
        sum(unknown_categories(column, own).values()) if own else 0
        for column, own in zip(columns, known, strict=False)
    ]
    ids = given.row_ids(named.get(given.options.id or "") or id or headed)
    return Batch(schema.transform(columns), ids, np.array(unknown) if known else 0)


def _fitted_categories(schema: Schema) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    return zip(schema.categories, schema.target_categories or schema.categories, strict=True)


def _from_matrix(given: Input, schema: Schema) -> Batch:
    contents = given.contents
    assert isinstance(contents, Variables)
    if not given.options.features and schema.variable in contents.arrays:
        given = replace(given, options=replace(given.options, features=schema.variable))
    indices = range(schema.first_index, schema.first_index + schema.width)
    domain = matrices.from_variables(given, indices if contents.indexed else None)
    if contents.headings and schema.headings:
        domain = in_order(domain, schema.headings)
    elif given.from_file and domain.width != schema.count:
        domain = matrices.oriented(domain, schema.width)
    rows: Any = domain.features
    if domain.width == schema.count != schema.width and not schema.categories:
        rows = rows[:, np.array(schema.places)]  # They still have the columns that were left out.
    if rows.shape[1] != schema.width:
        raise _wrong_width(given.name, domain.width, schema.width)
    if is_sparse(rows) and not schema.sparse:
        require_room(given.name, domain.rows * schema.width)
        rows = rows.toarray()
    return Batch(rows, domain.ids)


def _wrong_width(name: str, found: int, wanted: int) -> InputError:
    return InputError(
        f"{name} has {found} features, but the model is expecting {wanted} features as input; "
        "give a row per sample, with the target's columns and headings"
    )
