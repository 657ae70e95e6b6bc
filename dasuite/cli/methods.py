"""`dasuite methods`, and the options that a method's parameters become."""

import sys
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from dasuite.methods.contract import Method


@click.command("methods")
@click.argument("name", required=False)
@click.pass_context
def command(ctx: click.Context, name: str | None) -> None:
    """List the methods, or describe one."""
    from dasuite.methods.registry import BUILT_IN, find_method, name_of

    formatter = ctx.make_formatter()
    if name is None:
        from tabulate import tabulate

        methods = {each: find_method(each) for each in BUILT_IN}
        lines = [(each, _default_protocol(cls), cls.__doc__) for each, cls in methods.items()]
        click.echo(tabulate(lines, ["Method", "Protocol", "What it is"]))
        return
    options, cls = parameter_options(name), find_method(name)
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


def parameter_options(name: str) -> list[click.Option]:
    """Values stay text here: the method's declaration converts and checks them."""
    from dasuite.experiment.config.entries import check_names, show
    from dasuite.methods.parameters import declared
    from dasuite.methods.registry import find_method

    cls = find_method(name)
    check_names(cls)
    options = []
    for each in declared(cls):
        kinds = {int: "INTEGER", bool: "[true|false]", str: "TEXT"}
        options.append(
            click.Option(
                [f"--{each.name.replace('_', '-')}", f"param_{each.name}"],
                metavar=f"[{'|'.join(map(str, each.choices))}]"
                if each.choices
                else kinds.get(each.kind, "NUMBER"),
                help=f"{each.help}  [default: {show(each.default)}]".strip(),
            )
        )
    return options


def _default_protocol(cls: "type[Method]") -> str:
    needs = cls().needs
    return "few-shot" if needs.shots else "blind" if needs.target == "hidden" else "unsupervised"
