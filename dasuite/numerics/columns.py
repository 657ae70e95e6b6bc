"""Statistics of columns, over several dense or sparse matrices taken as one."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dasuite.arrays import AnyArray, Vector, is_sparse
from dasuite.numerics.rows import blocks


def column_means(parts: Sequence[Any]) -> Vector:
    return np.sum([rows.sum(axis=0) for rows in parts], axis=0) / row_count(parts)


def row_count(parts: Sequence[Any]) -> int:
    return sum(rows.shape[0] for rows in parts)


def squared_deviations(parts: Sequence[Any], means: Vector) -> Vector:
    """The sum of (x - mean)^2 in each column."""
    stored = _column_sums(parts, lambda values, columns: (values - means[columns]) ** 2)
    sparse = [rows for rows in parts if is_sparse(rows)]
    zeros = row_count(sparse) - _column_sums(sparse, lambda values, _: np.ones_like(values))
    return stored + zeros * means**2


def nonzero_sizes(parts: Sequence[Any]) -> tuple[Vector, Vector]:
    """Each column's count of non-zero cells, and the geometric mean of their sizes (1 if none)."""
    counts = _column_sums(parts, lambda values, _: values != 0)
    logs = _column_sums(parts, lambda values, _: np.log(np.abs(values) + (values == 0)))
    return counts, np.exp(logs / np.maximum(counts, 1))


def _column_sums(parts: Sequence[Any], function: Callable[[AnyArray, Any], AnyArray]) -> Any:
    """The sum of `function(values, their columns)` over each column's stored cells."""
    total: Any = 0.0
    for rows in parts:
        if is_sparse(rows):
            total += np.bincount(rows.indices, function(rows.data, rows.indices), rows.shape[1])
        else:
            for block in blocks(len(rows), rows.shape[1], least=1):
                total += function(rows[block], slice(None)).sum(axis=0)
    return total
