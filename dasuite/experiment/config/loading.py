"""The typed config that every interface builds, checked before any data is read."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from dasuite.data.benchmarks import NAMES
from dasuite.data.sources import LoadOptions
from dasuite.declarations import settings
from dasuite.errors import InputError
from dasuite.experiment.config.entries import Entry, list_entries, protocol_options
from dasuite.experiment.config.objects import with_objects_as_domains
from dasuite.experiment.config.task_list import (
    DeclaredBenchmark,
    ListedTask,
    list_tasks,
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
from dasuite.experiment.protocol import can_take_shots, protocol_of
from dasuite.experiment.records import canonical
from dasuite.experiment.rules import find_rule
from dasuite.methods.contract import Method
from dasuite.methods.registry import find_method, name_of
from dasuite.spec import SWEEP_GROUPS, Execution, Outputs, Protocol, keys_of

TOP_KEYS = ("tasks", "methods", "domains", "select", *keys_of(*SWEEP_GROUPS))
# In a config's file, these are relative to its folder. So are the paths of domains and plug-ins.
PATH_KEYS = ("file", "known_labels", "data", "weights", "predictions", "save_model", "out")

ListedMethod: TypeAlias = tuple[type[Method], dict[str, Any]]  # with the keys under it

log = logging.getLogger(__name__)


class BenchmarkPlan(NamedTuple):
    """One benchmark's tasks, and the methods as they run on it."""

    benchmark: DeclaredBenchmark
    tasks: list[ListedTask]
    entries: list[Entry]


class Command(NamedTuple):
    """An experiment as the user asked for it."""

    config: Path | Mapping[str, Any]  # its file, or the mapping that Python gave
    methods: Sequence[Any]  # those that replace the config's
    options: Mapping[str, Any]  # as typed


@dataclass(frozen=True)
class Config:
    plans: list[BenchmarkPlan]
    loading: LoadOptions
    outputs: Outputs
    execution: Execution
    command: Command
    is_single: bool = False  # one method on one task, whose errors are raised and not recorded
    with_baseline: bool = False  # a single method is run beside one that does not adapt
    # Its trials stay in this process unless `jobs` is given. Its slow notes, and the AUC of a
    # single fit, are found only when they are read.
    from_python: bool = False
    trusts_labels: bool = False  # as scikit-learn's estimators must, however the labels look

    @property
    def entries(self) -> list[Entry]:
        return [entry for plan in self.plans for entry in plan.entries]


def load_config(
    config: str | Path | Mapping[str, Any], only: Sequence[Any] = (), **options: Any
) -> Config:
    """A config from a file, a shipped config's name or a mapping.

    `only` replaces its list of methods, and `options` replace its keys of the same names.
    """
    asked = _with_rule(_keys_with_values(options), Path())
    command = Command(config if isinstance(config, Mapping) else find_config(config), only, asked)
    file = command.config if isinstance(command.config, Path) else None
    folder = file.parent if file else Path()
    wanted = [_listed_method(item, Path()) for item in as_list(only)]
    with inside(str(file)) if file else nullcontext():
        top = _with_rule(_keys_with_values(read_yaml(file) if file else config), folder)
        for key in PATH_KEYS:
            if top.get(key) and isinstance(top[key], str):
                top[key] = folder / Path(top[key]).expanduser()
        keys = top | asked
        top["domains"] = keys.get("domains")
        methods = [_listed_method(item, folder) for item in as_list(keys.get("methods"))]
        methods = [each for method in wanted for each in _as_listed(method, methods)] or methods
        if not methods:
            raise InputError("there are no methods; list some under `methods:`")
        listed = list_tasks(top, asked, folder)
        plans = [_plan(*each, methods, top, asked) for each in listed.items()]
        return Config(plans, LoadOptions.of(keys), Outputs.of(keys), Execution.of(keys), command)


def single_config(method: object, parameters: Mapping[str, Any], **options: Any) -> Config:
    """A sweep of one: one setting of one method, on the task that `src` and `tgt` name."""
    if options.get("tgt") is None:
        raise InputError("a run needs both --src and --tgt; see `dasuite data list` for names")
    config = load_config({}, [{method: parameters}], **options)
    entry, *others = config.entries
    if entry.varied:
        raise InputError(f"{entry.varied[0]} has several values; give one, or use `sweep`")
    if others:
        raise InputError("a list of values is a grid, which needs a sweep; give one value")
    return replace(config, is_single=True)


