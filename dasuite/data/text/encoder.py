"""An encoder is a sentence-transformers model. Finding one, and the embeddings that it gives."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dasuite.arrays import fingerprint
from dasuite.data.pretrained import (
    FROM_HUB,
    Batches,
    cached_features,
    content_checksum,
    recall,
    remember,
    require_same_weights,
)
from dasuite.data.text.texts import Texts
from dasuite.errors import InputError

PUBLISHER = "sentence-transformers"  # of a model whose name has no other
HUB_NAMES = {"minilm": f"{PUBLISHER}/all-MiniLM-L6-v2"}


@dataclass(frozen=True)
class Encoder:
    name: str  # A folder's name ends in a slash, so that it is never sought on the model hub.
    file: str  # its folder
    weights: str  # the checksum of that folder
    most_tokens: int  # The rest of a longer text is cut off.
    device: str = "cpu"

    @property
    def description(self) -> dict[str, str]:
        """Everything that decides a text's embedding."""
        transform = f"first {self.most_tokens} tokens, unit length"
        return {"name": self.name, "weights": self.weights, "transform": transform}

    def embed(self, name: str, texts: Texts) -> tuple[Texts, list[str]]:
        """The texts with their embeddings, and a note if any was too long."""
        checksums = list(map(fingerprint, texts.strings))
        rows = cached_features(self, checksums, texts.strings, self._extract, name, "text")
        too_long = np.sum(rows[:, -1] > self.most_tokens)
        note = (
            f"{name}: {self.name} reads only the first {self.most_tokens} tokens of {too_long:,} "
            "longer text(s); the n-grams are of the whole"
        )
        return replace(texts, embeddings=rows[:, :-1]), [note] if too_long else []

    def _extract(self, texts: dict[str, str]) -> Batches:
        from dasuite.data.text.network import extract, load

        return extract(load(self.file, self.weights), self.device, texts)


def choose_encoder(name: str | None, weights: Path | None = None, device: str = "cpu") -> Encoder:
    """The model in the folder `weights` or `name`, or else the hub's model of that name."""
    name = name or ""
    folder = Path(weights or name).expanduser().absolute()
    is_local = bool(weights or name.endswith("/") or name.startswith(("/", "."))) or folder.exists()
    if is_local and not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder; give that of a sentence-transformers model as --weights"
        )
    if is_local and not (name and weights):
        name = f"{folder.resolve().name}/"
    checksum = content_checksum(folder) if is_local else FROM_HUB
    encoder = recall(Encoder, name, checksum)
    if encoder is None:
        from dasuite.data.text.network import hub_folder, load

        address = HUB_NAMES.get(name.lower(), name if "/" in name else f"{PUBLISHER}/{name}")
        folder = folder if is_local else hub_folder(address)
        found = checksum or content_checksum(folder)
        encoder = Encoder(name, str(folder), found, load(str(folder), found).max_seq_length)
        for known_as in {checksum, found}:
            remember(encoder, name, known_as)
    return replace(encoder, device=device)


def encoder_of(description: Mapping[str, str], device: str, weights: Path | None) -> Encoder:
    """The encoder that a saved model describes. Its folder may have moved."""
    name, checksum = description["name"], description["weights"]
    known = None if weights else recall(Encoder, name, checksum)
    encoder = replace(known, device=device) if known else choose_encoder(name, weights, device)
    require_same_weights(encoder, checksum)
    return encoder
