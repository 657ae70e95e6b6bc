"""What the backbones for images and for text share: their weights, their device and their cache."""

import hashlib
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import Protocol, TypeAlias, TypeVar

import msgspec
import numpy as np
from xxhash import xxh3_128, xxh3_128_digest

from dasuite.arrays import Matrix, Vector, fingerprint
from dasuite.data.download import cache_folder, is_offline
from dasuite.errors import InputError, describe
from dasuite.files import replacing
from dasuite.progress import activity

CACHE_VERSION = "2"  # Raise it whenever the same input would give other features.
FROM_HUB = ""  # takes the place of a checksum when the weights are the model hub's


class Network(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def file(self) -> str:
        """The file or folder of its weights."""

    @property
    def weights(self) -> str:
        """Their checksum."""

    @property
    def description(self) -> Mapping[str, str]:
        """Everything that decides its features."""


Found = TypeVar("Found", bound=Network)
Input = TypeVar("Input")
Batches: TypeAlias = Generator[dict[str, Vector], None, None]  # of rows, by their inputs' checksums


def content_checksum(path: Path) -> str:
    """Of a file, or of a model's folder apart from its hidden files and its README."""
    if path.is_dir():
        names = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
        used = [x for x in names if x.suffix != ".md" and "/." not in f"/{x.as_posix()}"]
        return fingerprint(*(content_checksum(path / name) for name in used))
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, xxh3_128).hexdigest()


def remember(network: Network, *key: str) -> None:
    """Keep what was found out about a network, because importing its library takes seconds."""
    with replacing(_description_file(key)) as stream:
        stream.write(msgspec.json.encode(network))


def recall(kind: type[Found], *key: str) -> Found | None:
    """The network that was remembered under this key, unless its weights have changed since."""
    with suppress(OSError, msgspec.DecodeError):
        network = msgspec.json.decode(_description_file(key).read_bytes(), type=kind)
        if content_checksum(Path(network.file)) == network.weights:
            return network
    return None


def _description_file(key: Sequence[str]) -> Path:
    return cache_folder() / "backbones" / f"{fingerprint(*key)}.json"


def require_same_weights(network: Network, fitted_with: str) -> None:
    if network.weights != fitted_with:
        raise InputError(
            f"the model was fitted with other weights of {network.name} than those in "
            f"{network.file}; give those that it was fitted with as --weights, or fit it again"
        )


@contextmanager
def downloading(name: str, remedy: str) -> Iterator[None]:
    """A block that gets weights from the model hub, if that is allowed."""
    fault = "DASUITE_OFFLINE forbids downloading them"
    if not is_offline():
        try:
            yield
            return
        except Exception as error:  # The hub's client raises its own, and its HTTP library's.
            fault = f"the download failed ({type(error).__name__})"
    raise InputError(f"the weights of {name} are not here and {fault}; {remedy}")


@contextmanager
def moving_to(device: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"PyTorch cannot use the device '{device}' ({describe(error)}); use cpu"
        ) from None


def cached_features(
    network: Network,
    checksums: Sequence[str],
    inputs: Iterable[Input],
    extract: Callable[[dict[str, Input]], Batches],
    title: str,
    unit: str,
) -> Matrix:
    """A row for each input. Only those that are not in the cache are given to `extract`.

    It takes them by checksum, and yields their rows by checksum. Each batch is cached as it comes,
    so that an interrupted extraction resumes.
    """
    folder = cache_folder() / "features" / fingerprint(CACHE_VERSION, *network.description.values())
    rows = {each: row for each in checksums if (row := _read_row(folder, each)) is not None}
    if new := {each: x for each, x in zip(checksums, inputs, strict=True) if each not in rows}:
        folder.mkdir(parents=True, exist_ok=True)
        with (
            activity(f"{title}: extracting with {network.name}", unit, len(new)) as progress,
            closing(extract(new)) as batches,
        ):
            for batch in batches:
                if not np.isfinite(list(batch.values())).all():
                    raise InputError(
                        f"{network.file} gives features that are not finite; use other weights"
                    )
                for checksum, row in batch.items():
                    _write_row(folder, checksum, row)
                rows |= batch
                progress.update(len(batch))
    return np.stack([rows[checksum] for checksum in checksums])


def _write_row(folder: Path, checksum: str, row: Vector) -> None:
    """The file starts with a digest of its values, so one that is cut short counts as absent."""
    values = row.astype("<f4").tobytes()
    (folder / checksum).write_bytes(xxh3_128_digest(values) + values)


def _read_row(folder: Path, checksum: str) -> Vector | None:
    try:
        with FileIO(f"{folder}{os.sep}{checksum}") as stream:
            stored = stream.readall()
    except FileNotFoundError:
        return None
    digest, values = stored[:16], stored[16:]
    return np.frombuffer(values, "<f4") if digest == xxh3_128_digest(values) else None
