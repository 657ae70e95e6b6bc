"""Curves: accuracy and the objective at each iteration, and accuracy along a grid."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator
from msgspec.structs import replace

from dasuite.declarations import show
from dasuite.experiment.results.records import Record, TaskName, canonical, group, mean_trace
from dasuite.report.figures import Panel, arrows, legend, legend_shape, line_style
from dasuite.report.summary import Row, Section, summarise
from dasuite.report.wording import METRICS, describe_settings

MAX_CURVES = 12
MAX_TASKS = 24  # drawn one by one
ONE_PLOT_HEIGHT, SMALL_PLOT_HEIGHT, SMALL_PLOT_WIDTH = 2.1, 1.35, 1.6  # inches


class Curves(NamedTuple):
    """The same named curves in one plot for all the tasks, or in a plot for each."""

    names: list[str]
    plots: dict[str, list[list[float]]]  # by the plot's heading, each curve's heights
    x_label: str
    y_label: str
    ticks: Sequence[str] = ()  # without them, steps count from 1


def curve_panels(section: Section, metric: str, per_task: bool, width: float) -> Iterator[Panel]:
    views = {"": section.tasks}
    scope = f"as the mean over {section.scope}"
    if per_task:
        views = {section.headings[task]: [task] for task in section.tasks[:MAX_TASKS]}
        scope = (
            "for each task"
            if len(views) == len(section.tasks)
            else f"for the first {MAX_TASKS} tasks"
        )

    def panel(kind: str, subject: str, curves: Curves) -> Panel:
        rows, _ = _arrangement(len(curves.plots), width)
        height = rows * SMALL_PLOT_HEIGHT + 0.3 if len(curves.plots) > 1 else ONE_PLOT_HEIGHT
        height += legend_shape([name for name in curves.names if name], width)[1]
        title = section.caption(f"{subject}, {scope}")
        return Panel(kind, title, height, partial(_draw, curves, width))

    complete = [row for row in section.ranked(metric) if row.scores(section.tasks)]
    if iterative := _settled(
        [r for r in complete if any(len(x.iterations) > 1 for x in r.records)]
    ):
        rows = [
            *iterative[:MAX_CURVES],
            *(row for row in complete if row.records[0].method == "nn" and not row.point),
        ]
        plots = {name: [mean_trace(_runs(r, tasks)) for r in rows] for name, tasks in views.items()}
        steps = {row.records[0].step for row in iterative}
        step = steps.pop() if len(steps) == 1 else "iteration"
        part = f", first {MAX_CURVES} of {len(iterative)} rows" * (len(iterative) > MAX_CURVES)
        curves = Curves([row.title for row in rows], plots, step.capitalize(), METRICS["accuracy"])
        yield panel("iterations", f"Accuracy by {step}{part}", curves)
    reporting = [row for row in section.rows if _has_objective(row, section.tasks)]
    for row in _settled(reporting)[:MAX_CURVES]:  # objectives share no scale, so each has a panel
        plots = {name: [_mean_objective(_runs(row, tasks))] for name, tasks in views.items()}
        step = row.records[0].step
        curves = Curves([""], plots, step.capitalize(), "Objective")
        yield panel("convergence", f"{row.title}: objective by {step}", curves)
    gridded = [replace(record, select=None) for record in section.records if record.grid]
    for records in group(gridded, lambda r: canonical(r.name, r.grid)).values():
        (points,) = summarise(records)
        if any(row.scores(section.tasks) for row in points.rows):
            for name in records[0].grid:
                subject = f"{records[0].name}: accuracy at each grid point of {name}"
                yield panel("sensitivity", subject, _along(points.rows, name, views, metric))


def _settled(rows: list[Row]) -> list[Row]:
    """A grid's many points are drawn only if there is nothing else to draw."""
    return [row for row in rows if not row.point] or rows


def _runs(row: Row, tasks: list[TaskName]) -> list[Record]:
    return [record for task in tasks for record in row.counted(task)]


def _has_objective(row: Row, tasks: list[TaskName]) -> bool:
    finished = all(len(row.counted(task)) == row.records[0].protocol.trials for task in tasks)
    return finished and len(_mean_objective(_runs(row, tasks))) > 1


def _mean_objective(records: list[Record]) -> list[float]:
    """A step at which any run reports none is a gap, so that later ones keep their place."""
    steps = max(len(record.objectives) for record in records)
    if not all(any(each is not None for each in record.objectives) for record in records):
        return []
    values = [np.array(record.objectives, dtype=float) for record in records]
    padded = [np.pad(own, (0, steps - len(own)), mode="edge") for own in values]
    return list(np.mean(padded, axis=0))


def _along(rows: list[Row], name: str, views: dict[str, list[TaskName]], metric: str) -> Curves:
    """With two parameters, the other's values are curves; more are averaged."""
    grid = rows[0].records[0].grid
    others = [{key: value} for key in grid if key != name for value in grid[key]]
    curves = others if len(grid) == 2 and len(others) <= MAX_CURVES else [{}]

    def height(wanted: dict[str, Any], tasks: list[TaskName]) -> float:
        means = [row.mean(tasks, metric) for row in rows if row.point | wanted == row.point]
        return fmean(each.mean for each in means if each) if means and all(means) else np.nan

    plots = {
        heading: [
            [height(fixed | {name: value}, tasks) for value in grid[name]] for fixed in curves
        ]
        for heading, tasks in views.items()
    }
    names = [describe_settings(fixed) or "mean over the rest" * bool(others) for fixed in curves]
    return Curves(names, plots, name, METRICS[metric], [show(value) for value in grid[name]])


def _arrangement(plots: int, width: float) -> tuple[int, int]:
    columns = max(1, min(plots, int(width / SMALL_PLOT_WIDTH)))
    return -(-plots // columns), columns


def _draw(curves: Curves, width: float, panel: FigureBase) -> None:
    rows, columns = _arrangement(len(curves.plots), width)
    for place, (heading, traces) in enumerate(curves.plots.items()):
        axes, lines = panel.add_subplot(rows, columns, place + 1), []
        for index, trace in enumerate(traces):
            if len(trace) == 1 < (longest := max(map(len, traces))):
                lines += axes.plot([1, longest], trace * 2, color="grey", linestyle="--")
            else:
                steps = range(1, len(trace) + 1)
                lines += axes.plot(
                    steps, trace, markevery=1 + len(trace) // 50, **line_style(index)
                )
        if curves.ticks:
            upright = sum(map(len, curves.ticks)) * columns > 9 * width
            axes.set_xticks(range(1, len(curves.ticks) + 1), curves.ticks, rotation=90 * upright)
        else:
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        axes.set_title(arrows(heading))
        axes.set_xlabel(curves.x_label if place >= len(curves.plots) - columns else "")
        axes.set_ylabel(curves.y_label if place % columns == 0 else "")
    if any(curves.names):
        legend(panel, lines, curves.names, width)
