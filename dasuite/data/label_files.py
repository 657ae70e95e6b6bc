"""Labels that came apart from their features: in a file of their own, or as an array."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dasuite.arrays import AnyArray
from dasuite.data.cells import Column
from dasuite.data.contents import Input, Table
from dasuite.data.headings import is_id_heading, match
from dasuite.data.label_column import headed_as_labels
from dasuite.data.labels import identity
from dasuite.data.variables import VariablePicker
from dasuite.errors import InputError, some


def separate_labels(
    given: Input, features: str, lengths: Sequence[int], ids: Column | None = None
) -> AnyArray:
    """The labels for the variable `features`, whose number of rows is one of `lengths`.

    A table of labels is joined to the rows by their `ids`, if both have them.
    """
    file: Any = given.labels
    if not isinstance(file, Input):
        return file  # type: ignore[no-any-return]
    if isinstance(file.contents, Table):
        return _from_table(file.name, file.contents, lengths, ids)
    picker, arrays = VariablePicker(file, file.contents), file.contents.arrays
    key = next(iter(arrays)) if len(arrays) == 1 else picker.labels(features, lengths)
    if key is None:
        raise InputError(
            f"{file.name} holds no labels for {given.name} among {some(list(arrays))}; "
            "save them alone, or as y"
        )
    return arrays[key]  # type: ignore[no-any-return]


def _from_table(name: str, table: Table, lengths: Sequence[int], ids: Column | None) -> AnyArray:
    columns = list(table.columns)
    if len(table.lines) == 1 and not table.is_headed:  # The labels were saved as one row.
        cells = np.array([column.text[0] for column in columns], dtype=object)
        return replace(columns[0], cells=cells).labels
    by_heading = dict(zip(table.headings, columns, strict=True))
    keys = [x for x in columns[:-1] if is_id_heading(x.heading) or not x.repeats]
    if ids and ids.heading and len(columns) > 1:
        place = match([ids.heading], table.headings)[0]
        keys = keys if place is None else [columns[place], *keys]
    rest = [column for column in columns if column not in keys]
    found = rest if len(rest) == 1 else headed_as_labels(rest)
    if {"row", "prediction"} <= by_heading.keys():  # This program's own predictions.
        labels = (found[0] if found else by_heading["prediction"]).labels
        if ids and "id" in by_heading and ids.distinct == len(ids.cells):
            return _joined(name, labels, by_heading["id"], ids.text)
        rows = lengths[-1] if lengths[-1] == len(table.lines) else lengths[0]
        return _joined(name, labels, by_heading["row"], np.arange(rows))
    if len(found) != 1:
        if rest and not any(column.is_text for column in rest):
            return np.column_stack([column.numbers for column in rest])  # They may be one-hot.
        raise InputError(f"{name} has {len(rest)} columns of labels; keep only one")
    if ids and keys and (match([ids.heading], [keys[0].heading]) == [0] or _overlap(ids, keys[0])):
        return _joined(name, found[0].labels, keys[0], ids.text)
    return found[0].labels


def _overlap(ids: Column, keys: Column) -> bool:
    return ids.is_text == keys.is_text and bool(set(ids.text) & set(keys.text))


def _joined(name: str, labels: AnyArray, keys: Column, ids: AnyArray) -> AnyArray:
    """Each row's label by its id, since the two files need not be in one order."""
    if np.array_equal(keys.text, ids):
        return labels
    by_id: dict[object, object] = {}
    for key, label in zip(map(identity, keys.text), labels.tolist(), strict=True):
        if by_id.setdefault(key, label) is not label and by_id[key] != label:
            raise InputError(f"{name} gives {keys.title} {key} two labels; keep one")
    found = [by_id.get(identity(id)) for id in ids.tolist()]
    if not any(label is not None for label in found):
        raise InputError(f"{name} has none of the rows' ids in {keys.title}; give their labels")
    return np.array(found, dtype=object)
