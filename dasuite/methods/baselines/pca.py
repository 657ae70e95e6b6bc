"""The baseline that projects both domains on their joint principal axes, and adapts no further."""

from collections.abc import Iterator

from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import Embedding, components
from dasuite.methods.parameters import Dim


class PCA(Embedding):
    """Principal components of both domains together."""

    dim: Dim = 100

    def fit(self, task: Task) -> Iterator[Model]:
        embed = components(task, self.dim, task.labelled, task.target)
        yield self.classify(task, embed(task.labelled), embed(task.target), embed, embed.matrix)
