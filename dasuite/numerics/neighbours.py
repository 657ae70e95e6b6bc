"""Exact Euclidean neighbours, in memory proportional to the data.

Matrix products screen the references, in single precision, which is twice as fast, or failing that
in double. The candidates that are left within the bound on rounding error are then ordered by their
distances, summed term by term. So no answer depends on the screening.
"""

from typing import Any, NamedTuple

import numpy as np

from dasuite.arrays import Indices, Labels, Matrix, Vector
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.rows import blocks, distinct_rows, earlier_equals, squared_lengths

UNDECIDED = -1
CROWDED = 1 / 200  # Above this fraction of doubtful pairs, double precision is quicker.
# A pair whose product overflows stays a candidate.
OVERFLOW_IS_HARMLESS = np.errstate(over="ignore", invalid="ignore")


class Neighbours(NamedTuple):
    indices: Indices  # queries x count
    squared_distances: Matrix


def nearest(queries: Matrix, references: Matrix) -> Indices:
    """For each query the index of its nearest reference, the first one winning a tie."""
    return k_nearest(queries, references, 1).indices[:, 0]


def k_nearest(queries: Matrix, references: Matrix | None, count: int) -> Neighbours:
    """Each query's `count` nearest references, the nearest first and the earlier one in a tie.

    Without `references`, the neighbours are the other queries.
    """
    if references is None:
        found, squares = k_nearest(queries, queries, count + 1)
        others = found != np.arange(len(found))[:, None]
        others[:, -1] &= ~others.all(axis=1)  # Earlier duplicates can crowd a row out.
        return Neighbours(*(each[others].reshape(len(found), -1) for each in (found, squares)))
    count = min(count, len(references))
    found, squares = _by_products(queries, references, count, np.float32, CROWDED)
    undecided = found[:, 0] == UNDECIDED
    if undecided.any():
        # Only a row's first `count` copies can be neighbours.
        kept = np.flatnonzero(earlier_equals(distinct_rows(references)[1]) < count)
        among_kept, squares[undecided] = _by_products(
            queries[undecided], references[kept], count, float
        )
        found[undecided] = kept[among_kept]
    return Neighbours(found, squares)


def squared_distances_to_classes(
    queries: Matrix,
    references: Matrix,
    labels: Labels,
    classes: int,
    left_out: Indices | None = None,
) -> Matrix:
    """Each query's squared distance to each class's nearest reference, or infinity if it has none.

    `left_out` names one reference for each query to ignore.
    """
    order, centre = np.argsort(labels, kind="stable"), references.mean(axis=0)
    present, starts = np.unique(labels[order], return_index=True)
    grouped, places = references[order] - centre, np.argsort(order)
    found, lengths = np.full((len(queries), classes), np.inf), squared_lengths(grouped)
    for block in blocks(len(queries), len(references)):
        centred = queries[block] - centre
        # The query's own squared length cannot change which is nearest, so it is added last.
        squares = -2 * centred @ grouped.T
        squares += lengths
        if left_out is not None:
            squares[np.arange(len(squares)), places[left_out[block]]] = np.inf
        least = np.minimum.reduceat(squares, starts, axis=1)
        found[block, present] = np.maximum(least + squared_lengths(centred)[:, None], 0)
    return found


def _by_products(
    queries: Matrix, references: Matrix, count: int, precision: type[Any], crowded: float = 1.0
) -> tuple[Indices, Matrix]:
    """A block of queries is undecided if over the fraction `crowded` of its pairs are doubtful."""
    left, right, errors = _closeness_factors(queries, references, precision)
    found, squares = np.full((len(queries), count), UNDECIDED), np.empty((len(queries), count))

    @OVERFLOW_IS_HARMLESS
    def search(block: slice) -> None:
        closeness = left[block] @ right.T
        last = closeness.max(axis=1) if count == 1 else np.partition(closeness, -count)[:, -count]
        candidates = np.flatnonzero(~(closeness < (last - 2 * errors[block])[:, None]))
        if len(candidates) <= 2 * count * len(closeness) + crowded * closeness.size:
            query, reference = np.divmod(candidates, len(references))
            distances = _paired_distances(queries[block], query, references, reference)
            starts = np.searchsorted(query, np.arange(len(closeness)))
            best = np.lexsort((distances, query))[starts[:, None] + np.arange(count)]
            found[block], squares[block] = reference[best], distances[best]

    in_parallel(search, blocks(len(queries), len(references)))
    return found, squares


@OVERFLOW_IS_HARMLESS
def _closeness_factors(
    queries: Matrix, references: Matrix, precision: type[Any]
) -> tuple[Matrix, Matrix, Vector]:
    """Factors of q.r - |r|^2 / 2, which falls as |q - r| grows, and each query's rounding error.

    The rows are centred first, or a large offset would leave no digits for their differences.
    """
    width = references.shape[1]
    centre = references[:: len(references) // 64 + 1].mean(axis=0)

    def augmented(rows: Matrix) -> tuple[Matrix, Vector]:
        """Centre the rows, and add a column that brings |r|^2 / 2 into the product."""
        joined = np.ones((len(rows), width + 1), dtype=precision)
        np.subtract(rows, centre, out=joined[:, :-1])
        return joined, squared_lengths(joined[:, :-1])

    right, squares = augmented(references)
    right[:, -1], longest = squares / -2, np.sqrt(squares.max())
    left, squares = augmented(queries)
    # A sum's error is at most half its number of terms, times eps, times their total size. There
    # are three sums: |r|^2, the product, and the distance that it is compared with. The last
    # term is far more than underflow can lose.
    size, limits = longest * (np.sqrt(squares) + longest / 2), np.finfo(precision)
    return left, right, 1.5 * (width + 5) * limits.eps * size + np.sqrt(limits.tiny)


def _paired_distances(
    left: Matrix, from_left: Indices, right: Matrix, from_right: Indices
) -> Vector:
    squares = np.empty(len(from_left))
    for part in blocks(len(squares), 4 * left.shape[1], least=1):
        gaps = right[from_right[part]]
        gaps -= left[from_left[part]]
        squares[part] = squared_lengths(gaps)
    return squares
