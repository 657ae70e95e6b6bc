"""Exact Euclidean neighbours, in memory proportional to the data.

Matrix products screen the references, in single precision, which is twice as fast, or failing that
in double. Candidates that are within the bound on rounding error of each other are then ordered by
their distances, summed term by term. So no answer depends on the screening.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from dasuite.arrays import Indices, Labels, Matrix, Vector
from dasuite.numerics.kernels import squared_distances
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.rows import (
    blocks,
    distinct_rows,
    earlier_equals,
    squared_lengths,
)

DIRECT_BELOW = 10_000  # With fewer multiplications, screening costs more than it saves.
CROWDED = 1 / 200  # Above this fraction of undecided pairs, double precision is quicker.
GROUPS = 16  # for each neighbour wanted; see `_bound_on_kth_largest`
# A k-d tree is quicker from this many pairs, if there are TREE_ROWS x 2^width references.
TREE_PAIRS, TREE_ROWS = 2e8, 250
# A pair whose product overflows stays a candidate.
OVERFLOW_IS_HARMLESS = np.errstate(over="ignore", invalid="ignore")

# Given a block of queries, it returns a value for each reference that falls as the distance grows,
# and each query's bound on the error of those values.
Screen: TypeAlias = Callable[[slice], tuple[Matrix, Vector]]


def nearest(queries: Matrix, references: Matrix) -> Indices:
    """For each query the index of its nearest reference, the first one winning a tie."""
    return k_nearest(queries, references, 1)[:, 0]


def k_nearest(
    queries: Matrix, references: Matrix | None, count: int, screen: Screen | None = None
) -> Indices:
    """Each query's `count` nearest references, the nearest first and the earlier one in a tie.

    Without `references`, the neighbours are the other queries: see `_among_themselves`.
    A caller that already holds a kernel can give it as the `screen`, which saves the products.
    """
    if references is None:
        return _among_themselves(queries, count, screen)
    count = min(count, len(references))
    found = np.full((len(queries), count), -1, dtype=np.intp)
    if not found.size:
        return found
    if queries.size * len(references) <= DIRECT_BELOW:
        distances = np.square(queries[:, None] - references).sum(axis=2)
        return np.argsort(distances, axis=1, kind="stable")[:, :count]
    if (
        len(queries) * len(references) >= TREE_PAIRS
        and len(references) >> queries.shape[1] >= TREE_ROWS
    ):
        found = _by_tree(queries, references, count)
    else:
        screen = screen or _closeness(queries, references, np.float32)
        found = _by_screen(queries, references, count, screen, CROWDED)
    if (undecided := found[:, 0] < 0).any():
        kept = _first_copies(references, count)
        queries, references = queries[undecided], references[kept]
        screen = _closeness(queries, references, float)
        found[undecided] = kept[_by_screen(queries, references, count, screen)]
    return found


def squared_distances_to(queries: Matrix, references: Matrix, found: Indices) -> Matrix:
    """Each query's squared distances to the references in its row of `found`."""

    def for_block(block: slice) -> Matrix:
        gaps = references[found[block]]
        gaps -= queries[block, None]
        squares: Matrix = np.einsum("ijk,ijk->ij", gaps, gaps)
        return squares

    cells = found.shape[1] * queries.shape[1]
    return np.vstack(in_parallel(for_block, blocks(len(found), cells, least=1)))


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
    found = np.full((len(queries), classes), np.inf)
    for block in blocks(len(queries), len(references)):
        squares = squared_distances(queries[block] - centre, grouped)
        if left_out is not None:
            squares[np.arange(len(squares)), places[left_out[block]]] = np.inf
        found[block, present] = np.minimum.reduceat(squares, starts, axis=1)
    return found


def _rounding(terms: int, precision: type[Any] = np.float32) -> float:
    """A bound on the error of a dot product, relative to its terms' total size."""
    return 0.55 * (terms + 4) * float(np.finfo(precision).eps)


def _among_themselves(rows: Matrix, count: int, screen: Screen | None) -> Indices:
    """Each row's nearest other rows.

    If only some copies of a duplicated row fit among them, `argpartition` chooses which. Always
    taking the first copy would make it a hub of the graph, and would change `meda`'s figures.
    """
    found: Indices = k_nearest(rows, rows, count + 2, screen)
    itself = found == np.arange(len(found))[:, None]
    itself[:, -1:] |= ~itself.any(axis=1)[:, None]  # Earlier duplicates can crowd a row out.
    found = found[~itself].reshape(len(found), max(found.shape[1] - 1, 0))
    if 0 < count < found.shape[1]:
        tied = np.flatnonzero((rows[found[:, -2]] == rows[found[:, -1]]).all(axis=1))
        if tied.size:
            _, copies = distinct_rows(rows)
            exact_screen = _closeness(rows[tied], rows, float)
            for block in blocks(len(tied), len(rows)):
                own, (closeness, _) = tied[block], exact_screen(block)
                closeness[np.arange(len(own)), own] = -np.inf
                best = np.argpartition(closeness, -count, axis=1)[:, -count:]
                order = np.argsort(-np.take_along_axis(closeness, best, axis=1), kind="stable")
                best = np.take_along_axis(best, order, axis=1)
                exact = (copies[best] == copies[found[own, :count]]).all(axis=1)
                found[own[exact], :count] = best[exact]
    others: Indices = found[:, :count]
    return others


