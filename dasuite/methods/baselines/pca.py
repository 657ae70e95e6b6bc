"""The baseline that projects both domains on their joint principal axes, and adapts no further."""

from collections.abc import Iterator

from dasuite.methods.contract import Model, Size, Task
from dasuite.methods.embedding import Embedding, components, components_floats
from dasuite.methods.parameters import Dim
from dasuite.models.maps import Linear


class PCA(Embedding):
    """Principal components of both domains together."""

    dim: Dim = 100

    def fit(self, task: Task) -> Iterator[Model]:
        joint = components(task, self.dim, task.labelled, task.target)
        embed = Linear(joint.axes, -joint.mean @ joint.axes)
        source, target = embed(task.labelled), embed(task.target)
        yield self.classify(task, source, target, embed, lambda: joint.axes)

    def extra_floats(self, size: Size) -> int:
        return super().extra_floats(size) + components_floats(size.rows, size, self.dim)
