"""Statistics of columns, over several dense or sparse matrices taken as one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dasuite.arrays import Vector, is_sparse
from dasuite.numerics.rows import blocks, squared_lengths

SINGLE = np.finfo(np.float32)


def column_means(parts: Sequence[Any]) -> Vector:
    means: Vector = np.sum([rows.sum(axis=0) for rows in parts], axis=0) / row_count(parts)
    return means


def row_count(parts: Sequence[Any]) -> int:
    return sum(rows.shape[0] for rows in parts)


def squared_deviations(parts: Sequence[Any], means: Vector) -> Vector:
    """The sum of (x - mean)^2 in each column."""

    def own(rows: Any) -> Any:
        if not is_sparse(rows):
            return sum(squared_lengths((rows[block] - means).T) for block in blocks(*rows.shape))
        zeros = rows.shape[0] - _column_sums(rows, None)
        return _column_sums(rows, (rows.data - means[rows.indices]) ** 2) + zeros * means**2

    total: Vector = np.sum([own(rows) for rows in parts], axis=0)
    return total


def nonzero_sizes(parts: Sequence[Any]) -> tuple[Vector, Vector]:
    """Each column's count of non-zero cells, and the geometric mean of their sizes (1 if none).

    The logarithms are taken in single precision, as a typical size needs no more.
    """

    def logs(values: Any) -> Any:
        sizes = np.empty(values.shape, dtype=np.float32)
        np.clip(np.abs(values), SINGLE.tiny, SINGLE.max, out=sizes, casting="same_kind")
        sizes += values == 0  # so that they add log 1
        return np.log(sizes, out=sizes)

    def own(rows: Any) -> Any:
        if is_sparse(rows):
            return np.array(
                [_column_sums(rows, rows.data != 0), _column_sums(rows, logs(rows.data))]
            )
        return sum(
            np.array([np.count_nonzero(part, axis=0), logs(part).sum(axis=0, dtype=float)])
            for part in (rows[block] for block in blocks(*rows.shape))
        )

    counts, log_sums = np.sum([own(rows) for rows in parts], axis=0)
    return counts, np.exp(log_sums / np.maximum(counts, 1))


def _column_sums(rows: Any, values: Any) -> Any:
    return np.bincount(rows.indices, values, minlength=rows.shape[1])
