"""The methods' confusion matrices on one task, with one colour bar. Lengths are in inches."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil

import numpy as np
from matplotlib.figure import FigureBase
from matplotlib.ticker import PercentFormatter

from dasuite.arrays import Matrix
from dasuite.metrics import METRICS
from dasuite.report.class_order import in_reading_order
from dasuite.report.figures import MARGIN, About, Panel, PlotOptions, without_grid_points
from dasuite.report.heat_map import draw_cells
from dasuite.report.legend import Legend
from dasuite.report.lettering import POINT, SMALL, SMALLEST, text_height, text_width
from dasuite.report.sections import Score, Section
from dasuite.report.squares import Squares, add_axes
from dasuite.report.wording import method_notes

LEAST_SIDE = 0.9
LEAST_CELL = 1.08 * SMALLEST * POINT  # that a class's name fits beside
LEAST_NUMBERED_CELL = 0.04
ROOMY_CELL, ROOMY_SIDES = 0.3, (1.4, 2.6)  # A matrix gains nothing by being larger.
LONGEST_NAME = 1.3  # on an axis
AXIS_LABEL = 0.2  # the room for "True class" or "Predicted class"
BAR_ROOM, BAR_THICKNESS, BAR_LENGTH = 0.45, 0.07, 1.7
MAX_CLASSES = 200  # in a legend

log = logging.getLogger(__name__)


def confusion_panels(section: Section, metric: str, options: PlotOptions) -> Iterator[Panel]:
    """`section` has one task. A method's trials are added together."""
    (task,) = section.tasks
    headings, matrices, names, absent = [], [], [], []
    for line in without_grid_points(section.ordered(metric)):
        records, score = line.counted(task), line.score(task, metric)
        counts = [each for record in records if (each := record.confusion) is not None]
        if isinstance(score, Score) and len(counts) == len(records):
            names = in_reading_order(records[0].classes, records[0])
            order = [records[0].classes.index(name) for name in names]
            total = np.sum(counts, axis=0)[np.ix_(order, order)]
            matrices.append(total / np.maximum(total.sum(axis=1, keepdims=True), 1))
            headings.append(f"{line.title} ({score.mean:.1f}%)")
        else:
            absent.append(line.title)
    if not matrices:
        return
    if absent:
        log.info("methods that lack a run's counts are not drawn: %s", ", ".join(absent))
    layout = _Layout(headings, names, options.width)
    key = f"{METRICS[metric].heading.removesuffix(' (%)')} in brackets"
    caption = section.caption(f"Confusion matrices of {section.scope}")
    title = " ".join([caption, f"{key}.", *method_notes(section.records)])
    about = About.of(section, "" if metric == "accuracy" else key)
    yield Panel(title, about, layout.height, partial(_draw, matrices, layout))


class _Layout:
    """Names go on the axes if they fit. If not, the axes have numbers, and a legend the names."""

    def __init__(self, headings: Sequence[str], names: Sequence[str], width: float) -> None:
        count, longest = len(names), text_width(names, SMALLEST)
        least = max(LEAST_SIDE, count * LEAST_CELL)
        named = longest <= LONGEST_NAME and AXIS_LABEL + longest + least + 2 * MARGIN <= width
        self.ticks = list(names) if named else [str(number + 1) for number in range(count)]
        key = [] if named or count > MAX_CLASSES else list(zip(self.ticks, names, strict=True))
        self.legend = Legend([(f"{tick} {name}", {}) for tick, name in key], width)

        most = max(least, float(np.clip(count * ROOMY_CELL, *ROOMY_SIDES)))
        if not named:
            least = max(LEAST_SIDE, count * LEAST_NUMBERED_CELL)
        for self.size in (SMALL, SMALLEST):
            longest = text_width(self.ticks, self.size)
            self.squares = Squares(headings, width, least, most, AXIS_LABEL + longest)
            self.cell = self.squares.side / count
            if self.cell >= text_height(["0"], self.size):
                break
        self.upright = named and longest + 0.03 > self.cell
        self.step = 1 if named else _round_step((longest + 0.04) / self.cell)
        self.beside = longest + 0.06
        self.beneath = self.beside if self.upright else text_height(["0"], self.size) + 0.03
        self.bottom = self.legend.height + BAR_ROOM + AXIS_LABEL + self.beneath
        self.height = self.bottom + self.squares.height


def _round_step(least: float) -> int:
    """The least step between numbered ticks that is a round number."""
    return next(step for step in (1, 2, 5, 10 * ceil(least / 10)) if step >= least)


def _draw(matrices: list[Matrix], layout: _Layout, panel: FigureBase) -> None:
    squares, step = layout.squares, layout.step
    places, ticks = range(step - 1, len(layout.ticks), step), layout.ticks[step - 1 :: step]
    plots = squares.add_to(panel, layout.bottom)
    fitting = (size for size in (SMALL, SMALLEST) if text_width(["100"], size) <= layout.cell)
    size = next(fitting, None)
    for place, (shares, axes) in enumerate(zip(matrices, plots, strict=True)):
        percentages = np.rint(100 * shares).astype(int)
        texts = np.where(percentages > 0, percentages.astype(str), "") if size else None
        draw_cells(axes, shares, texts, size or SMALLEST)
        if place % squares.columns == 0:
            axes.set_yticks(places, ticks, size=layout.size)
            axes.set_ylabel("True class", labelpad=2)
        # The lowest plot of a column has room beneath it, even if the last row is not full.
        if place >= len(plots) - squares.columns:
            axes.set_xticks(places, ticks, size=layout.size, rotation=90 if layout.upright else 0)
            axes.set_xlabel("Predicted class", labelpad=2)

    length = min(BAR_LENGTH, squares.width - 0.3)
    x = squares.left + (squares.width - length) / 2
    y = layout.legend.height + BAR_ROOM - BAR_THICKNESS - MARGIN
    bar = panel.colorbar(
        plots[0].collections[0],
        cax=add_axes(panel, x, y, length, BAR_THICKNESS),
        orientation="horizontal",
        ticks=[0, 0.5, 1],
        format=PercentFormatter(1),
    )
    bar.set_label("Share of the true class", size=SMALL, labelpad=1)
    layout.legend.draw(panel)
