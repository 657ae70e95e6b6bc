"""`dasuite report`: tables and figures from stored results."""

from typing import Any

import click

from dasuite.cli.options import from_spec
from dasuite.report.options import ReportOptions


@click.command("report")
@click.argument("results", nargs=-1, required=True)
@from_spec(ReportOptions)
def command(results: tuple[str, ...], **keys: Any) -> None:
    """Print tables and draw figures from stored results.

    Each of RESULTS is a folder from `sweep --out`, or a file saved from `--format json`. Where two
    hold the same result, the one given last is shown.
    """
    from dasuite.report.outputs import report

    click.echo(report(results, **keys))
