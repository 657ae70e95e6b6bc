"""A domain: checked features, with labels if it has them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from dasuite import memory
from dasuite.arrays import AnyArray, Matrix, fingerprint, read_only
from dasuite.data.labels import clean_labels
from dasuite.errors import InputError

LARGEST_VALUE = 1e60  # its fourth power, which some methods form, is still a float
SMALL_CELLS = 1_000_000
WORKING_COPIES = 3  # as read, as floats, and preprocessed


@dataclass(frozen=True, eq=False)
class Domain:
    name: str
    features: Matrix  # one row per sample
    labels: AnyArray | None  # as the user wrote them
    columns: tuple[str, ...] = ()  # names from a header
    notes: tuple[str, ...] = ()
    ids: AnyArray | None = None  # what identifies each row, as text
    backbone: Mapping[str, str] = field(default_factory=dict)  # what made features from images

    @property
    def width(self) -> int:
        return int(self.features.shape[1])

    @cached_property
    def checksum(self) -> str:
        """Of the content, so that it is the same whatever kind of file held it."""
        return fingerprint(self.features, *([] if self.labels is None else self.labels.tolist()))


def make_domain(name: str, features: object, labels: object = None) -> Domain:
    """A domain from arrays in any of the forms that users keep them in."""
    matrix = as_matrix(name, features)
    cleaned = None if labels is None else clean_labels(name, labels)
    if cleaned is not None and len(cleaned) != len(matrix):
        if len(cleaned) != matrix.shape[1]:
            raise InputError(
                f"{name}: there are {len(cleaned)} labels for features of shape {matrix.shape}; "
                "give one label per row"
            )
        matrix = matrix.T
    return Domain(name, checked(name, matrix), cleaned)


def as_matrix(name: str, features: Any) -> AnyArray:
    if math.prod(getattr(features, "shape", ())) > SMALL_CELLS:
        require_room(name, math.prod(features.shape))
    if hasattr(features, "toarray"):  # sparse
        features = features.toarray()
    try:
        matrix = np.asarray(features)
        if matrix.dtype.kind == "O":
            matrix = matrix.astype(float)
    except (TypeError, ValueError):
        raise InputError(f"{name}: the features are not a matrix of numbers; give one") from None
    if matrix.ndim > 2:
        matrix = np.squeeze(matrix)
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{name}: the features are {matrix.dtype} of shape {matrix.shape}; "
            "give a matrix of real numbers with a row per sample"
        )
    return matrix


def checked(name: str, matrix: AnyArray) -> Matrix:
    """`matrix` as read-only float64 rows, refused if a value is not finite."""
    rows = np.ascontiguousarray(matrix).astype(float, copy=False)  # reordering bytes is cheaper
    if matrix.dtype.kind == "f" and not max(-rows.min(), rows.max()) <= LARGEST_VALUE:
        row, column = np.argwhere(~(np.abs(rows) <= LARGEST_VALUE))[0]
        value = rows[row, column]
        what = (
            "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value:g}, too large"
        )
        raise InputError(
            f"{name}: row {row + 1}, column {column + 1} (counting from 1) is {what}; "
            "correct it or remove the row"
        )
    return read_only(rows)


def require_room(name: str, cells: int) -> None:
    needed = WORKING_COPIES * memory.FLOAT_BYTES * cells
    memory.require(needed, f"reading {name}", "use fewer rows or columns")
