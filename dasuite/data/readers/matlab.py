"""MATLAB files. Fields and cells become variables named as in MATLAB: data.X, feature{2}."""

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import matlab

from dasuite.arrays import is_sparse
from dasuite.data.domain import require_room
from dasuite.data.inputs import Variables
from dasuite.data.readers import Request

SMALL_FILE_BYTES = 200_000  # zlib expands this to 200 MB at most, so it needs no look ahead
MOST_CELLS_LISTED = 1000
CONVERSIONS = {"string": "cellstr", "categorical": "cellstr", "table": "table2array"}


def read(request: Request) -> Iterator[Variables]:
    path = request.path
    with warnings.catch_warnings(action="ignore"):  # about the classes of unrelated variables
        is_hdf5 = matlab.matfile_version(str(path))[0] == 2
        found, objects = _read_hdf5(path) if is_hdf5 else _read_classic(path)
    arrays: dict[str, Any] = {}
    for name, value in found.items():
        if not name.startswith(("__", "#")) and name not in objects:
            arrays |= _flatten(name, value, objects)
    yield Variables(arrays, {name: _advice(name, kind) for name, kind in objects.items()})


def _read_classic(path: Path) -> tuple[dict[str, Any], dict[str, str]]:
    if path.stat().st_size > SMALL_FILE_BYTES:
        with suppress(TypeError):  # which SciPy raises on meeting an object
            _require_room(path, matlab.whosmat(str(path)))
    found: dict[str, Any] = matlab.loadmat(str(path))
    if "None" not in found:
        return found, {}
    # Before 1.18, SciPy calls every object "None", so that all but the last are lost.
    with path.open("rb") as stream:
        files: list[Any] = [
            file for name, file in matlab.varmats_from_mat(stream) if name == "None"
        ]
    records = [matlab.loadmat(file)["None"].item() for file in files]
    del found["None"]
    return found, {name.decode(): kind.decode() for name, _, kind, _ in records}


def _read_hdf5(path: Path) -> tuple[dict[str, Any], dict[str, str]]:
    from pymatreader import read_mat, whosmat

    listed = whosmat(path)
    _require_room(path, listed)
    objects = {name: kind for name, _, kind in listed if kind in CONVERSIONS}
    return read_mat(path, ignore_fields=[*objects, "#subsystem#"]), objects


def _require_room(path: Path, listed: Any) -> None:
    dense = (math.prod(shape) for _, shape, kind in listed if kind not in ("sparse", "logical"))
    require_room(path.name, sum(dense))


def _flatten(name: str, value: Any, objects: dict[str, str]) -> Iterator[tuple[str, Any]]:
    """SciPy gives a struct as records and a cell as objects; pymatreader, a dict and a list."""
    if isinstance(value, matlab.MatlabOpaque):
        kind = value.item()[-2]
        objects[name] = kind.decode() if isinstance(kind, bytes) else str(kind)
    elif value is None:
        objects[name] = "string"
    elif is_sparse(value):
        yield name, value
    elif isinstance(value, dict):
        for field, inner in value.items():
            yield from _flatten(f"{name}.{field}", inner, objects)
    elif isinstance(value, list) or (value := np.asarray(value)).dtype == object:
        cells = value if isinstance(value, list) else value.ravel(order="F").tolist()
        if all(map(_is_single, cells)):
            singles = np.array([np.ravel(cell)[0] if np.size(cell) else "" for cell in cells])
            yield name, singles.reshape(getattr(value, "shape", -1), order="F")
        elif len(cells) <= MOST_CELLS_LISTED:
            for number, cell in enumerate(cells, start=1):
                yield from _flatten(f"{name}{{{number}}}", cell, objects)
    elif value.dtype.names:
        for number, record in enumerate(value.ravel(order="F")[:MOST_CELLS_LISTED], start=1):
            fields = {field: record[field] for field in value.dtype.names}
            yield from _flatten(f"{name}({number})" if value.size > 1 else name, fields, objects)
    else:
        yield name, value


def _is_single(cell: Any) -> bool:
    """One number or one piece of text, as in a cell array of labels."""
    if isinstance(cell, np.ndarray):
        return cell.size <= 1 and cell.dtype.kind in "biufU"
    return bool(np.isscalar(cell))


def _advice(name: str, kind: str) -> str:
    instead = f"{CONVERSIONS[kind]}({name})" if kind in CONVERSIONS else "plain numbers"
    return f"a MATLAB {kind}, which only MATLAB can read; save it as {instead}"
