"""Finding a benchmark's files: in the user's folders, then in the cache, then by download."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from dasuite.arrays import fingerprint, is_sparse
from dasuite.data import download
from dasuite.data.benchmarks import (
    NamedDomain,
    RemoteFile,
    Splits,
    feature_benchmarks,
    recognise,
    with_mirrors,
)
from dasuite.data.domain import Domain
from dasuite.data.matrices import from_variables
from dasuite.data.readers import Request, read_input
from dasuite.errors import InputError
from dasuite.spec import FileOptions


class NotFoundError(InputError):
    """A benchmark's file is not here and could not be downloaded."""


def search_folders(data: Path | None) -> list[Path]:
    given = (str(data or ""), os.environ.get("DASUITE_DATA"), "data")
    return [Path(folder).expanduser() for folder in given if folder]


def candidates(file: RemoteFile, data: Path | None) -> Iterator[Path]:
    """The files on this machine that go by one of its names, in the order that they are tried."""
    for folder in search_folders(data):
        found = [*sorted(folder.glob("*.[mM][aA][tT]")), *sorted(folder.glob("*/*.[mM][aA][tT]"))]
        for name in (file.name, *file.also_called):
            yield from (path for path in found if path.name.lower() == name.lower())
    if cached := download.cached(file):
        yield cached


def _fetch(file: RemoteFile, subject: str, passed_over: str = "") -> Path:
    try:
        return download.download(file)
    except InputError as error:
        raise NotFoundError(
            f"{subject}: {file.name} was not found{passed_over} and {error}; put the file in "
            f"./data or in a folder named by --data or DASUITE_DATA "
            f"(it is at {download.addresses(file)[0]})"
        ) from None


def find(named: NamedDomain, data: Path | None) -> tuple[Path, Domain] | None:
    """The first file on this machine that has one of the domain's names and also its shape."""
    assert named.file
    for path in candidates(named.file, data):
        domain = _read(named, path)
        rows, width = domain.features.shape
        if width == named.benchmark.width and named.entry.rows in (rows, None):
            return path, domain
    return None


def obtain(named: NamedDomain, data: Path | None) -> tuple[Path, Domain]:
    """As `find`, but downloading the file if it is not here."""
    assert named.file
    if found := find(named, data):
        return found
    shape = f"{named.entry.rows or 'n'} x {named.benchmark.width}"
    passed_over = "".join(f", {path} is not {shape}" for path in candidates(named.file, data))
    path = _fetch(named.file, named.name, passed_over)
    return path, _read(named, path)


def obtain_splits(splits: Splits, task: str, data: Path | None) -> Path:
    file = with_mirrors(splits.files[task], splits.mirrors)
    intact = (path for path in candidates(file, data) if download.is_intact(file, path))
    return next(intact, None) or _fetch(file, f"the official splits of {task}")


def load_named(named: NamedDomain, data: Path | None) -> Domain:
    if named.file:
        return obtain(named, data)[1]
    from dasuite.data.demo import demo_domain

    return demo_domain(named.name)


def identify(domain: Domain, path: Path | None = None) -> NamedDomain | None:
    """The benchmark's domain that these features are, under whatever name they came."""
    benchmarks = [each for each in feature_benchmarks() if each.width == domain.width]
    if not benchmarks:
        return None
    rows: Any = domain.features
    checksum = fingerprint(rows.toarray()) if is_sparse(rows) else domain.features_checksum
    if (found := recognise(checksum)) or not path or path.suffix.lower() != ".mat":
        return found
    # Some files have no declared checksum of their features, and are known by their bytes.
    members = (x for benchmark in benchmarks for x in benchmark.members if not x.entry.checksum)
    return next((x for x in members if x.file and download.is_intact(x.file, path)), None)


def _read(named: NamedDomain, path: Path) -> Domain:
    options = FileOptions(named.entry.features, named.entry.labels)
    given = read_input(Request(named.name, path, "source", options))
    return replace(from_variables(given), name=named.name, roles="")
