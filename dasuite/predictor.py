"""Fitted preprocessing and a fitted classifier together: what labels new, raw rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dasuite.arrays import AnyArray, Labels, Matrix
from dasuite.data.columns import Columns
from dasuite.data.domain import Domain
from dasuite.data.names import Names
from dasuite.data.sources import DomainSource, Loading, as_images, locate
from dasuite.errors import InputError
from dasuite.fitted import Fitted, Map
from dasuite.models.classifiers import Classifier

BLOCK_ROWS = 8192
AS_DATA = (
    "yield Model(labels, predict=C), C being one of dasuite's classifiers such as "
    "dasuite.LinearScores(weights, intercepts)"
)
NO_PROBABILITIES = f"gives no class probabilities; {AS_DATA}, or give Model `probabilities`"
NOT_SAVABLE = f"yields functions, which cannot be saved; {AS_DATA}, and add `savable = True`"


class Predictor(Fitted, tag="Predictor"):
    """Takes rows of the target's kind: an array, a DataFrame, or the path of a file or folder."""

    columns: Columns  # the target's, by which new ones are matched
    preprocessing: Map
    classifier: Callable[[Matrix], Labels]  # a plug-in's may be any function, and then not saved
    classes: AnyArray  # the user's label for each class number
    about: Mapping[str, Any]  # the method, its settings, the domains and the backbone

    def predict(self, rows: object) -> AnyArray:
        """Each row's label, as the source's labels were written."""
        labels = [self.classifier(block) for block, _ in self.blocks(rows)]
        return self.classes[np.concatenate(labels).astype(np.intp)]

    def predict_proba(self, rows: object) -> Matrix:
        """Rows x `classes`. Each row's largest is its label."""
        return np.vstack([self.probabilities(block) for block, _ in self.blocks(rows)])

    def probabilities(self, preprocessed: Matrix) -> Matrix:
        if not isinstance(self.classifier, Classifier):
            raise InputError(f"{self.about['method']} {NO_PROBABILITIES}")
        return self.classifier.probabilities(preprocessed)

    def blocks(
        self, rows: object, names: Names | None = None, loading: Loading | None = None
    ) -> Iterator[tuple[Matrix, AnyArray | None]]:
        """The preprocessed rows with their ids, a few thousand at a time."""
        for raw, ids in self._read(rows, names or Names(), loading or Loading()):
            for start in range(0, raw.shape[0], BLOCK_ROWS):
                block = slice(start, start + BLOCK_ROWS)
                yield self.preprocessing(raw[block]), None if ids is None else ids[block]

    def save(self, path: str | Path) -> None:
        from dasuite.models import saving

        try:
            saving.save(Path(path), self)
        except saving.UnsavableError as error:
            raise InputError(f"{self.about['method']} holds {error}: it {NOT_SAVABLE}") from None

    def _read(
        self, rows: object, names: Names, loading: Loading
    ) -> Iterator[tuple[Matrix, AnyArray | None]]:
        from dasuite.data.new_rows import as_new_rows, read_new_rows

        if not isinstance(rows, str | Path):
            yield as_new_rows(rows, self.columns), None
            return
        source, backbone = replace(locate(str(rows)), names=names), self.about["backbone"]
        if source.path and source.is_feature_file and not backbone:
            yield from read_new_rows(source.path, self.columns, names)
            return
        if source.holds_images and not backbone:
            raise InputError(
                f"{rows} is a folder, and the model was not fitted on images; give a file"
            )
        domain = self._extracted(source, loading) if backbone else source.load("target", loading)
        yield as_new_rows(domain.features, self.columns), domain.ids

    def _extracted(self, source: DomainSource, loading: Loading) -> Domain:
        """Features from the model's own backbone: made now from images, or earlier into a file."""
        from dasuite.data.images import backbone_of, load_folder
        from dasuite.data.images.agreement import require_one_backbone

        source, fitted = as_images(source), self.about["backbone"]
        if source.holds_images:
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
