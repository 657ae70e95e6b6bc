"""Fetching a named domain's file into the user's cache."""

import hashlib
import logging
import os
import time
from pathlib import Path

from dasuite.data.catalogue import Dataset
from dasuite.errors import InputError, describe
from dasuite.files import replacing

STALL_SECONDS = 3.0
SLOWEST_BYTES_PER_SECOND = 4000
MAX_BYTES = 20_000_000  # over ten times the largest file

log = logging.getLogger(__name__)


def cache_path(dataset: Dataset) -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("dasuite") / dataset.file


def is_cached(dataset: Dataset) -> bool:
    path = cache_path(dataset)
    return path.is_file() and _is_intact(dataset, path.read_bytes())


def download(dataset: Dataset) -> None:
    """Cache the file from the first mirror that serves it intact, or say what each did wrong."""
    from http.client import HTTPException

    if os.environ.get("DASUITE_OFFLINE", "").lower() not in ("", "0", "false", "no"):
        raise InputError("DASUITE_OFFLINE forbids downloading it")
    faults = []
    for mirror in os.environ.get("DASUITE_MIRROR", "").replace(",", " ").split() or dataset.mirrors:
        try:
            content = _fetch(f"{mirror.rstrip('/')}/{dataset.file}")
        except (OSError, ValueError, HTTPException) as error:
            faults.append(describe(error))
            continue
        if _is_intact(dataset, content):
            with replacing(cache_path(dataset)) as stream:
                stream.write(content)
            log.info("downloaded %s", cache_path(dataset))
            return
        faults.append("wrong checksum")
    raise InputError(f"the download failed from every mirror ({'; '.join(faults)})")


def _is_intact(dataset: Dataset, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == dataset.sha256


def _fetch(url: str) -> bytes:
    """A socket's timeout alone would let a server that trickles bytes hold the user for ever."""
    from urllib.request import urlopen

    content = bytearray()
    with urlopen(url, timeout=STALL_SECONDS) as response:
        start = time.monotonic()
        while len(content) <= MAX_BYTES and (chunk := response.read1(1 << 16)):
            content += chunk
            if time.monotonic() - start > STALL_SECONDS + len(content) / SLOWEST_BYTES_PER_SECOND:
                raise TimeoutError("the transfer stalled")
    return bytes(content)
