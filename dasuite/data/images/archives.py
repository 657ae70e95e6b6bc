"""Finding a benchmark's images: in the user's folders, then in the cache, then by download."""

import shutil
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from dasuite.data.benchmarks import Archive, Benchmark, DomainEntry, NamedDomain, RemoteFile
from dasuite.data.download import MAX_BYTES, MirrorError, cache_folder, from_mirrors
from dasuite.data.images.listing import list_images
from dasuite.data.named import NotFoundError, search_folders
from dasuite.errors import InputError, describe
from dasuite.progress import activity

MAX_MEMBERS = 200_000


def find_folder(domain: NamedDomain, data: Path | None) -> Path | None:
    """The domain's images on this machine: their folder, or else an archive yet to be unpacked."""
    archives = (path for path, _ in _local_archives(domain.benchmark, data))
    return _unpacked(domain, data, []) or next(archives, None)


def benchmark_folder(domain: NamedDomain, data: Path | None) -> Path:
    """The folder of the domain's verified images. Archives are unpacked into the cache."""
    faults: list[str] = []
    if folder := _unpacked(domain, data, faults):
        return folder
    benchmark = domain.benchmark
    for path, archive in _local_archives(benchmark, data):
        try:
            _install(benchmark, archive, path)
            return _in_cache(domain)
        except MirrorError as fault:
            faults.append(f"{path}: {fault}")
    for archive in benchmark.archives:
        file = RemoteFile(name=f"{_top(archive)}.tar.gz", mirrors=(archive.url,))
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


def _top(archive: Archive) -> str:
    """REPOSITORY-COMMIT: the archive's one top folder, and the name that it is served under."""
    return PurePosixPath(archive.folder).parts[0]


def _unpacked(domain: NamedDomain, data: Path | None, faults: list[str]) -> Path | None:
    names = {name.lower() for name in (domain.entry.name, *domain.entry.aliases)}
    patterns = ["*/", "*/*/", "*/*/*/", *(f"{a.folder}/*/" for a in domain.benchmark.archives)]
    for path in _matching(patterns, data):
        if path.name.lower() in names:
            if not (fault := _difference(domain.entry, path)):
                return path
            faults.append(f"{path} {fault}")
    return None if _difference(domain.entry, _in_cache(domain)) else _in_cache(domain)


def _local_archives(benchmark: Benchmark, data: Path | None) -> Iterator[tuple[Path, Archive]]:
    """Those under the name that a browser gives them, or that wget does."""
    for archive in benchmark.archives:
        repository, _, commit = _top(archive).rpartition("-")
        patterns = [f"{repository}*.tar*", f"{commit}.tar*"]
        for path in _matching([*patterns, *(f"*/{each}" for each in patterns)], data):
            if path.is_file():
                yield path, archive


def _matching(patterns: list[str], data: Path | None) -> Iterator[Path]:
    for folder in search_folders(data):
        yield from dict.fromkeys(path for each in patterns for path in sorted(folder.glob(each)))


def _difference(entry: DomainEntry, folder: Path) -> str | None:
    """How the folder is not the domain. An archive's own bytes vary, so the images are verified."""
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
    """Unpack the benchmark's images into the cache, if every domain's are right."""
    destination = _in_cache(benchmark.members[0]).parent
    destination.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", suffix=".partial", dir=destination) as scratch:
        try:
            _unpack(path, PurePosixPath(archive.folder).parts[1:], Path(scratch))
        except (
            tarfile.TarError,
            EOFError,
            zlib.error,
            FileExistsError,
            NotADirectoryError,
        ) as error:
            raise MirrorError(f"a damaged archive ({describe(error)})") from None
        unpacked = {each.name.lower(): each for each in Path(scratch).iterdir()}
        for entry in benchmark.domains:
            if fault := _difference(entry, unpacked.get(entry.file.lower(), Path(scratch, "-"))):
                raise MirrorError(f"its {entry.file} {fault}")
        for member in benchmark.members:
            if _difference(member.entry, _in_cache(member)):
                shutil.rmtree(_in_cache(member), ignore_errors=True)
                with suppress(OSError):  # another process has just put the same images there
                    unpacked[member.entry.file.lower()].rename(_in_cache(member))


def _unpack(path: Path, inner: tuple[str, ...], destination: Path) -> None:
    """The plain files in TOP/`inner`. No link is made, so nothing can lead out of `destination`."""
    unpacked_bytes = 0
    with (
        activity(f"unpacking {path.name}", "B", path.stat().st_size) as progress,
        path.open("rb") as stream,
        tarfile.open(fileobj=stream, mode="r|*") as members,
    ):
        for count, member in enumerate(members):
            progress.done = stream.tell()
            unpacked_bytes += member.size
            if count > MAX_MEMBERS or unpacked_bytes > MAX_BYTES:
                raise MirrorError(f"more than {MAX_MEMBERS:,} files or {MAX_BYTES:,} bytes")
            name = PurePosixPath(member.name)
            target = destination.joinpath(*name.parts[1 + len(inner) :]).resolve()
            if name.is_absolute() or not target.is_relative_to(destination.resolve()):
                raise MirrorError(f"{member.name} would be written outside the archive's folder")
            wanted = name.parts[1:-1][: len(inner)] == inner and len(name.parts) > 1 + len(inner)
            if wanted and member.isfile() and (content := members.extractfile(member)):
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("xb") as copy:
                    shutil.copyfileobj(content, copy)
