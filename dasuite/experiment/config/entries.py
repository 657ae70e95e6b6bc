"""A method as an experiment lists it: its settings, its grid if it has one, and its protocol."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from dasuite.data.preprocessing import parse_steps
from dasuite.declarations import (
    as_words,
    configure,
    declared,
    find_parameter,
    is_list,
    normalise,
    show,
)
from dasuite.errors import InputError, unknown
from dasuite.experiment.config.yaml_file import as_mapping, inside
from dasuite.experiment.records import RULES_ACROSS_METHODS
from dasuite.experiment.rules import Rule
from dasuite.methods.contract import Method
from dasuite.methods.registry import is_built_in, name_of
from dasuite.spec import Protocol

MAX_GRID_POINTS = 10_000
# These make the method one line of a table, whatever the benchmark.
SAME_EVERYWHERE = ("label", "latex", "select", "per_benchmark")
ENTRY_KEYS = (*Protocol.names(), *SAME_EVERYWHERE)
# No parameter may have one of these names. A parameter named like any other option hides it.
RESERVED = (
    *("preprocess", "source_per_class", "shots", "blind", "trials", "seed", "select", "label"),
    *("src", "tgt", "data", "predictions", "save", "plot", "format", "help"),
)


@dataclass(frozen=True)
class Entry:
    """One setting of one method."""

    method: Method
    options: dict[str, Any]  # the protocol's options that the user set
    given: dict[str, Any] = field(default_factory=dict)  # the settings that the user chose
    grid: dict[str, list[Any]] = field(default_factory=dict)
    select: Rule | None = None
    own_label: str | None = None
    latex: str = ""
    paper: Mapping[str, Any] = field(default_factory=dict)  # the benchmark's defaults for it
    varied: tuple[str, ...] = ()  # the options of which the user listed several values
    per_benchmark: tuple[str, ...] = ()  # the parameters that some benchmark has its own value of
    only_on: str = ""  # the benchmark whose own settings it has
    not_on: Collection[str] = ()  # the benchmarks that have entries of their own

    def runs_on(self, benchmark: str) -> bool:
        name = normalise(benchmark)
        return name == self.only_on if self.only_on else name not in self.not_on

    @property
    def name(self) -> str:
        return name_of(type(self.method))

    @property
    def label(self) -> str:
        """The user's label, or else the method's name with any settings that are not defaults."""
        if self.own_label is not None:
            return self.own_label
        changed = (
            f"{each.name}={show(self.given[each.name])}"
            for each in declared(type(self.method))
            if each.name in self.given.keys() - {*self.grid, *self.per_benchmark}
            and self.given[each.name] != self.paper.get(each.name, each.default)
        )
        return " ".join([self.name, *changed])

    def with_paper_settings(self, paper_settings: Mapping[str, Mapping[str, Any]]) -> "Entry":
        """This entry, with a benchmark's settings for any parameter that the user did not set."""
        cls = type(self.method)
        paper = paper_settings.get(self.name, {}) if is_built_in(cls) else {}
        return replace(self, method=configure(cls, {**paper, **self.given}), paper=paper)


def list_entries(
    cls: type[Method],
    own: Mapping[str, Any],
    shared: Mapping[str, Any],
    benchmarks: Collection[str],
) -> list[Entry]:
    """A method's entries, with those for each of the `benchmarks` on which it has other settings.

    `own` holds what is written under the method. `shared` holds the experiment's options, which
    apply unless `own` sets them too.
    """
    check_parameter_names(cls)
    usual = _grid(cls, own, shared)
    changes = as_mapping(own.get("per_benchmark") or {})
    entries, changed_keys = [replace(entry, not_on=changes) for entry in usual], set[str]()
    for name, changed in changes.items():
        if name not in map(normalise, benchmarks):
            raise InputError(f"per_benchmark: {unknown('benchmark', name, benchmarks)}")
        with inside(f"per_benchmark: {name}"):
            changed = as_mapping(changed)
            if fixed := changed.keys() & {*SAME_EVERYWHERE, "known_labels"}:
                raise InputError(f"{min(fixed)} cannot differ between benchmarks; give it outside")
            entries += [replace(e, only_on=name) for e in _grid(cls, {**own, **changed}, shared)]
        changed_keys |= changed.keys()
    if not changes:
        return entries

    # The method is one line of the summary, so it has one label and one rule everywhere.
    differing = tuple(each.name for each in declared(cls) if normalise(each.name) in changed_keys)
    label = replace(usual[0], per_benchmark=differing).label
    rule = next((entry.select for entry in entries if entry.select), None)
    return [replace(e, own_label=label, select=rule, per_benchmark=differing) for e in entries]


def _grid(cls: type[Method], own: Mapping[str, Any], shared: Mapping[str, Any]) -> list[Entry]:
    """An entry for each point of the method's grid, at each listed value of the protocol."""
    keys, values = split_keys(cls, own, ENTRY_KEYS)
    keys = {**shared, **keys}
    options, settings, grid = protocol_options(keys), {}, {}
    for key, value in values.items():
        parameter = find_parameter(cls, key, also_known=ENTRY_KEYS)
        settings[parameter.name] = parameter.convert_each(value if is_list(value) else [value])
        if is_list(value):
            grid[parameter.name] = settings[parameter.name]
    count = math.prod(map(len, [*grid.values(), *options.values()]))
    if count > MAX_GRID_POINTS:
        raise InputError(
            f"the grid has {count:,} points and the limit is {MAX_GRID_POINTS:,}; list fewer values"
        )
    rule = keys.get("select")
    return [
        Entry(
            method=configure(cls, point),
            options=dict(protocol),
            given=point,
            grid=grid,
            select=rule if grid or str(rule) in RULES_ACROSS_METHODS else None,
            own_label=None if keys.get("label") is None else str(keys["label"]),
            latex=str(keys.get("latex") or ""),
            varied=tuple(name for name, listed in options.items() if len(listed) > 1),
        )
        for protocol, point in product(_combinations(options), _combinations(settings))
    ]


def protocol_options(keys: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The values of each of the protocol's options that is set in `keys`, checked and converted."""
    options = {}
    for each in Protocol.declared():
        if (value := keys.get(each.name)) is None:
            continue
        if each.details.get("varies") and isinstance(value, str):
            value = as_words(value)
        has_several = each.details.get("varies") and is_list(value)
        options[each.name] = each.convert_each(value if has_several else [value])
    if "preprocess" in options:
        options["preprocess"] = list(map(parse_steps, options["preprocess"]))
    return options


def _combinations(listed: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(listed, values, strict=True)) for values in product(*listed.values())]


def split_keys(
    cls: type[Method], values: Mapping[str, Any], options: Collection[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Divide `values` into `options` and the rest. A method's parameter hides such an option."""
    names = set(options) - {normalise(each.name) for each in declared(cls)}
    rest = as_mapping(values)
    return {name: rest.pop(name) for name in names & rest.keys()}, rest


def check_parameter_names(cls: type[Method]) -> None:
    for parameter in declared(cls):
        if parameter.name in RESERVED:
            hint = " and use task.seed" if parameter.name == "seed" else ""
            raise InputError(
                f"{cls.__name__}: '{parameter.name}' is the name of an option; "
                f"rename the parameter{hint}"
            )
