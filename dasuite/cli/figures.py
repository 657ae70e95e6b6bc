"""The options of `dasuite report` that draw a figure."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dasuite.cli.options import Callback, choice, plot_option

if TYPE_CHECKING:
    from dasuite.report.sections import Section

OPTIONS = (
    plot_option,
    click.option(
        "--figure",
        type=choice("iterations", "convergence", "sensitivity", "heatmap", "critical-difference"),
        help="Draw only this kind of panel.",
    ),
    click.option("--per-task", is_flag=True, help="Draw curves for each task, not for their mean."),
    click.option("--no-titles", is_flag=True, help="Leave the titles off a figure."),
)


def options(command: Callback) -> Callback:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def check(plot: Path | None, **others: Any) -> None:
    for name, given in others.items():
        if given and not plot:
            raise click.UsageError(
                f"--{name.replace('_', '-')} changes what --plot draws; give --plot FILE as well"
            )


def draw(
    sections: "list[Section]",
    metric: str,
    width: float | None,
    plot: Path | None,
    figure: str | None,
    per_task: bool,
    no_titles: bool,
) -> None:
    if plot:
        from dasuite.report.figures import WIDTH
        from dasuite.report.result_plots import PlotOptions, plot_results

        plot_results(
            plot, sections, metric, PlotOptions(figure, per_task, not no_titles, width or WIDTH)
        )
