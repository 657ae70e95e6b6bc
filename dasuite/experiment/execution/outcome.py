"""A finished run with its fitted model, which its record does not keep."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dasuite.arrays import AnyArray, Labels, Matrix
from dasuite.errors import InputError
from dasuite.experiment.protocols.pairs import Pair
from dasuite.experiment.protocols.splits import Split
from dasuite.experiment.results.records import Record
from dasuite.methods.contract import Model
from dasuite.models.classifiers import Classifier, led_by
from dasuite.predictor import NO_PROBABILITIES, Predictor


@dataclass(frozen=True)
class Outcome:
    record: Record
    pair: Pair
    split: Split
    model: Model
    labels: Labels  # of the predicted rows

    @property
    def class_names(self) -> list[Any]:
        """The user's label for each class number, those that only the target has included."""
        return self.pair.encoding.names

    def probabilities(self) -> Matrix:
        """Predicted rows x classes."""
        model = self.model
        if model.probabilities and not self.record.protocol.blind:
            found = np.array(model.probabilities(), dtype=float)
        elif isinstance(model.predict, Classifier):
            found = model.predict.probabilities(self.split.features)
        else:
            raise InputError(f"{self.record.method} {NO_PROBABILITIES}")
        wanted = len(self.labels), self.split.task.classes
        if found.shape != wanted:
            raise InputError(
                f"{self.record.method} gave probabilities of shape {found.shape}; give {wanted}"
            )
        return led_by(found, self.labels)

    def arrays(self) -> dict[str, AnyArray]:
        """The model's own, and the embeddings if it has `embed` and does not give them."""
        arrays, embed, task = dict(self.model.arrays()), self.model.embed, self.split.task
        if embed and ("Zs" not in arrays and len(set(self.pair.widths)) == 1):
            arrays["Zs"] = embed(task.labelled)
        if embed and ("Zt" not in arrays or self.record.protocol.blind):  # blind had no target
            arrays["Zt"] = embed(self.split.features)
        return arrays

    def predictor(self) -> Predictor:
        record = self.record
        return Predictor(
            columns=self.pair.columns,
            preprocessing=self.pair.target_map,
            classifier=self.model.predict,
            classes=np.array(self.class_names[: self.split.task.classes]),
            about={
                "method": record.method,
                "params": record.params,
                "sources": record.sources,
                "target": record.target,
                "preprocess": list(record.protocol.preprocess),
                "backbone": record.backbone,
                "version": record.version,
            },
        )
