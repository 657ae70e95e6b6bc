"""A config's benchmarks: built-in ones and its own, each with its tasks."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dasuite.data.benchmarks import NAMES, find_benchmark
from dasuite.data.sources import DomainSource
from dasuite.errors import InputError, unknown
from dasuite.experiment.config.domains import ALL, Domains
from dasuite.experiment.config.yaml_file import as_list, as_mapping, inside, named_items
from dasuite.experiment.protocols.membership import Scope
from dasuite.experiment.protocols.protocol import OPTION_NAMES
from dasuite.experiment.protocols.transfers import Transfer
from dasuite.methods.parameters import normalise

BENCHMARK_KEYS = ("domains", "tasks", *OPTION_NAMES)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listed:
    """One benchmark as a config lists it."""

    scope: Scope
    domains: Domains
    keys: Mapping[str, Any] = field(default_factory=dict)  # its own tasks and options
    transfers: list[Transfer[DomainSource]] = field(default_factory=list)


def list_benchmarks(top: Mapping[str, Any], folder: Path, asked: Mapping[str, Any]) -> list[Listed]:
    """`asked` holds the keys from the command line, which replace the config's `top` ones."""
    shared = Domains(folder).declaring(top.get("domains"))
    listed = [_declared(name, value, shared) for name, value in named_items(top.get("benchmark"))]
    if chosen := as_list(asked.get("benchmark")):
        listed = [_chosen(name, value, listed, shared) for name, value in named_items(chosen)]
    if len({normalise(each.scope.name) for each in listed}) < len(listed):
        raise InputError("a benchmark is repeated; list each one once")

    if any(keys.get("src") or keys.get("tgt") for keys in (asked, top)):
        return [_one_task(listed, shared, top, asked)]
    if not listed:
        listed = [Listed(Scope(), shared)]
    elif len(listed) == 1 and not chosen and not listed[0].domains.own:
        listed = [replace(listed[0], domains=listed[0].domains.declaring(top.get("domains")))]
    tasks = as_list(top.get("tasks", ALL))
    if len(listed) == 1 and not chosen:
        return [_with_tasks(listed[0], tasks)]
    return _share_out(tasks, listed, strict=not chosen)


def _declared(name: str | None, value: Any, shared: Domains) -> Listed:
    if name is None:
        name, value = str(value), None
    with inside(f"benchmark {name}"):
        keys = {} if value is None else as_mapping(value, BENCHMARK_KEYS)
        if "domains" in keys and normalise(name) not in map(normalise, NAMES):
            return Listed(Scope(own_name=name), shared.declaring(keys["domains"]), keys)
    benchmark = find_benchmark(name)
    domains = Domains(shared.folder, benchmark).declaring(keys.get("domains"))
    return Listed(Scope(built_in=benchmark), domains, keys)


def _chosen(name: str | None, value: Any, listed: list[Listed], shared: Domains) -> Listed:
    """The config's benchmark of that name, or else a built-in one."""
    by_name = {normalise(each.scope.name): each for each in listed}
    if name is None and normalise(value) in by_name:
        return by_name[normalise(value)]
    try:
        return _declared(name, value, shared)
    except InputError:
        if name is None:
            raise unknown(
                "benchmark", value, [*(each.scope.name for each in listed), *NAMES]
            ) from None
        raise


def _one_task(
    listed: list[Listed], shared: Domains, top: Mapping[str, Any], asked: Mapping[str, Any]
) -> Listed:
    """`src` and `tgt` replace the config's tasks, and so also the benchmarks that it lists."""
    from_command = bool(asked.get("src") or asked.get("tgt"))
    if from_command and not asked.get("benchmark"):
        listed = []
    if len(listed) > 1:
        raise InputError("--src and --tgt make one task; give at most one benchmark with them")
    one = listed[0] if listed else Listed(Scope(), shared)
    keys = asked if from_command else top
    here = replace(one.domains, folder=Path()) if from_command else one.domains
    return replace(one, transfers=[here.between(keys.get("src"), keys.get("tgt"))])


def _with_tasks(listed: Listed, tasks: list[Any]) -> Listed:
    tasks = as_list(listed.keys.get("tasks", tasks))
    return replace(listed, transfers=[t for task in tasks for t in listed.domains.transfers(task)])


def _share_out(tasks: list[Any], listed: list[Listed], strict: bool) -> list[Listed]:
    """Each benchmark takes the tasks among its own domains; one that is left none, all its own."""
    taken = [[task for task in tasks if _is_among(task, each.domains)] for each in listed]
    for task in tasks if strict else ():
        if not any(task in own for own in taken):
            listed[0].domains.transfers(task)  # a misspelt name says so itself
            raise InputError(f"the task {task} is in none of the benchmarks; list its benchmark")
    for each, own in zip(listed, taken, strict=True):
        if not own and "tasks" not in each.keys:
            log.info("the config names no task of %s, so all of them are run", each.scope.name)
    return [_with_tasks(each, own or [ALL]) for each, own in zip(listed, taken, strict=True)]


def _is_among(task: object, domains: Domains) -> bool:
    try:
        transfers = domains.transfers(task)
    except InputError:
        return False
    return all(domains.holds(source) for transfer in transfers for source in transfer.domains)
