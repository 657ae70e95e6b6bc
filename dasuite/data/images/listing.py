"""Which files in a folder are its images, and which class each belongs to."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from io import FileIO
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from dasuite.arrays import fingerprint
from dasuite.errors import InputError

# HEIC cannot be read. It is listed so that a phone's photographs are refused, not left out.
SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".jp2", ".avif", ".heic", ".heif"),
}
HIDDEN = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")
NOT_CLASSES = {"images", "unlabelled", "unlabeled"}
SPLITS = {"train", "training", "val", "valid", "validation", "test", "testing"}
MAX_FILE_BYTES = 1_000_000_000

Parts = tuple[str, ...]  # a file's path within the domain's folder, name by name


@dataclass(frozen=True)
class Listing:
    folder: Path
    names: list[str]  # relative to it, in the order of the rows
    classes: list[str] | None
    left_out: list[str]  # visible files that are not images

    @property
    def paths(self) -> list[str]:
        """These are strings, because making a `Path` takes as long as reading a small image."""
        return [f"{self.folder}{os.sep}{name}" for name in self.names]

    @cached_property
    def checksums(self) -> list[str]:
        return [xxh3_128_hexdigest(read_image_file(path)) for path in self.paths]

    @property
    def checksum(self) -> str:
        """One checksum of the images and of their grouping into classes. It ignores names."""
        by_class = defaultdict(list)
        for row, checksum in enumerate(self.checksums):
            by_class[self.classes and self.classes[row]].append(checksum)
        return fingerprint(*sorted(fingerprint(*sorted(each)) for each in by_class.values()))


def is_image_file(path: Path) -> bool:
    return path.is_file() and _is_image((path.name,))


def list_images(folder: Path) -> Listing:
    """A single image is listed as if it were alone in its folder."""
    if is_image_file(folder):
        return Listing(folder.parent, [folder.name], None, [])
    try:
        files = sorted(_visible_files(folder))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}; give a folder of images") from None
    images = [parts for parts in files if _is_image(parts)]
    if not images:
        raise InputError(
            f"{folder} holds no images; give a folder of files such as .jpg or .png, "
            "in a subfolder per class if they are labelled"
        )
    left_out = ["/".join(parts) for parts in files if not _is_image(parts)]
    return Listing(folder, ["/".join(each) for each in images], _classes(folder, images), left_out)


def _visible_files(top: Path) -> Iterator[Parts]:
    """Links are followed, but none may lead above `top` or give a second way into a folder."""
    above = {*top.resolve().parents, *Path(os.path.abspath(top)).parents}  # noqa: PTH100
    reached: dict[Path, Path] = {}  # the path by which each real folder was first entered
    waiting = [top]
    while waiting:
        folder = waiting.pop()
        real = folder.resolve()
        if real in above:
            raise InputError(f"{folder} is a link to {real}, which holds {top}; remove the link")
        if real in reached:
            raise InputError(
                f"a link makes {folder} the same folder as {reached[real]}, so its images "
                "would be read more than once; remove the link"
            )
        reached[real] = folder
        parts = folder.relative_to(top).parts
        for entry in list(os.scandir(folder)):
            if entry.name.startswith(HIDDEN):
                continue
            if entry.is_dir():
                waiting.append(Path(entry))
            else:
                yield (*parts, entry.name)


def _is_image(parts: Parts) -> bool:
    return parts[-1][parts[-1].rfind(".") :].lower() in SUFFIXES


def _classes(folder: Path, images: list[Parts]) -> list[str] | None:
    """The name of each image's class folder, which is empty for a loose one; None if all are."""
    if all(len(parts) == 1 for parts in images):
        return None
    top = images[0][0]
    if all(parts[0] == top for parts in images):
        holds_only_folders = all(_subfolders(parts) for parts in images)
        if holds_only_folders or top.lower() in NOT_CLASSES | SPLITS:
            return _classes(folder / top, [parts[1:] for parts in images])
    _refuse_a_level_above_the_classes(folder, [parts for parts in images if len(parts) > 1])
    return [parts[0] if len(parts) > 1 else "" for parts in images]


def _subfolders(parts: Parts) -> list[str]:
    """The folders between an image and its top folder whose names could be a class's."""
    return [name for name in parts[1:-1] if name.lower() not in NOT_CLASSES]


def _refuse_a_level_above_the_classes(folder: Path, images: list[Parts]) -> None:
    """Folders of splits or of domains would pass for classes, and be scored as such."""
    tops = sorted({parts[0] for parts in images})
    tops_holding = defaultdict(set)  # by the name of a subfolder
    for parts in images:
        for name in _subfolders(parts):
            tops_holding[name].add(parts[0])
    with_subfolders = {top for each in tops_holding.values() for top in each}
    named_like_splits = {top for top in tops if top.lower() in SPLITS | NOT_CLASSES}
    share_a_subfolder = any(len(each) > 1 for each in tops_holding.values())
    if share_a_subfolder or named_like_splits & with_subfolders or named_like_splits == {*tops}:
        raise InputError(
            f"the folders in {folder} ({', '.join(tops[:4])}) look like splits or domains, not "
            f"classes; give one of them, such as {folder / tops[0]}, or put each class's images "
            "directly in its folder"
        )


def read_image_file(path: Path | str) -> bytes:
    try:
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not an ordinary file; replace or remove it")
        if status.st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes; scale it down or remove it")
        with FileIO(path) as stream:
            return stream.readall()
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}); replace or remove it"
        ) from None
