"""Operations on the rows of a matrix and on their classes."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csc_array

from dasuite.arrays import AnyArray, Indices, Labels, Matrix, Vector

BLOCK_CELLS = 1 << 17  # A block of this many floats stays in the processor's cache.
MIN_BLOCK_ROWS = 256  # With fewer, a matrix product is limited by reading its other operand.
MAX_BLOCK_CELLS = 1 << 23


def squared_lengths(rows: Matrix) -> Vector:
    return np.einsum("ij,ij->i", rows, rows)


def unit_rows(rows: Matrix, out: Matrix | None = None) -> Matrix:
    """Each row divided by its length; an all-zero row stays as it is."""
    lengths = np.sqrt(squared_lengths(rows))
    return np.divide(rows, np.where(lengths > 0, lengths, 1.0)[:, None], out=out)


def variances(rows: Matrix) -> Vector:
    """The variances of the columns that vary, or a single 1 if none does, to serve as a divisor."""
    found: Vector = rows.var(axis=0)[np.ptp(rows, axis=0) > 0]
    return found if found.any() else np.ones(1)


def unit_columns(matrix: Matrix) -> Matrix:
    return unit_rows(matrix.T).T


def distinct_rows(rows: Matrix) -> tuple[Matrix, Indices]:
    """The distinct rows in a fixed order, and the index of each given row among them."""
    as_bytes = np.ascontiguousarray(rows + 0.0).view(f"V{rows[0].nbytes}")  # + 0.0 turns -0 into 0
    _, first, copies = np.unique(as_bytes.ravel(), return_index=True, return_inverse=True)
    return rows[first], copies


def earlier_equals(values: Indices, order: Indices | None = None) -> Indices:
    """For each value, how many equal ones come before it, in `order` if that is given."""
    order = np.arange(len(values)) if order is None else order
    order = order[np.argsort(values[order], kind="stable")]
    counts = np.empty(len(values), dtype=np.intp)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts


def one_hot(labels: Labels, classes: int) -> Matrix:
    return np.equal.outer(labels, np.arange(classes)).astype(float)


def class_averager(labels: Labels, classes: int) -> Matrix:
    """Column c holds 1/count on the rows of class c, and is zero if there are none."""
    members = one_hot(labels, classes)
    return members / np.maximum(members.sum(axis=0), 1)


def class_sums(rows: Matrix, labels: Labels, classes: int) -> Matrix:
    """Classes x width: the sum of each class's rows."""
    places = np.arange(len(labels) + 1)
    members = csc_array((np.ones(len(labels)), labels, places), shape=(classes, len(labels)))
    return members @ rows


def class_means(rows: Matrix, labels: Labels, classes: int) -> Matrix:
    """Classes x width: the mean of each class's rows, or zero if it has none."""
    counts = np.bincount(labels, minlength=classes)
    return class_sums(rows, labels, classes) / np.maximum(counts, 1)[:, None]


def softmax(scores: Matrix) -> Matrix:
    probabilities: Matrix = np.exp(scores - scores.max(axis=1, keepdims=True))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities


def blocks(rows: int, columns: int, least: int = MIN_BLOCK_ROWS) -> Iterator[slice]:
    """Slices of rows in which to work through a rows x columns matrix that is never held whole."""
    columns = max(columns, 1)
    step = max(BLOCK_CELLS // columns, min(least, MAX_BLOCK_CELLS // columns), 1)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def in_blocks(rows: AnyArray, columns: int, least: int = MIN_BLOCK_ROWS) -> list[AnyArray]:
    """The rows cut into such `blocks`. There is at least one, so that results can be stacked."""
    return [rows[block] for block in blocks(len(rows), columns, least)] or [rows]
