"""Curves along the iterations, a hyperparameter or an option of the protocol.

A point is a mean over the trials, and its bar is their spread.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import cycle
from math import ceil
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from msgspec.structs import replace

from dasuite.declarations import show
from dasuite.experiment.records import TaskName, at_step, canonical, group
from dasuite.metrics import METRICS
from dasuite.report.figures.panels import (
    LINE,
    SMALL,
    Panel,
    Plot,
    folded,
    text_width,
    without_points,
)
from dasuite.report.figures.styles import Style, Styles, nth_style
from dasuite.report.grid import AXES, Grid, Line, Measure, lines_of, mean_of, option_value
from dasuite.report.tables.iterations import count_steps, traced
from dasuite.report.wording import describe_settings, joined

MAX_CURVES = 12
MAX_TASKS = 24  # drawn one by one
LEAST_WIDTH = 1.55  # inches, as are the other lengths
Y_AXIS = 0.6  # the room for its numbers and its label
MARKER_SPACING = 0.11  # the least, along the axis of iterations
LEAST_GAP = 0.08  # between two values of an option, as a share of the axis


class Point(NamedTuple):
    """The mean of a measure over some lines of a grid."""

    grid: Grid
    lines: Sequence[Line]
    measure: Measure

    def on(self, names: Collection[TaskName]) -> tuple[float, float]:
        """The height and the spread on these tasks. A missing figure leaves a gap."""
        tasks = [task for task in self.grid.tasks if task.name in names]
        score = mean_of([line.mean(tasks, self.measure) for line in self.lines] or ["-"])
        if isinstance(score, str):
            return np.nan, 0
        return score.mean, score.spread(self.grid.options) or 0


class Curve(NamedTuple):
    name: str  # A curve without one is left out of the legend.
    style: Style
    points: list[Point]


class Chart(NamedTuple):
    """Curves on one pair of axes. It is drawn for the mean of the tasks, or once for each."""

    curves: list[Curve]
    x_label: str
    y_label: str
    heading: str = ""
    ticks: Sequence[str] = ()  # Without them, steps count from 1.
    positions: Sequence[float] = ()  # of the ticks, unless they are evenly spaced


def iteration_panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
    metric = grid.metric if METRICS[grid.metric].open_set else "accuracy"
    complete = [line for line in grid.ranked if grid.has(line, traced(metric, 0))]
    iterative = without_points([line for line in complete if count_steps(line.records) > 1])
    if not iterative:
        return
    levels = [line for line in complete if line.first.method == "nn" and not line.point]
    curves = []
    for line in iterative[:MAX_CURVES] + levels:
        steps = range(count_steps(line.records))
        points = [Point(grid, [line], traced(metric, step)) for step in steps]
        curves.append(Curve(line.title, styles[line.title], points))
    step = joined(*(line.first.step for line in iterative), separator=" or ")
    chart = Chart(curves, step.capitalize(), METRICS[metric].heading)
    shown = f"first {MAX_CURVES} of {len(iterative)} methods" if iterative[MAX_CURVES:] else ""
    yield _panel(grid, joined(f"{chart.y_label} by {step}", shown), shown, [chart])


def convergence_panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
    """Objectives share no scale, so each method has a chart of its own."""

    def objective(step: int) -> Measure:
        return lambda record: at_step(record.objectives or [None], step)

    def objectives(line: Line) -> list[Measure]:
        return [*map(objective, range(max(len(record.objectives) for record in line.records)))]

    lines = [x for x in grid.lines if any(grid.has(x, each) for each in objectives(x)[1:])]
    charts = []
    for line in without_points(lines)[:MAX_CURVES]:
        curve = Curve("", styles[line.title], [Point(grid, [line], x) for x in objectives(line)])
        charts.append(Chart([curve], line.first.step.capitalize(), "Objective", line.title))
    if charts:
        yield _panel(grid, "Each method's objective by iteration", "", charts)


def sensitivity_panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
    """A panel for each search, with a chart for each of its parameters."""
    searched = [replace(record, select=None) for record in grid.records if record.grid]
    for records in group(searched, lambda record: canonical(record.name, record.grid)).values():
        lines, label = lines_of(records, grid.tasks), records[0].name
        if any(grid.has(line, grid.measure) for line in lines):
            palettes = zip(records[0].grid, cycle(["plasma", "viridis"]))
            charts = [_sensitivity_chart(grid, lines, *each) for each in palettes]
            yield _panel(grid, f"{label}: {grid.metric_heading} at each grid point", label, charts)


def _sensitivity_chart(grid: Grid, lines: list[Line], name: str, palette: str) -> Chart:
    """The metric along a parameter, for each value of a second. More than two are averaged."""
    values = lines[0].first.grid
    others = [{key: value} for key in values if key != name for value in values[key]]
    if len(values) != 2 or len(others) > MAX_CURVES:
        others = [{}]
    # The colours go from dark to light, and are no method's.
    colours = colormaps[palette](np.linspace(0, 0.8, len(others))).tolist()
    curves = []
    for number, fixed in enumerate(others):
        wanted = ((fixed | {name: value}).items() for value in values[name])
        points = [
            Point(grid, [x for x in lines if x.point.items() >= own], grid.measure)
            for own in wanted
        ]
        curves.append(Curve(describe_settings(fixed), nth_style(number, colours), points))
    heading = "mean over the rest" if len(values) > 1 and not others[0] else ""
    return Chart(curves, name, grid.metric_heading, heading, [*map(show, values[name])])


def protocol_panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
    """The metric along the option that the grid varies."""
    scored = [x for x in grid.ranked if any(part.has(x, grid.measure) for part in grid.parts)]
    curves = [
        Curve(x.title, styles[x.title], [Point(part, [x], grid.measure) for part in grid.parts])
        for x in without_points(scored)
    ]
    axis, heading = AXES[grid.varied], grid.metric_heading
    positions, scale = _spacing([option_value(part, grid.varied)[0] for part in grid.parts])
    chart = Chart(curves, f"{axis.capitalize()} {scale}", heading, "", grid.headings, positions)
    if curves:
        yield _panel(grid, f"{heading} by {axis}", "", [chart])


def _spacing(values: list[float]) -> tuple[list[float], str]:
    """Where the values go along the axis, and what its label says about that.

    The scale is linear, or else logarithmic, if that keeps the values apart.
    """
    least = min(LEAST_GAP, 1 / len(values))  # Many values pass if they are evenly spaced.
    with np.errstate(all="ignore"):
        for places, scale in [(np.array(values), ""), (np.log(values), "(log scale)")]:
            if np.diff(places).min() > least * np.ptp(places):
                return places.tolist(), scale
    return [], "(not to scale)"


def _panel(grid: Grid, subject: str, short: str, charts: list[Chart]) -> Panel:
    first = grid.parts[0] if grid.parts else grid
    tasks, scope = {"": [task.name for task in first.tasks]}, first.mean_scope
    if grid.options.per_task:
        tasks = {task.heading: [task.name] for task in first.tasks[:MAX_TASKS]}
        scope = f"the first {MAX_TASKS} tasks" if first.tasks[MAX_TASKS:] else "each task"
    plots = [
        Plot(joined(chart.heading, heading), partial(_draw, chart, names))
        for chart in charts
        for heading, names in tasks.items()
    ]
    legend = [(x.name, x.style) for chart in charts for x in chart.curves if x.name]
    ticks = text_width(["", *(tick for chart in charts for tick in chart.ticks)], SMALL)

    def height(width: float) -> float:
        # A plot is about two thirds as tall as it is wide, until it would fill too much of a page.
        return min(0.4 * width + 0.75, 2.6) + ticks

    return Panel(
        grid, f"{subject}, for {scope}", short, plots, LEAST_WIDTH, height, legend, has_curves=True
    )


def _draw(chart: Chart, tasks: list[TaskName], axes: Axes, width: float) -> None:
    count, room = max(len(curve.points) for curve in chart.curves), width - Y_AXIS
    places = np.array(chart.positions or range(1, count + 1))
    every = 1 if chart.ticks else ceil(count * MARKER_SPACING / room)
    for curve in chart.curves:
        points = [point.on(tasks) for point in curve.points]
        # A method without iterations is a level.
        heights, spreads = np.transpose(points * count if len(points) == 1 else points)
        errors = spreads if spreads.any() else None
        marks: Style = {"markevery": every, "errorevery": every, "elinewidth": 0.7, "capsize": 2}
        axes.errorbar(places[: len(heights)], heights, errors, **curve.style | marks)
    if chart.ticks:
        gap = 0.9 * room * np.diff(places).min() / np.ptp(places) if count > 1 else room
        every = ceil(SMALL * LINE / gap)
        rotation = 90 if text_width(chart.ticks, SMALL) + 0.04 > gap else 0
        axes.set_xticks(places[::every], chart.ticks[::every], rotation=rotation)
    else:
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", color="0.92", linewidth=0.5)
    axes.set(xlabel=folded(chart.x_label, room), ylabel=chart.y_label)
