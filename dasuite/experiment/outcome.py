"""A finished run with its fitted model, and what the model says of the target's rows.

A method gets those rows in a shuffled order. What leaves this module is in the file's order.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dasuite.arrays import AnyArray, Labels, Matrix
from dasuite.data.labels import UNLABELLED
from dasuite.errors import InputError
from dasuite.experiment.pairs import Pair
from dasuite.experiment.plan import Run
from dasuite.experiment.records import Record, View
from dasuite.experiment.splits import Split
from dasuite.experiment.views import embedded_domains, make_view
from dasuite.methods.cache import Cache
from dasuite.methods.conformance import ContractError, checked_labels
from dasuite.methods.contract import Model
from dasuite.methods.rejection import thresholded
from dasuite.models.classifiers import Classifier, led_by
from dasuite.predictor import NO_PROBABILITIES, Predictor


@dataclass(frozen=True)
class Outcome:
    record: Record
    pair: Pair
    split: Split
    model: Model  # as the method gave it, for the shuffled rows
    labels: Labels  # of the predicted rows

    @property
    def class_names(self) -> list[Any]:
        """The user's label for each class number, those that only the target has included."""
        return self.pair.encoding.names

    def probabilities(self) -> Matrix:
        """Predicted rows x classes, with a last column for `unknown` in an open set."""
        found = _probabilities_of(self.model, self.split, self.record, self.split.task.answers)
        return led_by(self.split.in_file_order(found), self.labels)

    def arrays(self) -> dict[str, AnyArray]:
        """The model's own, and the embeddings if it has `embed` and does not give them."""
        if not callable(self.model.arrays):
            raise ContractError("the model's arrays must be a function; write `lambda: {...}`")
        arrays, embed, task = dict(self.model.arrays()), self.model.embed, self.split.task
        if embed and ("Zs" not in arrays and len(set(self.pair.widths)) == 1):
            arrays["Zs"] = embed(task.labelled)
        # A blind method's own arrays cannot hold the target, which it never saw.
        if embed and ("Zt" not in arrays or self.record.protocol.blind):
            arrays["Zt"] = embed(self.split.features)
        elif np.shape(arrays.get("Zt", ()))[:1] == self.labels.shape:
            arrays["Zt"] = self.split.in_file_order(np.asarray(arrays["Zt"]))
        return arrays

    def before(self, classes: Labels | None = None, cache: Cache | None = None) -> View:
        """The view of the preprocessed features. `classes` replace the target's true ones."""
        return self._view(self.split.task.source, self.split.features, classes, cache)

    def after(self, classes: Labels | None = None, cache: Cache | None = None) -> View | None:
        """The view of the same rows in the method's embedding, unless it leaves them unmoved."""
        domains = embedded_domains(self.split, self.arrays())
        return self._view(*domains, classes, cache) if domains else None

    def _view(
        self, source: Matrix, target: Matrix, classes: Labels | None, cache: Cache | None
    ) -> View:
        if classes is None:
            truth = self.split.truth
            classes = np.full(len(target), UNLABELLED) if truth is None else truth
        labels, with_points = self.split.task.source_labels, self.record.trial == 0
        return (cache or Cache())(make_view, source, labels, target, classes, with_points)

    def predictor(self) -> Predictor:
        about = ("method", "params", "sources", "target", "backbone", "version")
        return Predictor(
            columns=self.pair.columns,
            preprocessing=self.pair.target_map,
            classifier=self.model.predict,
            classes=np.array(self.class_names[: self.split.task.classes]),
            open_set=self.split.task.open_set,
            about={name: getattr(self.record, name) for name in about}
            | {"preprocess": list(self.pair.preprocess)},
        )


def answer(model: Model, run: Run, split: Split) -> tuple[Model, Labels]:
    """The model and its labels, with a threshold if it has no rejection and the set is open."""
    task = split.task
    given = (
        model.predict(split.features[split.order]) if run.record.protocol.blind else model.labels
    )
    if task.open_set and not run.method.answers_unknown:
        labels = checked_labels(given, len(split.rows), task.classes, task.unknown)
        model = thresholded(
            model, labels, _probabilities_of(model, split, run.record, task.classes)
        )
        given = model.labels
    return model, split.in_file_order(checked_labels(given, len(split.rows), task.answers))


def _probabilities_of(model: Model, split: Split, record: Record, classes: int) -> Matrix:
    """For the shuffled rows."""
    if model.probabilities and not record.protocol.blind:
        found = np.array(model.probabilities(), dtype=float)
    elif isinstance(model.predict, Classifier):
        found = model.predict.probabilities(split.features[split.order])
    else:
        raise InputError(f"{record.method} {NO_PROBABILITIES}")
    wanted = len(split.rows), classes
    if found.shape != wanted:
        raise InputError(
            f"{record.method} gave probabilities of shape {found.shape}; give {wanted}"
        )
    return found
