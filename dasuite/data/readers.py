"""Reading a domain from a feature file."""

import math
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from scipy.sparse import issparse

from dasuite.data.domain import Domain, require_room
from dasuite.data.names import FEATURE_WORDS, LABEL_WORDS, Names, Side
from dasuite.data.variables import (
    domain_from_variables,
    side_of,
)
from dasuite.errors import InputError, describe
from dasuite.memory import FLOAT_BYTES

SMALL_FILE_BYTES = 200_000  # zlib expands this to 200 MB at most, so it needs no look ahead
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


def read_domain(
    name: str, path: Path, side: Side, names: Names, width: int | None = None
) -> Domain:
    """The domain in `path`. The source's `width` settles what a target's file leaves open."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"{path} is not a file; check the path")
    if suffix in TEXT_SUFFIXES:
        from dasuite.data.delimited import read_delimited

        return read_delimited(name, path, names, width)
    if suffix not in CONTAINERS:
        kinds = ", ".join([*CONTAINERS, *TEXT_SUFFIXES])
        raise InputError(f"{path}: this kind of file is not read; save it as one of {kinds}")
    try:
        variables = CONTAINERS[suffix](path)
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # the readers raise a dozen types for a damaged file
        raise InputError(
            f"{path} is not a readable {suffix} file ({describe(error)}); "
            "it may be truncated or a saved web page, so download or save it again"
        ) from error
    return domain_from_variables(name, variables, side, names)


def _mat_variables(path: Path) -> dict[str, Any]:
    from pymatreader import read_mat, whosmat

    if path.stat().st_size > SMALL_FILE_BYTES:
        dense = [math.prod(shape) for _, shape, kind in whosmat(path) if kind != "sparse"]
        require_room(path.name, sum(dense))
    with warnings.catch_warnings(action="ignore"):  # about classes of unrelated variables
        found = read_mat(path)
    return {
        key: value if issparse(value) else _as_array(value)
        for key, value in found.items()
        if not key.startswith("__")
    }


def _as_array(value: object) -> Any:
    """Cell arrays arrive as lists, and those of strings or numbers can be labels."""
    if isinstance(value, list) and not all(np.isscalar(item) for item in value):
        return np.empty(len(value), dtype=object)
    return np.asarray(value)


def _npz_variables(path: Path) -> dict[str, Any]:
    with ZipFile(path) as archive:
        require_room(path.name, sum(entry.file_size for entry in archive.infolist()) // FLOAT_BYTES)
    variables = {}
    with np.load(path, allow_pickle=False) as arrays:
        for key in arrays:
            try:
                variables[key] = np.asarray(arrays[key])
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                if side_of(key, f"{FEATURE_WORDS}|{LABEL_WORDS}"):
                    raise InputError(
                        f"{path}: '{key}' is a pickled object array, and nothing is unpickled; "
                        "save it with .astype(str) or .astype(float)"
                    ) from None
    return variables


CONTAINERS: dict[str, Callable[[Path], dict[str, Any]]] = {
    ".mat": _mat_variables,
    ".npz": _npz_variables,
}
