"""A config's benchmarks and domains, and the tasks that are written in terms of them."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path
from typing import Any

from dasuite.data.benchmarks import DEFAULT, NAMES, Benchmark, find_benchmark
from dasuite.data.class_names import NO_NAMES, ClassNames
from dasuite.data.sources import DomainSource, locate, split_by_column
from dasuite.declarations import normalise
from dasuite.errors import InputError, unknown
from dasuite.experiment.config.yaml_file import as_list, as_mapping, inside, named_items
from dasuite.experiment.tasks import Scope, Transfer
from dasuite.spec import FileOptions, Protocol, Side

DOMAIN_KEYS = ("path", *FileOptions.names())
BENCHMARK_KEYS = (
    "domains",
    "tasks",
    "classes",
    *(key for key in Protocol.names() if key != "known_labels"),
)
ALL, LEAVE_ONE_OUT = "all", "leave_one_out"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DomainNames:
    """What the name of a domain means in one part of a config."""

    folder: Path  # that paths are relative to
    within: Benchmark | None = None  # whose domains bare names mean
    own: Mapping[str, DomainSource] = field(default_factory=dict)

    def declaring(self, declared: object) -> "DomainNames":
        """The names that a `domains:` key declares. Its items may refer to the present ones."""
        own: dict[str, DomainSource] = {}
        for name, value in named_items(declared):
            source = self.find(str(value)) if name is None else self._declare(name, value)
            if normalise(source.name) in own:
                raise InputError(f"the domain {source.name} is repeated; give each its own name")
            own[normalise(source.name)] = source
        return replace(self, own=own)

    def _declare(self, name: str, value: object) -> DomainSource:
        with inside(f"domain {name}"):
            keys = as_mapping(value, DOMAIN_KEYS) if isinstance(value, dict) else {"path": value}
            if not keys.get("path"):
                raise InputError("there is no path; give the feature file's")
        path = self.folder / Path(str(keys["path"])).expanduser()
        return DomainSource(name, path, FileOptions.of(keys), base=self.folder)

    @property
    def are_parts_of_a_file(self) -> bool:
        return any(source.domain_column for source in self.own.values())

    def find(self, name: object) -> DomainSource:
        if isinstance(name, DomainSource):  # Python gave the rows themselves.
            return name
        text = str(name).strip()
        own = self.own.get(normalise(text))
        if not own and self.are_parts_of_a_file:
            raise unknown("domain", text, (source.name for source in self.own.values()))
        return own or locate(text, self.folder, tuple(self.own), self.within)

    def holds(self, source: DomainSource) -> bool:
        if self.own:
            return source in self.own.values()
        return bool(source.named and source.named.benchmark is self.within)

    def transfers(self, task: object) -> list[Transfer[DomainSource]]:
        """The tasks that one item of `tasks:` stands for."""
        benchmark = self.within or find_benchmark(DEFAULT)
        domains = [*self.own.values()] or [*map(DomainSource.of, benchmark.members)]
        if normalise(task) == LEAVE_ONE_OUT and len(domains) > 1:
            return [Transfer(tuple(d for d in domains if d is not each), each) for each in domains]
        if normalise(task) == ALL:
            published = (map(DomainSource.of, pair) for pair in benchmark.pairs)
            pairs = permutations(domains, 2) if self.own else published
            return [Transfer((source,), target) for source, target in pairs]
        sides = re.split("->|→", str(task))
        if len(sides) != 2:
            raise unknown(
                "task", task, ["all", "leave-one-out", "source->target", "one+two->target"]
            )
        return [Transfer(tuple(map(self.find, sides[0].split("+"))), self.find(sides[1]))]

    def between(self, sources: object, target: object) -> Transfer[DomainSource]:
        """The task of `src` and `tgt`, whose names may hold any character."""
        if self.are_parts_of_a_file and sources is None:
            sources = [each for each in self.own.values() if each is not self.find(target)]
        if sources in (None, "", [], ()) or target in (None, ""):
            raise InputError("a task needs both --src and --tgt; give the other too")
        names = sources if isinstance(sources, list | tuple) else [sources]
        return Transfer(tuple(map(self.find, names)), self.find(target))

    def with_canonical_limits(
        self, values: dict[str, Any], transfers: Sequence[Transfer[DomainSource]]
    ) -> dict[str, Any]:
        """`values`, with each domain under `source_per_class` renamed as records name it."""
        limits = values.get("source_per_class")
        if not isinstance(limits, dict):
            return values
        named = {self.find(str(name)).name: count for name, count in limits.items()}
        if len(named) < len(limits):
            raise InputError("a domain is repeated under source_per_class; give each one once")
        used = {source.name for transfer in transfers for source in transfer.sources}
        return values | {"source_per_class": named if used & named.keys() else None}


def with_file_options(
    transfer: Transfer[DomainSource], keys: Mapping[str, Any]
) -> Transfer[DomainSource]:
    """Apply the run's file options to each domain. A domain's own, under `domains:`, come first."""

    def completed(source: DomainSource, side: Side) -> DomainSource:
        own = {name: value for name, value in vars(source.options).items() if value}
        return replace(source, options=FileOptions(**FileOptions.for_side(keys, side) | own))

    sources = tuple(completed(source, "source") for source in transfer.sources)
    return Transfer(sources, completed(transfer.target, "target"))


def domains_to_inspect(
    source: str | None, target: str | None, keys: Mapping[str, Any]
) -> list[DomainSource]:
    """The domains that `data inspect` is given: one, two, or all those of one table."""
    names, column = [name for name in (source, target) if name], keys.get("domain_column")
    if column and not keys.get("file") and names:
        keys = {**keys, "file": names.pop(0)}
    known = DomainNames(Path())
    if column or keys.get("file"):
        known = _benchmark_in_file({}, Path(), keys).domains
    if not (domains := [*map(known.find, names)] or [*known.own.values()]):
        raise InputError("there is nothing to inspect; give a file")
    transfer = with_file_options(Transfer(tuple(domains[:-1] or domains), domains[-1]), keys)
    return list(transfer.domains[: len(domains)])


def check_tasks(transfers: Sequence[Transfer[DomainSource]]) -> None:
    if not transfers:
        raise InputError("there are no tasks; list some under `tasks:`, among two domains or more")
    seen = set()
    for sources, target in transfers:
        if (frozenset(sources), target) in seen:
            name = f"{'+'.join(each.name for each in sources)}->{target.name}"
            raise InputError(f"the task {name} is repeated; list it once")
        seen.add((frozenset(sources), target))


@dataclass(frozen=True)
class ListedBenchmark:
    """One benchmark as a config lists it."""

    scope: Scope
    domains: DomainNames
    keys: Mapping[str, Any] = field(default_factory=dict)  # its own tasks and options
    transfers: list[Transfer[DomainSource]] = field(default_factory=list)


def list_benchmarks(
    top: Mapping[str, Any], folder: Path, asked: Mapping[str, Any]
) -> list[ListedBenchmark]:
    """`asked` holds the keys from the command line, which replace the config's `top` ones."""
    if any(keys.get(key) is not None for keys in (asked, top) for key in ("file", "domain_column")):
        return [_benchmark_in_file(top, folder, asked)]
    shared = DomainNames(folder).declaring(top.get("domains"))
    listed = [
        _declared_benchmark(name, value, shared)
        for name, value in named_items(top.get("benchmark"))
    ]
    if chosen := as_list(asked.get("benchmark")):
        listed = [
            _asked_benchmark(name, value, listed, shared) for name, value in named_items(chosen)
        ]
    if len({normalise(each.scope.name) for each in listed}) < len(listed):
        raise InputError("a benchmark is repeated; list each one once")

    if any(keys.get("src") or keys.get("tgt") for keys in (asked, top)):
        return [_one_task(listed, shared, top, asked)]
    if not listed:
        listed = [ListedBenchmark(Scope(), shared)]
    elif len(listed) == 1 and not chosen and not listed[0].domains.own:
        listed = [replace(listed[0], domains=listed[0].domains.declaring(top.get("domains")))]
    tasks = as_list(top.get("tasks", ALL))
    if len(listed) == 1 and not chosen:
        return [_with_tasks(listed[0], tasks)]
    return _distribute_tasks(tasks, listed, strict=not chosen)


