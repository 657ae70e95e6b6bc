"""What a user's word for a domain refers to: a benchmark's domain, a file, or a part of one."""

import logging
import pickle
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dasuite.arrays import fingerprint
from dasuite.data.assembly import Item, assemble, no_headings
from dasuite.data.benchmarks import (
    Benchmark,
    NamedDomain,
    feature_benchmarks,
    find_benchmark,
    find_domain,
)
from dasuite.data.domain import Domain
from dasuite.data.inputs import Input, Table
from dasuite.data.labels import canonical_label, with_one_spelling
from dasuite.data.named import candidates, load_named
from dasuite.data.readers import Request, held_input, read_input, with_label_file
from dasuite.data.tables.questions import OpenQuestionsError
from dasuite.errors import InputError, some, unknown
from dasuite.spec import FileOptions, LoadingOptions, Side

if TYPE_CHECKING:
    from dasuite.data.images import Backbone
    from dasuite.data.tables.columns import Column
    from dasuite.data.text.encoder import Encoder

MOST_DOMAINS = 100

log = logging.getLogger(__name__)


class LoadOptions(LoadingOptions):
    """Where named domains are looked for, and which backbone makes features."""

    @property
    def has_backbone(self) -> bool:
        return bool(self.backbone or self.weights)

    @cached_property
    def network(self) -> "Backbone":
        from dasuite.data.images import choose_backbone

        return choose_backbone(self.backbone, self.weights, self.device)

    @cached_property
    def encoder(self) -> "Encoder":
        from dasuite.data.text.encoder import choose_encoder

        return choose_encoder(self.backbone, self.weights, self.device)


@dataclass(frozen=True, eq=False)
class InMemory:
    """An array or a data frame that stands where a file would."""

    rows: Any
    labels: Any = None  # if they are not in a column

    def __repr__(self) -> str:
        return fingerprint(pickle.dumps((self.rows, self.labels)))


@dataclass(frozen=True)
class DomainSource:
    name: str
    path: Path | None = None  # None for a benchmark's domain
    options: FileOptions = field(default_factory=FileOptions)
    named: NamedDomain | None = None
    base: Path = Path()  # what a labels file's path is relative to
    held: InMemory | None = None
    domain_column: str = ""  # The domain is the rows that have its name in this column.

    @classmethod
    def of(cls, named: NamedDomain) -> "DomainSource":
        return cls(named.name, named=named)

    @property
    def holds_images(self) -> bool:
        return (
            self.path.is_dir() if self.path else bool(self.named and self.named.benchmark.archives)
        )

    @property
    def is_own_data(self) -> bool:
        """Whether it is the user's file or array, in which the roles have yet to be decided."""
        return bool(self.held or (self.path and not self.holds_images))

    def load(self, side: Side, loading: LoadOptions) -> Domain:
        """The domain on its own, with no other to compare it with."""
        if self.is_own_data:
            return assemble([[self.read(self.name, side)]])[0][0]
        if self.holds_images:
            from dasuite.data.images import load_folder

            domain = load_folder(self.name, self.image_folder(loading), loading.network)
        else:
            assert self.named
            domain = load_named(self.named, loading.data)
        return replace(domain, labels=None) if self.options.unlabelled else domain

    def read(self, name: str, side: Side) -> Input:
        """All that the file or the array holds."""
        options = self.options
        if self.domain_column:
            options = replace(options, drop=(*options.drop, self.domain_column))
        if self.held:
            given = held_input(name, self.held.rows, self.held.labels, side, options)
            return with_label_file(given, self.base)
        assert self.path
        return read_input(Request(name, self.path, side, options), self.base)

    def image_folder(self, loading: LoadOptions) -> Path:
        from dasuite.data.images import benchmark_folder

        if self.named:
            return benchmark_folder(self.named, loading.data)
        assert self.path
        return self.path

    def inputs(self, loading: LoadOptions) -> list[Path]:
        """The files and folders that loading it may read."""
        if self.named and self.holds_images:
            from dasuite.data.images import find_folder

            return list(filter(None, [find_folder(self.named, loading.data)]))
        if self.named:
            return list(candidates(self.named.file, loading.data)) if self.named.file else []
        labels = self.options.labels and self.base / Path(self.options.labels).expanduser()
        return [path for path in (self.path, labels) if path]


def load_domains(
    listed: Sequence[Sequence[DomainSource]], loading: LoadOptions
) -> list[list[Domain]]:
    """Each task's sources and then its target, with the same features in the same order."""
    items = read_tasks(listed, loading)
    first = listed[0][-1]
    try:
        tasks = assemble(items)
    except OpenQuestionsError as error:
        if first.domain_column:  # The questions name only the domains.
            raise OpenQuestionsError(f"in {file_name(first)}, {error}", error.questions) from None
        raise
    schemas = [source.schema for source, *_ in tasks if source.schema.label_place is not None]
    labels = sorted({each.label_heading or str((each.label_place or 0) + 1) for each in schemas})
    if first.domain_column and len(labels) > 1:
        raise InputError(
            f"in {file_name(first)}, the labels could be {some(labels)}, depending on the domain; "
            "name their column with --src-labels"
        )
    embedded = cache(partial(_embedded, loading))
    return [
        [*map(embedded, domains)] if all(each.is_own_data for each in task) else domains
        for task, domains in zip(listed, tasks, strict=True)
    ]


