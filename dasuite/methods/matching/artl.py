"""Adaptation Regularisation based Transfer Learning (Long, Wang, Ding, Pan and Yu, TKDE 2014).

    minimise |J(Y - KB)|^2 + eta tr(B'KB) + tr(B'K (lambda M + rho L) KB)

K (n x n) is the Gaussian kernel of both domains' unit rows. J marks the labelled rows, Y (n x
classes) is one-hot on them, M is the MMD matrix of `jda`, and L is a normalised neighbour
Laplacian. A row's class is that of its largest score in KB.

Departure, which the quoted digit figures share: the least-squares form is iterated from 1-NN's
labels. The authors make one pass, from logistic regression's.
"""

from collections.abc import Iterator

from dasuite.methods.contract import Model, Size, Task
from dasuite.methods.matching.kernel_regression import KernelRegression
from dasuite.models.maps import UnitRows


class ARTL(KernelRegression):
    """Adaptation Regularisation based Transfer Learning (Long et al. 2014)."""

    def fit(self, task: Task) -> Iterator[Model]:
        yield from self.regress(task, UnitRows(), mu=lambda _: 0.5)

    def extra_floats(self, size: Size) -> int:
        return super().extra_floats(size) + 2 * size.rows * size.width
