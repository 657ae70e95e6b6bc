"""The options that choose tables and their precision, which several commands share."""

from functools import partial

import click

from dasuite.cli.options import HeadedOption, choice
from dasuite.spec import Outputs

KINDS = ("results", "summary", "ranks", "settings", "iterations", "runtime", "classes", "distances")

_option = partial(click.option, cls=HeadedOption, heading=Outputs.heading)

kinds_option = _option(
    "--table",
    "kinds",
    multiple=True,
    type=choice(*KINDS),
    metavar="KIND",
    help=f"Print only this kind of table; repeatable. The kinds are {', '.join(KINDS)}.",
)
iterations_option = _option(
    "--iterations", is_flag=True, help="Add the tables of accuracy per iteration."
)
decimals_option = _option(
    "--decimals",
    type=click.IntRange(0, 6),
    metavar="N",
    help="Decimal places of the figures in tables.  [default: 2]",
)
