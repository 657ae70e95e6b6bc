"""Transfer Component Analysis (Pan, Tsang, Kwok and Yang, TNN 2011).

    maximise tr(A'K'HKA) against tr(A'(K'MK + lambda I)A), M being the marginal MMD

K is the unit rows of both domains, or their kernel, and H centres. KA is classified.

Departures, which the published Office+Caltech10 rows share: unit rows going in, M scaled to unit
Frobenius norm, and eigenvectors of unit length.
"""

from collections.abc import Iterator

from dasuite.fitted import Chain
from dasuite.methods.contract import Model, Task
from dasuite.methods.matching.mmd_projection import Eigenproblem, MMDProjection, without_basis
from dasuite.methods.parameters import Dim


class TCA(MMDProjection):
    """Transfer Component Analysis (Pan et al. 2011)."""

    dim: Dim = 30

    def fit(self, task: Task) -> Iterator[Model]:
        yield without_basis(Eigenproblem(self, task, finish=Chain()).solve())
