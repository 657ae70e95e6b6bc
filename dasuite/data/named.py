"""Finding a named domain: in the user's folders, then in the cache, then by download."""

import os
from collections.abc import Iterator
from pathlib import Path

from dasuite.data.catalogue import DATASETS, Dataset
from dasuite.data.domain import Domain
from dasuite.data.download import cache_path, download, is_cached
from dasuite.data.readers import read_domain
from dasuite.data.variables import Names
from dasuite.errors import InputError


def load_named(name: str, folder: Path | None) -> Domain:
    if name in DATASETS:
        return obtain(DATASETS[name], folder)[1]
    from dasuite.data.demo import demo_domain

    return demo_domain(name)


def find(dataset: Dataset, folder: Path | None) -> tuple[Path, Domain] | None:
    """The first file on this machine that has one of the dataset's names and also its shape."""
    for path in _candidates(dataset, folder):
        domain = _read(dataset, path)
        if domain.features.shape == dataset.shape:
            return path, domain
    cached = cache_path(dataset)
    return (cached, _read(dataset, cached)) if is_cached(dataset) else None


def obtain(dataset: Dataset, folder: Path | None) -> tuple[Path, Domain]:
    """As `find`, but downloading the file if it is not here."""
    if found := find(dataset, folder):
        return found
    try:
        download(dataset)
    except InputError as error:
        rows, width = dataset.shape
        others = "".join(
            f", {path} is not {rows} x {width}" for path in _candidates(dataset, folder)
        )
        raise InputError(
            f"{dataset.name}: {dataset.file} was not found{others} and {error}; put the file in "
            "./data or in a folder named by --data or DASUITE_DATA (it is at "
            f"{dataset.mirrors[0]}{dataset.file})"
        ) from None
    return cache_path(dataset), _read(dataset, cache_path(dataset))


def _read(dataset: Dataset, path: Path) -> Domain:
    return read_domain(dataset.name, path, "source", Names())


def _candidates(dataset: Dataset, folder: Path | None) -> Iterator[Path]:
    if folder and not folder.is_dir():
        raise InputError(f"--data: {folder} is not a folder; give the folder that holds the files")
    for root in filter(None, (str(folder or ""), os.environ.get("DASUITE_DATA"), "data")):
        top = Path(root).expanduser()
        files = [*sorted(top.glob("*.[mM][aA][tT]")), *sorted(top.glob("*/*.[mM][aA][tT]"))]
        for name in dict.fromkeys(dataset.file_names):
            yield from (path for path in files if path.name.lower() == name)
