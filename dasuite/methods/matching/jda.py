"""Joint Distribution Adaptation (Long, Wang, Ding, Sun and Yu, ICCV 2013).

    maximise tr(A'K'HKA) against tr(A'(K'MK + lambda I)A)

M is the MMD of the two domains plus that of each class, the target's classes being the last
iteration's predictions. The rows of KA are scaled to unit length and classified.

Departure: the paper's constraint is A'K'HKA = I, but its table comes from eigenvectors of unit
length. That is the default; `scaling: variance` is the constraint as printed.
"""

from collections.abc import Iterator
from functools import partial

from dasuite.arrays import Labels
from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import deferred, refine
from dasuite.methods.matching.mmd_projection import Eigenproblem, MMDProjection
from dasuite.methods.parameters import Iterations
from dasuite.numerics.neighbours import DirectionSearch
from dasuite.numerics.rows import unit_rows


class JDA(MMDProjection):
    """Joint Distribution Adaptation (Long et al. 2013)."""

    iterations: Iterations = 10

    @property
    def class_share(self) -> float:
        """The weight of the class terms in M; the marginal term has the rest."""
        return 0.5

    def fit(self, task: Task) -> Iterator[Model]:
        problem = Eigenproblem(self, task)
        source, target = problem.basis.coordinates
        search = DirectionSearch(target, source) if self.classifier == "nn" else None

        def step(pseudo_labels: Labels | None) -> Model:
            vectors = problem.solve(pseudo_labels, self.class_share)
            model = partial(self.project, task, problem.basis, vectors, finish=unit_rows)
            # 1-NN can label the target without the embedding, which is then formed only if used.
            return deferred(task.labels[search(vectors)], model) if search else model()

        marginal_only = step(None)
        yield marginal_only
        yield from refine(step, marginal_only.labels, self.iterations - 1)
