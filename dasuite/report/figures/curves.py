"""Curves along the iterations, a hyperparameter or an option of the protocol.

A point is a mean over the trials, and its bar is their spread.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import ceil
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from msgspec.structs import replace

from dasuite.declarations import show
from dasuite.experiment.records import at_step, canonical, group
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
from dasuite.report.figures.styles import METHOD_COLOURS, Style, Styles, nth_style
from dasuite.report.grid import (
    AXES,
    Grid,
    Line,
    Measure,
    Score,
    Task,
    lines_of,
    mean_of,
    option_value,
)
from dasuite.report.options import ReportOptions
from dasuite.report.tables.iterations import count_steps, traced
from dasuite.report.wording import describe_settings, joined, method_notes

MAX_CURVES = 12
MAX_TASKS = 24  # drawn one by one
LEAST_WIDTH = 1.55  # inches, as are the other lengths
Y_AXIS = 0.6  # the room for its numbers and its label
MARKER_SPACING = 0.11  # the least, along the axis of iterations
LEAST_GAP = 0.08  # between two values of an option, as a share of the axis


@dataclass
class Curves:
    """The curves of one plot."""

    heading: str
    curves: Sequence[tuple[Style, Sequence[Score | str]]]  # A missing figure leaves a gap.
    x_label: str
    y_label: str
    options: ReportOptions
    ticks: Sequence[str] = ()  # Without them, steps count from 1.
    positions: Sequence[float] = ()  # of the ticks, unless they are evenly spaced

    def tick_gap(self, width: float) -> float:
        share = np.diff(self.positions).min() / np.ptp(self.positions) if self.positions else 1
        return float(0.9 * (width - Y_AXIS) * min(share, 1 / max(1, len(self.ticks) - 1)))

    def upright_ticks(self, width: float) -> float:
        """The height of the ticks if they are too wide to lie flat, and otherwise 0."""
        longest = text_width(["", *self.ticks], SMALL)
        return longest if longest + 0.04 > self.tick_gap(width) else 0

    def draw(self, axes: Axes, width: float) -> None:
        longest = max(len(scores) for _, scores in self.curves)
        steps = np.array(self.positions or range(1, longest + 1))
        every = 1 if self.ticks else ceil(longest * MARKER_SPACING / (width - Y_AXIS))
        for style, scores in self.curves:
            # A method without iterations is a level.
            places = steps[[0, -1]] if len(scores) == 1 else steps[: len(scores)]
            means = np.array([x.mean if isinstance(x, Score) else np.nan for x in scores])
            spreads = [x.spread(self.options) or 0 if isinstance(x, Score) else 0 for x in scores]
            marked = every if len(scores) > 1 else 1
            axes.errorbar(
                places,
                np.resize(means, len(places)),
                spreads if any(spreads) else None,
                markevery=marked,
                errorevery=marked,
                elinewidth=0.7,
                capsize=2,
                **style,
            )
        if self.ticks:
            every = ceil(SMALL * LINE / self.tick_gap(width))
            rotation = 90 if self.upright_ticks(width) else 0
            axes.set_xticks(steps[::every], self.ticks[::every], rotation=rotation)
        else:
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.grid(axis="y", color="0.92", linewidth=0.5)
        axes.set(xlabel=folded(self.x_label, width - Y_AXIS), ylabel=folded(self.y_label, 1.5))


def iteration_panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
    metric = grid.metric if METRICS[grid.metric].open_set else "accuracy"
    complete = [x for x in grid.ranked if isinstance(x.mean(grid.tasks, traced(metric, 0)), Score)]
    iterative = without_points([line for line in complete if count_steps(line.records) > 1])
    if not iterative:
        return
    lines = iterative[:MAX_CURVES] + [x for x in complete if x.first.method == "nn" and not x.point]
    steps = {line.first.step for line in iterative}
    step, heading = steps.pop() if len(steps) == 1 else "iteration", METRICS[metric].heading

    def curve(line: Line, tasks: list[Task]) -> list[Score | str]:
        count = max(len(each.iterations) for task in tasks for each in line.counted(task))
        return [line.mean(tasks, traced(metric, each)) for each in range(count)]

    plots = [
        Curves(
            name,
            [(styles[x.title], curve(x, tasks)) for x in lines],
            step.capitalize(),
            heading,
            grid.options,
        )
        for name, tasks in _tasks_by_plot(grid).items()
    ]
    shown = f"first {MAX_CURVES} of {len(iterative)} methods" if iterative[MAX_CURVES:] else ""
    subject = joined(f"{heading.removesuffix(' (%)')} by {step}", shown)
    yield _panel(grid, subject, shown, plots, [(x.title, styles[x.title]) for x in lines])


def convergence_panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
    """Objectives share no scale, so each method has a plot of its own."""

    def objective(step: int) -> Measure:
        return lambda record: at_step(record.objectives or [None], step)

    def curve(line: Line, tasks: list[Task]) -> list[Score | str]:
        count = max(len(record.objectives) for record in line.records)
        return [line.mean(tasks, objective(step)) for step in range(count)]

    def has_curve(line: Line) -> bool:
        scores = curve(line, grid.tasks)
        return len(scores) > 1 and any(isinstance(score, Score) for score in scores)

    plots = [
        Curves(
            joined(line.title, name),
            [(styles[line.title], curve(line, tasks))],
            line.first.step.capitalize(),
            "Objective",
            grid.options,
        )
        for line in without_points([*filter(has_curve, grid.lines)])[:MAX_CURVES]
        for name, tasks in _tasks_by_plot(grid).items()
    ]
    if plots:
        yield _panel(grid, "Each method's objective by iteration", "", plots, [])


def sensitivity_panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
    searched = [replace(record, select=None) for record in grid.records if record.grid]
    for records in group(searched, lambda record: canonical(record.name, record.grid)).values():
        points = lines_of(records, grid.tasks)
        if any(isinstance(point.mean(grid.tasks, grid.measure), Score) for point in points):
            yield _sensitivity_panel(grid, points)


def _sensitivity_panel(grid: Grid, points: list[Line]) -> Panel:
    """The metric along each parameter, for each value of a second. More than two are averaged."""
    label, values = points[0].name, points[0].first.grid
    is_split = len(values) == 2 and max(map(len, values.values())) <= MAX_CURVES

    def score(wanted: dict[str, Any], tasks: list[Task]) -> Score | str:
        matching = [point for point in points if point.point | wanted == point.point]
        return mean_of([point.mean(tasks, grid.measure) for point in matching] or ["-"])

    plots, legend = [], {}
    for name, palette in zip(values, cycle(["plasma", "viridis"])):
        others = [{key: value} for key in values if key != name for value in values[key]]
        curves: list[tuple[Style, dict[str, Any]]] = [(nth_style(0, METHOD_COLOURS), {})]
        if is_split:  # Colours go from dark to light, and are no method's.
            colours = colormaps[palette](np.linspace(0, 0.8, len(others))).tolist()
            curves = [(nth_style(i, colours), x) for i, x in enumerate(others)]
        for style, fixed in curves:
            legend[describe_settings(fixed) or "mean over the rest"] = style | {"linestyle": "-"}
        ticks = [show(value) for value in values[name]]
        for heading, tasks in _tasks_by_plot(grid).items():
            scores = [
                (style, [score(fixed | {name: value}, tasks) for value in values[name]])
                for style, fixed in curves
            ]
            plots.append(Curves(heading, scores, name, grid.metric_heading, grid.options, ticks))
    subject = f"{label}: {grid.metric.replace('_', ' ')} at each grid point"
    return _panel(grid, subject, label, plots, [*legend.items()] if len(values) > 1 else [])


def protocol_panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
    """The metric along the option that the grid varies."""
    scored = [x for x in grid.ranked if any(isinstance(score, Score) for score in grid.scores(x))]
    if not (lines := without_points(scored)):
        return
    axis = AXES[grid.varied]
    positions, scale = _spacing([option_value(part, grid.varied)[0] for part in grid.parts])
    x_label, plots = f"{axis.capitalize()} {scale}", []
    for heading, tasks in _tasks_by_plot(grid.parts[0]).items():
        names = {task.name for task in tasks}
        at_values = [[task for task in part.tasks if task.name in names] for part in grid.parts]
        curves = [(styles[x.title], [x.mean(at, grid.measure) for at in at_values]) for x in lines]
        plots.append(
            Curves(
                heading,
                curves,
                x_label,
                grid.metric_heading,
                grid.options,
                grid.headings,
                positions,
            )
        )
    subject = f"{grid.metric_heading.removesuffix(' (%)')} by {axis}"
    yield _panel(grid, subject, "", plots, [(line.title, styles[line.title]) for line in lines])


def _spacing(values: list[float]) -> tuple[list[float], str]:
    """Where the values go along the axis, and what its label says about that.

    The scale is linear, or else logarithmic, if that keeps the values apart.
    """
    if np.isfinite(values).all() and len(set(values)) == len(values):
        gaps = np.diff(values)
        if gaps.min() >= LEAST_GAP * gaps.sum() or np.allclose(gaps, gaps[0]):
            return values, ""
        if values[0] > 0 and (gaps := np.diff(np.log(values))).min() >= LEAST_GAP * gaps.sum():
            return np.log(values).tolist(), "(log scale)"
    return [], "(not to scale)"


def _tasks_by_plot(grid: Grid) -> dict[str, list[Task]]:
    """The tasks that each plot takes the mean of, by the plot's heading."""
    if grid.options.per_task:
        return {task.heading: [task] for task in grid.tasks[:MAX_TASKS]}
    return {"": grid.tasks}


def _panel(
    grid: Grid, subject: str, short: str, plots: list[Curves], legend: list[tuple[str, Style]]
) -> Panel:
    first = grid.parts[0] if grid.parts else grid
    scope = f"for {first.mean_scope}"
    if grid.options.per_task:
        scope = f"for the first {MAX_TASKS} tasks" if first.tasks[MAX_TASKS:] else "for each task"
    title = " ".join([grid.caption(f"{subject}, {scope}"), *method_notes(grid.records)])

    def height(width: float) -> float:
        # A plot is about two thirds as tall as it is wide, until it would fill too much of a page.
        ticks = max(plot.upright_ticks(width) for plot in plots)
        return min(0.4 * width + 0.75, 2.6) + ticks

    drawn = [Plot(plot.heading, plot.draw) for plot in plots]
    return Panel(grid, title, short, drawn, LEAST_WIDTH, height, legend)
