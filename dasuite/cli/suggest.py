"""`dasuite suggest`: the target rows that are most worth labelling by hand."""

from typing import Any

import click

from dasuite.cli import options
from dasuite.cli.console import note, running
from dasuite.spec import RUN_GROUPS, SUGGEST_KEYS


@click.command("suggest", cls=options.GroupedCommand)
@click.option(
    "--rows", type=click.IntRange(min=1), default=20, show_default=True, help="How many to pick."
)
@click.option(
    "--random",
    "at_random",
    is_flag=True,
    help="Pick them at random, to measure accuracy and not to improve it.",
)
@options.from_spec(*RUN_GROUPS, only=SUGGEST_KEYS)
def command(rows: int, at_random: bool, **keys: Any) -> None:
    """Pick target rows to label by hand.

    The rows are varied and uncertain. They go to stdout as CSV: fill in its column `label`, and
    give the file to `run` or `sweep` as --known-labels. Given --known-labels itself, this picks
    the next rows.
    """
    from dasuite.experiment.suggestion import suggest_rows
    from dasuite.report.exports import suggestions_as_csv

    with running("loop"):
        found = suggest_rows(keys, rows, at_random)
    note(found.notes)
    click.echo(suggestions_as_csv(found), nl=False)
