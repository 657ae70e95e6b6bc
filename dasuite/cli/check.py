"""`dasuite check`: results against the published figures or other results."""

import math
from pathlib import Path

import click

from dasuite.cli.console import DIFFERENT, note


@click.command("check")
@click.argument("results", type=click.Path(path_type=Path))
@click.option("--against", required=True, metavar="published|RESULTS", help="What to compare with.")
@click.option(
    "--tolerance",
    type=click.FloatRange(min=0),
    metavar="POINTS",
    help="Largest difference allowed.  [default: each published row's own; 0 between results]",
)
@click.pass_context
def command(ctx: click.Context, results: Path, against: str, tolerance: float | None) -> None:
    """Compare results with published or stored ones.

    Each difference is listed, and the exit status is then 3.
    """
    from dasuite.experiment.results.store import load_results
    from dasuite.report.compare import against_published, against_results
    from dasuite.report.render import one_line

    if tolerance is not None and not math.isfinite(tolerance):
        raise click.BadParameter("give a finite number of points", param_hint="--tolerance")
    if against.lower() == "published":
        comparison = against_published(load_results(results), tolerance)
    else:
        comparison = against_results(load_results(results), load_results(Path(against)), tolerance)
    note(comparison.notes)
    for difference in comparison.differences:
        click.echo(one_line(difference))
    click.echo(f"{comparison.compared} compared, {len(comparison.differences)} different")
    if comparison.differences:
        ctx.exit(DIFFERENT)
