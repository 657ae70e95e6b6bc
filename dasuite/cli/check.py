"""`dasuite check`: results against the published figures or other results."""

import math
from pathlib import Path

import click

from dasuite.cli.console import DIFFERENT, note
from dasuite.cli.options import choice, from_spec
from dasuite.spec import Outputs


@click.command("check")
@click.argument("results", type=click.Path(path_type=Path))
@click.option("--against", required=True, metavar="published|RESULTS", help="What to compare with.")
@click.option(
    "--tolerance",
    type=click.FloatRange(min=0),
    metavar="POINTS",
    help="Largest difference allowed.  [default: a published figure's own; 0 between results]",
)
@click.option("--allow-better", is_flag=True, help="Let a figure rise by any amount, but not fall.")
@from_spec(Outputs, only=("metric",))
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
    ctx: click.Context,
    results: Path,
    against: str,
    tolerance: float | None,
    allow_better: bool,
    metric: str | None,
    style: str,
) -> None:
    """Compare results with published or stored ones.

    Each difference is listed, and the exit status is then 3. Without --metric, the metric is the
    sweep's. Published figures are accuracies.
    """
    from dasuite.experiment.store import load_results
    from dasuite.report.comparison import Comparison, Difference, against_published, against_results
    from dasuite.report.filters import metric_for, with_metric
    from dasuite.report.formats import as_json
    from dasuite.report.render import one_line

    if tolerance is not None and not math.isfinite(tolerance):
        raise click.BadParameter("give a finite number of points", param_hint="--tolerance")
    ours, damaged = load_results(results, to_check=True)
    if against.lower() == "published":
        if metric and metric_for(ours.results, metric) != "accuracy":
            raise click.UsageError(
                "published figures are accuracies; leave --metric out, or check against results"
            )
        comparison = Comparison("accuracy", tolerance, allow_better)
        against_published(comparison, ours)
    else:
        reference, metric = load_results(Path(against)), metric_for(ours.results, metric)
        comparison = Comparison(metric, tolerance, allow_better)
        theirs = with_metric(reference.document.results, metric)
        against_results(comparison, with_metric(ours.results, metric), theirs)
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
        found = {"metric": comparison.metric, "differences": differences, "notes": notes}
        click.echo(as_json(counts | found))
    else:
        for difference in differences:
            click.echo(one_line(difference.message))
        click.echo(f"{comparison.compared} compared, {len(differences)} different")
    if differences:
        ctx.exit(DIFFERENT)
