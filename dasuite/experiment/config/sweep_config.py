"""A sweep's config: its tasks and its methods, checked before any data is read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

from dasuite.data.catalogue import SURF_NAMES
from dasuite.data.sources import DomainSource, locate
from dasuite.data.variables import Names
from dasuite.errors import InputError, unknown
from dasuite.experiment.config.entries import Entry, make_entries, parse_rule
from dasuite.experiment.config.yaml_file import find_config, read_yaml
from dasuite.experiment.protocols.protocol import OPTION_NAMES, Options, split_options
from dasuite.experiment.protocols.transfers import Transfer
from dasuite.experiment.results.records import canonical
from dasuite.methods.contract import Method
from dasuite.methods.parameters import normalise, settings
from dasuite.methods.registry import find_method

TOP_KEYS = ("tasks", "methods", "domains", "select", "data", *OPTION_NAMES)
DOMAIN_KEYS = ("path", "features", "labels")


@dataclass(frozen=True)
class Config:
    transfers: list[Transfer[DomainSource]]
    entries: list[Entry]
    data: Path | None = None


def load_config(name: str | Path, only: Sequence[str] = (), select: str | None = None) -> Config:
    """Read a config. `only` replaces its list of methods, and `select` its selection rule."""
    path = find_config(name)
    with _inside(str(path)):
        top = _mapping(read_yaml(path), TOP_KEYS)
        domains = _Domains(top.get("domains"), path.parent)
        transfers = domains.transfers(top.get("tasks", "all"))
        options, _ = split_options(top)
        shared = options | {"select": parse_rule(top.get("select"))}
        Options(**options)  # so that a fault here is not blamed on a method
        listed = [_method(item, path.parent) for item in _as_list(top.get("methods"))]
    if only:
        wanted = [find_method(each) for each in only]
        listed = [
            item for cls in wanted for item in [i for i in listed if i[0] is cls] or [(cls, {})]
        ]
    with _inside(str(path)):
        if not listed:
            raise InputError("there are no methods; list some under `methods:`")
        entries = []
        for cls, own in listed:
            values = shared | own | ({"select": select} if select else {})
            with _inside(cls.__name__.lower()):
                entries += make_entries(cls, domains.with_canonical_limits(values))
        _refuse_repeats(entries)
    data = path.parent / Path(str(top["data"])).expanduser() if top.get("data") else None
    return Config(transfers, entries, data)


@contextmanager
def _inside(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _mapping(value: object, allowed: Sequence[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        found = "nothing" if value is None else f"{value!r:.60}"
        raise InputError(f"found {found} where keys and values belong; write `key: value`")
    for key in value:
        if allowed and normalise(key) not in allowed:
            raise unknown("key", key, allowed)
    return {normalise(key): each for key, each in value.items()}


def _as_list(value: object) -> list[Any]:
    """A list; the same written as a mapping, or as words with commas; or a single item."""
    if isinstance(value, dict):
        return [{key: each} for key, each in value.items()]
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    return value if isinstance(value, list) else [] if value is None else [value]


def _method(item: object, folder: Path) -> tuple[type[Method], dict[str, Any]]:
    if not isinstance(item, dict):
        return find_method(str(item), folder), {}
    if len(item) != 1:
        raise InputError(
            f"one item of `methods:` has the keys {', '.join(map(str, item))}; "
            "indent a method's settings further than its name"
        )
    ((name, values),) = item.items()
    with _inside(str(name)):
        own = {} if values is None else _mapping(values)
    return find_method(str(name), folder), own


def _refuse_repeats(entries: list[Entry]) -> None:
    seen = set()
    for entry in entries:
        point = {name: settings(entry.method)[name] for name in entry.grid}
        row = canonical(entry.label, point, entry.select, entry.protocol)
        if row in seen:
            raise InputError(
                f"the method {entry.label} is repeated; list it once, or give each a `label`"
            )
        seen.add(row)


class _Domains:
    """The config's own domains, and the tasks that are written in terms of them."""

    def __init__(self, declared: object, folder: Path) -> None:
        self.folder = folder
        self.own: dict[str, DomainSource] = {}
        for item in _as_list(declared):
            named = item.items() if isinstance(item, dict) else [(None, item)]
            for name, value in named:
                source = (
                    locate(str(value), folder) if name is None else self._declare(str(name), value)
                )
                if self.own.setdefault(normalise(source.name), source) is not source:
                    raise InputError(
                        f"the domain {source.name} is repeated; give each its own name"
                    )

    def _declare(self, name: str, value: object) -> DomainSource:
        with _inside(f"domain {name}"):
            keys = _mapping(value, DOMAIN_KEYS) if isinstance(value, dict) else {"path": value}
            if not keys.get("path"):
                raise InputError("there is no path; give the feature file's")
        names = Names(**{key: str(keys[key]) for key in ("features", "labels") if key in keys})
        return DomainSource(name, self.folder / Path(str(keys["path"])).expanduser(), names)

    def find(self, text: str) -> DomainSource:
        text = text.strip()
        return self.own.get(normalise(text)) or locate(text, self.folder, tuple(self.own))

    def transfers(self, tasks: object) -> list[Transfer[DomainSource]]:
        domains = list(self.own.values()) or [DomainSource(name) for name in SURF_NAMES]
        found: list[Transfer[DomainSource]] = []
        for item in _as_list(tasks):
            if normalise(item) == "all":
                found += [
                    Transfer((source,), target) for source, target in permutations(domains, 2)
                ]
            elif normalise(item) == "leave_one_out" and len(domains) > 1:
                found += [
                    Transfer(tuple(d for d in domains if d is not each), each) for each in domains
                ]
            else:
                found.append(self._transfer(item))
        if not found:
            raise InputError(
                "there are no tasks; list some under `tasks:`, among two domains or more"
            )
        seen = set()
        for sources, target in found:
            if (frozenset(sources), target) in seen:
                name = f"{'+'.join(each.name for each in sources)}->{target.name}"
                raise InputError(f"the task {name} is repeated; list it once")
            seen.add((frozenset(sources), target))
        return found

    def _transfer(self, item: object) -> Transfer[DomainSource]:
        sides = re.split("->|→", str(item))
        if len(sides) != 2:
            raise unknown(
                "task", item, ["all", "leave-one-out", "source->target", "one+two->target"]
            )
        return Transfer(tuple(map(self.find, sides[0].split("+"))), self.find(sides[1]))

    def with_canonical_limits(self, values: dict[str, Any]) -> dict[str, Any]:
        """`values`, with the domains under `source_per_class` called as records call them."""
        limits = values.get("source_per_class")
        if not isinstance(limits, dict):
            return values
        named = {self.find(str(name)).name: count for name, count in limits.items()}
        if len(named) < len(limits):
            raise InputError("a domain is repeated under source_per_class; give each one once")
        return values | {"source_per_class": named}
