"""Shaded cells: the table of methods by tasks, and confusion matrices. Lengths are in inches."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil

import numpy as np
from matplotlib.axes import Axes

from dasuite.arrays import AnyArray, Indices, Matrix
from dasuite.report.domains import in_reading_order
from dasuite.report.figures.panels import (
    PADDING,
    SMALL,
    SMALLEST,
    Panel,
    Plot,
    figure_width,
    folded,
    rotation,
    text_height,
    text_width,
    tick_whole_numbers,
    without_points,
)
from dasuite.report.figures.styles import Style, Styles
from dasuite.report.grid import Grid, Score
from dasuite.report.wording import joined

MAX_LINES = 60
MAX_VECTOR_CELLS = 10_000  # More would make a PDF slow to open.
LEAST_SIDE, ROOMY_SIDE = 1.0, 2.6  # of a confusion matrix, which gains nothing by being larger
NAMED_CELL = 0.09  # the least that a class's name fits beside
LONGEST_NAME = 1.3  # on an axis
AXIS_LABEL = 0.25  # the room for "True class" or "Predicted class"
MAX_CLASSES = 200  # in a legend


def heat_map_panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
    """A table that is too wide is split."""
    lines, width = grid.ranked[:MAX_LINES], figure_width(grid.options)
    values = np.ma.masked_invalid(
        [[x.mean if isinstance(x, Score) else np.nan for x in grid.scores(line)] for line in lines]
    )
    if not values.count():
        return
    # Tasks differ in difficulty far more than methods do, so each column has its own scale.
    lowest, highest = values.min(axis=0), values.max(axis=0)
    shades = 0.05 + 0.8 * ((values - lowest) / (highest - lowest)).filled(0)
    texts = np.where(values.mask, "-", np.char.mod("%.1f", values.data))
    names = [folded(line.title, 0.3 * width, SMALL) for line in lines]
    headings = np.char.replace(grid.headings, "->", "→")
    room = width - text_width(names, SMALL) - 0.15
    across = int(room / (text_width(texts.flat, SMALL) + PADDING))
    blocks = np.array_split(np.arange(len(headings)), ceil(len(headings) / across))
    cell = room / len(blocks[0])

    def draw(block: Indices, axes: Axes, width: float) -> None:
        _draw_cells(axes, shades[:, block], texts[:, block], SMALL)
        _name_cells(axes, names, headings[block].tolist(), cell, SMALL)
        axes.set_xlim(right=len(blocks[0]) + 0.5)  # The columns of all the blocks line up.
        axes.spines[:].set_visible(False)

    shown = f"first {MAX_LINES} of {len(grid.lines)} methods" if grid.lines[MAX_LINES:] else ""
    subject = joined(grid.metric_heading, shown)
    height = len(lines) * (text_height(names, SMALL) + PADDING) + 0.2
    if rotation(headings, cell):
        height += text_width(headings, SMALL)
    plots = [Plot("", partial(draw, block)) for block in blocks]
    key = "Darker is better within a column."
    yield Panel(grid, subject, subject, plots, width, lambda width: height, key=key)


def confusion_panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
    """The grid has one task. A method's trials are added together."""
    (task,), matrices, absent = grid.tasks, {}, []
    for line in without_points(grid.ranked):
        records, score = line.counted[task], line.score(task, grid.measure)
        if isinstance(score, Score) and all(record.packed_confusion for record in records):
            names = in_reading_order(records[0].classes, records[0])
            order = [records[0].classes.index(name) for name in names]
            total = np.array([each.confusion for each in records]).sum(axis=0)[np.ix_(order, order)]
            shares = total / np.maximum(total.sum(axis=1, keepdims=True), 1)
            matrices[f"{line.title} ({score.mean:.1f}%)"] = shares
        else:
            absent.append(line.title)
    if not matrices:
        return

    # Names go on the axes if they fit. If not, the axes have numbers, and a legend the names.
    longest = text_width(names, SMALLEST)
    least = max(LEAST_SIDE, len(names) * NAMED_CELL + 0.15)
    margin = AXIS_LABEL + longest
    legend: list[tuple[str, Style]] = []
    is_named = longest <= LONGEST_NAME and margin + least <= figure_width(grid.options)
    if not is_named:
        margin, least = 2 * AXIS_LABEL, min(least, ROOMY_SIDE)
        legend = [
            (f"{number} {name}", {"linestyle": ""}) for number, name in enumerate(names, start=1)
        ]

    def side(width: float) -> float:
        return min(width, max(least, ROOMY_SIDE))

    def draw(shares: Matrix, axes: Axes, width: float) -> None:
        cell, percentages = side(width) / len(names), np.rint(100 * shares).astype(int)
        is_written = (percentages > 0) & (cell > text_width(["100"], SMALLEST) + 0.02)
        _draw_cells(axes, shares, np.where(is_written, percentages.astype(str), ""), SMALLEST)
        if is_named:
            _name_cells(axes, names, names, cell, SMALLEST)
        axes.set(xlabel="Predicted class", ylabel="True class")
        if side(width) < width:  # Otherwise it fills its place, which is about square.
            axes.set_box_aspect(1)
        axes.spines[:].set(visible=True, color="0.6")

    key = f"{grid.metric_heading} in brackets"
    yield Panel(
        grid,
        f"Confusion matrices of {grid.scope}",
        "" if grid.metric == "accuracy" else key,
        [Plot(heading, partial(draw, shares)) for heading, shares in matrices.items()],
        least,
        side,
        legend if len(names) <= MAX_CLASSES else [],
        key=f"{key}.",
        margin=margin,
        colour_bar="Share of the true class",
        note=f"methods that lack a run's counts are not drawn: {joined(*absent)}" if absent else "",
    )


def _draw_cells(axes: Axes, shades: Matrix, texts: AnyArray, size: float) -> None:
    """Cells shaded from 0 to 1, with a text in each. They are numbered from 1 at the top left."""
    # A mesh stays sharp in a PDF, where viewers blur a small image.
    rows, columns = (np.arange(count + 1) + 0.5 for count in shades.shape)
    too_many = shades.size > MAX_VECTOR_CELLS
    axes.pcolormesh(columns, rows, shades, cmap="Blues", vmin=0, vmax=1, rasterized=too_many)
    axes.invert_yaxis()
    axes.tick_params(length=0, pad=2, labelsize=size)
    tick_whole_numbers(axes.xaxis)
    tick_whole_numbers(axes.yaxis)
    write = partial(axes.text, size=size, ha="center", va="center_baseline", in_layout=False)
    for y, x in np.argwhere(texts != ""):
        write(x + 1, y + 1, texts[y, x], color="white" if shades[y, x] > 0.6 else "black")


def _name_cells(
    axes: Axes, rows: Sequence[str], columns: Sequence[str], cell_width: float, size: float
) -> None:
    axes.set_yticks(range(1, len(rows) + 1), rows)
    axes.set_xticks(
        range(1, len(columns) + 1), columns, rotation=rotation(columns, cell_width, size)
    )
