"""A scikit-learn or skada estimator as a method."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from dasuite.arrays import Labels, Matrix
from dasuite.methods.contract import Method, Model, Needs, Task
from dasuite.models.classifiers import Classifier

SKADA_TARGET = SKADA_NO_LABEL = -1


class Wrapped(Classifier):
    """It has no tag, since the estimator cannot be saved as arrays."""

    estimator: Any

    def __call__(self, rows: Matrix) -> Labels:
        return np.asarray(self.estimator.predict(rows))

    def scores(self, rows: Matrix) -> Matrix:
        with np.errstate(divide="ignore"):
            return np.log(self.estimator.predict_proba(rows))


def as_method(estimator: Any) -> type[Method]:
    """The estimator keeps its own hyperparameters, and its `repr` is the method's name."""
    adapts = has_fit_parameter(estimator, "sample_domain") or get_routing_for_object(
        estimator
    ).consumes("fit", ["sample_domain"])

    class External(Method):
        needs = Needs(target="required" if adapts else "optional")

        def fit(self, task: Task) -> Iterator[Model]:
            fitted = clone(estimator)
            if adapts:
                # skada hides the labels of target rows, so the shots go in as one more source.
                shots = np.full(len(task.shots), task.origins.max() + 1)
                target = np.full(len(task.target), SKADA_TARGET)
                labels = np.r_[task.labels, np.full(len(task.target), SKADA_NO_LABEL)]
                # skada turns routing on only in the thread that first imports it.
                with config_context(enable_metadata_routing=True):
                    fitted.fit(
                        np.vstack([task.labelled, task.target]),
                        labels,
                        sample_domain=np.r_[task.origins + 1, shots + 1, target],
                    )
            else:
                fitted.fit(task.labelled.copy(), task.labels)
            predict = Wrapped(fitted) if hasattr(fitted, "predict_proba") else fitted.predict
            yield Model(predict(task.target) if len(task.target) else task.labels[:0], predict)

    External.__name__ = " ".join(repr(estimator).split())
    return External
