"""Joint Distribution Adaptation (Long, Wang, Ding, Sun and Yu, ICCV 2013).

    maximise tr(A'K'HKA) against tr(A'(K'MK + lambda I)A)

M is the MMD of the two domains plus that of each class, the target's classes being the last
iteration's predictions. The rows of KA are scaled to unit length and classified.

Departure: the paper's constraint is A'K'HKA = I, but its table comes from eigenvectors of unit
length. That is the default; `scaling: variance` is the constraint as printed.
"""

from collections.abc import Iterator

from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import refine
from dasuite.methods.mmd_projection import MMDProjection
from dasuite.methods.parameters import Iterations
from dasuite.numerics.rows import unit_rows


class JDA(MMDProjection):
    """Joint Distribution Adaptation (Long et al. 2013)."""

    iterations: Iterations = 10

    @property
    def class_share(self) -> float:
        """The weight of the class terms in M; the marginal term has the rest."""
        return 0.5

    def fit(self, task: Task) -> Iterator[Model]:
        solve = self.solver(task, finish=unit_rows, mu=self.class_share)
        marginal_only = solve(None)
        yield marginal_only
        yield from refine(solve, marginal_only.labels, self.iterations - 1)
