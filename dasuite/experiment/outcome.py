"""A finished run with its fitted model, and what the model says of the target's rows.

A method gets those rows in a shuffled order. What leaves this module is in the file's order.
"""

from dataclasses import dataclass, replace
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
from dasuite.methods.priors import with_equal_priors
from dasuite.methods.rejection import thresholded
from dasuite.metrics import METRICS
from dasuite.models.classifiers import Classifier, led_by
from dasuite.predictor import NO_PROBABILITIES, Predictor


@dataclass(frozen=True)
class Outcome:
    record: Record
    pair: Pair
    split: Split
    model: Model  # for the shuffled rows, with any priors and threshold
    labels: Labels  # of the predicted rows
    unadjusted: Model  # as the method gave it

    @property
    def class_names(self) -> list[Any]:
        """The user's label for each class number, those that only the target has included."""
        return self.pair.encoding.names

    def probabilities(self) -> Matrix:
        """Predicted rows x classes, with a last column for `unknown` in an open set."""
        return self.split.in_file_order(_probabilities(self.model, self.split, self.record))

    def arrays(self) -> dict[str, AnyArray]:
        """The model's own, and the embeddings if it has `embed` and does not give them."""
        if not callable(self.model.arrays):
            raise ContractError("the model's arrays must be a function; write `lambda: {...}`")
        arrays, embed, task = dict(self.model.arrays()), self.model.embed, self.split.task
        if embed and ("Zs" not in arrays and len(set(self.pair.widths)) == 1):
            arrays["Zs"] = embed(task.labelled)
        if self.split.is_inductive:  # The method's own arrays cannot hold rows that it never saw.
            arrays.pop("Zt", None)
        if embed and "Zt" not in arrays:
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

    def predictor(self, warning: str = "") -> Predictor:
        about = ("method", "params", "sources", "target", "backbone", "version")
        return Predictor(
            columns=self.pair.columns,
            preprocessing=self.pair.target_map,
            classifier=self.model.predict,
            classes=np.array(self.class_names[: self.split.task.classes]),
            open_set=self.split.task.open_set,
            about={name: getattr(self.record, name) for name in about}
            | {"preprocess": list(self.pair.preprocess), "warning": warning},
        )


def answer(model: Model, run: Run, split: Split) -> tuple[Model, Labels]:
    """The model for the split's rows, with the protocol's priors and threshold, and its labels."""
    task, protocol = split.task, run.record.protocol
    needs_threshold = task.open_set and not run.method.answers_unknown
    classes = task.classes if needs_threshold else task.answers
    fitted, model = model, _for_rows(model, split, classes)
    if protocol.equal_priors:
        # A blind run may not look at the target, so it takes the source's proportions.
        priors = np.bincount(task.labels) / len(task.labels)
        if not protocol.blind:
            seen = split.fitted or split
            priors = _probabilities(
                _for_rows(fitted, seen, classes), seen, run.record, classes
            ).mean(axis=0)
        found = _probabilities(model, split, run.record, classes)
        model = with_equal_priors(model, found, priors[: task.classes])
    if needs_threshold:
        model = thresholded(model, model.labels, _probabilities(model, split, run.record, classes))
    return model, split.in_file_order(model.labels)


def _for_rows(model: Model, split: Split, classes: int) -> Model:
    """The model with checked labels for the split's rows, whether or not it was fitted on them."""
    if split.is_inductive:
        model = replace(model, labels=model.predict(split.shown), probabilities=None)
    unknown = split.task.unknown if split.task.open_set else None
    return replace(model, labels=checked_labels(model.labels, len(split.rows), classes, unknown))


def _probabilities(
    model: Model, split: Split, record: Record, classes: int | None = None
) -> Matrix:
    """For the shuffled rows. Each row's largest is its label."""
    if model.probabilities:
        found = np.array(model.probabilities(), dtype=float)
    elif isinstance(model.predict, Classifier):
        found = model.predict.probabilities(split.shown)
    else:
        raise InputError(f"{record.method} {NO_PROBABILITIES}")
    wanted = len(split.rows), classes or split.task.answers
    if found.shape != wanted:
        raise InputError(
            f"{record.method} gave probabilities of shape {found.shape}; give {wanted}"
        )
    return led_by(found, model.labels)


def final_scores(model: Model, labels: Labels, run: Run, split: Split) -> dict[str, float | None]:
    """Every metric, with the AUC if the model has probabilities or the user asked for it."""
    has_probabilities = model.probabilities or isinstance(model.predict, Classifier)
    is_wanted = run.record.metric == "auc" or (run.with_auc and has_probabilities)
    if split.truth is None or not is_wanted:
        return split.scores(labels, METRICS)
    found = _probabilities(model, split, run.record)
    return split.scores(labels, METRICS, split.in_file_order(found))
