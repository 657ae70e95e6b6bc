"""The solvers that plug-ins may use. Integers are made floats, since their sums could overflow."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from dasuite.numerics import graphs, neighbours
from dasuite.numerics.graphs import laplacian
from dasuite.numerics.mmd import joint_factor as mmd_factor
from dasuite.numerics.spectra import principal_components

__all__ = ["k_nearest", "laplacian", "mmd_factor", "neighbour_graph", "principal_components"]


def k_nearest(
    queries: ArrayLike, references: ArrayLike | None, count: int
) -> neighbours.Neighbours:
    """Each query's nearest references, the nearest first. Without any, the other queries serve."""
    others = None if references is None else np.asarray(references, float)
    return neighbours.k_nearest(np.asarray(queries, float), others, count)


def neighbour_graph(rows: ArrayLike, count: int, weight: graphs.Weight = "cosine") -> csr_array:
    """Two rows are joined if either is among the other's `count` nearest by angle."""
    return graphs.neighbour_graph(np.asarray(rows, float), count, weight)