def _keys_with_values(given: object) -> dict[str, Any]:
    keys = with_objects_as_domains(as_mapping(given, TOP_KEYS))
    # An empty list of tasks must not stand for all of them.
    return {key: value for key, value in keys.items() if value is not None or key == "tasks"}


def _with_rule(keys: dict[str, Any], folder: Path) -> dict[str, Any]:
    return keys | {"select": find_rule(keys["select"], folder)} if "select" in keys else keys


def _listed_method(item: object, folder: Path) -> ListedMethod:
    """An item is a method, or a mapping of one method to its settings."""
    (method, own), *others = item.items() if isinstance(item, dict) and item else [(item, None)]
    if others:
        raise InputError(
            f"one item of `methods:` has the keys {method} and {others[0][0]}; "
            "indent a method's settings further than its name"
        )
    with inside(str(method)):
        own = _with_rule(as_mapping({} if own is None else own), folder)
    given = settings(method) if isinstance(method, Method) else {}
    return find_method(method, folder), as_mapping(given) | own


def _as_listed(wanted: ListedMethod, listed: list[ListedMethod]) -> list[ListedMethod]:
    """A method that is asked for by name alone keeps the settings that the config gives it."""
    cls, own = wanted
    return [each for each in listed if each[0] is cls and not own] or [wanted]


def _plan(
    benchmark: DeclaredBenchmark,
    tasks: list[ListedTask],
    methods: list[ListedMethod],
    top: dict[str, Any],
    asked: dict[str, Any],
) -> BenchmarkPlan:
    """A method's own options win over the command's, then the benchmark's, then the config's."""
    keys = {**top, **benchmark.keys, **asked}
    # A fault in a shared option is reported here, so that no method is blamed for it.
    shared = {name: keys.get(name) for name in (*Protocol.names(), "select")}
    protocol_options(shared)
    forced = {"select": asked["select"]} if "select" in asked else {}
    names = [benchmark.name, *(name for name, _ in named_items(top.get("benchmark"))), *NAMES]
    entries = []
    for cls, own in methods:
        if "known_labels" in own:
            raise InputError("known_labels is for all the methods; give it at the top")
        with inside(name_of(cls)):
            entries += _with_possible_shots(list_entries(cls, own | forced, shared, names))
    # Where the config names no benchmark, a task may yet turn out to be in a built-in one.
    entries = [entry for entry in entries if not benchmark.name or entry.runs_on(benchmark.name)]
    _refuse_repeats(entries, benchmark.built_in.settings if benchmark.built_in else {})
    for entry in entries:
        if limits := entry.options.get("source_per_class"):
            entry.options["source_per_class"] = benchmark.source_limits(limits, tasks)
    return BenchmarkPlan(benchmark, [with_file_options(task, keys) for task in tasks], entries)


def _with_possible_shots(entries: list[Entry]) -> list[Entry]:
    """A method passes over the listed shots that it cannot take, as `adaboost` does over 0."""
    kept, skipped = [], set()
    for entry in entries:
        if "shots" not in entry.varied or can_take_shots(entry):
            kept.append(entry)
        else:
            skipped.add(str(entry.options["shots"]))
    if kept and skipped:
        counts = " or ".join(sorted(skipped))
        log.info("%s cannot run with %s shot(s), so that is skipped for it", kept[0].label, counts)
    return kept or entries


def _refuse_repeats(entries: list[Entry], paper_settings: Mapping[str, Any]) -> None:
    seen = set()
    for entry in entries:
        label = entry.with_paper_settings(paper_settings).label
        point = {name: entry.given[name] for name in entry.grid}
        protocol = protocol_of(entry), "preprocess" in entry.options
        line = canonical(label, entry.only_on, point, str(entry.select), protocol)
        if line in seen:
            raise InputError(
                f"the method {label} is repeated; list it once, or give each a `label`"
            )
        seen.add(line)
