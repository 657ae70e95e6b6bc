"""A method as an experiment lists it: its settings, its grid if it has one, and its protocol."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, get_args

from dasuite.declarations import configure, declared, find_parameter, normalise, settings
from dasuite.errors import InputError, unknown
from dasuite.experiment.protocols.protocol import OPTION_NAMES, Options, Protocol
from dasuite.experiment.results.records import Rule
from dasuite.methods.contract import Method
from dasuite.methods.registry import is_built_in, name_of

MAX_GRID_POINTS = 10_000
ENTRY_KEYS = (*OPTION_NAMES, "select", "label", "latex")
# No parameter may have one of these names. One named like any other option takes its place.
RESERVED = (
    *("preprocess", "source_per_class", "shots", "blind", "trials", "seed", "select", "label"),
    *("src", "tgt", "data", "predictions", "save", "plot", "format", "help"),
)


@dataclass(frozen=True)
class Entry:
    """One setting of one method."""

    method: Method
    options: Options
    given: dict[str, Any] = field(default_factory=dict)  # the settings that the user chose
    grid: dict[str, list[Any]] = field(default_factory=dict)
    select: Rule | None = None
    own_label: str | None = None
    latex: str = ""
    paper: Mapping[str, Any] = field(default_factory=dict)  # the benchmark's defaults for it

    @property
    def name(self) -> str:
        return name_of(type(self.method))

    @property
    def label(self) -> str:
        """The user's own, or else the name with the settings that are not the defaults."""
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
        return self.options.protocol_for(self.name, self.method.needs)

    def under(self, paper_settings: Mapping[str, Mapping[str, Any]]) -> "Entry":
        """With a benchmark's settings for the method in place of those that were not given."""
        cls = type(self.method)
        if not is_built_in(cls) or not (paper := paper_settings.get(self.name)):
            return self
        return replace(self, method=configure(cls, {**paper, **self.given}), paper=paper)


def make_entries(
    cls: type[Method], own: Mapping[str, Any], shared: Mapping[str, Any] | None = None
) -> list[Entry]:
    """One entry for each point of the grid that the lists among its `own` values span.

    `shared` holds the options that apply unless it has its own.
    """
    check_names(cls)
    keys, values = split_keys(cls, own, ENTRY_KEYS)
    keys = {**(shared or {}), **keys}
    options = Options(**{key: keys[key] for key in OPTION_NAMES if keys.get(key) is not None})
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
    count = math.prod(map(len, grid.values()))
    if count > MAX_GRID_POINTS:
        raise InputError(
            f"the grid has {count:,} points and the limit is {MAX_GRID_POINTS:,}; list fewer values"
        )
    rule = parse_rule(keys.get("select"))
    points = (fixed | dict(zip(grid, point, strict=True)) for point in product(*grid.values()))
    return [
        Entry(
            method=configure(cls, given),
            options=options,
            given=given,
            grid=grid,
            select=rule if grid or rule == "consensus" else None,
            own_label=None if keys.get("label") is None else str(keys["label"]),
            latex=str(keys.get("latex") or ""),
        )
        for given in points
    ]


def single_entry(
    method: Method | type[Method],
    own: Mapping[str, Any],
    shared: Mapping[str, Any] | None = None,
) -> Entry:
    """The entry for one run, from a class or from an instance whose settings `own` overrides."""
    if isinstance(method, Method):
        method, own = type(method), settings(method) | {normalise(k): v for k, v in own.items()}
    entry, *others = make_entries(method, own, shared)
    if others:
        raise InputError("a list of values is a grid, which needs a sweep; give one value")
    return entry


def split_keys(
    cls: type[Method], values: Mapping[str, Any], options: Collection[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The `options` among `values`, and the rest. A parameter of that name is not an option."""
    names = set(options) - {normalise(each.name) for each in declared(cls)}
    plain = {normalise(key): value for key, value in values.items()}
    return (
        {key: value for key, value in plain.items() if key in names},
        {key: value for key, value in plain.items() if key not in names},
    )


def check_names(cls: type[Method]) -> None:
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


def show(value: object) -> str:
    """A parameter's value as it is typed in YAML."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return (
        "auto" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    )
