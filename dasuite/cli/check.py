"""`dasuite check`: results against the published figures or other results."""

import math
from pathlib import Path

import click

from dasuite.cli.console import DIFFERENT, note
from dasuite.cli.options import choice


@click.command("check")
@click.argument("results", type=click.Path(path_type=Path))
@click.option("--against", required=True, metavar="published|RESULTS", help="What to compare with.")
@click.option(
    "--tolerance",
    type=click.FloatRange(min=0),
    metavar="POINTS",
    help="Largest difference allowed.  [default: each published row's own; 0 between results]",
)
@click.option(
    "--format",
    "style",
    type=choice("table", "json"),
    default="table",
    show_default=True,
    help="A line for each difference, or JSON.",
)
@click.pass_context
def command(
    ctx: click.Context, results: Path, against: str, tolerance: float | None, style: str
) -> None:
    """Compare results with published or stored ones.

    Each difference is listed, and the exit status is then 3.
    """
    from dasuite.experiment.results.store import load_results
    from dasuite.report.compare import Difference, against_results
    from dasuite.report.formats import as_json
    from dasuite.report.render import one_line
    from dasuite.report.reproduction import against_published

    if tolerance is not None and not math.isfinite(tolerance):
        raise click.BadParameter("give a finite number of points", param_hint="--tolerance")
    ours, damaged = load_results(results, to_check=True)
    if against.lower() == "published":
        comparison = against_published(ours, tolerance)
    else:
        reference = load_results(Path(against))
        comparison = against_results(ours, reference.document, tolerance)
        damaged += reference.damaged
        if results.samefile(against):
            comparison.notes.append(f"{results} is compared with itself")
    differences = comparison.differences + [
        Difference(
            message=f"{path}: cannot be read, and may list newer results; repeat that sweep or "
            "delete the file",
            status="unreadable",
        )
        for path in damaged
    ]
    notes = list(dict.fromkeys(comparison.notes))
    note(notes)
    if style == "json":
        counts = {"compared": comparison.compared, "different": len(differences)}
        click.echo(as_json(counts | {"differences": differences, "notes": notes}))
    else:
        for difference in differences:
            click.echo(one_line(difference.message))
        click.echo(f"{comparison.compared} compared, {len(differences)} different")
    if differences:
        ctx.exit(DIFFERENT)
