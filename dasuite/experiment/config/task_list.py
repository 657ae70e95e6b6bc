"""A config's benchmarks and domains, and the tasks that are written in terms of them."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from dasuite.data.benchmarks import DEFAULT, NAMES, Benchmark, find_benchmark
from dasuite.data.class_names import NO_NAMES, ClassNames
from dasuite.data.labels import canonical_label
from dasuite.data.sources import DomainSource, locate, split_by_column
from dasuite.declarations import normalise
from dasuite.errors import InputError, unknown
from dasuite.experiment.config.yaml_file import as_list, as_mapping, inside, named_items
from dasuite.spec import FileOptions, Protocol, Side

DOMAIN_KEYS = ("path", *FileOptions.names())
BENCHMARK_KEYS = ("domains", "tasks", "classes", *sorted({*Protocol.names()} - {"known_labels"}))
ALL, LEAVE_ONE_OUT = "all", "leave_one_out"

ListedTask: TypeAlias = tuple[DomainSource, ...]  # each source, and then the target
Named = TypeVar("Named", DomainSource, "DeclaredBenchmark")

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class DeclaredBenchmark:
    """What the names of domains mean in one part of a config. It has no name if none is listed."""

    folder: Path = Path()  # that paths are relative to
    name: str = ""
    built_in: Benchmark | None = None
    domains: Mapping[str, DomainSource] = field(default_factory=dict)  # those that it declares
    class_names: ClassNames = NO_NAMES
    keys: Mapping[str, Any] = field(default_factory=dict)  # its own tasks and options

    def declaring(self, listed: object) -> "DeclaredBenchmark":
        """It with the domains under a `domains:` key, whose items may name its present ones."""
        domains = (
            self.find(name) if value is None else self._file(name, value)
            for name, value in named_items(listed)
        )
        return replace(self, domains=_by_name("domain", domains))

    def _file(self, name: str, value: object) -> DomainSource:
        with inside(f"domain {name}"):
            keys = as_mapping(value, DOMAIN_KEYS) if isinstance(value, dict) else {"path": value}
            if not keys.get("path"):
                raise InputError("there is no path; give the feature file's")
        path = self.folder / Path(str(keys["path"])).expanduser()
        return DomainSource(name, path, FileOptions.of(keys), base=self.folder)

    @property
    def is_one_table(self) -> bool:
        return any(domain.domain_column for domain in self.domains.values())

    def find(self, name: object) -> DomainSource:
        if isinstance(name, DomainSource):  # Python gave the rows themselves.
            return name
        text = str(name).strip()
        if domain := self.domains.get(normalise(text)):
            return domain
        if self.is_one_table:
            return _domain_with_value(text, list(self.domains.values()))
        return locate(text, self.folder, tuple(self.domains), self.built_in)

    def tasks(self, item: object) -> list[ListedTask]:
        """The tasks that one item of `tasks:` stands for."""
        benchmark = self.built_in or find_benchmark(DEFAULT)
        domains = [*self.domains.values()] or [*map(DomainSource.of, benchmark.members)]
        if normalise(item) == LEAVE_ONE_OUT and len(domains) > 1:
            return [self._from_the_others(target, domains) for target in domains]
        if normalise(item) == ALL and self.domains:
            return list(permutations(domains, 2))
        if normalise(item) == ALL:
            return [tuple(map(DomainSource.of, pair)) for pair in benchmark.pairs]
        sides = re.split("->|→", str(item))
        if len(sides) != 2:
            raise unknown("task", item, [ALL, "leave-one-out", "source->target", "one+two->target"])
        return [self.between(sides[0].split("+"), sides[1])]

    def between(self, sources: object, target: object) -> ListedTask:
        """The task of `src` and `tgt`, whose names may hold any character."""
        if self.is_one_table and sources is None:
            return self._from_the_others(self.find(target), list(self.domains.values()))
        if sources in (None, "", [], ()) or target in (None, ""):
            raise InputError("a task needs both --src and --tgt; give the other too")
        names = sources if isinstance(sources, list | tuple) else [sources]
        return tuple(map(self.find, [*names, target]))

    @staticmethod
    def _from_the_others(target: DomainSource, domains: list[DomainSource]) -> ListedTask:
        return (*(each for each in domains if each is not target), target)

    def holds(self, item: object) -> bool:
        """Whether an item of `tasks:` is among its own domains."""
        try:
            used = {domain for task in self.tasks(item) for domain in task}
        except InputError:
            return False
        if self.domains:
            return used <= set(self.domains.values())
        return all(domain.named and domain.named.benchmark is self.built_in for domain in used)

    def source_limits(self, limits: Any, tasks: Sequence[ListedTask]) -> Any:
        """A value of `source_per_class`, with its domains named as records name them."""
        if not isinstance(limits, dict):
            return limits
        named = {self.find(name).name: count for name, count in limits.items()}
        if len(named) < len(limits):
            raise InputError("a domain is repeated under source_per_class; give each one once")
        is_used = any(source.name in named for task in tasks for source in task[:-1])
        return named if is_used else None


def _domain_with_value(text: str, domains: list[DomainSource]) -> DomainSource:
    """A domain column's value may be written in another way, as 0 is for 0.0."""
    for domain in domains:
        if canonical_label(domain.name) == canonical_label(text):
            return domain
    raise unknown("domain", text, (domain.name for domain in domains))


