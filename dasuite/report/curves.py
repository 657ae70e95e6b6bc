"""Curves: accuracy and the objective at each iteration, and accuracy along a grid."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator
from msgspec.structs import replace

from dasuite.declarations import show
from dasuite.experiment.results.records import Record, TaskName, canonical, group, mean_trace
from dasuite.metrics import METRICS
from dasuite.report.figures import Panel, arrows, legend, legend_shape, line_style
from dasuite.report.sections import Line, Section, make_sections
from dasuite.report.wording import describe_settings, trait_notes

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
    tasks_by_plot = {"": section.tasks}
    scope = f"as the mean over {section.scope}"
    if per_task:
        tasks_by_plot = {section.headings[task]: [task] for task in section.tasks[:MAX_TASKS]}
        too_many = len(section.tasks) > MAX_TASKS
        scope = f"for the first {MAX_TASKS} tasks" if too_many else "for each task"

    def panel(kind: str, subject: str, curves: Curves) -> Panel:
        down, _ = _plots_down_and_across(len(curves.plots), width)
        height = down * SMALL_PLOT_HEIGHT + 0.3 if len(curves.plots) > 1 else ONE_PLOT_HEIGHT
        height += legend_shape([name for name in curves.names if name], width)[1]
        title = " ".join([section.caption(f"{subject}, {scope}"), *trait_notes(section.records)])
        return Panel(kind, title, height, partial(_draw, curves, width))

    complete = [line for line in section.ordered(metric) if line.scores(section.tasks)]
    iterative = [
        line for line in complete if any(len(each.iterations) > 1 for each in line.records)
    ]
    if iterative := _without_grid_points(iterative):
        lines = [
            *iterative[:MAX_CURVES],
            *(line for line in complete if line.records[0].method == "nn" and not line.point),
        ]
        traced = metric if METRICS[metric].open_set else "accuracy"
        heading = METRICS[traced].heading
        plots = {
            name: [mean_trace(_runs(line, tasks), traced) for line in lines]
            for name, tasks in tasks_by_plot.items()
        }
        steps = {line.records[0].step for line in iterative}
        step = steps.pop() if len(steps) == 1 else "iteration"
        subject = f"{heading.removesuffix(' (%)')} by {step}"
        if len(iterative) > MAX_CURVES:
            subject += f", first {MAX_CURVES} of {len(iterative)} methods"
        curves = Curves([line.title for line in lines], plots, step.capitalize(), heading)
        yield panel("iterations", subject, curves)
    reporting = [line for line in section.lines if _has_objective(line, section.tasks)]
    # Objectives share no scale, so each has a panel of its own.
    for line in _without_grid_points(reporting)[:MAX_CURVES]:
        plots = {
            name: [_mean_objective(_runs(line, tasks))] for name, tasks in tasks_by_plot.items()
        }
        step = line.records[0].step
        curves = Curves([""], plots, step.capitalize(), "Objective")
        yield panel("convergence", f"{line.title}: objective by {step}", curves)
    gridded = [replace(record, select=None) for record in section.records if record.grid]
    for records in group(gridded, lambda r: canonical(r.name, r.grid)).values():
        (points,) = make_sections(records)
        if any(line.scores(section.tasks) for line in points.lines):
            for name in records[0].grid:
                subject = (
                    f"{records[0].name}: {metric.replace('_', ' ')} at each grid point of {name}"
                )
                yield panel(
                    "sensitivity",
                    subject,
                    _sensitivity_curves(points.lines, name, tasks_by_plot, metric),
                )


def _without_grid_points(lines: list[Line]) -> list[Line]:
    """A grid's many points are drawn only if there is nothing else to draw."""
    return [line for line in lines if not line.point] or lines


def _runs(line: Line, tasks: list[TaskName]) -> list[Record]:
    return [record for task in tasks for record in line.counted(task)]


def _has_objective(line: Line, tasks: list[TaskName]) -> bool:
    finished = all(len(line.counted(task)) == line.records[0].protocol.trials for task in tasks)
    return finished and len(_mean_objective(_runs(line, tasks))) > 1


def _mean_objective(records: list[Record]) -> list[float]:
    """A step at which any run reports none is a gap, so that later ones keep their place."""
    steps = max(len(record.objectives) for record in records)
    if not all(any(each is not None for each in record.objectives) for record in records):
        return []
    values = [np.array(record.objectives, dtype=float) for record in records]
    padded = [np.pad(own, (0, steps - len(own)), mode="edge") for own in values]
    return list(np.mean(padded, axis=0))


def _sensitivity_curves(
    lines: list[Line], name: str, tasks_by_plot: dict[str, list[TaskName]], metric: str
) -> Curves:
    """The metric along a parameter, with a curve for each value of a second. More are averaged."""
    grid = lines[0].records[0].grid
    others = [{key: value} for key in grid if key != name for value in grid[key]]
    curves = others if len(grid) == 2 and len(others) <= MAX_CURVES else [{}]

    def height(wanted: dict[str, Any], tasks: list[TaskName]) -> float:
        means = [line.mean(tasks, metric) for line in lines if line.point | wanted == line.point]
        return fmean(each.mean for each in means if each) if means and all(means) else np.nan

    plots = {
        heading: [
            [height(fixed | {name: value}, tasks) for value in grid[name]] for fixed in curves
        ]
        for heading, tasks in tasks_by_plot.items()
    }
    averaged = "mean over the rest" if others else ""
    names = [describe_settings(fixed) or averaged for fixed in curves]
    return Curves(
        names, plots, name, METRICS[metric].heading, [show(value) for value in grid[name]]
    )


def _plots_down_and_across(plots: int, width: float) -> tuple[int, int]:
    columns = max(1, min(plots, int(width / SMALL_PLOT_WIDTH)))
    return ceil(plots / columns), columns


def _draw(curves: Curves, width: float, panel: FigureBase) -> None:
    down, columns = _plots_down_and_across(len(curves.plots), width)
    for place, (heading, traces) in enumerate(curves.plots.items()):
        axes, drawn = panel.add_subplot(down, columns, place + 1), []
        for index, trace in enumerate(traces):
            longest = max(map(len, traces))
            if len(trace) == 1 and longest > 1:  # A method without iterations is a level.
                drawn += axes.plot([1, longest], trace * 2, color="grey", linestyle="--")
            else:
                steps = range(1, len(trace) + 1)
                drawn += axes.plot(
                    steps, trace, markevery=1 + len(trace) // 50, **line_style(index)
                )
        if curves.ticks:
            upright = sum(map(len, curves.ticks)) * columns > 9 * width
            axes.set_xticks(
                range(1, len(curves.ticks) + 1), curves.ticks, rotation=90 if upright else 0
            )
        else:
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        axes.set_title(arrows(heading))
        axes.set_xlabel(curves.x_label if place >= len(curves.plots) - columns else "")
        axes.set_ylabel(curves.y_label if place % columns == 0 else "")
    if any(curves.names):
        legend(panel, drawn, curves.names, width)
