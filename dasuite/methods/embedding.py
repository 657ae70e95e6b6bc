"""What the methods that map both domains into one space, and classify there, have in common."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix
from dasuite.fitted import Map
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.models.classifiers import Classifier, Embedded
from dasuite.models.training import ClassifierName, train, training_floats
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.spectra import Components, centre_and_decompose

CLASSIFIER = Meta(description="The classifier that the method ends in; nn is 1-NN.")
Cost = Annotated[
    Annotated[float, Meta(gt=0)] | None,
    Meta(description="C of svm and logistic; auto is 8 over the rows' total variance."),
]


class Embedding(Method):
    """A method that ends in a classifier of the user's choice."""

    classifier: Annotated[ClassifierName, CLASSIFIER] = "nn"
    c: Cost = None

    @property
    def inactive(self) -> set[str]:
        return {"c"} if self.classifier == "nn" else set()

    def extra_floats(self, size: Size) -> int:
        return training_floats(self.classifier, size.labelled, size.width, size.classes)

    def classify(
        self,
        task: Task,
        source: Matrix,
        target: Matrix,
        embed: Map,
        projection: Callable[[], Matrix] | None = None,
        objective: float | None = None,
    ) -> Model:
        """Train the classifier on the embedded `source`, and label the embedded `target`."""
        classifier = train(self.classifier, source, task.labels, self.c, task.classes)
        return embedded_model(classifier, source, target, embed, projection, objective)


def components_floats(rows: int, size: Size, dim: int) -> int:
    """The floats needed to find `dim` principal components of `rows` rows, and to project."""
    rank = min(rows, size.width)
    return 6 * rank**2 + 4 * min(dim, rank) * (size.rows + size.width)


def embedded_model(
    classifier: Classifier,
    source: Matrix,
    target: Matrix,
    embed: Map,
    projection: Callable[[], Matrix] | None = None,
    objective: float | None = None,
) -> Model:
    """`source` and `target` are embedded already; `embed` does the same for new target rows."""
    return Model(
        labels=classifier(target),
        predict=Embedded(embed, classifier),
        embed=embed,
        arrays=lambda: {"Zs": source, "Zt": target} | ({"A": projection()} if projection else {}),
        objective=objective,
    )


def refine(step: Callable[[Labels], Model], pseudo_labels: Labels, times: int) -> Iterator[Model]:
    """Feed each model's labels to the next step. A fixed point or a two-cycle is not recomputed."""
    recent: deque[tuple[Labels, Model]] = deque(maxlen=2)
    for _ in range(times):
        known = (model for given, model in recent if np.array_equal(given, pseudo_labels))
        model = next(known, None) or step(pseudo_labels)
        recent.append((pseudo_labels, model))
        yield model
        pseudo_labels = model.labels


def components(task: Task, dim: int, *parts: Matrix, parameter: str = "dim") -> Components:
    """The first `dim` principal components of the stacked `parts`, or as many as there are."""
    found, _ = task.shared.in_any_order(centre_and_decompose, parts, dim)
    task.limit(parameter, dim, len(found.scatter))
    return found


def paired_axes(task: Task, dim: int) -> tuple[Matrix, Matrix]:
    """The source's own principal axes and the target's, the same number of each."""
    (source, _), (target, _) = in_parallel(
        lambda rows: task.shared.in_any_order(centre_and_decompose, [rows], dim),
        (task.labelled, task.target),
    )
    dim = task.limit("dim", dim, min(len(source.scatter), len(target.scatter)))
    return source.axes[:, :dim], target.axes[:, :dim]