def _embedded(loading: LoadOptions, domain: Domain) -> Domain:
    """A domain from the user's file, with the embeddings of its texts if there is a backbone."""
    if not loading.has_backbone:
        return domain
    if not domain.texts:
        raise InputError(
            f"--backbone extracts features from images or text, and {domain.name} is a feature "
            "file; give folders of images, name a column with --text, or leave --backbone out"
        )
    texts, notes = loading.encoder.embed(domain.name, domain.texts)
    backbone = loading.encoder.description
    return replace(domain, texts=texts, backbone=backbone, notes=(*domain.notes, *notes))


def read_tasks(tasks: Sequence[Sequence[DomainSource]], loading: LoadOptions) -> list[list[Item]]:
    """Read each task's sources and target. A file is read at most once for each side."""
    distinct = {(x.name, x.path, x.options.features) for task in tasks for x in task}
    files_called = Counter(name for name, _, _ in distinct)
    load, read = cache(DomainSource.load), cache(DomainSource.read)

    @cache
    def item(source: DomainSource, side: Side) -> Item:
        if not source.is_own_data:
            return load(source, "source", loading)
        if source.domain_column:
            whole = read(replace(source, name=""), file_name(source), "source")
            return replace(_rows_of_domain(whole, source), side=side)
        name, variable = source.name, source.options.features
        if files_called[name] > 1:
            name = f"{source.path}:{variable}" if variable else str(source.path)
        return read(source, name, side)

    everything = [source for task in tasks for source in task]
    if everything and everything[0].options.columns and not any(x.is_own_data for x in everything):
        raise no_headings(everything[0].name, everything[0].options.columns[0])
    return [
        [
            item(each, "target" if 0 < at == len(task) - 1 else "source")
            for at, each in enumerate(task)
        ]
        for task in tasks
    ]


def file_name(source: DomainSource) -> str:
    return source.path.name if source.path else "the table"


def split_by_column(whole: DomainSource, column: str) -> list[DomainSource]:
    """The domains of one table, in the order in which their names first come in the `column`."""
    whole = replace(whole, domain_column=column)
    found = _domain_column(whole.read(whole.name, "source"), column)
    names = list(dict.fromkeys(filter(None, with_one_spelling(found.text).tolist())))
    if not 2 <= len(names) <= MOST_DOMAINS:
        raise InputError(
            f"{whole.name}: {found.title} has {len(names):,} different value(s); "
            f"name a column that has from 2 to {MOST_DOMAINS} domains"
        )
    if blank := np.count_nonzero(found.text == ""):
        log.info("%s: left out %d row(s) with nothing in %s", whole.name, blank, found.title)
    return [replace(whole, name=name, options=FileOptions()) for name in names]


def _domain_column(given: Input, word: str) -> "Column":
    if not isinstance(given.contents, Table):
        raise InputError(f"--file takes a table, and {given.name} is not one; give one")
    return given.column(word)


def _rows_of_domain(whole: Input, source: DomainSource) -> Input:
    column = _domain_column(whole, source.domain_column)
    spellings = [
        cell for cell in column.spellings if canonical_label(cell) == canonical_label(source.name)
    ]
    rows = np.flatnonzero(np.isin(column.text, spellings))
    return replace(whole, name=source.name, part_of=whole.name, rows=rows)


def locate(
    text: str,
    base: Path = Path(),
    also_known: tuple[str, ...] = (),
    within: Benchmark | None = None,
) -> DomainSource:
    """A benchmark's domain, looked for first `within` one, or else a path relative to `base`."""
    path = base / Path(text).expanduser()
    if named := find_domain(text, within):
        if path.is_dir():
            log.info("%s is a benchmark's domain; for the folder, write ./%s", text, text)
        return DomainSource.of(named)
    if path.suffix or path.exists() or len(Path(text).parts) > 1:
        return DomainSource(path.name or path.resolve().name, path, base=base)
    benchmarks = [within] if within else feature_benchmarks()
    names = [each.entry.name if within else each.name for b in benchmarks for each in b.members]
    raise unknown("domain", text, [*also_known, *names])


def as_images(source: DomainSource) -> DomainSource:
    """A benchmark's domain as the images behind it. The user's own files stay as they are."""
    if not source.named or source.holds_images:
        return source
    if not source.named.benchmark.images:
        raise InputError(
            f"{source.name} has no images for a backbone to read; "
            "use a folder of images, or Office+Caltech10 or office31"
        )
    member = find_benchmark(source.named.benchmark.images).member(source.named.entry.name)
    assert member
    return replace(source, name=member.name, named=member)
