"""Finding a benchmark's images: in the user's folders, then in the cache, then by download."""

import shutil
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from dasuite.data.benchmarks import Archive, Benchmark, DomainEntry, NamedDomain, RemoteFile
from dasuite.data.download import MAX_BYTES, MirrorError, cache_folder, from_mirrors
from dasuite.data.images.listing import list_images
from dasuite.data.named import NotFoundError, search_folders
from dasuite.errors import InputError, describe

MAX_MEMBERS = 200_000


def find_folder(domain: NamedDomain, data: Path | None) -> Path | None:
    """The domain's images on this machine: their folder, or else an archive yet to be unpacked."""
    archives = (path for path, _ in _local_archives(domain.benchmark, data))
    return _verified_folder(domain, data, []) or next(archives, None)


def benchmark_folder(domain: NamedDomain, data: Path | None) -> Path:
    """The folder of the domain's verified images. Archives are unpacked into the cache."""
    faults: list[str] = []
    if folder := _verified_folder(domain, data, faults):
        return folder
    benchmark = domain.benchmark
    if not hasattr(tarfile, "data_filter"):
        raise NotFoundError(
            f"{domain.name}: the images of {benchmark.name} were not found, and Python before "
            f"3.11.4 cannot unpack an archive safely; unpack {benchmark.archives[0].url} into "
            "./data, or use a newer Python"
        )
    for path, archive in _local_archives(benchmark, data):
        try:
            _install(benchmark, archive, path)
            return _in_cache(domain)
        except MirrorError as fault:
            faults.append(f"{path}: {fault}")
    for archive in benchmark.archives:
        file = RemoteFile(name=f"{_top_folder(archive)}.tar.gz", mirrors=(archive.url,))
        try:
            from_mirrors(file, partial(_install, benchmark, archive))
            return _in_cache(domain)
        except InputError as fault:
            faults.append(str(fault))
    raise NotFoundError(
        f"{domain.name}: the images of {benchmark.name} were not found, and "
        f"{', and '.join(dict.fromkeys(faults))}; put their archive, or its contents, in ./data "
        f"or in a folder named by --data or DASUITE_DATA (it is at {benchmark.archives[0].url})"
    )


def _in_cache(domain: NamedDomain) -> Path:
    return cache_folder() / "images" / domain.benchmark.name / domain.entry.file


def _top_folder(archive: Archive) -> str:
    """REPOSITORY-COMMIT: the archive's one top folder, and the name that it is served under."""
    return PurePosixPath(archive.folder).parts[0]


def _verified_folder(domain: NamedDomain, data: Path | None, faults: list[str]) -> Path | None:
    patterns = ["*/", "*/*/", "*/*/*/", *(f"{a.folder}/*/" for a in domain.benchmark.archives)]
    if folder := _first_intact(domain.entry, _matching(patterns, data), faults):
        return folder
    return None if _mismatch(domain.entry, _in_cache(domain)) else _in_cache(domain)


def _first_intact(entry: DomainEntry, folders: Iterable[Path], faults: list[str]) -> Path | None:
    """The first that is named for the domain and holds its images. `faults` gains the others'."""
    for folder in folders:
        if folder.name.lower() in map(str.lower, (entry.name, *entry.aliases)):
            if not (fault := _mismatch(entry, folder)):
                return folder
            faults.append(f"{folder} {fault}")
    return None


def _local_archives(benchmark: Benchmark, data: Path | None) -> Iterator[tuple[Path, Archive]]:
    """A browser saves an archive as REPOSITORY-COMMIT.tar.gz, and wget as COMMIT.tar.gz."""
    for archive in benchmark.archives:
        repository, _, commit = _top_folder(archive).rpartition("-")
        patterns = [f"{repository}*.tar*", f"{commit}.tar*"]
        for path in _matching([*patterns, *(f"*/{each}" for each in patterns)], data):
            if path.is_file():
                yield path, archive


def _matching(patterns: list[str], data: Path | None) -> Iterator[Path]:
    for folder in search_folders(data):
        yield from dict.fromkeys(path for each in patterns for path in sorted(folder.glob(each)))


def _mismatch(entry: DomainEntry, folder: Path) -> str | None:
    """Why the folder does not hold the domain's images, or None if it does."""
    try:
        listing = list_images(folder)
        if listing.classes is not None:
            if len(listing.names) != entry.rows:
                return f"holds {len(listing.names):,} images, not {entry.rows:,}"
            if entry.checksum and listing.checksum != entry.checksum:
                return "holds other images than the benchmark's"
            return None
    except InputError:
        pass
    return "is not a folder of images with a subfolder per class"


def _install(benchmark: Benchmark, archive: Archive, path: Path) -> None:
    """Unpack the benchmark's images into the cache, if every domain's are right.

    The images are verified and not the archive, because its bytes vary between downloads.
    """
    destination = _in_cache(benchmark.members[0]).parent
    destination.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", suffix=".partial", dir=destination) as scratch:
        _unpack(path, scratch)
        inner = PurePosixPath(archive.folder).parts[1:]
        folders = sorted(Path(scratch).glob("/".join(["*", *inner, "*"])))
        faults: list[str] = []
        verified = {each: _first_intact(each.entry, folders, faults) for each in benchmark.members}
        for member, folder in verified.items():
            if not folder:
                raise MirrorError(faults[0] if faults else f"it has no folder for {member.name}")
        for member, folder in verified.items():
            if folder and _mismatch(member.entry, _in_cache(member)):
                shutil.rmtree(_in_cache(member), ignore_errors=True)
                with suppress(OSError):  # Another process has just put the same images there.
                    folder.rename(_in_cache(member))


def _unpack(path: Path, destination: str) -> None:
    """Extract the plain files. Python's own filter keeps them within the destination."""
    sizes = [0]  # the total after each member

    def wanted(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
        sizes.append(sizes[-1] + member.size)
        if len(sizes) > MAX_MEMBERS or sizes[-1] > MAX_BYTES:
            raise MirrorError(f"more than {MAX_MEMBERS:,} files or {MAX_BYTES:,} bytes")
        return tarfile.data_filter(member, folder) if member.isfile() else None

    try:
        with tarfile.open(path) as archive:
            archive.extractall(destination, filter=wanted)
    except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
        raise MirrorError(f"it cannot be unpacked ({describe(error)})") from None
