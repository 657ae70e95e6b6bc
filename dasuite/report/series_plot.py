"""The metric along an option of the protocol, such as the number of shots."""

from collections.abc import Iterator

import numpy as np

from dasuite.experiment.records import TaskName
from dasuite.metrics import METRICS
from dasuite.report.curves import describe_plots, tasks_by_plot
from dasuite.report.figures import About, Panel, PlotOptions, without_grid_points
from dasuite.report.line_plots import Curve, Curves, line_panel
from dasuite.report.sections import SuiteLine
from dasuite.report.series import Series
from dasuite.report.wording import describe_protocol, method_notes

LEAST_GAP = 0.08  # between two values, as a share of the axis


def series_panels(series: Series, metric: str, options: PlotOptions) -> Iterator[Panel]:
    section, heading = series.sections[0], METRICS[metric].heading
    scored = [x for x in series.ordered(metric) if _has_a_point(x, section.tasks, metric)]
    drawn = {line.title for line in without_grid_points([each.first for each in scored])}
    lines = [line for line in scored if line.first.title in drawn]
    if not lines:
        return
    plots = {
        name: [_curve(line, tasks, metric) for line in lines]
        for name, tasks in tasks_by_plot(section, options).items()
    }
    entries = [(line.first.title, options.styles[line.first.title]) for line in lines]
    positions, scale = _spacing(series.values)
    x_label = f"{series.axis.capitalize()} {scale}".strip()
    curves = Curves(entries, plots, x_label, heading, series.headings, positions)

    subject = f"{heading.removesuffix(' (%)')} by {series.axis}, {describe_plots(section, options)}"
    title = " ".join([series.caption(subject), *method_notes(series.records)])
    protocol = describe_protocol(series.records[0], varied=series.option)
    yield line_panel(title, About.of(section)._replace(protocol=protocol), curves, options.width)


def _has_a_point(across: SuiteLine, tasks: list[TaskName], metric: str) -> bool:
    return any(line and line.mean(tasks, metric) for line in across.by_section)


def _curve(across: SuiteLine, tasks: list[TaskName], metric: str) -> Curve:
    """A value at which the method lacks a run is a gap in its curve."""
    scores = [line.mean(tasks, metric) if line else None for line in across.by_section]
    return Curve(
        [score.mean if score else np.nan for score in scores],
        [score.standard_error if score else 0 for score in scores],
    )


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
