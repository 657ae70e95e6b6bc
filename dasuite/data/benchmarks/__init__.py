"""A benchmark is a value. Each is a TOML file in this folder, in the shape of `Benchmark`."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from dasuite.errors import unknown
from dasuite.spec import SplitsName

DEFAULT = "surf"
FOLDER = Path(__file__).parent
NAMES = (DEFAULT, *sorted(path.stem for path in FOLDER.glob("*.toml") if path.stem != DEFAULT))


class Declared(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, eq=False):
    """Part of a benchmark's file. A misspelt key is an error."""


class RemoteFile(Declared, frozen=True):
    name: str
    bytes: int | None = None
    sha256: str = ""
    git_blob: str = ""  # SHA-1 of "blob SIZE\0" and the bytes, for a file only seen listed in git
    also_called: tuple[str, ...] = ()
    mirrors: tuple[str, ...] = ()  # its addresses; one that ends in / is a folder that holds it


class DomainEntry(Declared, frozen=True):
    name: str
    short: str  # in table headings
    aliases: tuple[str, ...] = ()
    file: str = ""  # none for a demo domain; for images, their folder
    features: str | None = None  # the variables that hold them
    labels: str | None = None
    rows: int | None = None
    checksum: str = ""  # of the features and labels, or of the images; empty if not yet run
    features_checksum: str = ""


class Splits(Declared, frozen=True):
    files: dict[str, RemoteFile]  # by task
    mirrors: tuple[str, ...] = ()
    settings: dict[str, dict[str, Any]] = {}  # by method: those that papers use on these splits


class ClassSplit(Declared, frozen=True):
    """An open-set protocol. A class is given by its place, from 0, among the sorted labels."""

    classes: int  # how many the benchmark has
    shared: tuple[int, ...]
    unknown: tuple[int, ...]  # in the target only
    source_only: tuple[int, ...] = ()
    quoted: str = ""  # a mean HOS from the literature, with its method and where it is printed


class Archive(Declared, frozen=True):
    url: str
    folder: str  # within it, the one that holds the domains' folders


class Published(Declared, frozen=True):
    """A row quoted from the literature. It is displayed and compared, and feeds no result."""

    name: str
    table: str
    cells: tuple[float, ...]  # in the order of the benchmark's tasks
    decimals: int
    mean: float | None = None  # as printed, if it was
    method: str = ""  # ours, if this is the row to show beside it
    tolerance: float | None = None  # None unless the paper's settings are ours and it has been run
    splits: SplitsName = "random"


class Benchmark(Declared, frozen=True):
    name: str
    title: str
    credit: str
    preprocess: tuple[str, ...]
    domains: tuple[DomainEntry, ...]
    tasks: tuple[str, ...]  # such as C->A, in the papers' order
    width: int | None = None
    image_shape: tuple[int, ...] | None = None  # height, width and channels, if rows are pixels
    classes: dict[str, str] = {}  # the name of each label, where that is known
    settings: dict[str, dict[str, Any]] = {}  # its papers', by method: the defaults on it
    files: tuple[RemoteFile, ...] = ()
    mirrors: tuple[str, ...] = ()  # of the files that list none
    splits: Splits | None = None
    class_splits: dict[str, ClassSplit] = {}
    images: str = ""  # the benchmark that holds the images behind these features
    archives: tuple[Archive, ...] = ()  # only for a benchmark of images
    published: tuple[Published, ...] = ()

    @property
    def members(self) -> list["NamedDomain"]:
        return [NamedDomain(self, entry) for entry in self.domains]

    @property
    def pairs(self) -> list[tuple["NamedDomain", "NamedDomain"]]:
        """The source and target of each of `tasks`."""
        by_short = {member.entry.short: member for member in self.members}
        sides = (task.split("->") for task in self.tasks)
        return [(by_short[source], by_short[target]) for source, target in sides]

    def member(self, text: str) -> "NamedDomain | None":
        """The domain that `text` stands for here, in any case."""
        for member in self.members:
            entry = member.entry
            words = (entry.name, *entry.aliases)
            qualified = (f"{word}-{self.name}" for word in words)
            if _key(text) in map(_key, (entry.short, *words, *qualified)):
                return member
        return None


class NamedDomain(NamedTuple):
    benchmark: Benchmark
    entry: DomainEntry

    @property
    def name(self) -> str:
        """A bare `amazon` is the default benchmark's, so the others say whose they are."""
        if self.benchmark.name == DEFAULT or self.benchmark.archives:
            return self.entry.name
        owners = [each for each in feature_benchmarks() if each.member(self.entry.name)]
        return f"{self.entry.name}-{self.benchmark.name}" if len(owners) > 1 else self.entry.name

    @property
    def file(self) -> RemoteFile | None:
        listed = (each for each in self.benchmark.files if each.name == self.entry.file)
        return next((with_mirrors(each, self.benchmark.mirrors) for each in listed), None)


def with_mirrors(file: RemoteFile, shared: tuple[str, ...]) -> RemoteFile:
    return msgspec.structs.replace(file, mirrors=file.mirrors or shared)


def find_benchmark(name: str) -> Benchmark:
    for known in NAMES:
        if _key(known) == _key(name):
            return _read(known)
    raise unknown("benchmark", name, NAMES)


def feature_benchmarks() -> list[Benchmark]:
    return [benchmark for benchmark in map(_read, NAMES) if not benchmark.archives]


def class_splits_of(benchmark: Benchmark) -> dict[str, ClassSplit]:
    """A benchmark of images has the splits of the features that were made from them."""
    if benchmark.archives:
        benchmark = next((b for b in feature_benchmarks() if b.images == benchmark.name), benchmark)
    return benchmark.class_splits


def find_domain(text: str, within: Benchmark | None = None) -> NamedDomain | None:
    """The domain of that name `within` a benchmark, or else in the default one, or else in any."""
    if found := (within and within.member(text)) or _read(DEFAULT).member(text):
        return found
    others = (benchmark.member(text) for benchmark in feature_benchmarks())
    # A heading's letter means nothing outside its benchmark.
    return next((each for each in others if each and _key(each.entry.short) != _key(text)), None)


def recognise(checksum: str) -> NamedDomain | None:
    """The domain whose features and labels, or whose features alone, have this checksum."""
    for name in NAMES:
        for member in _read(name).members:
            if checksum in (member.entry.checksum, member.entry.features_checksum):
                return member
    return None


@cache
def _read(name: str) -> Benchmark:
    declared = msgspec.toml.decode((FOLDER / f"{name}.toml").read_bytes())
    return msgspec.convert(declared | {"name": name}, Benchmark)


def _key(text: str) -> str:
    return text.strip().lower().replace("_", "").replace("-", "")
