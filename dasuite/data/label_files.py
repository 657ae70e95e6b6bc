"""Labels in a file of their own. A table of them is joined by id, by row, or by position."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from dasuite.arrays import AnyArray, Indices
from dasuite.data.inputs import Input, Table
from dasuite.data.labels import canonical_label, is_one_hot, labels_from_text
from dasuite.data.tables.headings import is_id_heading, is_label_heading, words
from dasuite.data.variables import find_labels
from dasuite.errors import InputError, some

PREDICTIONS_HEADING = re.compile("trial|row|prediction|id|p_.*", re.DOTALL)


def labels_apart(
    given: Input,
    ids: AnyArray | None,
    id_heading: str = "",
    features: str = "",
    shape: Sequence[int] = (),
) -> Any:
    """The labels of a table, or of the variable `features` that has this `shape`."""
    file = given.labels
    if not isinstance(file, Input):
        return file
    rows = np.arange(shape[0]) if shape else given.file_rows
    if isinstance(file.contents, Table):
        return labels_from_text(
            join_labels(file, ids, id_heading, rows), file.contents.decimal or "."
        )
    arrays = file.contents.arrays
    key = (
        next(iter(arrays)) if len(arrays) == 1 else find_labels(file, features, [len(rows), *shape])
    )
    if key is None:
        raise InputError(
            f"{file.name} holds no labels for {given.name} among {some(list(arrays))}; "
            "save them alone, or as y"
        )
    return arrays[key]


def join_labels(file: Input, ids: AnyArray | None, id_heading: str, rows: Indices) -> AnyArray:
    """The text of the label of each of a domain's `rows`, which is empty where the file has none.

    If the file has neither ids nor rows, its labels are returned as they stand.
    """
    columns = file.columns
    if len(file.file_rows) == 1 and not any(file.headings):  # The labels were saved as one line.
        return np.array([column.text[0] for column in columns], object)
    by_heading = {words(column.heading): column for column in columns}
    row, id = by_heading.get("row"), None
    if ids is not None and len(columns) > 1 and not (row and len(set(ids)) < len(ids)):
        id = (id_heading and by_heading.get(words(id_heading))) or by_heading.get("id")
        first = columns[0]
        if not id and first is not row and not first.repeats and set(first.text) <= set(ids):
            id = first
    labels = _label_text(file, [x for x in columns if x not in (id, row)])
    if id and ids is not None:
        return _joined(file.name, "id", id.text.tolist(), labels, ids.tolist())
    if row:
        return _joined(
            file.name, "row", list(map(canonical_label, row.text)), labels, rows.tolist()
        )
    return labels


def _label_text(file: Input, columns: list[Any]) -> AnyArray:
    found = [column for column in columns if is_label_heading(column.heading)]
    if not found and "prediction" in file.headings:
        # Beside a column of the user's own, the predictions would be scored against themselves.
        if all(map(PREDICTIONS_HEADING.fullmatch, file.headings)):
            found = [file.column("prediction")]
    elif not found:
        found = [x for x in columns if x.repeats and not is_id_heading(x.heading)] or columns[-1:]
        if is_one_hot(marks := np.array([column.numbers for column in found]).T):
            return np.asarray(marks.argmax(axis=1).astype(str).astype(object))
    if len(found) != 1:
        raise InputError(
            f"{file.name}: cannot tell which of {some([x.name for x in columns])} holds the "
            "labels; head that column, and no other, `label`"
        )
    return np.asarray(found[0].text)


def _joined(name: str, what: str, keys: list[Any], labels: AnyArray, wanted: list[Any]) -> AnyArray:
    if keys == wanted:
        return labels
    by_key: dict[object, str] = {}
    for key, label in zip(keys, labels, strict=True):
        if label and canonical_label(by_key.setdefault(key, label)) != canonical_label(label):
            raise InputError(f"{name} gives the {what} {key!r} two labels; keep one")
    # A file may cover more than the domain. If it covers less too, a stray key is a mistake.
    stray = sorted(by_key.keys() - set(wanted), key=str)
    if stray and not set(wanted) <= set(keys):
        raise InputError(
            f"{name} has the {what} {some(stray)}, and the domain has only {some(wanted, 3)}; "
            "correct or remove those lines"
        )
    return np.array([by_key.get(key, "") for key in wanted], object)
