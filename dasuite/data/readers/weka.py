"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator
from typing import Any

import arff
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasuite.data.domain import WIDEST_MADE_DENSE, require_room
from dasuite.data.inputs import Table, Variables
from dasuite.data.labels import labels_from_text
from dasuite.data.readers import Request
from dasuite.errors import InputError

ATTRIBUTE = re.compile(
    r"""(?im)^[ \t]*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)[ \t]*(\{[^\n]*\}|[^\s%]+).*$"""
)
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
NOMINAL_VALUE = re.compile(rf"{QUOTED}|[^,\s][^,]*")
WEIGHT_OR_COMMENT = re.compile(rf"({QUOTED})|[\s,]+\{{\s*[\d.]+\s*\}}|\s+%.*")
TAB = re.compile(rf"({QUOTED})|\s*,\s*\t\s*|\s*\t[\s,]*")
RELATION = re.compile(r"(?im)^[ \t]*@relation\b.*$")
# The library has no type for dates, and rounds any value of the type integer.
RETYPED = {"date": "string", "integer": "numeric"}
SPARSE_ROWS = re.compile(r"(?im)^\s*@data\s*(%.*\s*)*\{")


def read(request: Request) -> Iterator[Table | Variables]:
    with request.open() as stream:
        text = "\n".join(_plain_row(line.strip()) for line in stream)
    text = ATTRIBUTE.sub(_plain_attribute, RELATION.sub("@relation data", text))
    width = len(re.findall(r"(?im)^\s*@attribute\s", text))
    wide = width > WIDEST_MADE_DENSE and SPARSE_ROWS.search(text)
    if not wide:
        require_room(request.name, width * (text.count("\n") - width))
    try:
        loaded = arff.loads(text, encode_nominal=True, return_type=arff.LOD if wide else arff.DENSE)
    except arff.ArffException as error:
        raise InputError(
            f"{request.name} cannot be read as ARFF ({error}); correct it, or save it as CSV"
        ) from None
    attributes, rows = loaded["attributes"], loaded["data"]
    if not rows:
        raise InputError(f"{request.name} has no rows under @data; give a row per sample")
    if wide:
        yield _sparse(request.name, attributes, rows)
    else:
        columns = zip(attributes, zip(*rows, strict=True), strict=True)
        frame = pd.concat([_column(kind, cells) for (_, kind), cells in columns], axis=1)
        frame.index = pd.RangeIndex(1, len(rows) + 1, name="data row")
        yield Table(frame.set_axis([heading for heading, _ in attributes], axis=1))


def _plain_row(line: str) -> str:
    """Weka allows tabs in a row, and a weight or a comment after it. The library does not."""
    if line.startswith(("@", "%")) or not re.search(r"[\t%]|.\{", line):
        return line
    separator = " " if line.startswith("{") else ","
    line = WEIGHT_OR_COMMENT.sub(r"\1", line)
    return TAB.sub(lambda found: found[1] or ("," if "," in found[0] else separator), line)


def _plain_attribute(found: re.Match[str]) -> str:
    """Weka allows any spacing, and a comment, in a declaration. The library does not."""
    name, kind = found.groups()
    if kind.startswith("{"):
        kind = "{" + ",".join(map(str.strip, NOMINAL_VALUE.findall(kind[1:-1]))) + "}"
    return f"@attribute {name} {RETYPED.get(kind.lower(), kind)}"


def _column(kind: Any, cells: Any) -> "pd.Series[Any]":
    if isinstance(kind, list):
        return pd.Series([None if code is None else kind[code] for code in cells], dtype="category")
    return pd.Series(cells, dtype=float if kind in ("NUMERIC", "REAL") else str)


def _sparse(name: str, attributes: list[Any], rows: list[dict[int, Any]]) -> Variables:
    """Words and their counts. The one attribute that is not a number is the class."""
    others = [
        place for place, (_, kind) in enumerate(attributes) if kind not in ("NUMERIC", "REAL")
    ]
    # A word's presence is often declared as the nominal {0,1}.
    others = [place for place in others if attributes[place][1] != ["0", "1"]] or others[-1:]
    if len(others) > 1:
        raise InputError(
            f"{name} is sparse and wide, and has {len(others)} attributes that are not numbers; "
            "keep only the class"
        )
    arrays = {}
    for place in others:
        cells = [row.pop(place, 0) for row in rows]
        arrays["class"] = labels_from_text(
            _column(attributes[place][1], cells).astype(object).fillna("").to_numpy()
        )
    values = np.array([value for row in rows for value in row.values()], dtype=float)
    places = np.array([place for row in rows for place in row], dtype=np.intp)
    starts = np.cumsum([0, *map(len, rows)])
    kept = np.delete(np.arange(len(attributes)), others)
    features: Any = csr_array((values, places, starts), shape=(len(rows), len(attributes)))
    headings = tuple(attributes[place][0] for place in kept)
    return Variables({"features": features[:, kept], **arrays}, headings=headings)
