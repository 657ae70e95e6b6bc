"""Features of images, each computed once and kept in the user's cache."""

import os
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_hexdigest

from dasuite.arrays import AnyArray, Matrix, Vector
from dasuite.data.domain import Domain, checked
from dasuite.data.images.backbone import Backbone, PlainPixels, Pretrained
from dasuite.data.images.listing import Listing, list_images, read_image_file
from dasuite.data.labels import clean_labels
from dasuite.data.pretrained import Batches, cached_features
from dasuite.errors import InputError, some
from dasuite.progress import activity

BATCH = 8
READING_THREADS = 4


def check_folder(folder: Path) -> None:
    """Refuse a folder that is badly laid out now, before a network spends hours on another."""
    list_images(folder)


def load_folder(name: str, folder: Path, backbone: Backbone) -> Domain:
    """A row per image, labelled by its subfolder if it is in one, and known by its file's name."""
    listing = list_images(folder)
    if isinstance(backbone, PlainPixels):
        features = _resized_images(name, listing, backbone)
    else:
        paths, extract = map(Path, listing.paths), partial(_extract, backbone)
        features = cached_features(backbone, listing.checksums, paths, extract, name, "image")
    others, classes = listing.left_out, listing.classes
    return Domain(
        name,
        checked(name, features),
        None if classes is None else clean_labels(name, _as_text(classes), marks=()),
        notes=(f"{name}: files left out as not images: {some(others, 3)}",) if others else (),
        ids=_as_text(listing.names),
        backbone=backbone.description,
    )


def _resized_images(name: str, listing: Listing, backbone: PlainPixels) -> Matrix:
    """These are not cached, since reading the cache would take about as long."""
    from dasuite.data.images.pixels import read_pixels

    def row(path: str) -> AnyArray:
        return read_pixels(Path(path), read_image_file(path), backbone).ravel()

    rows = []
    with (
        activity(f"{name}: resizing", "image", len(listing.names)) as progress,
        _threads(READING_THREADS) as pool,
    ):
        for finished in pool.map(row, listing.paths):
            rows.append(finished)
            progress.update()
    return np.asarray(np.stack(rows) / 255)


def _as_text(names: list[str]) -> AnyArray:
    """A file's name may hold bytes that are not UTF-8, which could not be written to a table."""
    return np.array([os.fsencode(name).decode(errors="backslashreplace") for name in names], str)


def _extract(backbone: Pretrained, images: dict[str, Path]) -> Batches:
    from dasuite.data.images.network import load_network, one_core_per_batch
    from dasuite.data.images.pixels import read_pixels

    def decode(checksum: str) -> AnyArray:
        path = images[checksum]
        content = read_image_file(path)
        if xxh3_128_hexdigest(content) != checksum:
            raise InputError(f"{path} changed while its folder was being read; run again to resume")
        return read_pixels(path, content, backbone)

    def run(batch: list[str]) -> dict[str, Vector]:
        pixels = np.stack([decode(checksum) for checksum in batch])
        rows = network_threads.submit(network, pixels).result()
        return dict(zip(batch, rows, strict=True))

    checksums = list(images)
    batches = [checksums[start : start + BATCH] for start in range(0, len(checksums), BATCH)]
    with one_core_per_batch() as cores:
        network = load_network(backbone)
        # Every core decodes images, but not every device can be called from several threads.
        with (
            _threads(cores if backbone.device == "cpu" else 1) as network_threads,
            _threads(cores) as pool,
        ):
            yield from pool.map(run, batches)


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """A pool that drops its queue on an error or Ctrl-C, and keeps Pillow's warnings quiet."""
    pool = ThreadPoolExecutor(count)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")  # It warns of odd tags and large images.
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
