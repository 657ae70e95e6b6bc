"""Running an encoder. No other module imports sentence-transformers."""

from functools import lru_cache
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np

from dasuite.data.pretrained import Batches, downloading, moving_to
from dasuite.errors import InputError, describe

try:
    import huggingface_hub as hub
    import transformers
    from sentence_transformers import SentenceTransformer
except ImportError as error:
    raise InputError(
        f"a backbone for text needs sentence-transformers ({describe(error)}); install dasuite "
        "with its extra, as in pip install '.[text]'"
    ) from None

BATCH = 32
transformers.logging.disable_progress_bar()


def extract(model: Any, device: str, texts: dict[str, str]) -> Batches:
    """Each row is a text's embedding, and then its number of tokens."""
    with moving_to(device):
        model.to(device)
    checksums = list(texts)
    lengths = np.array([len(model.tokenizer.encode(x, verbose=False)) for x in texts.values()])
    # Texts of like length need little padding.
    order = np.argsort(-lengths, kind="stable")
    for start in range(0, len(order), BATCH):
        places = order[start : start + BATCH]
        batch = [checksums[at] for at in places]
        rows = model.encode(
            [texts[each] for each in batch], normalize_embeddings=True, show_progress_bar=False
        )
        yield dict(zip(batch, np.c_[rows, lengths[places]].astype(np.float32), strict=True))


def hub_folder(address: str) -> Path:
    """The model's folder in the hub's cache. It is downloaded if it cannot be loaded."""
    remedy = "check its name on Hugging Face, or give its folder with --weights"
    try:
        SentenceTransformer(address, device="cpu", local_files_only=True)
    except Exception:
        with downloading(address, remedy):
            SentenceTransformer(address, device="cpu")
    found = (hub.try_to_load_from_cache(address, file) for file in ("modules.json", "config.json"))
    return Path(next(file for file in found if isinstance(file, str))).parent


@lru_cache(maxsize=1)
def load(folder: str, checksum: str) -> Any:
    """`checksum` only serves as part of the cache's key. No code in the folder is run."""
    try:
        return SentenceTransformer(folder, device="cpu", local_files_only=True)
    except Exception as error:  # Each of its libraries raises its own.
        raise InputError(
            f"{folder} does not hold a sentence-transformers model "
            f"({shorten(describe(error), 160)}); give the folder that its `save` wrote"
        ) from None
