"""Writing a file whole or not at all, and naming it so that its project can move."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO
from uuid import uuid4

from dasuite.errors import InputError


def relative_path(path: Path, folder: Path) -> str:
    """The way from `folder` to `path`, or the whole path if it is on another drive."""
    path, folder = path.resolve(), folder.resolve()
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` once the block has ended without error.

    An existing file keeps its permissions. If `path` is a link, the file it points to is replaced.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    target = Path(os.path.realpath(path))
    try:
        is_pipe_or_device = target.exists() and not target.is_file()
        with target.open("wb") if is_pipe_or_device else _partial_file(target) as stream:
            yield stream
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def require_writable(path: Path, *suffixes: str) -> None:
    """Refuse, before any work is done, a file of another kind or one that cannot be written."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path} must end in {' or '.join(suffixes)}; choose such a name")
    target = Path(os.path.realpath(path))
    if target.is_dir() or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"{path} is a folder or is read-only; choose another name")
    if target.is_file() or not target.exists():
        folder = next(filter(Path.exists, target.parents))
        try:
            TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(f"{path} cannot be written in {folder}: {error.strerror}") from None


@contextmanager
def _partial_file(target: Path) -> Iterator[BinaryIO]:
    """A hidden file beside `target`, which is renamed to it at the end, or else deleted."""
    partial = target.with_name(f".{uuid4().hex}.partial")
    try:
        # A private file's new content must not be readable by others even for a moment.
        partial.touch(0o600 if target.exists() else 0o666)
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            _copy_permissions(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    if sys.platform != "win32":
        # Only a member can give a file to a group, and only root can give it to a user.
        with suppress(OSError):
            os.chown(new, -1, old.stat().st_gid)
            os.chown(new, old.stat().st_uid, -1)
    shutil.copymode(old, new)
