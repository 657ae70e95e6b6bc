"""An experiment's config: its benchmarks, tasks and methods, checked before any data is read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from dasuite.data.sources import DomainSource, Loading
from dasuite.declarations import settings
from dasuite.errors import InputError
from dasuite.experiment.config.entries import Entry, make_entries, parse_rule
from dasuite.experiment.config.task_list import (
    COLUMN_KEYS,
    Listed,
    check_tasks,
    list_benchmarks,
    with_columns,
)
from dasuite.experiment.config.yaml_file import as_list, as_mapping, find_config, inside, read_yaml
from dasuite.experiment.outputs import OUTPUT_KEYS, Outputs, protect
from dasuite.experiment.protocols.protocol import OPTION_NAMES, Options
from dasuite.experiment.protocols.tasks import Scope, Transfer, with_images
from dasuite.experiment.results.records import canonical
from dasuite.methods.contract import Method
from dasuite.methods.registry import MethodSpec, find_method, is_built_in

LOADING_KEYS = ("data", "backbone", "weights", "device")
TASK_KEYS = ("benchmark", "src", "tgt", *COLUMN_KEYS)
TOP_KEYS = (
    *("tasks", "methods", "domains", "select"),
    *(*TASK_KEYS, *LOADING_KEYS, *OPTION_NAMES, *OUTPUT_KEYS),
)
PATH_KEYS = ("data", "weights", "predictions", "save_model")

ListedMethod: TypeAlias = tuple[type[Method], dict[str, Any]]  # with its own keys


@dataclass(frozen=True)
class Part:
    """One benchmark's tasks, and the methods as they run on it."""

    scope: Scope
    transfers: list[Transfer[DomainSource]]
    entries: list[Entry]


@dataclass(frozen=True)
class Config:
    parts: list[Part]
    loading: Loading
    outputs: Outputs
    file: Path | None = None

    def check_outputs(self, *others: Path | None) -> None:
        """Refuse outputs that cannot be made, or that would overwrite what is read."""
        self.outputs.check(entry.method for part in self.parts for entry in part.entries)
        protect(self._inputs(), [*self.outputs.files, *others])

    def _inputs(self) -> Iterator[Path]:
        transfers = (with_images(t, self.loading) for part in self.parts for t in part.transfers)
        sources = dict.fromkeys(source for transfer in transfers for source in transfer.domains)
        yield from (path for source in sources for path in source.inputs(self.loading))
        yield from filter(None, (self.file, self.loading.weights))


def load_config(
    config: str | Path | Mapping[str, Any], only: Sequence[MethodSpec] = (), **asked: Any
) -> Config:
    """From a file, a shipped config's name or a mapping.

    `only` replaces its list of methods, and the keys that are `asked` for replace its own.
    """
    asked = {k: v for k, v in as_mapping(asked, TOP_KEYS).items() if v is not None and v != ()}
    file = None if isinstance(config, Mapping) else find_config(config)
    folder = file.parent if file else Path()
    wanted = [_find(each, Path()) for each in only]
    with inside(str(file or "the config")):
        top = as_mapping(read_yaml(file) if file else config, TOP_KEYS)
        top |= {
            key: folder / Path(top[key]).expanduser() for key in PATH_KEYS if _is_text(top, key)
        }
        top |= {key: asked[key] for key in ("tasks", "methods", "domains") if key in asked}
        keys = top | asked
        methods = [_method(item, folder) for item in as_list(top.get("methods"))]
        if wanted:
            listed = ([each for each in methods if each[0] is cls] or [(cls, {})] for cls in wanted)
            methods = [each for found in listed for each in found]
        if not methods:
            raise InputError("there are no methods; list some under `methods:`")
        parts = [_part(each, methods, top, asked) for each in list_benchmarks(top, folder, asked)]
        return Config(parts, loading_of(keys), Outputs.of(keys), file)


def single_config(entry: Entry, keys: Mapping[str, Any]) -> Config:
    """One method on the task that `src` and `tgt` name."""
    (listed,) = list_benchmarks({}, Path(), keys)
    transfers = [with_columns(transfer, keys) for transfer in listed.transfers]
    return Config([Part(listed.scope, transfers, [entry])], loading_of(keys), Outputs.of(keys))


def loading_of(keys: Mapping[str, Any]) -> Loading:
    data, weights = (Path(keys[key]) if keys.get(key) else None for key in ("data", "weights"))
    backbone, device = (str(keys[key]) if keys.get(key) else None for key in ("backbone", "device"))
    return Loading(data, backbone, weights, device)


def _is_text(keys: Mapping[str, Any], key: str) -> bool:
    if not isinstance(keys.get(key), str | Path | None):
        raise InputError(f"{key} is {keys[key]!r:.60}; give one path")
    return bool(keys.get(key))


def _method(item: object, folder: Path) -> ListedMethod:
    if not isinstance(item, dict):
        return _find(item, folder), {}
    if len(item) != 1:
        raise InputError(
            f"one item of `methods:` has the keys {', '.join(map(str, item))}; "
            "indent a method's settings further than its name"
        )
    ((name, values),) = item.items()
    with inside(str(name)):
        own = {} if values is None else as_mapping(values)
    return _find(name, folder), own


def _find(method: object, folder: Path) -> type[Method]:
    if not (isinstance(method, type) and issubclass(method, Method)):
        return find_method(str(method), folder)
    from dasuite.methods.plugins import identified

    return method if is_built_in(method) else identified(method)


def _part(
    listed: Listed, methods: list[ListedMethod], top: dict[str, Any], asked: dict[str, Any]
) -> Part:
    """An option is the method's own, or else the command's, the benchmark's or the config's."""
    keys = {**top, **listed.keys, **asked}
    transfers = [with_columns(transfer, keys) for transfer in listed.transfers]
    check_tasks(transfers)
    options = {key: keys[key] for key in OPTION_NAMES if keys.get(key) is not None}
    Options(**options)  # so that a fault here is not blamed on a method
    shared = listed.domains.with_canonical_limits(options, transfers)
    shared = shared | {"select": parse_rule(keys.get("select"))}
    entries = []
    for cls, own in methods:
        own = own | ({"select": asked["select"]} if "select" in asked else {})
        with inside(cls.__name__.lower()):
            entries += make_entries(
                cls, listed.domains.with_canonical_limits(own, transfers), shared
            )
    paper = listed.scope.built_in.settings if listed.scope.built_in else {}
    refuse_repeats([entry.under(paper) for entry in entries])
    return Part(listed.scope, transfers, entries)


def refuse_repeats(entries: list[Entry]) -> None:
    seen = set()
    for entry in entries:
        point = {name: settings(entry.method)[name] for name in entry.grid}
        row = canonical(entry.label, point, entry.select, entry.protocol, entry.options.steps)
        if row in seen:
            raise InputError(
                f"the method {entry.label} is repeated; list it once, or give each a `label`"
            )
        seen.add(row)
