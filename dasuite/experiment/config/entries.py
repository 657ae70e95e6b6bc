"""A method as an experiment lists it: its settings, its grid if it has one, and its protocol."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, get_args

from dasuite.declarations import configure, declared, find_parameter, normalise, settings, show
from dasuite.errors import InputError, unknown
from dasuite.experiment.protocol import protocol_for, protocol_options
from dasuite.experiment.records import Rule
from dasuite.methods.contract import Method
from dasuite.methods.registry import is_built_in, name_of
from dasuite.spec import Protocol, refuse_lists

MAX_GRID_POINTS = 10_000
ENTRY_KEYS = (*Protocol.names(), "select", "label", "latex", "per_benchmark")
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
    not_on: frozenset[str] = frozenset()  # the benchmarks that have entries of their own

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
            if each.name in self.given.keys() - self.grid.keys()
            and self.given[each.name] != self.paper.get(each.name, each.default)
        )
        return " ".join([self.name, *changed])

    @property
    def protocol(self) -> Protocol:
        return protocol_for(self.name, self.method.needs, self.options)

    @property
    def steps(self) -> tuple[str, ...] | None:
        """The preprocessing, or None if the task's default applies."""
        return self.options.get("preprocess", () if self.method.needs.pixels else None)

    def with_paper_settings(self, paper_settings: Mapping[str, Mapping[str, Any]]) -> "Entry":
        """This entry, with a benchmark's settings for any parameter that the user did not set."""
        cls = type(self.method)
        if not is_built_in(cls) or not (paper := paper_settings.get(self.name)):
            return self
        return replace(self, method=configure(cls, {**paper, **self.given}), paper=paper)


def make_entries(
    cls: type[Method], own: Mapping[str, Any], shared: Mapping[str, Any] | None = None
) -> list[Entry]:
    """An entry for each point of a method's grid, at each listed value of the protocol.

    `own` holds what is written under the method; a list there is one axis of the grid. `shared`
    holds the experiment's options, which apply unless `own` sets them too.
    """
    check_parameter_names(cls)
    keys, values = split_keys(cls, own, ENTRY_KEYS)
    keys = {**(shared or {}), **keys}
    if "per_benchmark" in keys:
        raise InputError("per_benchmark is for a method in a sweep's config; leave it out here")
    options = protocol_options(keys)
    fixed, grid = {}, {}
    for key, value in values.items():
        parameter = find_parameter(cls, key, also_known=ENTRY_KEYS)
        if isinstance(value, list):
            grid[parameter.name] = [parameter.convert(each) for each in value]
            if not value or len(set(map(repr, grid[parameter.name]))) < len(value):
                raise InputError(
                    f"the grid of {key} is empty or repeats a value; list each one once"
                )
        else:
            fixed[parameter.name] = parameter.convert(value)
    count = math.prod(map(len, [*grid.values(), *options.values()]))
    if count > MAX_GRID_POINTS:
        raise InputError(
            f"the grid has {count:,} points and the limit is {MAX_GRID_POINTS:,}; list fewer values"
        )
    rule = parse_rule(keys.get("select"))
    return [
        Entry(
            method=configure(cls, fixed | point),
            options=protocol,
            given=fixed | point,
            grid=grid,
            select=rule if grid or rule == "consensus" else None,
            own_label=None if keys.get("label") is None else str(keys["label"]),
            latex=str(keys.get("latex") or ""),
            varied=tuple(name for name, listed in options.items() if len(listed) > 1),
        )
        for protocol, point in product(_combinations(options), _combinations(grid))
    ]


def _combinations(listed: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(listed, values, strict=True)) for values in product(*listed.values())]


def single_entry(
    method: Method | type[Method],
    own: Mapping[str, Any],
    shared: Mapping[str, Any] | None = None,
) -> Entry:
    """The entry for one run, from a class or from an instance whose settings `own` overrides."""
    if isinstance(method, Method):
        method, own = type(method), settings(method) | {normalise(k): v for k, v in own.items()}
    entry, *others = make_entries(method, own, shared)
    refuse_lists(entry.varied)
    if others:
        raise InputError("a list of values is a grid, which needs a sweep; give one value")
    return entry


def split_keys(
    cls: type[Method], values: Mapping[str, Any], options: Collection[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Divide `values` into `options` and the rest. A method's parameter hides such an option."""
    names = set(options) - {normalise(each.name) for each in declared(cls)}
    plain = {normalise(key): value for key, value in values.items()}
    return (
        {key: value for key, value in plain.items() if key in names},
        {key: value for key, value in plain.items() if key not in names},
    )


def check_parameter_names(cls: type[Method]) -> None:
    for parameter in declared(cls):
        if parameter.name in RESERVED:
            hint = " and use task.seed" if parameter.name == "seed" else ""
            raise InputError(
                f"{cls.__name__}: '{parameter.name}' is the name of an option; "
                f"rename the parameter{hint}"
            )


def parse_rule(value: object) -> Rule | None:
    rules: dict[str, Rule | None] = {normalise(rule): rule for rule in (*get_args(Rule), None)}
    if normalise(value) not in rules:
        raise unknown("select rule", value, get_args(Rule))
    return rules[normalise(value)]
