"""Exact Euclidean neighbours, in memory proportional to the data.

Single precision is twice as fast, so it screens first. A query whose winner leads by less than
the bound on rounding error is searched again in double precision, and so no answer changes.
"""

from collections.abc import Callable, Iterator

import numpy as np

from dasuite.arrays import Indices, Labels, Matrix, Vector
from dasuite.numerics.rows import blocks, squared_lengths, unit_rows

SINGLE_ROUNDOFF = 2.0**-24
SCREEN_ABOVE = 2_000_000  # multiplications; with fewer, screening costs more than it saves


def nearest(queries: Matrix, references: Matrix) -> Indices:
    """For each query the index of its nearest reference, the first one winning a tie."""
    if queries.size * len(references) <= SCREEN_ABOVE:
        return _search(queries, references)
    lengths = squared_lengths(references)
    scale = float(np.sqrt(max(lengths.max(), squared_lengths(queries).max()))) or 1.0

    def single(rows: Matrix, last: Vector | float) -> Matrix:
        joined = np.empty((len(rows), rows.shape[1] + 1), dtype=np.float32)
        np.multiply(rows, 1 / scale, out=joined[:, :-1], casting="same_kind")
        joined[:, -1] = last
        return joined

    return _screened(
        single(queries, 1.0),
        single(references, lengths / (-2 * scale**2)),
        error=1.5 * _rounding(queries.shape[1]),  # the terms of q.r - |r|^2 / 2 sum to at most 1.5
        exact=lambda unsure, rivals: _search(queries[unsure], references[rivals]),
    )


class DirectionSearch:
    """`nearest` between the unit rows of XP, for two fixed X and many P, without forming XP."""

    def __init__(self, queries: Matrix, references: Matrix) -> None:
        self.queries, self.references = queries, references
        self.singles = [(x.astype(np.float32), squared_lengths(x)) for x in (queries, references)]

    def __call__(self, projection: Matrix) -> Indices:
        sizes = np.abs(projection)
        gain = np.sqrt((sizes.sum(axis=1) @ sizes).max())  # bounds the 2-norm of |P|
        error, directions = _rounding(projection.shape[1]) * 2, []
        for rows, before in self.singles:
            projected = rows @ projection.astype(np.float32)
            # A zero row has no direction. These floors make the error too large to screen anything.
            after = np.maximum(squared_lengths(projected), 1e-30)
            error += _rounding(len(projection)) * gain * np.sqrt(((before + 1e-10) / after).max())
            directions.append(projected / np.sqrt(after)[:, None])

        def exact(unsure: Indices, rivals: Indices) -> Indices:
            both = self.queries[unsure], self.references[rivals]
            return _search(*(unit_rows(rows @ projection) for rows in both))

        return _screened(directions[0], directions[1], float(error), exact)


def k_nearest(queries: Matrix, references: Matrix | None, count: int) -> Indices:
    """Each query's `count` nearest references, or else other queries, the nearest first."""
    among_themselves = references is None
    references = queries if references is None else references
    count = min(count, len(references) - among_themselves)
    found = np.empty((len(queries), count), dtype=np.intp)
    if count == 0:
        return found
    for block, closeness in _closeness(queries, references):
        if among_themselves:
            np.fill_diagonal(closeness[:, block], -np.inf)
        best = np.argpartition(closeness, -count, axis=1)[:, -count:]
        order = np.argsort(-np.take_along_axis(closeness, best, axis=1), axis=1, kind="stable")
        found[block] = np.take_along_axis(best, order, axis=1)
    return found


def best_per_class(queries: Matrix, references: Matrix, labels: Labels) -> Matrix:
    """Each query's largest dot product with a reference of each class. Every class must occur."""
    grouped, sizes = references[np.argsort(labels)], np.bincount(labels)
    best = np.empty((len(queries), len(sizes)))
    for block in blocks(len(queries), len(references)):
        best[block] = np.maximum.reduceat(
            queries[block] @ grouped.T, np.cumsum(sizes) - sizes, axis=1
        )
    return best


def _rounding(terms: int) -> float:
    """Bounds the error of a single-precision dot product, relative to its terms' total size."""
    return 1.1 * (terms + 4) * SINGLE_ROUNDOFF


def _screened(
    queries: Matrix, references: Matrix, error: float, exact: Callable[[Indices, Indices], Indices]
) -> Indices:
    """The largest products, each being known within `error`; `exact` settles the close ones."""
    found = np.empty(len(queries), dtype=np.intp)
    unsure, rivals = np.zeros(len(queries), dtype=bool), np.zeros(len(references), dtype=bool)
    for block in blocks(len(queries), len(references)):
        products = queries[block] @ references.T
        found[block] = products.argmax(axis=1)
        winners = np.arange(len(products)), found[block]
        reach, products[winners] = products[winners] - 2 * error, -np.inf
        close = unsure[block] = products.max(axis=1) >= reach
        rivals |= (products[close] >= reach[close, None]).any(axis=0)
    if unsure.any():
        rivals[found[unsure]] = True
        candidates = np.flatnonzero(rivals)
        found[unsure] = candidates[exact(np.flatnonzero(unsure), candidates)]
    return found


def _search(queries: Matrix, references: Matrix) -> Indices:
    found = np.empty(len(queries), dtype=np.intp)
    for block, closeness in _closeness(queries, references):
        found[block] = closeness.argmax(axis=1)
    return found


def _closeness(queries: Matrix, references: Matrix) -> Iterator[tuple[slice, Matrix]]:
    """Blocks of q.r - |r|^2 / 2, which falls as |q - r| grows."""
    half_lengths = squared_lengths(references) / 2
    for block in blocks(len(queries), len(references)):
        closeness = queries[block] @ references.T
        closeness -= half_lengths
        yield block, closeness
