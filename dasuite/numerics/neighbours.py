"""Exact Euclidean neighbours, in memory proportional to the data."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dasuite.arrays import Indices, Matrix, Vector
from dasuite.numerics.rows import blocks, squared_lengths

SINGLE_ROUNDOFF = 2.0**-24
SCREEN_ABOVE = 2_000_000  # multiplications; with fewer, screening costs more than it saves


def nearest(queries: Matrix, references: Matrix) -> Indices:
    """For each query the index of its nearest reference, the first one winning a tie."""
    found = np.empty(len(queries), dtype=np.intp)
    unsure = np.ones(len(queries), dtype=bool)
    if queries.size * len(references) > SCREEN_ABOVE:
        found, unsure = _screen(queries, references)
    rest = np.flatnonzero(unsure)
    for block, closeness in _closeness(queries[rest], references):
        found[rest[block]] = closeness.argmax(axis=1)
    return found


def _screen(queries: Matrix, references: Matrix) -> tuple[Indices, NDArray[np.bool_]]:
    """The winners in single precision, twice as fast, and those whose lead rounding could undo."""
    lengths = squared_lengths(references)
    scale = float(np.sqrt(max(lengths.max(), squared_lengths(queries).max()))) or 1.0

    def single(rows: Matrix, last: Vector | float) -> NDArray[np.float32]:
        joined = np.empty((len(rows), rows.shape[1] + 1), dtype=np.float32)
        np.multiply(rows, 1 / scale, out=joined[:, :-1], casting="same_kind")
        joined[:, -1] = last
        return joined

    # Each product's terms sum to at most 1.5 in size, and both rivals' products may be off.
    doubt = 2 * 1.5 * (queries.shape[1] + 4) * SINGLE_ROUNDOFF
    others = single(references, lengths / (-2 * scale**2)).T
    found, lead = np.empty(len(queries), dtype=np.intp), np.empty(len(queries))
    for block in blocks(len(queries), len(references)):
        closeness = single(queries[block], 1.0) @ others
        found[block] = closeness.argmax(axis=1)
        winners = np.arange(len(closeness)), found[block]
        lead[block], closeness[winners] = closeness[winners], -np.inf
        lead[block] -= closeness.max(axis=1)
    return found, lead <= doubt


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