def list_tasks(
    top: Mapping[str, Any], asked: Mapping[str, Any], folder: Path
) -> dict[DeclaredBenchmark, list[ListedTask]]:
    """Each benchmark's tasks. The keys that a command has `asked` replace the config's `top`."""
    keys = {**top, **asked}
    asks_for_a_task = "src" in asked or "tgt" in asked
    if "file" in keys or "domain_column" in keys:
        benchmarks = [_table_of_domains(keys)]
    else:
        benchmarks = _benchmarks(top, asked, folder, asks_for_a_task)
        keys = dict(asked) if asks_for_a_task else keys
    if "src" in keys or "tgt" in keys:
        if len(benchmarks) > 1:
            raise InputError("--src and --tgt make one task; give at most one benchmark with them")
        here = replace(benchmarks[0], folder=Path() if asks_for_a_task else folder)
        return {benchmarks[0]: [here.between(keys.get("src"), keys.get("tgt"))]}

    items = as_list(keys.get("tasks", ALL))
    is_replaced = "benchmark" in asked and not benchmarks[0].is_one_table
    if len(benchmarks) > 1 and not is_replaced:
        for item in items:
            if not any(benchmark.holds(item) for benchmark in benchmarks):
                benchmarks[0].tasks(item)  # This raises if a name is misspelt.
                raise InputError(f"the task {item} is in none of the benchmarks; list its own")
    is_shared = len(benchmarks) > 1 or is_replaced
    return {benchmark: _tasks_of(benchmark, items, is_shared) for benchmark in benchmarks}


def _tasks_of(benchmark: DeclaredBenchmark, items: list[Any], is_shared: bool) -> list[ListedTask]:
    """A benchmark takes its part of a shared list, or all its tasks if it would get none."""
    if "tasks" in benchmark.keys:
        items = as_list(benchmark.keys["tasks"])
    elif is_shared and not (items := list(filter(benchmark.holds, items))):
        log.info("the config names no task of %s, so all of them are run", benchmark.name)
        items = [ALL]
    tasks: dict[object, ListedTask] = {}
    for task in (task for item in items for task in benchmark.tasks(item)):
        if tasks.setdefault((frozenset(task[:-1]), task[-1]), task) is not task:
            raise InputError(f"the task {task_name(task)} is repeated; list it once")
    if not tasks:
        raise InputError("there are no tasks; list some under `tasks:`, among two domains or more")
    return list(tasks.values())


