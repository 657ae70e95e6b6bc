"""Transfer Component Analysis (Pan, Tsang, Kwok and Yang, TNN 2011).

    maximise tr(A'K'HKA) against tr(A'(K'MK + lambda I)A), M being the marginal MMD

Departures, which the published Office+Caltech10 rows share: unit rows going in, M scaled to unit
Frobenius norm, and eigenvectors of unit length.
"""

from collections.abc import Iterator

from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import unchanged
from dasuite.methods.matching.mmd_projection import Eigenproblem, MMDProjection
from dasuite.methods.parameters import Dim


class TCA(MMDProjection):
    """Transfer Component Analysis (Pan et al. 2011)."""

    dim: Dim = 30

    def fit(self, task: Task) -> Iterator[Model]:
        problem = Eigenproblem(self, task)
        yield self.project(task, problem.basis, problem.solve(), finish=unchanged)
