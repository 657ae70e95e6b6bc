"""What the methods that map both domains into one space, and classify there, have in common."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Annotated, TypeAlias

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix
from dasuite.fitted import Map
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.models.classifiers import Classifier, Embedded
from dasuite.models.maps import Linear
from dasuite.models.svm import svm_floats
from dasuite.models.training import ClassifierName, train
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.spectra import centre_and_decompose

CLASSIFIER = Meta(description="The classifier that the method ends in; nn is 1-NN.")
Cost = Annotated[
    Annotated[float, Meta(gt=0)] | None,
    Meta(description="C of svm and logistic; auto is 8 over the rows' total variance."),
]
# The matrix that --save writes as A, or a function that gives it if it is costly.
Projection: TypeAlias = Matrix | Callable[[], Matrix] | None


class Embedding(Method):
    """A method that ends in a classifier of the user's choice."""

    classifier: Annotated[ClassifierName, CLASSIFIER] = "nn"
    c: Cost = None

    @property
    def inactive(self) -> set[str]:
        return {"c"} if self.classifier == "nn" else set()

    def extra_floats(self, size: Size) -> int:
        return svm_floats(size.labelled, size.width) if self.classifier == "svm" else 0

    def classify(
        self,
        task: Task,
        source: Matrix,
        target: Matrix,
        embed: Map,
        projection: Projection = None,
        objective: float | None = None,
    ) -> Model:
        """Train the classifier on the embedded `source`, and label the embedded `target`."""
        classifier = train(self.classifier, source, task.labels, self.c, task.classes)
        return embedded_model(classifier, source, target, embed, projection, objective)


def embedded_model(
    classifier: Classifier,
    source: Matrix,
    target: Matrix,
    embed: Map,
    projection: Projection = None,
    objective: float | None = None,
) -> Model:
    """`source` and `target` are embedded already; `embed` does the same for new target rows."""

    def arrays() -> dict[str, Matrix]:
        A = projection() if callable(projection) else projection
        return {"Zs": source, "Zt": target} | ({} if A is None else {"A": A})

    predict = Embedded(embed, classifier)
    return Model(classifier(target), predict, embed, arrays, objective=objective)


def refine(step: Callable[[Labels], Model], pseudo_labels: Labels, times: int) -> Iterator[Model]:
    """Feed each model's labels to the next step. A fixed point or a two-cycle is not recomputed."""
    recent: deque[tuple[Labels, Model]] = deque(maxlen=2)
    for _ in range(times):
        known = (model for given, model in recent if np.array_equal(given, pseudo_labels))
        model = next(known, None) or step(pseudo_labels)
        recent.append((pseudo_labels, model))
        yield model
        pseudo_labels = model.labels


def components(task: Task, dim: int, *parts: Matrix, parameter: str = "dim") -> Linear:
    """The map to the first `dim` principal components of the stacked `parts`, or to all of them."""
    (mean, scatter, axes), _ = task.shared.in_any_order(centre_and_decompose, parts, dim)
    task.limit(parameter, dim, len(scatter))
    return Linear(axes, -mean @ axes)


def paired_axes(task: Task, dim: int) -> tuple[Matrix, Matrix]:
    """The source's own principal axes and the target's, the same number of each."""
    (source, _), (target, _) = in_parallel(
        lambda rows: task.shared.in_any_order(centre_and_decompose, [rows], dim),
        (task.labelled, task.target),
    )
    dim = task.limit("dim", dim, min(len(source.scatter), len(target.scatter)))
    return source.axes[:, :dim], target.axes[:, :dim]
