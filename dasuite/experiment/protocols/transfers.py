"""Transfers: which domains are the sources and which the target, and loading them together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Generic, NamedTuple, TypeVar

from dasuite.data.contents import Input, Table, Variables
from dasuite.data.domain import Domain
from dasuite.data.names import Names, Side
from dasuite.data.readers import read_input
from dasuite.data.roles import require_named_columns, settle, settled_alone
from dasuite.data.sources import DomainSource, Loading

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
    """Read each domain once, or once for each side if its file may hold one for each."""
    everything = {each for transfer in transfers for each in transfer.domains}
    distinct = {(each.name, each.path, each.names.features) for each in everything}
    files_called = Counter(name for name, _, _ in distinct)
    with_named_columns: list[Input] = []
    tables: dict[DomainSource, Input] = {}

    @cache
    def load(source: DomainSource, side: Side) -> Input | Domain:
        if not source.is_feature_file:
            if source.names.set_aside:
                with_named_columns.append(
                    Input(source.name, Variables({}), side, source.names, from_file=False)
                )
            return load(source, "source") if side == "target" else source.load(side, loading)
        if source in tables:
            return replace(tables[source], side=side)
        assert source.path
        name, variable = source.name, source.names.features
        if files_called[name] > 1:
            name = f"{source.path}:{variable}" if variable else str(source.path)
        given = read_input(name, source.path, side, source.names, source.base)
        if isinstance(given.contents, Table) and not given.contents.sheet and not given.labels:
            tables[source] = given
        if source.names.set_aside:
            with_named_columns.append(given)
        return settled_alone(given)

    inputs = [
        [*(load(source, "source") for source in sources), load(target, "target")]
        for sources, target in transfers
    ]
    require_named_columns(with_named_columns)
    shared: dict[object, Domain] = {}
    settled = ([shared.setdefault(_identity(x), x) for x in settle(each)] for each in inputs)
    return [Transfer(tuple(sources), target) for *sources, target in settled]


def _identity(domain: Domain) -> object:
    """A domain that several tasks read alike is held, and preprocessed, once."""
    columns = domain.columns and tuple(vars(domain.columns).values())
    return domain.name, domain.checksum, domain.roles, domain.unmatched, columns


def transfer_from_arrays(
    source: object,
    source_labels: object,
    target: object,
    target_labels: object,
    names: Names,
    shots: object = None,
    shot_labels: object = None,
    trusted: bool = False,
) -> Transfer[Domain]:
    """Arrays, sparse matrices or data frames; for several sources, lists of them and their labels.

    `names` has the id and the columns to drop. `shots` become the target's first rows, and its
    only labelled ones. `trusted` labels are not refused for looking continuous or mistaken.
    """
    from dasuite.data.readers.objects import given_inputs, shots_first

    inputs = given_inputs(source, source_labels, target, target_labels, shots, shot_labels, names)
    require_named_columns(inputs)
    domains = [replace(domain, roles="", trusted=trusted) for domain in settle(inputs)]
    if shots is not None:
        domains[-2:] = [shots_first(*domains[-2:])]
    return Transfer(tuple(domains[:-1]), domains[-1])
