"""A method as an experiment lists it: its settings, its grid if it has one, and its protocol."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, get_args

from dasuite.errors import InputError, unknown
from dasuite.experiment.protocols.protocol import OPTION_NAMES, Options, Protocol, split_options
from dasuite.experiment.results.records import Rule
from dasuite.methods.contract import Method
from dasuite.methods.parameters import configure, declared, find_parameter, normalise, settings
from dasuite.methods.registry import name_of

MAX_GRID_POINTS = 10_000
ENTRY_KEYS = (*OPTION_NAMES, "select", "label")
RUN_OPTIONS = ("src", "tgt", "data", "predictions", "save", "plot", "format", "help")


@dataclass(frozen=True)
class Entry:
    """One setting of one method."""

    method: Method
    options: Options
    label: str
    grid: dict[str, list[Any]] = field(default_factory=dict)
    select: Rule | None = None

    @property
    def name(self) -> str:
        return name_of(type(self.method))

    @property
    def protocol(self) -> Protocol:
        return self.options.protocol_for(self.name, self.method.needs)


def make_entries(cls: type[Method], values: Mapping[str, Any]) -> list[Entry]:
    """One entry for each point of the grid that the lists among `values` span."""
    check_names(cls)
    given, rest = split_options({normalise(key): value for key, value in values.items()})
    options, rule, label = (
        Options(**given),
        parse_rule(rest.pop("select", None)),
        rest.pop("label", None),
    )
    fixed, grid = {}, {}
    for key, value in rest.items():
        parameter = find_parameter(cls, key, also_known=ENTRY_KEYS)
        if isinstance(value, list):
            grid[parameter.name] = [parameter.convert(each) for each in value]
            if not value or len(set(map(repr, grid[parameter.name]))) < len(value):
                raise InputError(
                    f"the grid of {key} is empty or repeats a value; list each one once"
                )
        else:
            fixed[parameter.name] = parameter.convert(value)
    points = math.prod(map(len, grid.values()))
    if points > MAX_GRID_POINTS:
        raise InputError(
            f"the grid has {points:,} points and the limit is {MAX_GRID_POINTS:,}; "
            "list fewer values"
        )
    changed = [
        f"{each.name}={show(fixed[each.name])}"
        for each in declared(cls)
        if fixed.get(each.name, each.default) != each.default
    ]
    label = " ".join([name_of(cls), *changed]) if label is None else str(label)
    methods = [
        configure(cls, fixed | dict(zip(grid, point, strict=True)))
        for point in product(*grid.values())
    ]
    return [Entry(method, options, label, grid, rule if grid else None) for method in methods]


def single_entry(method: Method | type[Method], values: Mapping[str, Any]) -> Entry:
    """The entry for one run, from a class or from an instance whose settings `values` override."""
    if isinstance(method, Method):
        method, values = (
            type(method),
            settings(method) | {normalise(k): v for k, v in values.items()},
        )
    entry, *others = make_entries(method, values)
    if others:
        raise InputError("a list of values is a grid, which needs a sweep; give one value")
    return entry


def check_names(cls: type[Method]) -> None:
    """A parameter cannot share its name with an option of the experiment."""
    for parameter in declared(cls):
        if parameter.name in (*ENTRY_KEYS, *RUN_OPTIONS):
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
