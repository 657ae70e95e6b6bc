"""Labels that came apart from their features: in a file of their own, or as an array."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dasuite.arrays import AnyArray
from dasuite.data.contents import Column, Input, Table
from dasuite.data.headings import match
from dasuite.data.labels import identity
from dasuite.data.roles import identifiers, label_column
from dasuite.data.roles.variables import Picker
from dasuite.errors import InputError, some


def separate_labels(
    given: Input, features: str, lengths: Sequence[int], keys: Sequence[Column] = ()
) -> tuple[AnyArray, str]:
    """The labels and where they are from. `keys` are the columns by which rows may be joined."""
    file: Any = given.labels
    if not isinstance(file, Input):
        return file, "as given"
    if isinstance(file.contents, Table):
        return _from_table(file, file.contents, keys), f"from {file.name}"
    picker, arrays = Picker(file, file.contents), file.contents.arrays
    key = next(iter(arrays)) if len(arrays) == 1 else picker.labels(features, lengths)
    if key is None:
        raise InputError(
            f"{file.name} holds no labels for {given.name} among {some(list(arrays))}; "
            "save them alone, or as y"
        )
    return arrays[key], f"'{key}' of {file.name}"


def _from_table(file: Input, table: Table, keys: Sequence[Column]) -> AnyArray:
    if len(table.lines) == 1:  # saved as a row
        cells = np.array([column.text[0] for column in table.columns], dtype=object)
        return replace(table.columns[0], cells=cells).labels
    columns = list(table.columns)
    places = match([key.heading for key in keys], table.headings)
    joins = [
        (key, columns[place])
        for key, place in zip(keys, places, strict=True)
        if key.heading and place is not None and len(columns) > 1
    ]
    ids = [
        column
        for column in columns[:-1]
        if identifiers.by_heading(column, table.is_headed) or not column.repeats
    ]
    rest = [column for column in columns if column not in (*ids, *(own for _, own in joins))]
    found = rest if len(rest) == 1 else label_column.headed_as_labels(rest)
    if len(found) != 1:
        if rest and not any(column.is_text for column in rest):
            return np.column_stack([column.numbers for column in rest])  # one-hot, or refused
        raise InputError(f"{file.name} has {len(rest)} columns of labels; keep only one")
    labels = found[0].labels
    if not joins and ids and keys and ids[0].is_text == keys[0].is_text:
        overlap = set(ids[0].text) & set(keys[0].text)
        joins = [(keys[0], ids[0])] if overlap else []
    return _joined(file.name, labels, *joins[0]) if joins else labels


def _joined(name: str, labels: AnyArray, key: Column, own: Column) -> AnyArray:
    """Each row's label by its id, since the two files need not be in one order."""
    if np.array_equal(key.text, own.text):
        return labels
    by_id: dict[object, object] = {}
    for id, label in zip(map(identity, own.text), labels.tolist(), strict=True):
        if by_id.setdefault(id, label) is not label and by_id[id] != label:
            raise InputError(f"{name} gives {own.title} {id} two labels; keep one")
    found = [by_id.get(identity(id)) for id in key.text]
    if not any(label is not None for label in found):
        raise InputError(f"{name} has none of the rows' ids in {own.title}; give their labels")
    return np.array(found, dtype=object)
