"""New rows for a fitted model, from a file or from Python, a batch at a time."""

from collections.abc import Iterable, Iterator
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
from dasuite.data.tables.questions import ask, wrong_width
from dasuite.data.tables.schema import Schema, unknown_categories
from dasuite.data.text.texts import Texts
from dasuite.errors import InputError
from dasuite.spec import NOTHING, FileOptions

PART_CELLS = 1 << 20


class Batch(NamedTuple):
    features: Matrix  # with NaN for a gap
    ids: AnyArray | None
    unknown: Indices | int = 0  # how many cells of each feature are none of the fitted categories
    texts: Texts | None = None


def read_batches(rows: object, schema: Schema, options: FileOptions) -> Iterator[Batch]:
    """`rows` is the path of a file, or an array, a sparse matrix or a data frame."""
    missing, decimal = (*schema.marks, *options.missing), options.decimal or schema.decimal
    options = replace(options, labels=NOTHING, missing=missing, decimal=decimal or None)
    parts: Iterable[Input]
    if isinstance(rows, Path):
        request = Request(rows.name, rows, "target", options, PART_CELLS, schema)
        parts = (Input(rows.name, part, "target", options) for part in read_parts(request))
    else:
        parts = [held_input("X", rows, None, "target", options)]
    for given in parts:
        require_named_columns([given])
        is_matrix = isinstance(given.contents, Variables)
        yield _from_matrix(given, schema) if is_matrix else _from_table(given, schema)


def _from_table(given: Input, schema: Schema) -> Batch:
    from dasuite.data.tables.cells import totals, unreadable_cells
    from dasuite.data.tables.matching import columns_for

    columns, id = columns_for(schema, given)
    both = zip(schema.categories, schema.target_categories or schema.categories, strict=True)
    known = [{*ours, *theirs} for ours, theirs in both]
    unlabelled = [x for x in given.columns if x.heading != schema.label_heading or not x.heading]
    plain = [x for x in unlabelled if x not in [columns[feature] for feature in schema.texts]]
    ask([*unreadable_cells(schema, columns), *totals(plain, set().union(*known))])
    require_room(given.name, len(given.file_rows) * schema.width)
    unknown = [
        sum(unknown_categories(column, own).values()) if own else 0
        for column, own in zip(columns, known, strict=False)
    ]
    ids, texts = given.row_ids(id), schema.texts_in(columns)
    return Batch(schema.transform(columns), ids, np.array(unknown or 0), texts)


def _from_matrix(given: Input, schema: Schema) -> Batch:
    contents = given.contents
    assert isinstance(contents, Variables)
    if schema.texts:
        raise InputError(f"{given.name} is a matrix, and the model reads text; give the texts")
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
        raise wrong_width(given.name, domain.width, schema.width)
    if is_sparse(rows) and not schema.sparse:
        require_room(given.name, domain.rows * schema.width)
        rows = rows.toarray()
    return Batch(rows, domain.ids)
