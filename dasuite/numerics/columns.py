"""Statistics of columns, over several dense or sparse matrices taken as one."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dasuite.arrays import Vector, is_sparse
from dasuite.numerics.rows import squared_lengths

CACHED_CELLS = 1 << 16
SINGLE = np.finfo(np.float32)


def cached_blocks(rows: Any) -> Iterator[slice]:
    """Slices of rows that stay in the processor's cache through several elementwise steps."""
    step = max(1, CACHED_CELLS // rows.shape[1])
    return (slice(start, start + step) for start in range(0, len(rows), step))


def column_means(parts: Sequence[Any]) -> Vector:
    means: Vector = np.sum([rows.sum(axis=0) for rows in parts], axis=0) / row_count(parts)
    return means


def row_count(parts: Sequence[Any]) -> int:
    return sum(rows.shape[0] for rows in parts)


def squared_deviations(parts: Sequence[Any], means: Vector) -> Vector:
    """The sum of (x - mean)^2 in each column."""

    def own(rows: Any) -> Any:
        if not is_sparse(rows):
            return sum(squared_lengths((rows[block] - means).T) for block in cached_blocks(rows))
        zeros = rows.shape[0] - _column_sums(rows, None)
        return _column_sums(rows, (rows.data - means[rows.indices]) ** 2) + zeros * means**2

    total: Vector = np.sum([own(rows) for rows in parts], axis=0)
    return total


def nonzero_sizes(parts: Sequence[Any]) -> tuple[Vector, Vector]:
    """Each column's count of non-zero cells, and the geometric mean of their sizes (1 if none).

    The logarithms are taken in single precision, as a typical size needs no more.
    """

    def nonzero_and_logs(values: Any) -> tuple[Any, Any]:
        with np.errstate(over="ignore"):
            sizes = np.abs(values.astype(np.float32))
        nonzero = (values != 0).astype(np.float32)
        np.clip(sizes, SINGLE.tiny, SINGLE.max, out=sizes)
        return nonzero, np.log(sizes, out=sizes) * nonzero

    def own(rows: Any) -> Any:
        if is_sparse(rows):
            return np.array([_column_sums(rows, each) for each in nonzero_and_logs(rows.data)])
        totals = np.zeros((2, rows.shape[1]))
        for block in cached_blocks(rows):
            nonzero, logs = nonzero_and_logs(rows[block])
            totals[0] += nonzero.sum(axis=0)
            totals[1] += logs.sum(axis=0, dtype=float)
        return totals

    counts, log_sums = np.sum([own(rows) for rows in parts], axis=0)
    return counts, np.exp(log_sums / np.maximum(counts, 1))


def _column_sums(rows: Any, values: Any) -> Any:
    return np.bincount(rows.indices, values, minlength=rows.shape[1])
