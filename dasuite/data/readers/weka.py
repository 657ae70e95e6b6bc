"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator
from typing import Any

import arff
import numpy as np
from scipy.sparse import csr_array

from dasuite.data.cells import Column
from dasuite.data.contents import Table, Variables
from dasuite.data.domain import WIDEST_MADE_DENSE, require_room
from dasuite.data.labels import labels_from_text
from dasuite.data.readers.text import Request, open_text
from dasuite.errors import InputError

ATTRIBUTE = re.compile(
    r"""(?im)^[ \t]*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)[ \t]*(\{[^\n]*\}|[^\s%]+).*$"""
)
NOMINAL_VALUE = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^,\s][^,]*""")
RELATION = re.compile(r"(?im)^[ \t]*@relation\b.*$")
# The library has no type for dates, and rounds any value of the type integer.
RETYPED = {"date": "string", "integer": "numeric"}
SPARSE_ROWS = re.compile(r"(?im)^\s*@data\s*(%.*\s*)*\{")


def read(request: Request) -> Iterator[Table | Variables]:
    with open_text(request) as stream:
        text = "\n".join(line.strip() for line in stream)
    text = ATTRIBUTE.sub(_plain_attribute, RELATION.sub("@relation data", text))
    width = len(re.findall(r"(?im)^\s*@attribute\s", text))
    wide = width > WIDEST_MADE_DENSE and SPARSE_ROWS.search(text)
    if not wide:
        require_room(request.name, width * (text.count("\n") - width))
    try:
        loaded = arff.loads(text, encode_nominal=True, return_type=arff.LOD if wide else arff.DENSE)
    except arff.ArffException as error:
        raise InputError(f"{request.name} is not valid ARFF ({error}); correct it") from None
    attributes, rows = loaded["attributes"], loaded["data"]
    if not rows:
        raise InputError(f"{request.name} has no rows under @data; give a row per sample")
    if wide:
        yield _sparse(request.name, attributes, rows)
    else:
        columns = zip(attributes, zip(*rows, strict=True), strict=True)
        yield Table(
            [_column(place, attribute, cells) for place, (attribute, cells) in enumerate(columns)],
            np.arange(1, len(rows) + 1),
            "data row",
        )


def _plain_attribute(found: re.Match[str]) -> str:
    """Weka allows any spacing, and a comment, in a declaration. The library does not."""
    name, kind = found.groups()
    if kind.startswith("{"):
        kind = "{" + ",".join(map(str.strip, NOMINAL_VALUE.findall(kind[1:-1]))) + "}"
    return f"@attribute {name} {RETYPED.get(kind.lower(), kind)}"


def _column(place: int, attribute: tuple[str, Any], cells: Any) -> Column:
    heading, kind = attribute
    if kind in ("NUMERIC", "REAL"):
        return Column(place, heading, np.array(cells, dtype=float))
    nominal = isinstance(kind, list)
    text = ["" if cell is None else kind[cell] if nominal else str(cell) for cell in cells]
    return Column(place, heading, np.array(text, dtype=object), nominal=nominal)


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
        arrays["class"] = labels_from_text(_column(place, attributes[place], cells).cells)
    values = np.array([value for row in rows for value in row.values()], dtype=float)
    places = np.array([place for row in rows for place in row], dtype=np.intp)
    starts = np.cumsum([0, *map(len, rows)])
    kept = np.delete(np.arange(len(attributes)), others)
    features: Any = csr_array((values, places, starts), shape=(len(rows), len(attributes)))
    headings = tuple(attributes[place][0] for place in kept)
    return Variables({"features": features[:, kept], **arrays}, headings=headings)
