"""The no-adaptation linear SVM: one class against another, with the hinge loss."""

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta

from dasuite.methods.contract import Method, Model, Needs, Size, Task
from dasuite.methods.embedding import Cost
from dasuite.models.svm import svm_floats
from dasuite.models.training import train


class SVM(Method):
    """Linear SVM on source labels, target labels or both; no adaptation."""

    tuned = True

    train_on: Annotated[
        Literal["pooled", "source", "target"],
        Meta(description="Whose labels to use; pooled is all that the protocol gives."),
    ] = "pooled"
    c: Cost = None

    @property
    def needs(self) -> Needs:
        target_only = self.train_on == "target"
        return Needs(target="optional", shots=target_only, equal_widths=not target_only)

    def extra_floats(self, size: Size) -> int:
        return svm_floats(size.labelled, size.width)

    def fit(self, task: Task) -> Iterator[Model]:
        if self.train_on == "source":
            rows, labels = task.source, task.source_labels
        elif self.train_on == "target":
            rows, labels = task.shots, task.shot_labels
        else:
            rows, labels = task.labelled, task.labels
        classify = task.shared(train, "svm", rows, labels, self.c, task.classes)
        yield Model(labels=classify(task.target), predict=classify)
