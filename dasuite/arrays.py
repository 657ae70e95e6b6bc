"""Array types, and the fingerprint that identifies an array by its content."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128

Matrix: TypeAlias = NDArray[np.floating[Any]]
Vector: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.intp]
Labels: TypeAlias = NDArray[np.intp]  # classes, numbered from 0
AnyArray: TypeAlias = NDArray[Any]


def fingerprint(*parts: object) -> str:
    """A 128-bit checksum of arrays, numbers and text, by content."""
    digest = xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.str}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        elif isinstance(part, np.generic | str | bytes | int | float | None):
            digest.update(f"{part!r};".encode())
        else:  # The repr of anything else may leave content out.
            raise TypeError(f"expected an array, a number or text, not a {type(part).__name__}")
    return digest.hexdigest()


def read_only(array: AnyArray) -> AnyArray:
    """A view that cannot be written to, for data that several runs share."""
    view = array.view()
    view.flags.writeable = False
    return view


def is_sparse(rows: object) -> bool:
    """Whether it is one of SciPy's sparse matrices, without importing SciPy."""
    return hasattr(rows, "toarray")
