"""Subspace Alignment (Fernando, Habrard, Sebban and Tuytelaars, ICCV 2013).

    minimise |Ps T - Pt|^2 over T, which gives T = Ps'Pt

Ps and Pt are each domain's principal axes. The source is projected on Ps T and the target on Pt.

Departure: the dimension is fixed, where the paper derives it from a stability bound.
"""

from collections.abc import Iterator

from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import Embedding, paired_axes
from dasuite.methods.parameters import Dim
from dasuite.models.maps import Linear


class SA(Embedding):
    """Subspace Alignment (Fernando et al. 2013)."""

    dim: Dim = 30

    def fit(self, task: Task) -> Iterator[Model]:
        source_axes, target_axes = paired_axes(task, self.dim)
        aligned = source_axes @ (source_axes.T @ target_axes)
        source, target = task.labelled @ aligned, task.target @ target_axes
        yield self.classify(task, source, target, Linear(target_axes), lambda: aligned)