def _benchmark_in_file(
    top: Mapping[str, Any], folder: Path, asked: Mapping[str, Any]
) -> ListedBenchmark:
    """The domains are the values of one column. They replace any that the config lists."""
    typed = {key: value for key, value in asked.items() if value is not None}
    keys = {**top, **typed}
    file, column = keys.get("file"), keys.get("domain_column")
    if file is None or column is None:
        raise InputError("--file and --domain-column go together; give both")
    if not isinstance(file, DomainSource):
        path = (Path() if "file" in typed else folder) / Path(str(file)).expanduser()
        file = DomainSource(path.name, path)
    whole = replace(file, options=FileOptions(**FileOptions.for_side(keys, "source")))
    own = {normalise(each.name): each for each in split_by_column(whole, str(column))}
    listed = ListedBenchmark(Scope(), DomainNames(folder, own=own))
    sources, target = keys.get("src"), keys.get("tgt")
    if sources is None and target is None:
        return _with_tasks(listed, as_list(keys.get("tasks", ALL)))
    return replace(listed, transfers=[listed.domains.between(sources, target)])


def _declared_benchmark(name: str | None, value: Any, shared: DomainNames) -> ListedBenchmark:
    if name is None:
        name, value = str(value), None
    with inside(f"benchmark {name}"):
        keys = {} if value is None else as_mapping(value, BENCHMARK_KEYS)
        names = ClassNames.declared(keys["classes"]) if "classes" in keys else NO_NAMES
        if "domains" in keys and normalise(name) not in map(normalise, NAMES):
            scope = Scope(own_name=name, class_names=names)
            return ListedBenchmark(scope, shared.declaring(keys["domains"]), keys)
    benchmark = find_benchmark(name)
    domains = DomainNames(shared.folder, benchmark).declaring(keys.get("domains"))
    return ListedBenchmark(Scope(built_in=benchmark, class_names=names), domains, keys)


