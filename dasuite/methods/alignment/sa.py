"""Subspace Alignment (Fernando, Habrard, Sebban and Tuytelaars, ICCV 2013).

    minimise |Ps T - Pt|^2 over T, which gives T = Ps'Pt

Ps and Pt (width x dim) are each domain's principal axes. The source is projected on Ps T and the
target on Pt.

Departure: the dimension is fixed, where the paper derives it from a stability bound.
"""

from collections.abc import Iterator

import numpy as np

from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import Embedding, paired_axes
from dasuite.methods.parameters import Dim
from dasuite.models.maps import Linear


class SA(Embedding):
    """Subspace Alignment (Fernando et al. 2013)."""

    dim: Dim = 30

    def fit(self, task: Task) -> Iterator[Model]:
        Ps, Pt = paired_axes(task, self.dim)
        A = Ps @ (Ps.T @ Pt)
        objective = float(np.sum((A - Pt) ** 2))
        yield self.classify(task, task.labelled @ A, task.target @ Pt, Linear(Pt), A, objective)
