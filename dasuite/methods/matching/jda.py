"""Joint Distribution Adaptation (Long, Wang, Ding, Sun and Yu, ICCV 2013).

    maximise tr(A'K'HKA) against tr(A'(K'MK + lambda I)A)

K (n x m) is the n unit rows of both domains, or their kernel; A is m x dim; H centres. M (n x n) is
the MMD of the two domains plus that of each class, the target's classes being the last iteration's
predictions. The rows of KA are scaled to unit length and classified.

Departure: the paper's constraint is A'K'HKA = I, but its table comes from eigenvectors of unit
length. That is the default; `scaling: variance` is the constraint as printed.
"""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import refine
from dasuite.methods.matching.mmd_projection import Eigenproblem, MMDProjection, without_basis
from dasuite.methods.parameters import Iterations
from dasuite.models.maps import UnitRows


class JDA(MMDProjection):
    """Joint Distribution Adaptation (Long et al. 2013)."""

    joint: ClassVar[bool] = True

    iterations: Iterations = 10

    @property
    def class_weight(self) -> float:
        """The weight of the class terms in M; the marginal term has the rest."""
        return 0.5

    def fit(self, task: Task) -> Iterator[Model]:
        problem = Eigenproblem(self, task, finish=UnitRows())
        model, joint = problem.solve(), partial(problem.solve, mu=self.class_weight)
        for following in refine(joint, model.labels, self.iterations - 1):
            yield model
            model = following
        yield without_basis(model)
