"""Labels that the user has given to a few of the target's rows, as `suggest` asks for them."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from dasuite.arrays import Indices, Labels
from dasuite.data.cells import Column
from dasuite.data.contents import Table
from dasuite.data.domain import Domain
from dasuite.data.headings import match
from dasuite.data.labels import Encoding, identity
from dasuite.data.readers import read_parts
from dasuite.data.readers.text import Request
from dasuite.errors import InputError, some
from dasuite.spec import FileOptions

HEADINGS = ("row", "id", "label")


def read_known_labels(path: Path, target: Domain) -> dict[str, str]:
    """The label of each row that has one in the file, by the row's number from 0."""
    request = Request(path.name, path, "target", FileOptions(keep=HEADINGS), headings=HEADINGS)
    (table,) = read_parts(request)
    row = id = label = None
    if isinstance(table, Table):
        places = match(HEADINGS, table.headings)
        row, id, label = (None if at is None else table.columns[at] for at in places)
    if target.ids is None:
        id = None
    if not label or not (row or id):
        wanted = "row" if target.ids is None else "row or id"
        raise InputError(
            f"{path.name} needs a column headed label and one headed {wanted}; "
            "`dasuite suggest` writes such a file"
        )
    rows_with_id = defaultdict(list)
    for place, each in zip(
        target.file_rows, [] if target.ids is None else target.ids, strict=False
    ):
        rows_with_id[identity(str(each))].append(place)

    known: dict[str, str] = {}
    for line in np.flatnonzero(label.text != ""):
        number = row.text[line].removesuffix(".0") if row else ""
        if id and id.text[line]:
            number = _row_by_id(path.name, id, line, number, rows_with_id[identity(id.text[line])])
        if identity(known.setdefault(number, label.text[line])) != identity(label.text[line]):
            raise InputError(f"{path.name} gives row {number} two labels; keep one")
    if not known:
        raise InputError(f"{path.name} has nothing in its column label; fill some of it in")
    return known


def _row_by_id(name: str, ids: Column, line: np.intp, number: str, rows: list[int]) -> str:
    """The id decides, since the target may have been sorted. `number` tells equal ids apart."""
    if len(rows) == 1:
        return str(rows[0])
    if number not in map(str, rows):
        raise InputError(
            f"{name}: the target has {len(rows)} rows with the id {ids.text[line]!r}; "
            "correct it, or give the row's number in a column headed row"
        )
    return number


def encode_known_labels(
    known: Mapping[str, str], encoding: Encoding, target_rows: Indices, open_set: bool = False
) -> tuple[Indices, Labels]:
    """The rows in ascending order, and their class numbers. `target_rows` are those there are.

    In an `open_set`, any class that the source lacks has the number `encoding.classes`.
    """
    present = set(map(str, target_rows.tolist()))
    if absent := [row for row in known if row not in present]:
        raise InputError(
            f"known_labels: the target has no row {some(absent)}; its rows count from 0 to "
            f"{target_rows[-1]}"
        )
    if len(known) == len(present):
        raise InputError("known_labels: every row is labelled, so none is left to predict")
    names = encoding.names[: encoding.classes]
    numbers = {identity(name): number for number, name in enumerate(names)}
    numbers |= {name: number for number, name in enumerate(names) if isinstance(name, str)}
    other = encoding.classes if open_set else None
    found = {row: numbers.get(x, numbers.get(identity(x), other)) for row, x in known.items()}
    if lacking := sorted({known[row] for row, number in found.items() if number is None}):
        raise InputError(
            f"known_labels: the source has no class {some(lacking)}, only {some(names, 10)}; "
            "correct those labels, or leave them blank"
        )
    rows = sorted(map(int, known))
    return np.array(rows, np.intp), np.array([found[str(row)] for row in rows], np.intp)