def task_name(task: ListedTask) -> str:
    return f"{'+'.join(source.name for source in task[:-1])}->{task[-1].name}"


def _benchmarks(
    top: Mapping[str, Any], asked: Mapping[str, Any], folder: Path, asks_for_a_task: bool
) -> list[DeclaredBenchmark]:
    unnamed = DeclaredBenchmark(folder).declaring(top.get("domains"))
    listed = _listed(top.get("benchmark"), unnamed, {})
    if chosen := _listed(asked.get("benchmark"), unnamed, listed):
        return list(chosen.values())
    if asks_for_a_task or not listed:
        return [unnamed]
    first, *others = listed.values()
    return [first, *others] if others or first.domains else [first.declaring(top.get("domains"))]


def _listed(
    items: object, unnamed: DeclaredBenchmark, known: Mapping[str, DeclaredBenchmark]
) -> dict[str, DeclaredBenchmark]:
    """The benchmarks under `benchmark:`. A bare name is one that is `known`, or else built in."""
    benchmarks = (
        (value is None and known.get(normalise(name))) or _declared(name, value or {}, unnamed)
        for name, value in named_items(items)
    )
    return _by_name("benchmark", benchmarks)


def _by_name(kind: str, items: Iterable[Named]) -> dict[str, Named]:
    found: dict[str, Named] = {}
    for item in items:
        if normalise(item.name) in found:
            raise InputError(f"the {kind} {item.name} is repeated; list each name once")
        found[normalise(item.name)] = item
    return found


def _declared(name: str, value: object, unnamed: DeclaredBenchmark) -> DeclaredBenchmark:
    with inside(f"benchmark {name}"):
        keys = as_mapping(value, BENCHMARK_KEYS)
        class_names = ClassNames.declared(keys["classes"]) if "classes" in keys else NO_NAMES
    benchmark = replace(unnamed, name=name, class_names=class_names, keys=keys)
    if "domains" not in keys or normalise(name) in map(normalise, NAMES):
        built_in = find_benchmark(name)
        benchmark = replace(benchmark, name=built_in.name, built_in=built_in, domains={})
    return benchmark.declaring(keys.get("domains"))


def _table_of_domains(keys: Mapping[str, Any]) -> DeclaredBenchmark:
    """The domains are the values of one column. They replace any that the config lists."""
    table, column = keys.get("file"), keys.get("domain_column")
    if table is None or column is None:
        raise InputError("--file and --domain-column go together; give both")
    if not isinstance(table, DomainSource):
        table = DomainSource(Path(table).name, Path(table).expanduser())
    domains = split_by_column(_with_options(table, "source", keys), str(column))
    return DeclaredBenchmark(domains={normalise(domain.name): domain for domain in domains})


def with_file_options(task: ListedTask, keys: Mapping[str, Any]) -> ListedTask:
    sources = (_with_options(source, "source", keys) for source in task[:-1])
    return (*sources, _with_options(task[-1], "target", keys))


def _with_options(domain: DomainSource, side: Side, keys: Mapping[str, Any]) -> DomainSource:
    """A domain's own options, under `domains:`, come before the command's."""
    own = {name: value for name, value in vars(domain.options).items() if value}
    return replace(domain, options=FileOptions(**FileOptions.for_side(keys, side) | own))


def domains_to_inspect(
    source: str | None, target: str | None, keys: Mapping[str, Any]
) -> list[DomainSource]:
    """The domains that `data inspect` is given: one, two, or all those of one table."""
    names, known = [name for name in (source, target) if name], DeclaredBenchmark()
    if keys.get("file") or keys.get("domain_column"):
        known = _table_of_domains({**keys, "file": keys.get("file") or source})
        names = names if keys.get("file") else names[1:]
    if not (domains := [*map(known.find, names)] or [*known.domains.values()]):
        raise InputError("there is nothing to inspect; give a file")
    if len(domains) == 1:
        return [_with_options(domains[0], "source", keys)]
    return list(with_file_options(tuple(domains), keys))
