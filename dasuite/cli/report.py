"""`dasuite report`: tables and figures from stored results."""

import math
import re
from pathlib import Path
from typing import Any, Literal

import click

from dasuite.cli import figures, tables
from dasuite.cli.console import note
from dasuite.cli.options import FORMATS, choice, from_spec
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
@tables.kinds_option
@tables.iterations_option
@tables.decimals_option
@click.option(
    "--order",
    type=choice("mean", "config"),
    default="mean",
    show_default=True,
    help="Put the best method first, or keep the config's order.",
)
@click.option("--caption", metavar="TEXT", help="Begin each table's caption with this.")
@click.option(
    "--caption-latex",
    metavar="SOURCE",
    help="In LaTeX, begin each caption with this source, in place of --caption.",
)
@click.option("--label", metavar="NAME", help="In LaTeX, label the table tab:NAME.")
@figures.options
@click.option(
    "--width",
    type=click.FloatRange(2, 20),
    metavar="INCHES",
    help="Width of the figure, or of the page's text for LaTeX tables.  [default: 7 and 6.5]",
)
@click.option(
    "--format",
    "style",
    type=choice(*FORMATS, "bibtex"),
    default="table",
    show_default=True,
    help="Output format. bibtex gives the references of the methods and data.",
)
def command(
    results: tuple[Path, ...],
    benchmarks: tuple[str, ...],
    methods: tuple[str, ...],
    metric: str | None,
    select: str | None,
    baseline: str | None,
    kinds: tuple[str, ...],
    iterations: bool,
    decimals: int | None,
    order: Literal["mean", "config"],
    caption: str | None,
    caption_latex: str | None,
    label: str | None,
    width: float | None,
    style: str,
    **figure_keys: Any,
) -> None:
    """Print tables and draw figures from stored results.

    Each of RESULTS is a folder from `sweep --out`, or a file saved from `--format json`. Where two
    hold the same result, the one given last is shown. Without --metric, the metric is the sweep's.
    """
    from dasuite.experiment.records import document
    from dasuite.experiment.store import load_several
    from dasuite.report import filters
    from dasuite.report.formats import format_tables
    from dasuite.report.layout import TableOptions
    from dasuite.report.sections import make_sections
    from dasuite.report.tables import report_tables

    figures.check(**figure_keys)
    if "%" in re.sub(r"\\.", "", caption_latex or ""):
        raise click.BadParameter(
            r"LaTeX would silently drop the text after %; write \%", param_hint="--caption-latex"
        )
    if width and math.isnan(width):
        raise click.BadParameter("give a number of inches", param_hint="--width")
    stored = load_several(results)
    unfiltered = stored.results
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
    options = TableOptions(
        metric, decimals, kinds, iterations, order, baseline, caption, caption_latex, label
    )
    note(remark for record in records for remark in record.remarks)
    click.echo(format_tables(stored, report_tables, options, style, width))
    figures.draw(make_sections(records, order), metric, width, unfiltered=unfiltered, **figure_keys)
