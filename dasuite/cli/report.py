"""`dasuite report`: tables and figures from stored results."""

from collections.abc import Iterator
from pathlib import Path

import click

from dasuite.cli.console import note
from dasuite.cli.options import choice, format_option, plot_option


@click.command("report")
@click.argument("results", type=click.Path(path_type=Path))
@click.option(
    "--metric",
    type=choice("accuracy", "balanced-accuracy"),
    default="accuracy",
    show_default=True,
    help="The figure to report.",
)
@click.option(
    "--baseline", metavar="METHOD", help="Test each method against this one, paired by task."
)
@click.option("--iterations", is_flag=True, help="Add the tables of accuracy per iteration.")
@plot_option
@click.option(
    "--figure",
    type=choice("iterations", "heatmap", "sensitivity"),
    help="Draw only this kind of panel.",
)
@format_option
def command(
    results: Path,
    metric: str,
    baseline: str | None,
    iterations: bool,
    plot: Path | None,
    figure: str | None,
    style: str,
) -> None:
    """Print tables and draw figures from stored results.

    RESULTS is a folder from `sweep --out`, or a file saved from `--format json`.
    """
    from dasuite.experiment.results.store import load_results
    from dasuite.report.formats import format_results
    from dasuite.report.render import Table
    from dasuite.report.summary import summarise
    from dasuite.report.tables import sweep_tables

    if figure and not plot:
        raise click.UsageError("--figure chooses what --plot draws; give --plot FILE as well")
    stored, metric = load_results(results), metric.replace("-", "_")
    sections = summarise(stored.results)

    def tables() -> Iterator[Table]:
        from dasuite.report.statistics import check_baseline, statistics_table

        if baseline:
            check_baseline(sections, baseline)
        for section in sections:
            yield from sweep_tables(section, metric, traces=iterations)
            yield from filter(None, [statistics_table(section, metric, baseline)])

    note(remark for record in stored.results for remark in record.remarks)
    click.echo(format_results(stored, tables(), style))
    if plot:
        from dasuite.report.result_plots import plot_results

        plot_results(plot, sections, metric, figure)
