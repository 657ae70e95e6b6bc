"""Drawing named curves, in one plot or in a small plot for each task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator

from dasuite.report.figures import About, Panel, rows_and_columns
from dasuite.report.legend import Legend
from dasuite.report.lettering import SMALL, folded, text_height, text_width
from dasuite.report.styles import Style

SMALL_PLOT_WIDTH = 1.55  # inches, as are the other lengths
SMALL_PLOT_HEIGHT = 0.95
Y_AXIS_WIDTH = 0.6  # for its numbers and its label
MARKER_SPACING = 0.11  # the least, along the axis of iterations
ERROR_BARS: Style = {"fmt": "none", "linewidth": 0.7, "capsize": 2, "capthick": 0.7}


@dataclass(frozen=True)
class Curve:
    heights: Sequence[float]
    errors: Sequence[float] = ()


@dataclass(frozen=True)
class Curves:
    """The same named curves in each of one or more plots."""

    entries: list[tuple[str, Style]]  # A curve without a name is left out of the legend.
    plots: dict[str, list[Curve]]  # by the plot's heading
    x_label: str
    y_label: str
    ticks: Sequence[str] = ()  # Without them, steps count from 1.
    positions: Sequence[float] = ()  # of the ticks, unless they are evenly spaced


def line_panel(title: str, about: About, curves: Curves, width: float) -> Panel:
    layout = _Layout(curves, width)
    return Panel(title, about, layout.height, partial(_draw, curves, layout))


class _Layout:
    def __init__(self, curves: Curves, width: float) -> None:
        self.rows, self.columns = rows_and_columns(len(curves.plots), width / SMALL_PLOT_WIDTH)
        self.plot_width = width / self.columns - Y_AXIS_WIDTH
        # A plot is about two thirds as tall as it is wide, until it would fill too much of a page.
        self.plot_height = float(np.clip(0.65 * self.plot_width, SMALL_PLOT_HEIGHT, 2.2))
        self.headings = [folded(heading, self.plot_width) for heading in curves.plots]
        self.x_label = folded(curves.x_label, self.plot_width)
        self.y_label = folded(curves.y_label, self.plot_height)
        self.legend = Legend([entry for entry in curves.entries if entry[0]], width)

        self.positions = np.array(curves.positions or range(1, len(curves.ticks) + 1))
        gap = self.plot_width
        if len(self.positions) > 1:
            gap *= 0.9 * np.diff(self.positions).min() / np.ptp(self.positions)
        across, down = text_width(curves.ticks, SMALL), text_height(["0"], SMALL)
        self.upright_ticks = across + 0.04 > gap
        self.tick_step = ceil(down / gap) if self.upright_ticks else 1
        ticks = 0.15 + (across if self.upright_ticks else down)
        row = text_height(self.headings) + self.plot_height + ticks
        self.height = self.rows * row + text_height([self.x_label]) + self.legend.height


def _draw(curves: Curves, layout: _Layout, panel: FigureBase) -> None:
    grid = panel.add_gridspec(layout.rows, layout.columns)
    for place, (heading, own) in enumerate(
        zip(layout.headings, curves.plots.values(), strict=True)
    ):
        axes = panel.add_subplot(grid[place])
        longest = max(len(curve.heights) for curve in own)
        steps = layout.positions if curves.ticks else np.arange(1, longest + 1)
        marked = 1 if curves.ticks else ceil(longest * MARKER_SPACING / layout.plot_width)
        for curve, (_, style) in zip(own, curves.entries, strict=True):
            _draw_curve(axes, steps.tolist(), curve, style, marked)
        if curves.ticks:
            step, rotation = layout.tick_step, 90 if layout.upright_ticks else 0
            axes.set_xticks(steps[::step], curves.ticks[::step], rotation=rotation)
        else:
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(axis="y", color="0.92", linewidth=0.5)
        axes.set_title(heading)
        axes.set_xlabel(layout.x_label if place >= len(curves.plots) - layout.columns else "")
        axes.set_ylabel(layout.y_label if place % layout.columns == 0 else "")
    layout.legend.draw(panel)


def _draw_curve(
    axes: Axes, steps: Sequence[float], curve: Curve, style: Style, marked: int
) -> None:
    """Every `marked`-th point has a marker."""
    heights = list(curve.heights)
    if len(heights) == 1 and len(steps) > 1:  # A method without iterations is a level.
        steps, heights, marked = [steps[0], steps[-1]], heights * 2, 1
    steps = steps[: len(heights)]
    axes.plot(steps, heights, markevery=marked, **style)
    if any(curve.errors):
        axes.errorbar(steps, heights, curve.errors, color=style["color"], **ERROR_BARS)
