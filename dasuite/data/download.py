"""Fetching a benchmark's file into the user's cache."""

import hashlib
import logging
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import TypeVar
from uuid import uuid4

from dasuite.data.benchmarks import RemoteFile
from dasuite.errors import InputError, describe
from dasuite.progress import Activity, activity

STALL_SECONDS = 3.0  # allowed for an answer; a transfer that has gone well may pause thrice as long
SLOWEST_BYTES_PER_SECOND = 4000
MAX_BYTES = 2_000_000_000  # for a file whose size is not declared

Kept = TypeVar("Kept")
log = logging.getLogger(__name__)


class MirrorError(Exception):
    """What one mirror did wrong. The next is tried."""


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("dasuite")


def is_offline() -> bool:
    return os.environ.get("DASUITE_OFFLINE", "").lower() not in ("", "0", "false", "no")


def addresses(file: RemoteFile) -> list[str]:
    """Where the file is published. A mirror that ends in / is a folder that holds it."""
    return [mirror + file.name if mirror.endswith("/") else mirror for mirror in file.mirrors]


def is_intact(file: RemoteFile, path: Path) -> bool:
    """Whether `path` holds the file's bytes, by its SHA-256 or else by its git blob id."""
    if not path.is_file() or file.bytes not in (None, path.stat().st_size):
        return False
    digest = hashlib.sha256() if file.sha256 else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as stream:
        found = hashlib.file_digest(stream, lambda: digest).hexdigest()
    return found == (file.sha256 or file.git_blob)


def cached(file: RemoteFile) -> Path | None:
    path = cache_folder() / file.name
    return path if is_intact(file, path) else None


def download(file: RemoteFile) -> Path:
    """Cache the file from the first mirror that serves it intact."""

    def keep(received: Path) -> Path:
        if not is_intact(file, received):
            raise MirrorError("wrong checksum")
        return received.replace(cache_folder() / file.name)

    path = from_mirrors(file, keep)
    log.info("downloaded %s", path)
    return path


def from_mirrors(file: RemoteFile, keep: Callable[[Path], Kept]) -> Kept:
    """What `keep` makes of the first copy that it does not reject with `MirrorError`.

    A refusal is a clause, for the caller to add what the file is for and how else to supply it.
    """
    if is_offline():
        raise InputError("DASUITE_OFFLINE forbids downloading it")
    folders = os.environ.get("DASUITE_MIRROR", "").replace(",", " ").split()
    cache_folder().mkdir(parents=True, exist_ok=True)
    received = cache_folder() / f".{uuid4().hex}.partial"
    faults = []
    for url in [f"{folder.rstrip('/')}/{file.name}" for folder in folders] or addresses(file):
        try:
            _save(url, file, received)
            return keep(received)
        except MirrorError as fault:
            faults.append(str(fault))
        finally:
            received.unlink(missing_ok=True)
    raise InputError(f"the download failed from every mirror ({'; '.join(faults)})")


def _save(url: str, file: RemoteFile, path: Path) -> None:
    limit = file.bytes or MAX_BYTES
    with activity(f"downloading {file.name}", "B", file.bytes) as progress, path.open("wb") as out:
        for chunk in _chunks(url, limit, progress):
            out.write(chunk)


def _chunks(url: str, limit: int, progress: Activity) -> Iterator[bytes]:
    """The body at `url`, for as long as it keeps coming.

    A socket's timeout restarts with every byte, so a server that trickles its headers or its body
    would hold the user for ever. A thread does the reading, and this one watches the clock.
    """
    from urllib.request import urlopen

    arrived: SimpleQueue[bytes | MirrorError] = SimpleQueue()
    abandoned = Event()
    longest_pause = 3 * STALL_SECONDS

    def read() -> None:
        try:
            with urlopen(url, timeout=2 * longest_pause) as response:
                progress.total = progress.total or getattr(response, "length", None)
                while not abandoned.is_set() and (chunk := response.read1(1 << 18)):
                    arrived.put(chunk)
            arrived.put(b"")
        except Exception as error:
            arrived.put(MirrorError(describe(error)))

    Thread(target=read, daemon=True).start()
    deadline = time.monotonic() + STALL_SECONDS
    try:
        while chunk := arrived.get(timeout=max(deadline - time.monotonic(), 0)):
            if isinstance(chunk, MirrorError):
                raise chunk
            progress.done += len(chunk)
            if max(progress.done, progress.total or 0) > limit:
                raise MirrorError(f"more than {limit:,} bytes")
            yield chunk
            earned = len(chunk) / SLOWEST_BYTES_PER_SECOND
            deadline = min(deadline + earned, time.monotonic() + longest_pause)
    except Empty:
        raise MirrorError("the transfer stalled") from None
    finally:
        abandoned.set()
