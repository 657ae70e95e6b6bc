"""Command-line options made from declarations, and help that groups them by subject."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import click

from dasuite.declarations import Parameter, declared, show
from dasuite.spec import SIDE_PREFIXES, Options

if TYPE_CHECKING:
    from dasuite.methods.contract import Method

METAVARS = {int: "INTEGER", bool: "[true|false]", str: "TEXT"}
PARAMETER_PREFIX = "param_"  # Keeps a method's parameters apart from options of the same name.

Callback = TypeVar("Callback", bound=Callable[..., Any])


class HeadedOption(click.Option):
    def __init__(self, *args: Any, heading: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.heading = heading


class GroupedCommand(click.Command):
    """Its help lists the most used options, and then each other one under its heading."""

    most_used: tuple[str, ...] = ()

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[Any]] = defaultdict(list)
        for each in sorted(self.get_params(ctx), key=lambda each: each.name not in self.most_used):
            if isinstance(each, click.Option):
                usual = getattr(each, "heading", "Options")
                heading = "Most used" if each.name in self.most_used else usual
                sections[heading].append(each.get_help_record(ctx))
        for heading, lines in sections.items():
            with formatter.section(heading):
                formatter.write_dl(lines)


def from_spec(
    *groups: type[Options], only: tuple[str, ...] | None = None
) -> Callable[[Callback], Callback]:
    """Give a command the options of these groups, or `only` some of them.

    The command gets None for one that was not typed, and text for the others. `Options.of` converts
    that text, as it does for YAML and Python.
    """

    def decorate(command: Callback) -> Callback:
        for group in reversed(groups):
            for name, settings in reversed(dict(_click_settings(group)).items()):
                if only is None or name in only:
                    click.option(_flag(name), cls=HeadedOption, **settings)(command)
        return command

    return decorate


def _click_settings(group: type[Options]) -> Iterator[tuple[str, dict[str, Any]]]:
    for each in group.declared():
        settings: dict[str, Any] = {"heading": group.heading, "help": each.help}
        if each.default:
            settings["help"] += f"  [default: {each.default}]"
        if each.details.get("varies"):
            settings["help"] += " A sweep may have several, with commas."
        if each.kind is bool:
            settings |= {"is_flag": True, "default": None}
        else:
            settings["metavar"] = _metavar(each)
        if each.is_words:
            settings |= {"multiple": True, "callback": _joined}
        elif each.details.get("repeatable"):
            settings |= {"multiple": True, "callback": lambda ctx, param, typed: typed or None}
        if each.details.get("per_side"):
            for side, prefix in SIDE_PREFIXES.items():
                yield prefix + each.name, settings | {"help": each.help.format(side=side)}
        else:
            yield each.name, settings


def _joined(ctx: click.Context, param: click.Parameter, typed: tuple[str, ...]) -> str | None:
    return ",".join(typed) if typed else None


def method_options(method: "type[Method]", heading: str) -> list[click.Option]:
    """An option for each of a method's parameters."""
    return [
        HeadedOption(
            [_flag(each.name), PARAMETER_PREFIX + each.name],
            heading=heading,
            metavar=_metavar(each),
            help=f"{each.help}  [default: {show(each.default)}]".strip(),
        )
        for each in declared(method)
    ]


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _metavar(parameter: Parameter) -> str:
    if parameter.choices:
        return f"[{'|'.join(map(str, parameter.choices)).replace('_', '-')}]"
    if suffixes := parameter.details.get("suffixes"):
        return "|".join(f"FILE{suffix}" for suffix in suffixes)
    return str(parameter.details.get("metavar") or METAVARS.get(parameter.kind, "NUMBER"))
