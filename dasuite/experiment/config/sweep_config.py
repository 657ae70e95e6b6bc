"""An experiment's config: its benchmarks, tasks and methods, checked before any data is read."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from dasuite.data.benchmarks import NAMES
from dasuite.data.sources import DomainSource, Loading
from dasuite.declarations import settings
from dasuite.errors import InputError
from dasuite.experiment.config.entries import Entry, parse_rule
from dasuite.experiment.config.per_benchmark import entries_by_benchmark
from dasuite.experiment.config.task_list import (
    ListedBenchmark,
    check_tasks,
    list_benchmarks,
    with_file_options,
)
from dasuite.experiment.config.yaml_file import (
    as_list,
    as_mapping,
    find_config,
    inside,
    named_items,
    read_yaml,
)
from dasuite.experiment.outputs import check_outputs, protect
from dasuite.experiment.protocol import can_take_shots, protocol_options
from dasuite.experiment.records import canonical
from dasuite.experiment.tasks import (
    BenchmarkTask,
    Scope,
    Transfer,
    load_tasks,
    with_images,
)
from dasuite.methods.contract import Method
from dasuite.methods.registry import MethodSpec, find_method, is_built_in
from dasuite.spec import SWEEP_GROUPS, Execution, Outputs, Protocol, keys_of

STRUCTURE_KEYS = ("tasks", "methods", "domains")
TOP_KEYS = (*STRUCTURE_KEYS, "select", *keys_of(*SWEEP_GROUPS))

ListedMethod: TypeAlias = tuple[type[Method], dict[str, Any]]  # with its own keys

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    """One benchmark's tasks, and the methods as they run on it."""

    scope: Scope
    transfers: list[Transfer[DomainSource]]
    entries: list[Entry]


class Command(NamedTuple):
    """A sweep as the user asked for it."""

    config: Path | Mapping[str, Any]  # its file, or the mapping that Python gave
    methods: Sequence[MethodSpec]  # those that replace the config's
    options: Mapping[str, Any]  # as typed


@dataclass(frozen=True)
class Config:
    parts: list[Part]
    loading: Loading
    outputs: Outputs
    execution: Execution
    command: Command | None = None  # None for `run`

    def check_outputs(self, *others: Path | None) -> None:
        """Refuse outputs that cannot be made, or that would overwrite what is read."""
        check_outputs(self.outputs, (entry.method for part in self.parts for entry in part.entries))
        protect(self._inputs(), [*self.outputs.files, *others])

    def load_only_task(self) -> BenchmarkTask:
        """The task of a config that `single_config` made."""
        (part,) = self.parts
        pixels = part.entries[0].method.needs.pixels
        return load_tasks(part.transfers, part.scope, self.loading, pixels)[0]

    def _inputs(self) -> Iterator[Path]:
        transfers = (with_images(t, self.loading) for part in self.parts for t in part.transfers)
        sources = dict.fromkeys(source for transfer in transfers for source in transfer.domains)
        yield from (path for source in sources for path in source.inputs(self.loading))
        known = (entry.protocol.known_labels for part in self.parts for entry in part.entries)
        yield from (Path(each).expanduser() for each in known if isinstance(each, str))
        files = (self.command and self.command.config, self.loading.weights)
        yield from (file for file in files if isinstance(file, Path))


def load_config(
    config: str | Path | Mapping[str, Any], only: Sequence[MethodSpec] = (), **asked: Any
) -> Config:
    """A config from a file, a shipped config's name or a mapping.

    `only` replaces its list of methods. `asked` holds the options from the command line or from
    Python, which replace the config's keys of the same names.
    """
    asked = {key: value for key, value in as_mapping(asked, TOP_KEYS).items() if value is not None}
    command = Command(config if isinstance(config, Mapping) else find_config(config), only, asked)
    file = command.config if isinstance(command.config, Path) else None
    folder = file.parent if file else Path()
    wanted = [_method_class(each, Path()) for each in only]
    with inside(str(file or "the config")):
        top = as_mapping(read_yaml(file) if file else config, TOP_KEYS)
        top |= _paths_from(folder, top)
        if isinstance(top.get("known_labels"), str):
            top["known_labels"] = folder / Path(top["known_labels"]).expanduser()
        top |= {key: asked[key] for key in STRUCTURE_KEYS if key in asked}
        keys = top | asked
        methods = [_listed_method(item, folder) for item in as_list(top.get("methods"))]
        if wanted:
            listed = ([each for each in methods if each[0] is cls] or [(cls, {})] for cls in wanted)
            methods = [each for found in listed for each in found]
        if not methods:
            raise InputError("there are no methods; list some under `methods:`")
        parts = [_part(each, methods, top, asked) for each in list_benchmarks(top, folder, asked)]
        return _config(parts, keys, command)


def single_config(entry: Entry, keys: Mapping[str, Any]) -> Config:
    """One method on the task that `src` and `tgt` name."""
    has_source = keys.get("src") is not None or keys.get("file") is not None
    if not has_source or keys.get("tgt") is None:
        raise InputError("a run needs both --src and --tgt; see `dasuite data list` for names")
    (listed,) = list_benchmarks({}, Path(), keys)
    transfers = [with_file_options(transfer, keys) for transfer in listed.transfers]
    return _config([Part(listed.scope, transfers, [entry])], keys)


