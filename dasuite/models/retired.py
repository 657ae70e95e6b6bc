"""Fitted state that no method makes any more, and that saved models can still hold."""

from typing import Annotated

import numpy as np

from dasuite.arrays import Indices, Matrix, Vector
from dasuite.fitted import Map
from dasuite.models.classifiers import Classifier
from dasuite.models.remoteness import Remoteness
from dasuite.numerics.neighbours import k_nearest


class Novelty(Map, tag="Novelty"):
    """A row's margin for rejection: positive if it is unlike every class mean, or is remote.

    Its best cosine to a mean is smoothed with the `scores` of those target `rows` that would count
    it as a neighbour, each of which has the cosine `reach` to its last neighbour.
    """

    embed: Map
    means: Annotated[Matrix, "classes x dim"]
    threshold: float
    remoteness: Remoteness
    rows: Annotated[Matrix, "rows x dim"]
    scores: Annotated[Vector, "rows"]
    reach: Annotated[Vector, "rows"]
    neighbours: int
    smoothing: float

    def __call__(self, rows: Matrix) -> Vector:
        Z = self.embed(rows)
        ends, _ = k_nearest(Z, self.rows, self.neighbours)
        is_mutual = np.einsum("ij,ikj->ik", Z, self.rows[ends]) >= self.reach[ends]
        own_weight = (1 - self.smoothing) * (1 + is_mutual.sum(axis=1))
        scores = np.average(
            np.c_[(Z @ self.means.T).max(axis=1), self.scores[ends]],
            axis=1,
            weights=np.c_[own_weight, self.smoothing * is_mutual],
        )
        return np.maximum(self.threshold - scores, self.remoteness(rows) - 1)


class StackedDecoders(Classifier, tag="StackedDecoders"):
    """`aelm`'s scores -|zV - x|^2 for z = hE, less |x|^2. Each class's VV' is diag(s)."""

    hidden: Map
    encoders: Annotated[Matrix, "hidden x codes"]  # each class's E, side by side
    axes: Annotated[Matrix, "codes x width"]  # each class's V, one above another
    scatter: Annotated[Vector, "codes"]  # each class's s
    starts: Annotated[Indices, "classes"]  # each class's first column

    def scores(self, rows: Matrix) -> Matrix:
        z = self.hidden(rows) @ self.encoders
        return np.add.reduceat(z * (2 * rows @ self.axes.T - self.scatter * z), self.starts, axis=1)
