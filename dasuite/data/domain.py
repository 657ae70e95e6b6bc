"""A domain: checked features, with labels if it has them."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dasuite import memory
from dasuite.arrays import AnyArray, Indices, Matrix, fingerprint, is_sparse, read_only
from dasuite.data.labels import clean_labels
from dasuite.data.tables.schema import Schema, Summary, summarise
from dasuite.data.tables.thresholds import LARGEST_VALUE
from dasuite.data.text.texts import Texts
from dasuite.errors import InputError
from dasuite.numerics.rows import squared_lengths

MOST_SHOWN = 12
SMALL_CELLS = 1_000_000
WORKING_COPIES = 3  # as read, as floats, and preprocessed
WIDEST_MADE_DENSE = 4096  # a sparse matrix with more columns stays sparse
NO_COLUMNS = Schema(0)
AS_ASKED, NAMED_ID = "as asked", "the id"  # the reasons in `left_out` that are the user's own


@dataclass(frozen=True, eq=False)
class Domain:
    name: str
    features: Matrix  # a row per sample, with NaN for a gap; CSR if they came sparse and are wide
    labels: AnyArray | None  # as the user wrote them, with None for a row that has none
    schema: Schema = NO_COLUMNS  # how the features were found in a file or a data frame
    notes: tuple[str, ...] = ()
    ids: AnyArray | None = None  # what identifies each row, as text
    backbone: Mapping[str, str] = field(default_factory=dict)  # what extracted its features
    roles: str = ""  # where in the user's file the labels and features were
    left_out: Mapping[str, str] = field(default_factory=dict)  # the other columns, and why
    file: str = ""  # the table that it is a part of, if that holds the other domains too
    texts: Texts | None = None  # if any of its features are text
    # Each row's number in the user's file, from 0. By default they count the rows.
    file_rows: Indices = field(default_factory=lambda: np.arange(0))

    def __post_init__(self) -> None:
        if self.schema is NO_COLUMNS:
            object.__setattr__(self, "schema", Schema(self.width))
        if not len(self.file_rows):
            object.__setattr__(self, "file_rows", np.arange(self.rows))

    @property
    def rows(self) -> int:
        return int(self.features.shape[0])

    @property
    def width(self) -> int:
        return int(self.features.shape[1])

    def with_rows(self, rows: Indices) -> "Domain":
        """Its features and labels at these rows. `ids` and `file_rows` stay the whole domain's."""
        labels = None if self.labels is None else self.labels[rows]
        texts = self.texts and self.texts[rows]
        return replace(self, features=self.features[rows], labels=labels, texts=texts)

    @cached_property
    def checksum(self) -> str:
        """Of the content, so that it is the same whatever kind of file held it."""
        return fingerprint(*self._content, *([] if self.labels is None else self.labels.tolist()))

    @cached_property
    def features_checksum(self) -> str:
        return fingerprint(*self._content)

    @property
    def _content(self) -> list[object]:
        rows: Any = self.features
        if self.texts:
            return [rows, *self.texts.strings, *self.backbone.values()]
        if not is_sparse(rows):
            return [rows]
        return [*rows.shape, rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data]

    @cached_property
    def summary(self) -> Summary:
        """Each column's range and share of gaps, if the features are dense."""
        return summarise(self.features)

    @property
    def has_gaps(self) -> bool:
        return not is_sparse(self.features) and bool(self.summary.gap_shares.any())

    @property
    def gap_counts(self) -> Counter[str]:
        """How many gaps each feature has, of those that have any."""
        schema = self.schema
        if not (self.has_gaps or schema.categories):
            return Counter()
        gaps = np.isnan(self.features).sum(axis=0)[schema.starts[:-1]]
        for at, known in enumerate(schema.categories):
            if known[:1] == ("",):  # A gap is its first category.
                gaps[at] = self.features[:, schema.starts[at]].sum()
        return Counter({schema.name(at): int(gaps[at]) for at in np.flatnonzero(gaps)})

    @cached_property
    def has_negatives(self) -> bool:
        return bool(self.features.min() < 0)

    @cached_property
    def is_standardised(self) -> bool:
        """Whether every column has mean 0 and, unless it is constant, a deviation of about 1."""
        rows = self.features
        # The first few columns settle most cases.
        if is_sparse(rows) or any(np.abs(x.mean(axis=0)).max() > 1e-3 for x in (rows[:, :8], rows)):
            return False
        spread = np.sqrt(squared_lengths(rows.T) / len(rows))  # about a mean of 0
        unit = np.abs(spread - 1) < 1e-3 + 1 / len(rows)  # with either convention for the divisor
        return bool(unit.any() and (unit | (spread < 1e-6)).all())