def _asked_benchmark(
    name: str | None, value: Any, listed: list[ListedBenchmark], shared: DomainNames
) -> ListedBenchmark:
    """The config's benchmark of that name, or else a built-in one."""
    by_name = {normalise(each.scope.name): each for each in listed}
    if name is None and normalise(value) in by_name:
        return by_name[normalise(value)]
    try:
        return _declared_benchmark(name, value, shared)
    except InputError:
        if name is None:
            raise unknown(
                "benchmark", value, [*(each.scope.name for each in listed), *NAMES]
            ) from None
        raise


def _one_task(
    listed: list[ListedBenchmark],
    shared: DomainNames,
    top: Mapping[str, Any],
    asked: Mapping[str, Any],
) -> ListedBenchmark:
    """`src` and `tgt` replace the config's tasks, and so also the benchmarks that it lists."""
    from_command = bool(asked.get("src") or asked.get("tgt"))
    if from_command and not asked.get("benchmark"):
        listed = []
    if len(listed) > 1:
        raise InputError("--src and --tgt make one task; give at most one benchmark with them")
    one = listed[0] if listed else ListedBenchmark(Scope(), shared)
    keys = asked if from_command else top
    here = replace(one.domains, folder=Path()) if from_command else one.domains
    return replace(one, transfers=[here.between(keys.get("src"), keys.get("tgt"))])


def _with_tasks(listed: ListedBenchmark, tasks: list[Any]) -> ListedBenchmark:
    tasks = as_list(listed.keys.get("tasks", tasks))
    return replace(listed, transfers=[t for task in tasks for t in listed.domains.transfers(task)])


def _distribute_tasks(
    tasks: list[Any], listed: list[ListedBenchmark], strict: bool
) -> list[ListedBenchmark]:
    """Give each benchmark the tasks among its domains, or all its tasks if it would get none."""
    taken = [[task for task in tasks if _belongs_to(task, each.domains)] for each in listed]
    for task in tasks if strict else ():
        if not any(task in own for own in taken):
            listed[0].domains.transfers(task)  # This raises if a name is misspelt.
            raise InputError(f"the task {task} is in none of the benchmarks; list its benchmark")
    for each, own in zip(listed, taken, strict=True):
        if not own and "tasks" not in each.keys:
            log.info("the config names no task of %s, so all of them are run", each.scope.name)
    return [_with_tasks(each, own or [ALL]) for each, own in zip(listed, taken, strict=True)]


def _belongs_to(task: object, domains: DomainNames) -> bool:
    try:
        transfers = domains.transfers(task)
    except InputError:
        return False
    return all(domains.holds(source) for transfer in transfers for source in transfer.domains)
