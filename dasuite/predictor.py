"""Fitted preprocessing and a fitted classifier together: what labels new, raw rows."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dasuite.arrays import AnyArray, Labels, Matrix
from dasuite.data.domain import Domain
from dasuite.data.labels import UNKNOWN
from dasuite.data.schema import Schema
from dasuite.data.sources import DomainSource, Loading, as_images, locate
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
    preprocessing: Map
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
        """Each row's label, as the source's labels were written.

        Args:
            rows: An array, a DataFrame, or the path of a file or a folder of images.
            accept_drift: Warn, and do not refuse, if a column has mostly left the fitted range or
                categories, or holds a mark such as -999.
        """
        labels = [self.classifier(block) for block, _ in self.blocks(rows, accept_drift)]
        return self.answers[np.concatenate(labels).astype(np.intp)]

    def predict_proba(self, rows: object, accept_drift: bool = False) -> Matrix:
        """Rows x `answers`. Each row's largest is its label. The arguments are `predict`'s."""
        blocks = self.blocks(rows, accept_drift)
        return np.vstack([self.probabilities(block) for block, _ in blocks])

    def check(self) -> None:
        """Label one made-up row, which shows whether the parts fit together."""
        row: Any = np.ones((1, self.columns.width))
        row = csr_array(row) if self.columns.sparse else row
        found = self.probabilities(self.preprocessing(row))
        if found.shape != (1, *self.answers.shape) or not np.isfinite(found).all():
            raise ValueError("its classifier does not give one probability for each class")

    def probabilities(self, preprocessed: Matrix) -> Matrix:
        if not isinstance(self.classifier, Classifier):
            raise InputError(f"{self.about['method']} {NO_PROBABILITIES}")
        return self.classifier.probabilities(preprocessed)

    def blocks(
        self,
        rows: object,
        accept_drift: bool = False,
        options: FileOptions | None = None,
        loading: Loading | None = None,
        report: Callable[[str], object] = warnings.warn,
    ) -> Iterator[tuple[Matrix, AnyArray | None]]:
        """The preprocessed rows with their ids, a few thousand at a time.

        Drift is refused after the last block. What was filled or has drifted is `report`ed.
        """
        from dasuite.data.drift import Drift

        name = Path(rows).name if isinstance(rows, str | Path) else "X"
        drift = None if self.columns.sparse else Drift(name, self.columns, self.preprocessing)
        for raw, ids in self._read(rows, options or FileOptions(), loading or Loading()):
            for start in range(0, raw.shape[0], BLOCK_ROWS):
                block = slice(start, start + BLOCK_ROWS)
                part = drift.count_and_fill(raw[block]) if drift else raw[block]
                yield self.preprocessing(part), None if ids is None else ids[block]
        # A backbone's features are not columns that the user could correct.
        if drift and not self.about["backbone"]:
            if not accept_drift:
                drift.refuse()
            for note in drift.notes:
                report(note)

    def save(self, path: str | Path) -> None:
        from dasuite.models import saving

        try:
            saving.save(Path(path), self)
        except saving.UnsavableError as error:
            raise InputError(f"{self.about['method']} holds {error}: it {NOT_SAVABLE}") from None

    def _read(
        self, rows: object, options: FileOptions, loading: Loading
    ) -> Iterator[tuple[Matrix, AnyArray | None]]:
        from dasuite.data.new_rows import as_new_rows, read_new_rows

        if not isinstance(rows, str | Path):
            yield as_new_rows(rows, self.columns)
            return
        from dasuite.data.images import is_image_file

        source = replace(locate(str(rows)), options=options)
        is_image = bool(source.path and is_image_file(source.path))
        if self.about["backbone"]:
            domain = self._extracted(source, is_image, loading)
        elif is_image or source.holds_images:
            kind = "an image" if is_image else "a folder"
            raise InputError(
                f"{rows} is {kind}, and the model was not fitted on images; give a file of features"
            )
        elif source.path:
            yield from read_new_rows(
                source.path, self.columns, options, set(map(str, self.classes))
            )
            return
        else:
            domain = source.load("target", loading)
        yield as_new_rows(domain.features, self.columns).features, domain.ids

    def _extracted(self, source: DomainSource, is_image: bool, loading: Loading) -> Domain:
        """Features from the model's own backbone: made now from images, or earlier into a file."""
        from dasuite.data.images import backbone_of, load_folder, require_one_backbone

        source, fitted = as_images(source), self.about["backbone"]
        if is_image or source.holds_images:
            backbone = backbone_of(fitted, loading.device, loading.weights)
            return load_folder(source.name, source.image_folder(loading), backbone)
        domain = source.load("target", loading)
        require_one_backbone({"the model": fitted, domain.name: domain.backbone})
        return domain


def load_model(path: str | Path) -> Predictor:
    """The predictor that `--save-model` wrote."""
    from dasuite.models import saving

    loaded = saving.load(Path(path))
    if not isinstance(loaded, Predictor):
        raise InputError(f"{path} is not a saved model; give a file that --save-model wrote")
    return loaded
