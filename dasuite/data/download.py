"""Fetching a benchmark's file into the user's cache."""

import hashlib
import logging
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from dasuite.data.benchmarks import RemoteFile
from dasuite.errors import InputError
from dasuite.progress import activity

TIMEOUT_SECONDS = 30.0  # for a mirror's first byte, and for any pause after it
MAX_BYTES = 2_000_000_000  # for a file whose size is not declared
BUSY_STATUSES = (429, 500, 502, 503, 504)
RETRIES, BACKOFF_SECONDS = 3, 1.0

Kept = TypeVar("Kept")
log = logging.getLogger(__name__)


class MirrorError(Exception):
    """One copy of a file cannot be used, so the next should be tried."""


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
    """Download from each mirror in turn until `keep` accepts a copy, and return its result.

    `keep` rejects a copy by raising `MirrorError`. The messages raised here are only clauses, to
    which the caller adds what the file is for and how else to supply it.
    """
    if is_offline():
        raise InputError("DASUITE_OFFLINE forbids downloading it")
    folders = os.environ.get("DASUITE_MIRROR", "").replace(",", " ").split()
    cache_folder().mkdir(parents=True, exist_ok=True)
    faults = []
    for url in [f"{folder.rstrip('/')}/{file.name}" for folder in folders] or addresses(file):
        try:
            with TemporaryDirectory(prefix=".", dir=cache_folder()) as scratch:
                return keep(_fetch(url, file, Path(scratch, file.name)))
        except MirrorError as fault:
            faults.append(str(fault))
    raise InputError(f"the download failed from every mirror ({'; '.join(faults)})")


def _fetch(url: str, file: RemoteFile, path: Path) -> Path:
    from requests import HTTPError, RequestException, Session
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry, exceptions

    # Only a busy server is asked again. After any other fault, the next mirror is a better hope.
    retry = Retry(
        RETRIES,
        connect=0,
        read=False,
        status_forcelist=BUSY_STATUSES,
        backoff_factor=BACKOFF_SECONDS,
        raise_on_status=False,
        respect_retry_after_header=False,
    )
    limit, progress = file.bytes or MAX_BYTES, activity(f"downloading {file.name}", "B", file.bytes)
    try:
        with Session() as session, progress, path.open("wb") as out:
            session.adapters.update(dict.fromkeys(session.adapters, HTTPAdapter(max_retries=retry)))
            response = session.get(url, stream=True, timeout=TIMEOUT_SECONDS)
            response.raise_for_status()
            for chunk in response.iter_content(1 << 16):
                progress.update(out.write(chunk))
                if out.tell() > limit:
                    raise MirrorError(f"more than {limit:,} bytes")
    except HTTPError as error:
        raise MirrorError(str(error).partition(" for url")[0]) from None
    except (RequestException, exceptions.HTTPError, ValueError) as error:
        raise MirrorError(type(error).__name__) from None  # Its message would run to many lines.
    return path
