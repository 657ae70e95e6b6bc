"""What a user's word for a domain refers to: a benchmark's domain, a file or a folder of images."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dasuite.data.benchmarks import (
    Benchmark,
    NamedDomain,
    feature_benchmarks,
    find_benchmark,
    find_domain,
)
from dasuite.data.domain import Domain
from dasuite.data.named import candidates, load_named
from dasuite.data.names import Names
from dasuite.data.readers import read_domain
from dasuite.errors import InputError, unknown
from dasuite.spec import LoadingOptions, Side

if TYPE_CHECKING:
    from dasuite.data.images import Backbone

log = logging.getLogger(__name__)


class Loading(LoadingOptions):
    """Where named domains are looked for, and how images become features."""

    @property
    def wants_images(self) -> bool:
        return bool(self.backbone or self.weights)

    @cached_property
    def network(self) -> "Backbone":
        from dasuite.data.images import choose_backbone

        return choose_backbone(self.backbone, self.weights, self.device)


@dataclass(frozen=True)
class DomainSource:
    name: str
    path: Path | None = None  # None for a benchmark's domain
    names: Names = field(default_factory=Names)
    named: NamedDomain | None = None
    base: Path = Path()  # what a labels file's path is relative to

    @classmethod
    def of(cls, named: NamedDomain) -> "DomainSource":
        return cls(named.name, named=named)

    @property
    def holds_images(self) -> bool:
        return (
            self.path.is_dir() if self.path else bool(self.named and self.named.benchmark.archives)
        )

    @property
    def is_feature_file(self) -> bool:
        """Whether it is the user's own file, in which the roles have yet to be decided."""
        return self.path is not None and not self.holds_images

    def load(self, side: Side, loading: Loading) -> Domain:
        if self.path and self.is_feature_file:
            return read_domain(self.name, self.path, side, self.names, self.base)
        if self.holds_images:
            from dasuite.data.images import load_folder

            backbone = loading.network
            domain = load_folder(self.name, self.image_folder(loading), backbone)
        else:
            assert self.named
            domain = load_named(self.named, loading.data)
        return replace(domain, labels=None) if self.names.unlabelled else domain

    def image_folder(self, loading: Loading) -> Path:
        from dasuite.data.images import benchmark_folder

        if self.named:
            return benchmark_folder(self.named, loading.data)
        assert self.path
        return self.path

    def inputs(self, loading: Loading) -> list[Path]:
        """The files and folders that loading it may read."""
        if self.named and self.holds_images:
            from dasuite.data.images import find_folder

            return list(filter(None, [find_folder(self.named, loading.data)]))
        if self.named:
            return list(candidates(self.named.file, loading.data)) if self.named.file else []
        labels = self.names.labels and self.base / Path(self.names.labels).expanduser()
        return [path for path in (self.path, labels) if path]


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
