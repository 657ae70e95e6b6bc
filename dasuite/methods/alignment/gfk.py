"""Geodesic Flow Kernel (Gong, Shi, Sha and Grauman, CVPR 2012).

    G = the integral over t in [0, 1] of F(t) F(t)'

F(t) is the geodesic from the source's principal subspace to the target's. Rows are classified
under the metric G.

Departures: the source's subspace comes from PCA, not PLS, and the dimension is fixed.
"""

from collections.abc import Iterator

import numpy as np

from dasuite.arrays import Matrix
from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import Embedding, paired_axes
from dasuite.methods.parameters import Dim
from dasuite.models.maps import Linear
from dasuite.numerics.rows import unit_columns


class GFK(Embedding):
    """Geodesic Flow Kernel (Gong et al. 2012)."""

    dim: Dim = 20

    def fit(self, task: Task) -> Iterator[Model]:
        root = flow_root(*paired_axes(task, self.dim))
        source, target = task.labelled @ root, task.target @ root
        yield self.classify(task, source, target, Linear(root), root)


def flow_root(source_axes: Matrix, target_axes: Matrix) -> Matrix:
    """The thin R with RR' = G.

    Each pair of principal vectors turns through its angle in a plane of its own, where the
    integral is diagonal along their bisector and their difference.
    """
    left, cosines, right = np.linalg.svd(source_axes.T @ target_axes)
    start, end = source_axes @ left, target_axes @ right.T
    sinc = np.sinc(np.arccos(np.minimum(cosines, 1)) / np.pi)
    along = unit_columns(end + start) * np.sqrt((1 + sinc) / 2)
    across = unit_columns(end - start) * np.sqrt((1 - sinc) / 2)
    return np.hstack([along, across])
