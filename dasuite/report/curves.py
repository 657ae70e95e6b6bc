"""Curves: accuracy and the objective at each iteration, and accuracy along a grid."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np
from msgspec.structs import replace

from dasuite.declarations import show
from dasuite.experiment.records import Record, TaskName, canonical, group, mean_trace
from dasuite.metrics import METRICS
from dasuite.report.figures import About, Panel, PlotOptions, without_grid_points
from dasuite.report.line_plots import Curve, Curves, line_panel
from dasuite.report.sections import Line, Section, make_sections
from dasuite.report.styles import graded_styles
from dasuite.report.wording import describe_settings, trait_notes

MAX_CURVES = 12
MAX_TASKS = 24  # drawn one by one


def iteration_panels(section: Section, metric: str, options: PlotOptions) -> Iterator[Panel]:
    complete = [line for line in section.ordered(metric) if line.scores(section.tasks)]
    iterative = without_grid_points(
        [line for line in complete if any(len(each.iterations) > 1 for each in line.records)]
    )
    if not iterative:
        return
    levels = [line for line in complete if line.records[0].method == "nn" and not line.point]
    lines = [*iterative[:MAX_CURVES], *levels]
    traced = metric if METRICS[metric].open_set else "accuracy"
    heading = METRICS[traced].heading
    plots = {
        name: [Curve(mean_trace(_runs(line, tasks), traced)) for line in lines]
        for name, tasks in tasks_by_plot(section, options).items()
    }
    steps = {line.records[0].step for line in iterative}
    step = steps.pop() if len(steps) == 1 else "iteration"
    subject, shown = f"{heading.removesuffix(' (%)')} by {step}", ""
    if len(iterative) > MAX_CURVES:
        shown = f"first {MAX_CURVES} of {len(iterative)} methods"
        subject += f", {shown}"
    entries = [(line.title, options.styles[line.title]) for line in lines]
    curves = Curves(entries, plots, step.capitalize(), heading)
    yield _panel(section, subject, shown, curves, options)


def convergence_panels(section: Section, metric: str, options: PlotOptions) -> Iterator[Panel]:
    """Objectives share no scale, so each has a panel of its own."""
    reporting = [line for line in section.lines if _has_objective(line, section.tasks)]
    for line in without_grid_points(reporting)[:MAX_CURVES]:
        plots = {
            name: [Curve(_mean_objective(_runs(line, tasks)))]
            for name, tasks in tasks_by_plot(section, options).items()
        }
        step = line.records[0].step
        curves = Curves([("", options.styles[line.title])], plots, step.capitalize(), "Objective")
        yield _panel(section, f"{line.title}: objective by {step}", line.title, curves, options)


def sensitivity_panels(section: Section, metric: str, options: PlotOptions) -> Iterator[Panel]:
    gridded = [replace(record, select=None) for record in section.records if record.grid]
    for records in group(gridded, lambda r: canonical(r.name, r.grid)).values():
        (points,), label = make_sections(records), records[0].name
        if any(line.scores(section.tasks) for line in points.lines):
            for name in records[0].grid:
                subject = f"{label}: {metric.replace('_', ' ')} at each grid point of {name}"
                curves = _sensitivity_curves(section, points.lines, name, metric, options)
                yield _panel(section, subject, label, curves, options)


def tasks_by_plot(section: Section, options: PlotOptions) -> dict[str, list[TaskName]]:
    """The tasks that each plot takes the mean of, by the plot's heading."""
    if options.per_task:
        return {section.headings[task]: [task] for task in section.tasks[:MAX_TASKS]}
    return {"": section.tasks}


def describe_plots(section: Section, options: PlotOptions) -> str:
    """What `tasks_by_plot` gives, for a title."""
    if len(section.tasks) == 1:
        return f"for {section.scope}"
    if not options.per_task:
        return f"as the mean over {section.scope}"
    too_many = len(section.tasks) > MAX_TASKS
    return f"for the first {MAX_TASKS} tasks" if too_many else "for each task"


def _panel(
    section: Section, subject: str, methods: str, curves: Curves, options: PlotOptions
) -> Panel:
    caption = section.caption(f"{subject}, {describe_plots(section, options)}")
    title = " ".join([caption, *trait_notes(section.records)])
    return line_panel(title, About.of(section, methods), curves, options.width)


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
    section: Section, lines: list[Line], name: str, metric: str, options: PlotOptions
) -> Curves:
    """The metric along a parameter, with a curve for each value of a second. More are averaged."""
    grid, style = lines[0].records[0].grid, options.styles[lines[0].records[0].name]
    others = [{key: value} for key in grid if key != name for value in grid[key]]
    curves = others if len(grid) == 2 and len(others) <= MAX_CURVES else [{}]

    def height(wanted: dict[str, Any], tasks: list[TaskName]) -> float:
        means = [line.mean(tasks, metric) for line in lines if line.point | wanted == line.point]
        return fmean(each.mean for each in means if each) if means and all(means) else np.nan

    plots = {
        heading: [
            Curve([height(fixed | {name: value}, tasks) for value in grid[name]])
            for fixed in curves
        ]
        for heading, tasks in tasks_by_plot(section, options).items()
    }
    averaged = "mean over the rest" if others else ""
    names = [describe_settings(fixed) or averaged for fixed in curves]
    styles = graded_styles(len(curves)) if len(curves) > 1 else [style]
    ticks = [show(value) for value in grid[name]]
    entries = list(zip(names, styles, strict=True))
    return Curves(entries, plots, name, METRICS[metric].heading, ticks)
