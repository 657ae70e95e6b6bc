"""What a user's word for a domain refers to: a built-in name or a file."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from dasuite.data.catalogue import NAMES, canonical_name
from dasuite.data.domain import Domain
from dasuite.data.named import load_named
from dasuite.data.readers import read_domain
from dasuite.data.variables import Names, Side
from dasuite.errors import unknown


@dataclass(frozen=True)
class DomainSource:
    name: str
    path: Path | None = None  # None for a built-in domain
    names: Names = field(default_factory=Names)

    def load(self, side: Side, folder: Path | None, width: int | None = None) -> Domain:
        if self.path:
            return read_domain(self.name, self.path, side, self.names, width)
        domain = load_named(self.name, folder)
        return replace(domain, labels=None) if self.names.unlabelled else domain


def locate(text: str, base: Path = Path(), also_known: tuple[str, ...] = ()) -> DomainSource:
    """A built-in name, or else a path relative to `base`."""
    if name := canonical_name(text):
        return DomainSource(name)
    path = base / Path(text).expanduser()
    if path.suffix or path.is_file() or len(Path(text).parts) > 1:
        return DomainSource(path.name, path)
    raise unknown("domain", text, [*also_known, *NAMES])
