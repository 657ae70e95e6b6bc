"""`dasuite report`: tables and figures from stored results."""

import math
from pathlib import Path
from typing import Any, Literal

import click

from dasuite.cli import figures
from dasuite.cli.console import note
from dasuite.cli.options import choice, format_option, from_spec
from dasuite.spec import Outputs


@click.command("report")
@click.argument("results", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--benchmark", "benchmarks", multiple=True, metavar="NAME", help="Only this one; repeatable."
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="LABEL",
    help="Only this label or method; repeatable.",
)
@from_spec(Outputs, only=("metric",))
@click.option(
    "--select",
    metavar="RULE",
    help="Choose again among the stored runs: by source-cv, reverse-validation, consensus or "
    "oracle, or none to show every grid point.",
)
@click.option("--baseline", metavar="LABEL", help="Test each method against this, paired by task.")
@click.option(
    "--table",
    "kinds",
    multiple=True,
    type=choice("results", "summary", "ranks", "runtime", "settings", "iterations"),
    help="Print only this kind of table; repeatable.  [default: all but runtime and iterations]",
)
@click.option("--iterations", is_flag=True, help="Add the tables of accuracy per iteration.")
@click.option(
    "--order",
    type=choice("mean", "config"),
    default="mean",
    show_default=True,
    help="Put the best method first, or keep the config's order.",
)
@click.option("--caption", metavar="TEXT", help="Begin each table's caption with this.")
@click.option("--label", metavar="NAME", help="In LaTeX, label the table tab:NAME.")
@figures.options
@click.option(
    "--width",
    type=click.FloatRange(2, 20),
    metavar="INCHES",
    help="Width of the figure, or of the page's text for LaTeX tables.  [default: 7 and 6.5]",
)
@format_option
def command(
    results: tuple[Path, ...],
    benchmarks: tuple[str, ...],
    methods: tuple[str, ...],
    metric: str | None,
    select: str | None,
    baseline: str | None,
    kinds: tuple[str, ...],
    iterations: bool,
    order: Literal["mean", "config"],
    caption: str | None,
    label: str | None,
    width: float | None,
    style: str,
    **figure_keys: Any,
) -> None:
    """Print tables and draw figures from stored results.

    Each of RESULTS is a folder from `sweep --out`, or a file saved from `--format json`. Where two
    hold the same result, the one given last is shown. Without --metric, the metric is the sweep's.
    """
    from dasuite.experiment.results.records import document
    from dasuite.experiment.results.store import load_several
    from dasuite.report import filters
    from dasuite.report.formats import format_results, tables_as_data
    from dasuite.report.sections import make_sections
    from dasuite.report.tables import TableOptions, report_tables

    figures.check(**figure_keys)
    if width and math.isnan(width):
        raise click.BadParameter("give a number of inches", param_hint="--width")
    stored = load_several(results)
    records = filters.on_benchmarks(stored.results, benchmarks) if benchmarks else stored.results
    if methods:
        records = filters.of_methods(records, methods)
    if records is not stored.results:
        stored = document(records, stored.baseline)
    metric = filters.metric_for(records, metric)
    records = filters.with_metric(records, metric)
    if select:
        records = filters.chosen_again(records, select)
    stored.results = records
    as_data = style in ("csv", "json") and (kinds or baseline)
    if as_data and not kinds:
        kinds = ("ranks",)  # This is the table that --baseline adds its tests to.
    sections = make_sections(records, order)
    options = TableOptions(kinds, iterations, metric, baseline, caption, label)
    tables = report_tables(records, sections, options)
    note(remark for record in records for remark in record.remarks)
    if as_data:
        click.echo(tables_as_data(stored, tables, style))
    else:
        click.echo(format_results(stored, tables, style, width))
    figures.draw(sections, metric, width, **figure_keys)
