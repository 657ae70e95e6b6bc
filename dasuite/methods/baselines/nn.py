"""The no-adaptation baseline: each target row takes the label of the nearest labelled row."""

from collections.abc import Iterator

from dasuite.fitted import Chain
from dasuite.methods.contract import Method, Model, Needs, Task
from dasuite.methods.embedding import embedded_model
from dasuite.models.training import train


class NearestNeighbour(Method):
    """1-nearest neighbour, with no adaptation."""

    needs = Needs(target="optional")

    def fit(self, task: Task) -> Iterator[Model]:
        classify = train("nn", task.labelled, task.labels)
        yield embedded_model(classify, task.labelled, task.target, Chain())