def make_domain(name: str, features: object, labels: object = None, exact: bool = False) -> Domain:
    """A domain from arrays in any of the forms that users keep them in."""
    matrix = as_matrix(name, features)
    cleaned = None if labels is None else clean_labels(name, labels, exact)
    if cleaned is not None and len(cleaned) != matrix.shape[0]:
        if len(cleaned) != matrix.shape[1]:
            raise InputError(
                f"{name}: there are {len(cleaned)} labels for features of shape {matrix.shape}; "
                "give one label per row"
            )
        matrix = matrix.T
    return Domain(name, checked(name, matrix), cleaned)


def as_matrix(name: str, features: Any) -> Any:
    """A dense or sparse matrix of real numbers, either way round."""
    matrix = features
    if is_sparse(features):
        require_room(name, features.nnz + max(features.shape))
    else:
        if math.prod(getattr(features, "shape", ())) > SMALL_CELLS:
            require_room(name, math.prod(features.shape))
        try:
            matrix = np.asarray(features)
            if matrix.dtype.kind == "O":
                matrix = matrix.astype(float)
        except (TypeError, ValueError):
            raise InputError(
                f"{name}: the features are not a matrix of numbers; give one"
            ) from None
        if matrix.ndim > 2:
            matrix = matrix.reshape(len(matrix), -1) if _is_flat(matrix) else np.squeeze(matrix)
    if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{name}: the features are {matrix.dtype} of shape {matrix.shape}; "
            "give a matrix of real numbers with a row per sample"
        )
    return matrix


def _is_flat(array: AnyArray) -> bool:
    return all(length == 1 for length in array.shape[2:]) and array.shape[1] > 1


def checked(name: str, matrix: Any) -> Matrix:
    """`matrix` as read-only float64 rows. NaN may stand for a gap, unless the rows stay sparse."""
    rows: Any
    if is_sparse(matrix) and matrix.shape[1] > WIDEST_MADE_DENSE:
        rows = csr_array(matrix, dtype=float, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
    else:
        if is_sparse(matrix):
            require_room(name, math.prod(matrix.shape))
            matrix = matrix.toarray()
        # Reordering the bytes is cheaper before they are widened.
        rows = read_only(np.ascontiguousarray(matrix).astype(float, copy=False))
    if matrix.dtype.kind == "f" and not max(-rows.min(), rows.max()) <= LARGEST_VALUE:
        cells = csr_array(rows).tocoo()
        unusable = (np.abs(cells.data) > LARGEST_VALUE) | (np.isnan(cells.data) & is_sparse(rows))
        if unusable.any():
            bad = np.argmax(unusable)
            value = cells.data[bad]
            what = f"{value:g}, too large" if np.isfinite(value) else "NaN or infinity"
            raise InputError(
                f"{name}: row {cells.row[bad] + 1}, column {cells.col[bad] + 1} "
                f"(counting from 1) is {what}; correct it or remove the row"
            )
    return rows  # type: ignore[no-any-return]


def require_room(name: str, cells: int) -> None:
    needed = WORKING_COPIES * memory.FLOAT_BYTES * cells
    memory.require(needed, f"reading {name}", "use fewer rows or columns")


def by_reason(left_out: Mapping[str, str]) -> str:
    """Such as `'born', 'seen' (dates), 'site' (constant within each domain)`."""
    titles: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        titles.setdefault(reason, []).append(name if name.startswith("column ") else f"'{name}'")
    return ", ".join(f"{shortened(each)} ({reason})" for reason, each in titles.items())


def shortened(titles: list[str]) -> str:
    return ", ".join([*titles[:3], "...", *titles[-2:]] if len(titles) > MOST_SHOWN else titles)
