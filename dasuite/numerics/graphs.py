"""Sparse nearest-neighbour graphs and their Laplacians."""

from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array, diags_array

from dasuite.arrays import Indices, Matrix, Vector
from dasuite.numerics.neighbours import k_nearest
from dasuite.numerics.rows import squared_lengths, unit_rows

Weight: TypeAlias = Literal["cosine", "binary", "heat"]
Symmetry: TypeAlias = Literal["either", "mutual"]
Laplacian: TypeAlias = Literal["plain", "symmetric", "random-walk"]


def links(
    queries: Matrix,
    references: Matrix | None,
    neighbours: int,
    weight: Weight = "cosine",
    sigma: float = 1.0,
) -> csr_array:
    """Edges from each query to its nearest references by angle.

    Without `references`, they lead to the other queries. A negative cosine gives no edge, since it
    would make a Laplacian indefinite.
    """
    queries = unit_rows(queries)
    others = None if references is None else unit_rows(references)
    found, squares = k_nearest(queries, others, neighbours)
    ends = queries if others is None else others
    # A row of zeros has no unit length, so this is not simply 1 - squares / 2.
    cosines = (squared_lengths(queries)[:, None] + squared_lengths(ends)[found] - squares) / 2
    weights = {
        "cosine": np.maximum(cosines, 0),
        "binary": np.ones_like(cosines),
        "heat": np.exp((cosines - 1) / sigma**2),  # |x - y|^2 = 2 - 2 cos on unit rows
    }[weight]
    return edges(weights, found, len(ends))


def edges(weights: Matrix, ends: Indices, columns: int) -> csr_array:
    """The graph in which row i has `weights[i]` towards `ends[i]`."""
    starts = np.arange(len(ends) + 1) * ends.shape[1]
    graph = csr_array((weights.ravel(), ends.ravel(), starts), shape=(len(ends), columns))
    return graph.sorted_indices()  # SciPy adds matrices far faster if each row is in order.


def neighbour_graph(
    rows: Matrix,
    neighbours: int,
    weight: Weight = "cosine",
    symmetry: Symmetry = "either",
    sigma: float = 1.0,
) -> csr_array:
    """Rows are joined if either is among the other's neighbours, or only if both are."""
    directed = links(rows, None, neighbours, weight, sigma)
    merge = directed.maximum if symmetry == "either" else directed.minimum
    return csr_array(merge(directed.T))


def inverse_degrees(graph: csr_array) -> Vector:
    """One over each row's total weight, and 0 for a row with no edge."""
    degrees = graph.sum(axis=1)
    return 1 / np.where(degrees > 0, degrees, np.inf)


def normalised(graph: csr_array) -> csr_array:
    """D^-1/2 W D^-1/2."""
    factors = np.sqrt(inverse_degrees(graph))
    return csr_array(graph * factors * factors[:, None])


def averaging(graph: csr_array) -> csr_array:
    """D^-1 W, which takes the mean of each row's neighbours."""
    return csr_array(diags_array(inverse_degrees(graph)) @ graph)


def laplacian(graph: csr_array, kind: Laplacian = "plain") -> csr_array:
    """L = D - W, or D^-1/2 L D^-1/2, or D^-1 L."""
    degrees = graph.sum(axis=1)
    if kind == "plain":
        return csr_array(diags_array(degrees) - graph)
    scaled = {"symmetric": normalised, "random-walk": averaging}[kind](graph)
    return csr_array(diags_array(np.sign(degrees)) - scaled)


def propagate(graph: csr_array, scores: Matrix, weight: float, steps: int) -> Matrix:
    """Steps towards (1 - weight) (I - weight graph)^-1 scores (Zhou et al. 2004)."""
    spread, own = scores, (1 - weight) * scores
    for _ in range(steps):
        spread = own + weight * (graph @ spread)
    return spread
