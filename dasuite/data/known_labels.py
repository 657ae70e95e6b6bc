"""Labels that the user has given to a few of the target's rows, as `suggest` asks for them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from dasuite.arrays import Indices, Labels
from dasuite.data.domain import Domain
from dasuite.data.inputs import Table
from dasuite.data.label_files import join_labels
from dasuite.data.labels import Encoding, encode
from dasuite.data.readers import read_label_file
from dasuite.errors import InputError, some
from dasuite.spec import FileOptions


def read_known_labels(path: Path, target: Domain) -> dict[str, str]:
    """The label of each row that has one in the file, by the row's number in the user's file."""
    file, rows = read_label_file(path, FileOptions(missing=target.schema.marks)), target.file_rows
    is_table = isinstance(file.contents, Table)
    labels = join_labels(file, target.ids, target.schema.id_heading, rows) if is_table else ()
    if len(labels) != len(rows):
        raise InputError(
            f"{path.name} needs a column headed label and one headed row or id; "
            "`dasuite suggest` writes such a file"
        )
    if not any(labels):
        raise InputError(f"{path.name} has nothing in its column label; fill some of it in")
    return {str(row): label for row, label in zip(rows, labels, strict=True) if label}


def encode_known_labels(
    known: Mapping[str, str], encoding: Encoding, target_rows: Indices, open_set: bool = False
) -> tuple[Indices, Labels]:
    """The rows in ascending order, and their class numbers. `target_rows` are those there are.

    In an `open_set`, any class that the source lacks has the number `encoding.classes`.
    """
    present = set(map(str, target_rows.tolist()))
    if absent := [row for row in known if row not in present]:
        raise InputError(
            f"known_labels: the target has no row {some(absent)}; its rows run from "
            f"{target_rows[0]} to {target_rows[-1]}"
        )
    if len(known) == len(present):
        raise InputError("known_labels: every row is labelled, so none is left to predict")
    names, rows = encoding.names[: encoding.classes], sorted(known, key=int)
    found = encode([np.array(names, object)], np.array([known[row] for row in rows]))
    if (lacking := found.names[len(names) :]) and not open_set:
        raise InputError(
            f"known_labels: the source has no class {some(lacking)}, only {some(names, 10)}; "
            "correct those labels, or leave them blank"
        )
    assert found.target is not None
    return np.array(rows, np.intp), np.minimum(found.target, len(names))
