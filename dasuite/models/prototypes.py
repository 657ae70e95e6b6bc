"""Classification by the distance to one point for each class."""

import numpy as np

from dasuite.arrays import Matrix
from dasuite.models.classifiers import Classifier
from dasuite.numerics.kernels import squared_distances
from dasuite.numerics.rows import softmax


class NearestPrototype(Classifier, tag="NearestPrototype"):
    """Each set of prototypes gives the softmax of minus the distances; a class takes its best."""

    prototypes: tuple[Matrix, ...]  # each is classes x dim

    def confidence(self, rows: Matrix) -> Matrix:
        """Rows x classes. With several sets, a row's sum exceeds 1."""
        each = [softmax(-np.sqrt(squared_distances(rows, points))) for points in self.prototypes]
        best: Matrix = np.max(each, axis=0)
        return best

    def scores(self, rows: Matrix) -> Matrix:
        return np.log(self.confidence(rows))
