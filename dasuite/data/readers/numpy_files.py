"""NumPy's .npy and .npz, and the .npz of `scipy.sparse.save_npz`. Nothing is unpickled."""

from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

import numpy as np
from scipy.sparse import load_npz

from dasuite.data.domain import require_room
from dasuite.data.inputs import Variables
from dasuite.data.readers import Request
from dasuite.errors import InputError
from dasuite.memory import FLOAT_BYTES

ONLY_ARRAY = "array"
SPARSE_KEYS = {"format", "shape", "data"}
PICKLED = (
    "a pickled object array, and nothing is unpickled; save it with .astype(str) or .astype(float)"
)


def read(request: Request) -> Iterator[Variables]:
    path = request.path
    if path.suffix.lower() == ".npy":
        require_room(path.name, path.stat().st_size // FLOAT_BYTES)
        try:
            with path.open("rb") as stream:
                array = np.lib.format.read_array(stream, allow_pickle=False)
        except ValueError as error:
            raise InputError(f"{path} is {PICKLED}") if _is_pickled(error) else error from None
        yield Variables({ONLY_ARRAY: array})
        return
    with ZipFile(path) as archive:
        require_room(path.name, sum(entry.file_size for entry in archive.infolist()) // FLOAT_BYTES)
    arrays: dict[str, Any] = {}
    unreadable = {}
    with np.load(path, allow_pickle=False) as stored:
        for key in stored:
            try:
                arrays[key] = np.asarray(stored[key])
            except ValueError as error:
                if not _is_pickled(error):
                    raise
                unreadable[key] = PICKLED
    yield Variables(
        {ONLY_ARRAY: load_npz(path)} if arrays.keys() >= SPARSE_KEYS else arrays, unreadable
    )


def _is_pickled(error: ValueError) -> bool:
    return "allow_pickle" in str(error)
