"""Transfer Component Analysis (Pan, Tsang, Kwok and Yang, TNN 2011).

    maximise tr(A'K'HKA) against tr(A'(K'MK + lambda I)A), M being the marginal MMD

K is the unit rows of both domains, or their kernel, and H centres. KA is classified.

Departures, which the published Office+Caltech10 rows share: unit rows going in, M scaled to unit
Frobenius norm, and eigenvectors of unit length.
"""

from collections.abc import Iterator

from dasuite.fitted import Chain
from dasuite.methods.contract import Model, Task
from dasuite.methods.matching.jda import Eigenproblem, MMDProjection
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Dim


class TCA(MMDProjection):
    """Transfer Component Analysis (Pan et al. 2011)."""

    dim: Dim = 30

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        yield Eigenproblem(self, task, finish=Chain()).solve()
