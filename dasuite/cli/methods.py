"""`dasuite methods`: the list of methods, or one method's description."""

import json
import sys
from typing import TYPE_CHECKING

import click

from dasuite.cli.options import GroupedCommand, method_options

if TYPE_CHECKING:
    from dasuite.methods.contract import Method

DESCRIPTION_COLUMNS = 72  # so that the list fits in 100


@click.command("methods")
@click.argument("name", required=False)
@click.option(
    "--format",
    "style",
    type=click.Choice(["table", "json"], case_sensitive=False),
    default="table",
    help="How to print them; json includes every parameter.  [default: table]",
)
@click.pass_context
def command(ctx: click.Context, name: str | None, style: str) -> None:
    """List the methods, or describe one."""
    from dasuite.methods.registry import BUILT_IN, find_method

    methods = [find_method(each) for each in ([name] if name else BUILT_IN)]
    if style == "json":
        click.echo(json.dumps({"methods": [*map(_description, methods)]}, indent=2))
    elif name:
        _show_one(ctx, methods[0])
    else:
        _show_list(methods)


def _show_list(methods: "list[type[Method]]") -> None:
    from tabulate import tabulate

    from dasuite.methods.registry import name_of

    lines = [(name_of(cls), _default_protocol(cls), cls.__doc__) for cls in methods]
    headings = ["Method", "Protocol", "What it is"]
    click.echo(tabulate(lines, headings, maxcolwidths=[None, None, DESCRIPTION_COLUMNS]))
    click.echo("\n`dasuite methods NAME` gives a method's equations and parameters.")


def _show_one(ctx: click.Context, cls: "type[Method]") -> None:
    from dasuite.methods.registry import name_of

    about = sys.modules[cls.__module__].__doc__ or cls.__doc__ or ""
    click.echo(f"{name_of(cls)}: {about.strip()}\n\nDefault protocol: {_default_protocol(cls)}")
    if cls.tuned:
        click.echo("Some defaults were chosen by looking at target accuracy.")
    options, formatter = method_options(cls, "\nParameters"), ctx.make_formatter()
    GroupedCommand(None, params=[*options], add_help_option=False).format_options(ctx, formatter)
    click.echo(formatter.getvalue(), nl=False)


def _description(cls: "type[Method]") -> dict[str, object]:
    """A parameter's type, bounds, choices and description are given as in JSON Schema."""
    from msgspec.json import schema

    from dasuite.declarations import declared
    from dasuite.methods.registry import name_of

    parameters = [
        {"name": each.name, "default": each.default, **schema(each.annotation)}
        for each in declared(cls)
    ]
    return {
        "name": name_of(cls),
        "description": cls.__doc__,
        "protocol": _default_protocol(cls),
        "tuned": cls.tuned,
        "parameters": parameters,
    }


def _default_protocol(cls: "type[Method]") -> str:
    needs = cls().needs
    return "few-shot" if needs.shots else "blind" if needs.target == "hidden" else "unsupervised"
