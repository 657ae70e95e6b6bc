"""Transfers: which domains are the sources and which the target, and loading them together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from dasuite.data.domain import Domain, checked, make_domain
from dasuite.data.names import Names, Side
from dasuite.data.sources import DomainSource, Loading
from dasuite.errors import InputError

Kind = TypeVar("Kind")


class Transfer(NamedTuple, Generic[Kind]):
    sources: tuple[Kind, ...]
    target: Kind

    @property
    def domains(self) -> tuple[Kind, ...]:
        return (*self.sources, self.target)


def load_transfers(
    transfers: Sequence[Transfer[DomainSource]], loading: Loading
) -> list[Transfer[Domain]]:
    """Read each built-in domain once, and each file once for each role that it plays."""
    everything = {each for sources, target in transfers for each in (*sources, target)}
    distinct = {(each.name, each.path, each.names.features) for each in everything}
    files_called = Counter(name for name, _, _ in distinct)

    @cache
    def load(source: DomainSource, side: Side, width: int | None) -> Domain:
        if not source.is_feature_file and side == "target":
            return load(source, "source", None)
        if source.path and files_called[source.name] > 1:
            variable = f":{source.names.features}" if source.names.features else ""
            source = replace(source, name=f"{source.path}{variable}")
        return source.load(side, loading, width)

    loaded = []
    for sources, target in transfers:
        domains = tuple(load(source, "source", None) for source in sources)
        loaded.append(Transfer(domains, load(target, "target", domains[0].width)))
    return loaded


def transfer_from_arrays(
    source: object, source_labels: object, target: object, target_labels: object, names: Names
) -> Transfer[Domain]:
    """For several sources, `source` and `source_labels` are lists. `names` has the id and drop."""
    if isinstance(source, list | tuple) and source and np.ndim(source[0]) == 2:
        if not isinstance(source_labels, list | tuple) or len(source_labels) != len(source):
            raise InputError("there are several sources; give a list with the labels of each")
        pairs = enumerate(zip(source, source_labels, strict=True), start=1)
        sources = tuple(make_domain(f"source{number}", *pair) for number, pair in pairs)
    else:
        sources = (make_domain("source", source, source_labels),)
    return Transfer(sources, make_domain("target", target, target_labels))


def aligned(domain: Domain, reference: Domain) -> Domain:
    """`domain` laid out like `reference`, where its own file could not settle the layout."""
    if domain.labels is None and domain.width != reference.width == domain.rows:
        note = f"{domain.name}: read as features x rows, to match the source's width"
        return replace(
            domain, features=checked(domain.name, domain.features.T), notes=(*domain.notes, note)
        )
    if not (domain.columns and reference.columns):
        return domain
    places = {column: place for place, column in enumerate(domain.columns.headings)}
    same_names = len(places) == domain.width and sorted(places) == sorted(
        reference.columns.headings
    )
    if same_names and domain.columns.headings != reference.columns.headings:
        features = domain.features[:, [places[column] for column in reference.columns.headings]]
        return replace(domain, features=checked(domain.name, features), columns=reference.columns)
    return domain
