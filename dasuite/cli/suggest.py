"""`dasuite suggest`: the target rows that are most worth labelling by hand."""

from typing import Any

import click

from dasuite.cli import options
from dasuite.cli.console import note, working
from dasuite.cli.run import blaming
from dasuite.spec import Domains, FileOptions, LoadingOptions, Protocol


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
@options.from_spec(Domains, FileOptions)
@options.from_spec(LoadingOptions, only=("data", "backbone", "weights", "device"))
@options.from_spec(Protocol, only=("preprocess", "known_labels", "seed"))
def command(rows: int, at_random: bool, **keys: Any) -> None:
    """Pick target rows to label by hand.

    The rows are varied and uncertain. They go to stdout as CSV: fill in its column `label`, and
    give the file to `run` or `sweep` as --known-labels. Given --known-labels itself, this picks
    the next rows.
    """
    from dasuite.experiment.config.sweep_config import single_config
    from dasuite.experiment.suggestion import advising_entry, suggest_rows
    from dasuite.report.exports import suggestions_as_csv

    with working():
        entry = advising_entry(keys)
        config = single_config(entry, keys)
        with blaming(entry.name):
            found = suggest_rows(config.load_only_task(), entry, config.loading, rows, at_random)
    note(found.notes)
    click.echo(suggestions_as_csv(found), nl=False)
