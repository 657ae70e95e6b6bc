"""`dasuite check`: results against the published figures or other results."""

from typing import Any

import click

from dasuite.cli.console import DIFFERENT, note
from dasuite.cli.options import from_spec
from dasuite.report.options import CheckOptions


@click.command("check")
@click.argument("results")
@click.option("--against", required=True, metavar="published|RESULTS", help="What to compare with.")
@from_spec(CheckOptions)
def command(results: str, against: str, **keys: Any) -> None:
    """Compare results with published or stored ones.

    Each difference is listed, and the exit status is then 3. Published figures are accuracies.
    """
    from dasuite.report.check import check

    found = check(results, against, **keys)
    note(found.notes)
    click.echo(found)
    if not found.passed:
        raise click.exceptions.Exit(DIFFERENT)
