"""Transfers: which domains are the sources and which the target, and loading them together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from dasuite.data.domain import Domain, checked
from dasuite.data.sources import DomainSource
from dasuite.data.variables import Side

Kind = TypeVar("Kind")


class Transfer(NamedTuple, Generic[Kind]):
    sources: tuple[Kind, ...]
    target: Kind


def load_transfers(
    transfers: Sequence[Transfer[DomainSource]], folder: Path | None
) -> list[Transfer[Domain]]:
    """Read each built-in domain once, and each file once for each role that it plays."""
    everything = {each for sources, target in transfers for each in (*sources, target)}
    distinct = {(each.name, each.path, each.names.features) for each in everything}
    files_called = Counter(name for name, _, _ in distinct)

    @cache
    def load(source: DomainSource, side: Side, width: int | None) -> Domain:
        if source.path is None and side == "target":
            return load(source, "source", None)
        if source.path and files_called[source.name] > 1:
            variable = f":{source.names.features}" if source.names.features else ""
            source = replace(source, name=f"{source.path}{variable}")
        return source.load(side, folder, width)

    loaded = []
    for sources, target in transfers:
        domains = tuple(load(source, "source", None) for source in sources)
        loaded.append(Transfer(domains, load(target, "target", domains[0].width)))
    return loaded


def aligned(domain: Domain, reference: Domain) -> Domain:
    """`domain` laid out like `reference`, where its own file could not settle the layout."""
    if domain.labels is None and domain.width != reference.width == len(domain.features):
        note = f"{domain.name}: read as features x rows, to match the source's width"
        return replace(
            domain, features=checked(domain.name, domain.features.T), notes=(*domain.notes, note)
        )
    places = {column: place for place, column in enumerate(domain.columns)}
    same_names = len(places) == domain.width and sorted(places) == sorted(reference.columns)
    if same_names and domain.columns != reference.columns:
        features = domain.features[:, [places[column] for column in reference.columns]]
        return replace(domain, features=checked(domain.name, features), columns=reference.columns)
    return domain