def _config(parts: list[Part], keys: Mapping[str, Any], command: Command | None = None) -> Config:
    outputs = outputs_for(keys, [entry for part in parts for entry in part.entries])
    return Config(parts, Loading.of(keys), outputs, Execution.of(keys), command)


def outputs_for(keys: Mapping[str, Any], entries: Sequence[Entry]) -> Outputs:
    """The metric is HOS by default if every method runs on an open set."""
    defaults = {"metric": "hos"} if all(entry.protocol.open_set for entry in entries) else {}
    return Outputs.of(defaults | Outputs.given(keys))


def _paths_from(folder: Path, keys: Mapping[str, Any]) -> dict[str, Path]:
    """The options that are paths, which in a config are relative to its folder."""
    options = (each for group in SWEEP_GROUPS for each in group.declared() if Path in each.kinds)
    return {
        each.name: folder / path for each in options if (path := each.convert(keys.get(each.name)))
    }


def _listed_method(item: object, folder: Path) -> ListedMethod:
    if not isinstance(item, dict):
        return _method_class(item, folder), {}
    if len(item) != 1:
        raise InputError(
            f"one item of `methods:` has the keys {', '.join(map(str, item))}; "
            "indent a method's settings further than its name"
        )
    ((name, values),) = item.items()
    with inside(str(name)):
        own = {} if values is None else as_mapping(values)
    return _method_class(name, folder), own


def _method_class(method: object, folder: Path) -> type[Method]:
    if not (isinstance(method, type) and issubclass(method, Method)):
        return find_method(str(method), folder)
    from dasuite.methods.plugins import identified

    return method if is_built_in(method) else identified(method)


def _benchmark_names(*configs: Mapping[str, Any]) -> list[str]:
    """Those that a method's settings may name, even if this sweep leaves them out."""
    items = (item for keys in configs for item in named_items(keys.get("benchmark")))
    return [*(name for name, _ in items if name), *NAMES]


def _part(
    listed: ListedBenchmark, methods: list[ListedMethod], top: dict[str, Any], asked: dict[str, Any]
) -> Part:
    """A method's own options win over the command's, then the benchmark's, then the config's."""
    keys = {**top, **listed.keys, **asked}
    transfers = [with_file_options(transfer, keys) for transfer in listed.transfers]
    check_tasks(transfers)
    # A fault in a shared option is reported here, so that no method is blamed for it.
    for limits in protocol_options(keys).get("source_per_class", []):
        listed.domains.with_canonical_limits({"source_per_class": limits}, transfers)
    shared = {name: keys.get(name) for name in Protocol.names()}
    shared["select"] = parse_rule(keys.get("select"))
    forced = {"select": asked["select"]} if "select" in asked else {}
    benchmarks = _benchmark_names(top, asked)
    entries = []
    for cls, own in methods:
        if "known_labels" in own:
            raise InputError("known_labels is for all the methods; give it at the top")
        with inside(cls.__name__.lower()):
            everywhere = entries_by_benchmark(cls, own | forced, shared, benchmarks)
            entries += _with_possible_shots(_entries_here(everywhere, listed, transfers))
    paper = listed.scope.built_in.settings if listed.scope.built_in else {}
    _refuse_repeats([entry.with_paper_settings(paper) for entry in entries])
    return Part(listed.scope, transfers, entries)


def _entries_here(
    entries: list[Entry], listed: ListedBenchmark, transfers: list[Transfer[DomainSource]]
) -> list[Entry]:
    """One method's entries for this benchmark, with their domains named as records name them.

    Where the config names no benchmark, a task may yet turn out to be in a built-in one.
    """
    names = [listed.scope.name] if listed.scope.name else ["", *NAMES]
    distinct: dict[bytes, Entry] = {}
    for entry in entries:
        if any(map(entry.runs_on, names)):
            options = listed.domains.with_canonical_limits(entry.options, transfers)
            # Listed limits are all the same if they are for another benchmark's domains.
            key = canonical(options, entry.only_on, repr(entry.given))
            distinct.setdefault(key, replace(entry, options=options))
    return list(distinct.values())


def _with_possible_shots(entries: list[Entry]) -> list[Entry]:
    """A method passes over the listed shots that it cannot take, as `adaboost` does over 0."""
    kept, skipped = [], []
    for entry in entries:
        if "shots" in entry.varied and not can_take_shots(
            entry.method.needs, entry.options["shots"]
        ):
            skipped.append((entry.label, entry.options["shots"]))
        else:
            kept.append(entry)
    for label, shots in dict.fromkeys(skipped) if kept else ():
        log.info("%s cannot run with %d shot(s), so that value is skipped for it", label, shots)
    return kept or entries


def _refuse_repeats(entries: list[Entry]) -> None:
    seen = set()
    for entry in entries:
        point = {name: settings(entry.method)[name] for name in entry.grid}
        row = canonical(
            entry.label, entry.only_on, point, entry.select, entry.protocol, entry.steps
        )
        if row in seen:
            raise InputError(
                f"the method {entry.label} is repeated; list it once, or give each a `label`"
            )
        seen.add(row)
