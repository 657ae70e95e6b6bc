"""Fitted preprocessing and a fitted classifier together: what labels new, raw rows."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dasuite.arrays import AnyArray, Labels, Matrix
from dasuite.data.batches import Batch, read_batches
from dasuite.data.labels import UNKNOWN, UNLABELLED
from dasuite.data.preprocessing import apply_map
from dasuite.data.sources import LoadOptions, as_images, locate
from dasuite.data.tables.drift import Drift
from dasuite.data.tables.questions import ask
from dasuite.data.tables.schema import Schema
from dasuite.data.text.encoder import encoder_of
from dasuite.data.text.features import WithText
from dasuite.data.text.texts import Texts
from dasuite.errors import InputError
from dasuite.fitted import Fitted, Map
from dasuite.models.classifiers import Classifier
from dasuite.spec import FileOptions

BLOCK_ROWS = 8192
AS_DATA = (
    "yield Model(labels, predict=C), C being one of dasuite's classifiers such as "
    "dasuite.LinearScores(weights, intercepts)"
)
NO_PROBABILITIES = f"gives no class probabilities; {AS_DATA}, or give Model `probabilities`"
NOT_SAVABLE = f"yields functions, which cannot be saved; {AS_DATA}, and add `savable = True`"


class Predictor(Fitted, tag="Predictor"):
    """Takes rows of the target's kind: an array, a DataFrame, or the path of a file or folder."""

    columns: Schema  # the target's, by which new ones are matched
    preprocessing: Map | WithText
    classifier: Callable[[Matrix], Labels]  # a plug-in's may be any function, and then not saved
    classes: AnyArray  # the user's label for each class number
    about: Mapping[str, Any]  # the method, its settings, the domains and the backbone
    open_set: bool = False  # whether the classifier has one more class, for rejected rows

    @property
    def answers(self) -> AnyArray:
        """`classes`, followed by "unknown" in an open set. Numbers stay numbers beside it."""
        if not self.open_set:
            return self.classes
        return np.array([*self.classes.tolist(), UNKNOWN], dtype=object)

    def predict(self, rows: object, accept_drift: bool = False) -> AnyArray:
        """Each row's label, as the source's were written; None if it has lost most of its values.

        Args:
            rows: An array, a DataFrame, or the path of a file or a folder of images.
            accept_drift: Label every row, and only warn if a column is unlike the fitted ones.
        """
        numbers = np.concatenate([self.classify(x) for x, _ in self.blocks(rows, accept_drift)])
        labels = self.answers[numbers]
        return np.where(numbers < 0, np.array(None), labels) if numbers.min() < 0 else labels

    def predict_proba(self, rows: object, accept_drift: bool = False) -> Matrix:
        """Rows x `answers`. Each row's largest is its label. The arguments are `predict`'s."""
        return np.vstack([self.probabilities(x) for x, _ in self.blocks(rows, accept_drift)])

    def check(self) -> None:
        """Label one made-up row, which shows whether the parts fit together."""
        row: Any = np.ones((1, self.columns.width))
        row = csr_array(row) if self.columns.sparse else row
        embedding = np.ones((1, getattr(self.preprocessing, "embedding_width", 0)))
        text = Texts(np.array([""]), embedding) if self.columns.texts else None
        found = self.probabilities(apply_map(self.preprocessing, row, text))
        if found.shape != (1, *self.answers.shape) or not np.isfinite(found).all():
            raise ValueError("its classifier does not give one probability for each class")

    def classify(self, block: Matrix) -> Labels:
        """The class numbers of preprocessed rows, with UNLABELLED for a row of NaN."""
        numbers = self.classifier(np.nan_to_num(block))
        return np.where(np.isnan(block[:, 0]), UNLABELLED, numbers).astype(np.intp)

    def probabilities(self, block: Matrix) -> Matrix:
        if not isinstance(self.classifier, Classifier):
            raise InputError(f"{self.about['method']} {NO_PROBABILITIES}")
        found = self.classifier.probabilities(np.nan_to_num(block))
        return np.where(np.isnan(block[:, :1]), np.nan, found)

    def blocks(
        self,
        rows: object,
        accept_drift: bool = False,
        options: FileOptions | None = None,
        loading: LoadOptions | None = None,
        report: Callable[[str], object] = warnings.warn,
    ) -> Iterator[tuple[Matrix, AnyArray | None]]:
        """The preprocessed rows with their ids, a few thousand at a time.

        A row that has lost most of its values is NaN throughout, unless drift is accepted. Drift
        is refused after the last block. What was filled or has drifted is `report`ed.
        """
        if warning := self.about.get("warning"):
            report(warning)
        drift = Drift(Path(rows).name if isinstance(rows, str | Path) else "X", self.columns)
        # Neither a backbone's features nor wide sparse ones are columns that a user could correct.
        is_checked = not (self.columns.sparse or self._image_backbone)
        loading, backbone = loading or LoadOptions(), self.about["backbone"]
        for raw, ids, unknown, texts in self._read(rows, options or FileOptions(), loading):
            if texts and backbone:
                encoder = encoder_of(backbone, loading.device, loading.weights)
                texts, notes = encoder.embed(drift.name, texts)
                for note in notes:
                    report(note)
            drift.count_unknown(unknown)
            for start in range(0, raw.shape[0], BLOCK_ROWS):
                at = slice(start, start + BLOCK_ROWS)
                part, lost = (
                    drift.count_and_fill(raw[at], accept_drift) if is_checked else (raw[at], False)
                )
                part = apply_map(self.preprocessing, part, texts and texts[at])
                block = np.where(np.reshape(lost, (-1, 1)), np.nan, part)
                yield block, None if ids is None else ids[at]
        if not accept_drift:
            ask(drift.questions())
        for note in (*(question.doubt for question in drift.questions()), *drift.notes()):
            report(note)

    def save(self, path: str | Path) -> None:
        from dasuite.models import saving

        try:
            saving.save(Path(path), self)
        except saving.UnsavableError as error:
            raise InputError(f"{self.about['method']} holds {error}: it {NOT_SAVABLE}") from None

    @property
    def _image_backbone(self) -> Mapping[str, str]:
        return {} if self.columns.texts else self.about["backbone"]

    def _read(self, rows: object, options: FileOptions, loading: LoadOptions) -> Iterator[Batch]:
        from dasuite.data import images

        if not isinstance(rows, str | Path):
            return read_batches(rows, self.columns, options)
        source, backbone = replace(locate(str(rows)), options=options), self._image_backbone
        if backbone:
            source = as_images(source)
        if source.holds_images or (source.path and images.is_image_file(source.path)):
            if not backbone:
                raise InputError(
                    f"{rows} holds images, and the model was not fitted on images; "
                    "give a file of features"
                )
            network = images.backbone_of(backbone, loading.device, loading.weights)
            domain = images.load_folder(source.name, source.image_folder(loading), network)
        elif source.path and not backbone:
            return read_batches(source.path, self.columns, options)
        else:
            domain = source.load("target", loading)
            images.require_one_backbone({"the model": backbone, domain.name: domain.backbone})
        batches = read_batches(domain.features, self.columns, FileOptions())
        return (batch._replace(ids=domain.ids) for batch in batches)


def load_model(path: str | Path) -> Predictor:
    """The predictor that `--save-model` wrote."""
    from dasuite.models import saving

    loaded = saving.load(Path(path))
    if not isinstance(loaded, Predictor):
        raise InputError(f"{path} is not a saved model; give a file that --save-model wrote")
    return loaded
