"""Sparse codes for new rows."""

import numpy as np

from dasuite.arrays import Matrix
from dasuite.fitted import Map
from dasuite.numerics import graphs
from dasuite.numerics.rows import blocks
from dasuite.numerics.sparse_coding import code_new_rows


class NeighbourCodes(Map, tag="NeighbourCodes"):
    """A row's code over `atoms`, drawn towards the `codes` of its nearest `references` by angle.

    It minimises |project(x) - sB|^2 + smoothness sum_j edge_j |s - code_j|^2 + sparsity |s|_1.
    """

    project: Map
    atoms: Matrix  # B
    references: Matrix
    codes: Matrix  # one for each reference
    neighbours: int
    weight: graphs.Weight
    sigma: float
    smoothness: float
    sparsity: float

    def __call__(self, rows: Matrix) -> Matrix:
        edges = self.smoothness * graphs.links(
            rows, self.references, self.neighbours, self.weight, self.sigma
        )
        projected, codes = self.project(rows), np.empty((len(rows), len(self.atoms)))
        for block in blocks(len(rows), 4 * len(self.atoms)):
            codes[block] = code_new_rows(
                projected[block], self.atoms, edges[block], self.codes, self.sparsity
            )
        return codes
