"""Exact Euclidean neighbours, in memory proportional to the data."""

from collections.abc import Iterator

import numpy as np

from dasuite.arrays import Indices, Matrix
from dasuite.numerics.rows import blocks, squared_lengths


def nearest(queries: Matrix, references: Matrix) -> Indices:
    """For each query the index of its nearest reference, the first one winning a tie."""
    found = np.empty(len(queries), dtype=np.intp)
    for block, closeness in _closeness(queries, references):
        found[block] = closeness.argmax(axis=1)
    return found


def k_nearest(queries: Matrix, references: Matrix | None, count: int) -> Indices:
    """Each query's `count` nearest references, or, given none, its nearest other queries."""
    among_themselves = references is None
    references = queries if references is None else references
    count = min(count, len(references) - among_themselves)
    found = np.empty((len(queries), count), dtype=np.intp)
    if count == 0:
        return found
    for block, closeness in _closeness(queries, references):
        if among_themselves:
            np.fill_diagonal(closeness[:, block], -np.inf)
        found[block] = np.argpartition(closeness, -count, axis=1)[:, -count:]
    return found


def _closeness(queries: Matrix, references: Matrix) -> Iterator[tuple[slice, Matrix]]:
    """Blocks of q.r - |r|^2 / 2, which falls as |q - r| grows."""
    half_lengths = squared_lengths(references) / 2
    for block in blocks(len(queries), len(references)):
        closeness = queries[block] @ references.T
        closeness -= half_lengths
        yield block, closeness