def _first_copies(rows: Matrix, count: int) -> Indices:
    """The indices of each distinct row's first `count` copies. No later copy can be a neighbour."""
    return np.flatnonzero(earlier_equals(distinct_rows(rows)[1]) < count)


def _by_tree(queries: Matrix, references: Matrix, count: int) -> Indices:
    """Search a k-d tree. A query with a tie gets -1, since the tree may order ties in any way."""
    from scipy.spatial import KDTree

    kept = _first_copies(references, count)
    distances, places = map(np.asarray, KDTree(references[kept]).query(queries, count + 1))
    found: Indices = kept[places[:, :-1]]
    found[(distances[:, 1:] <= distances[:, :-1] * (1 + 1e-12)).any(axis=1)] = -1
    return found


def _by_screen(
    queries: Matrix, references: Matrix, count: int, screen: Screen, crowded: float = 1.0
) -> Indices:
    """Queries get -1 if the screen leaves more than the fraction `crowded` of their pairs open."""

    @OVERFLOW_IS_HARMLESS
    def for_block(block: slice) -> Indices:
        closeness, error = screen(block)
        floor = _bound_on_kth_largest(closeness, count) - 2 * error
        within = closeness >= floor[:, None]
        within[~np.isfinite(floor)] = True
        if np.count_nonzero(within) - 2 * count * len(within) > crowded * within.size:
            return np.full((len(within), count), -1, dtype=np.intp)
        query, reference = np.divmod(np.flatnonzero(within), len(references))
        if len(query) > len(within):
            values = closeness[query, reference]
            order = _best_first(query, values)
            reference, values = reference[order], values[order]
            # Candidates whose order the screen cannot tell form a run, which is sorted exactly.
            joined = (query[1:] == query[:-1]) & ~(values[:-1] - values[1:] > 2 * error[query[1:]])
            runs = np.r_[0, np.cumsum(~joined)]
            close = np.flatnonzero(np.r_[joined, False] | np.r_[False, joined])
            distances = _paired_distances(
                queries[block], query[close], references, reference[close]
            )
            exact = np.lexsort((reference[close], distances, runs[close]))
            reference[close] = reference[close[exact]]
        starts = np.searchsorted(query, np.arange(len(within)))
        found: Indices = reference[starts[:, None] + np.arange(count)]
        return found

    return np.vstack(in_parallel(for_block, blocks(len(queries), len(references))))


def _best_first(query: Indices, values: Vector) -> Indices:
    """The order by query, and then by falling value.

    `np.lexsort` gives the same, but NumPy has far quicker sorts for floats and for short integers.
    """
    by_value = np.argsort(-values)
    short = query.astype(np.min_scalar_type(query[-1]))
    return by_value[np.argsort(short[by_value], kind="stable")]


@OVERFLOW_IS_HARMLESS
def _closeness(queries: Matrix, references: Matrix, precision: type[Any]) -> Screen:
    """A screen by q.r - |r|^2 / 2, which falls as |q - r| grows.

    The rows are centred first, or a large offset would leave no digits for their differences.
    """
    width = references.shape[1]
    sample = references[:: len(references) // 64 + 1]
    centre = sample.mean(axis=0)
    scale = 1 / (np.abs(sample - centre).max() or 1.0)

    def augmented(rows: Matrix) -> tuple[Matrix, Vector]:
        """Centre and scale the rows, and add a column that brings |r|^2 / 2 into the product."""
        joined, squares = np.ones((len(rows), width + 1), dtype=precision), np.empty(len(rows))
        for part in blocks(len(rows), width, least=1):
            centred = rows[part] - centre
            centred *= scale
            joined[part, :-1], squares[part] = centred, squared_lengths(centred)
        return joined, squares

    right, squares = augmented(references)
    right[:, -1], longest = squares / -2, np.sqrt(squares.max())
    left, squares = augmented(queries)
    size = (longest * (np.sqrt(squares) + longest / 2)).astype(precision)  # bounds the terms' total
    error = size * (_rounding(width + 1, precision) + _rounding(width + 4, float))
    error += np.sqrt(np.finfo(precision).tiny)  # far more than underflow can lose
    return lambda block: (left[block] @ right.T, error[block])


def _bound_on_kth_largest(values: Matrix, k: int) -> Vector:
    """A close lower bound on each row's k-th largest value, which is far quicker to find.

    The columns are dealt into groups, and the bound is the k-th largest of the groups' maxima.
    """
    rows, columns = values.shape
    groups = max(GROUPS * k, 128)
    if k == 1:
        largest: Vector = values.max(axis=1)
        return largest
    if columns >= 2 * groups:
        values = values[:, : columns - columns % groups].reshape(rows, -1, groups).max(axis=1)
    return np.partition(values, -k, axis=1)[:, -k]


def _paired_distances(
    left: Matrix, from_left: Indices, right: Matrix, from_right: Indices
) -> Vector:
    distances = np.empty(len(from_left))
    for part in blocks(len(distances), left.shape[1], least=1):
        distances[part] = np.square(left[from_left[part]] - right[from_right[part]]).sum(axis=1)
    return distances
