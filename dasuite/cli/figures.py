"""The options of `dasuite report` and `dasuite run` that draw a figure."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dasuite.cli.options import Callback, HeadedOption, choice, plot_option
from dasuite.spec import Outputs

if TYPE_CHECKING:
    from dasuite.experiment.records import Record
    from dasuite.experiment.trials import Trials
    from dasuite.report.figures import PlotOptions
    from dasuite.report.sections import Section

RUN_KINDS = ("embedding", "confusion")
KINDS = (
    *("iterations", "convergence", "sensitivity", "protocol", "heatmap", "critical-difference"),
    *RUN_KINDS,
)
RUN_KEYS = ("figure", "colour_by", "no_titles", "width")

_option = partial(click.option, cls=HeadedOption, heading=Outputs.heading)
_colour_by = _option(
    "--colour-by",
    "--color-by",
    "colour_by",
    type=choice("class", "domain"),
    help="What the colours of an embedding figure show.  [default: class]",
)
_no_titles = _option(
    "--no-titles", is_flag=True, help="Replace a figure's titles by short headings."
)


def _together(*decorators: Callable[[Any], Any]) -> Callable[[Callback], Callback]:
    def decorate(command: Callback) -> Callback:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


options = _together(
    plot_option,
    _option(
        "--figure",
        type=choice(*KINDS),
        metavar="KIND",
        help=f"Draw one kind of figure: {', '.join(KINDS)}.  [default: all but the last two]",
    ),
    _option(
        "--task",
        multiple=True,
        metavar="'SOURCE->TARGET'",
        help="Draw only this task, such as 'C->A'; repeatable.  [default: all, but for embedding "
        "and confusion the first]",
    ),
    _option("--per-task", is_flag=True, help="Draw every task on its own."),
    _colour_by,
    _no_titles,
)
run_options = _together(
    plot_option,
    _option("--figure", type=choice(*RUN_KINDS), help="Draw only this kind of panel."),
    _colour_by,
    _no_titles,
    _option(
        "--width",
        type=click.FloatRange(2, 20),
        metavar="INCHES",
        help="Width of the figure.  [default: 7]",
    ),
)


def check(plot: Path | None, *, default: str | None = None, **others: Any) -> None:
    """`default` is a kind of figure that the command draws without being asked."""
    for name, given in others.items():
        if given and not plot:
            raise click.UsageError(
                f"--{name.replace('_', '-')} changes what --plot draws; give --plot FILE as well"
            )
    if others.get("colour_by") and (others.get("figure") or default) != "embedding":
        raise click.UsageError("--colour-by colours an embedding; give --figure embedding")
    if math.isnan(others.get("width") or 0):
        raise click.BadParameter("give a number of inches", param_hint="--width")


def take_run_keys(plot: Path | None, keys: dict[str, Any]) -> dict[str, Any]:
    """Move the figure's options out of a run's `keys`, and check them."""
    # An option is absent if the method has a parameter of the same name.
    taken = {name: keys.pop(name, None) for name in RUN_KEYS}
    check(plot, default="embedding", **taken)
    return taken


def draw_run(plot: Path, trials: "Trials", **keys: Any) -> None:
    from dasuite.report.run_plot import plot_run

    plot_run(plot, trials, _plot_options(**keys))


def draw(
    sections: "list[Section]",
    metric: str,
    width: float | None,
    plot: Path | None,
    unfiltered: "Sequence[Record]" = (),
    **keys: Any,
) -> None:
    if plot:
        from dasuite.report.result_plots import plot_results

        plot_results(plot, sections, metric, _plot_options(width=width, **keys), unfiltered)


def _plot_options(
    figure: str | None,
    colour_by: str | None,
    no_titles: bool,
    width: float | None,
    task: Sequence[str] = (),
    per_task: bool = False,
) -> "PlotOptions":
    from dasuite.report.figures import WIDTH, PlotOptions

    return PlotOptions(figure, task, per_task, colour_by, not no_titles, width or WIDTH)
