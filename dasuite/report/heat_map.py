"""The table of methods by tasks, with its cells shaded."""

from collections.abc import Iterator
from functools import partial
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from dasuite.arrays import AnyArray, Matrix
from dasuite.metrics import METRICS
from dasuite.report.figures import MARGIN, About, Panel, PlotOptions
from dasuite.report.lettering import SMALL, SMALLEST, arrows, folded, text_height, text_width
from dasuite.report.sections import Line, Score, Section
from dasuite.report.wording import method_notes

MAX_LINES = 60
MAX_VECTOR_CELLS = 10_000  # More would make a PDF slow to open.
PADDING = 0.04  # inches, between the texts of two cells


def heat_map_panels(section: Section, metric: str, options: PlotOptions) -> Iterator[Panel]:
    if all(record.accuracy is None for record in section.records):
        return
    lines, heading = section.ordered(metric)[:MAX_LINES], METRICS[metric].heading
    text, shown = f"{section.caption(heading)} Darker is better within a column.", ""
    if len(lines) < len(section.lines):
        shown = f"first {len(lines)} of {len(section.lines)} methods"
        text += f" The {shown}."
    title = " ".join([text, *method_notes(section.records)])
    table = _ShadedTable(section, lines, metric, options.width)
    yield Panel(title, About.of(section, heading, shown), table.height, table.draw)


def draw_cells(axes: Axes, shades: Matrix, texts: AnyArray | None, size: float) -> None:
    """Cells shaded from 0 to 1, with the first row at the top and a text in each."""
    rows, columns = shades.shape
    # A mesh stays sharp in a PDF, where viewers blur a small image.
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    too_many = shades.size > MAX_VECTOR_CELLS
    axes.pcolormesh(*edges, shades, cmap="Blues", vmin=0, vmax=1, rasterized=too_many)
    axes.invert_yaxis()
    axes.tick_params(length=0, pad=2)
    write = partial(axes.text, ha="center", va="center_baseline", size=size, in_layout=False)
    for (y, x), text in np.ndenumerate(texts) if texts is not None else ():
        if text:
            write(x, y, text, color="white" if shades[y, x] > 0.6 else "black")


class _ShadedTable:
    """Where room is short the type shrinks, then the decimal goes, and then the table is split."""

    def __init__(self, section: Section, lines: list[Line], metric: str, width: float) -> None:
        scores = [line.figures(section.tasks, metric) for line in lines]
        values = np.ma.masked_invalid(
            [[each.mean if isinstance(each, Score) else np.nan for each in own] for own in scores]
        )
        # Tasks differ in difficulty far more than methods do, so each column has its own scale.
        lowest, highest = values.min(axis=0), values.max(axis=0)
        self.shades = 0.05 + 0.8 * ((values - lowest) / (highest - lowest)).filled(0)
        self.names = [folded(line.title, 0.3 * width, SMALL) for line in lines]
        self.columns = [*map(arrows, section.headings.values()), "Mean"]

        room = width - text_width(self.names, SMALL) - 3 * MARGIN
        for self.size, decimals in [(SMALL, 1), (SMALLEST, 1), (SMALLEST, 0)]:
            numbers = [f"{value:.{decimals}f}" for value in values.compressed()]
            across = int(room / (text_width(numbers, self.size) + PADDING))
            if across >= len(self.columns):
                break
        self.blocks = np.array_split(range(len(self.columns)), ceil(len(self.columns) / across))
        cell = room / len(self.blocks[0])

        def text(score: Score | str) -> str:
            if isinstance(score, Score):
                return f"{score.mean:.{decimals}f}"
            return score if text_width([score], self.size) + PADDING <= cell else "-"

        self.texts = np.array([[text(score) for score in own] for own in scores])
        longest = text_width(self.columns, SMALL)
        self.upright = longest + PADDING > cell
        ticks = longest if self.upright else text_height(self.columns, SMALL)
        rows = len(lines) * (text_height(self.names, SMALL) + PADDING)
        self.height = len(self.blocks) * (rows + ticks + 3 * MARGIN)

    def draw(self, panel: FigureBase) -> None:
        plots = panel.subplots(len(self.blocks), squeeze=False)
        for axes, block in zip(plots.flat, self.blocks, strict=True):
            draw_cells(axes, self.shades[:, block], self.texts[:, block], self.size)
            headings = [self.columns[column] for column in block]
            axes.set_xticks(range(len(block)), headings, rotation=90 if self.upright else 0)
            axes.set_xlim(-0.5, len(self.blocks[0]) - 0.5)
            axes.set_yticks(range(len(self.names)), self.names)
            axes.spines[:].set_visible(False)
