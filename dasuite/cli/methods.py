"""`dasuite methods`: the list of methods, or one method's description."""

import json
import sys
from typing import TYPE_CHECKING

import click

from dasuite.cli.options import choice, method_options

if TYPE_CHECKING:
    from dasuite.methods.contract import Method

COLUMNS = 100  # that a listing fits in


@click.command("methods")
@click.argument("name", required=False)
@click.option(
    "--format",
    "style",
    type=choice("table", "json"),
    default="table",
    help="How to print them; json includes every parameter.  [default: table]",
)
@click.pass_context
def command(ctx: click.Context, name: str | None, style: str) -> None:
    """List the methods, or describe one."""
    from dasuite.methods.registry import BUILT_IN, find_method, name_of

    if style == "json":
        found = [_description(find_method(each)) for each in ([name] if name else BUILT_IN)]
        click.echo(json.dumps({"methods": found}, indent=2))
        return
    formatter = ctx.make_formatter()
    if name is None:
        from tabulate import tabulate

        methods = {each: find_method(each) for each in BUILT_IN}
        lines = [(each, _default_protocol(cls), cls.__doc__ or "") for each, cls in methods.items()]
        # A gap of two spaces follows each of the first two columns.
        room = COLUMNS - sum(2 + max(len(line[column]) for line in lines) for column in (0, 1))
        headings = ["Method", "Protocol", "What it is"]
        click.echo(tabulate(lines, headings, maxcolwidths=[None, None, room]))
        click.echo("\n`dasuite methods NAME` gives a method's equations and parameters.")
        return
    cls = find_method(name)
    options = method_options(cls, "Parameters")
    about = sys.modules[cls.__module__].__doc__ or cls.__doc__ or ""
    click.echo(f"{name_of(cls)}: {about.strip()}\n\nDefault protocol: {_default_protocol(cls)}")
    if cls.tuned:
        click.echo("Some defaults were chosen by looking at target accuracy.")
    if options:
        with formatter.section("\nParameters"):
            formatter.write_dl(
                [line for option in options if (line := option.get_help_record(ctx))]
            )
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
