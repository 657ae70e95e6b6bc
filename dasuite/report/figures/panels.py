"""Laying out a figure: panels in a grid, each with a title, a grid of plots and a legend.

A figure is drawn at the width that it is printed at. Lengths are in inches, and the room for a text
is estimated from its number of characters.
"""

import logging
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from textwrap import fill
from typing import Any, NamedTuple

import matplotlib as mpl
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure, SubFigure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from dasuite.errors import InputError
from dasuite.report.figures.styles import Style
from dasuite.report.grid import Grid, Line
from dasuite.report.options import ReportOptions
from dasuite.report.wording import joined, method_notes

NORMAL, SMALL, SMALLEST = 8, 7, 6  # sizes of type, in points
CHARACTER, LINE = 0.6 / 72, 1.25 / 72  # their width and height, for each point of size
WIDTH = 7.0  # a two-column page
PANEL_WIDTH = 3.2  # the least, for panels that share a row
COLOUR_BAR = 0.5
PADDING = 0.04  # between two texts
MAX_HEIGHT = 200  # as in PDF
STYLE: dict[Any, Any] = {
    "font.size": NORMAL,
    "figure.dpi": 300,
    "figure.titlesize": NORMAL,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.hspace": 0,
    "figure.constrained_layout.h_pad": 0.06,
    "axes.titlesize": NORMAL,
    "axes.titlepad": 3,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.columnspacing": 1,
    "legend.labelspacing": 0.3,
    "legend.handletextpad": 0.4,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": "dasuite",  # The same figure gives the same file.
    "text.parse_math": False,  # A $ in a name stays a $.
}

log = logging.getLogger(__name__)


class Plot(NamedTuple):
    heading: str
    draw: Callable[[Axes, float], None]  # It is told how wide the plot is.


@dataclass(eq=False)
class Panel:
    grid: Grid
    subject: str  # with which its title begins
    short_subject: str  # for the heading that may replace the title
    plots: Sequence[Plot]
    least_width: float  # of a plot
    height: Callable[[float], float]  # of a plot of that width
    legend: Sequence[tuple[str, Style]] = ()
    key: str = ""  # how to read it
    has_curves: bool = False  # Only they show the spread over the trials.
    margin: float = 0  # for names that the plots share, at their left and beneath them
    colour_bar: str = ""  # its label
    note: str = ""  # for the user, and not for the figure's reader

    @property
    def title(self) -> str:
        caption = self.grid.caption(self.subject)
        if not self.has_curves:
            caption = caption.replace(f" (mean ± {self.grid.options.spread_name})", "")
        return joined(caption, self.key, *method_notes(self.grid.records), separator=" ")


@contextmanager
def own_style() -> Iterator[None]:
    """Start from matplotlib's defaults, and take only the fonts from a user's `matplotlibrc`."""
    families = [FontProperties(family=[x]).get_name() for x in mpl.rcParams["font.family"]]
    fonts = {"font.family": [*families, "DejaVu Sans"]}  # The last has characters that theirs lack.
    with mpl.style.context(["default", STYLE, fonts]), warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        yield
    codes = re.findall(r"Glyph (\d+)", " ".join(str(each.message) for each in said))
    if codes:
        log.warning(
            "the figure's font lacks %s; name an installed font that has them, as "
            "`font.family: NAME` in a file called matplotlibrc",
            joined(*(chr(int(code)) for code in codes), separator="")[:20],
        )


def make_figure(titles: Mapping[Panel, str], width: float) -> Figure:
    """The panels in their order, each under its title. Small ones share a row."""

    def most_in_a_row(panel: Panel) -> int:
        return int(width / max(PANEL_WIDTH, panel.margin + len(panel.plots) * panel.least_width))

    rows = []
    for most, panels in groupby(titles, most_in_a_row):
        alike = list(panels)
        _, columns = rows_and_columns(len(alike), most)
        layouts = [_Layout(panel, titles[panel], width / columns) for panel in alike]
        rows += [(layouts[at : at + columns], columns) for at in range(0, len(alike), columns)]
    heights = [max(each.height for each in layouts) for layouts, _ in rows]
    if sum(heights) > MAX_HEIGHT:
        raise InputError(
            f"this figure would be {sum(heights):.0f} inches tall; draw less with --figure, "
            "--benchmark or --method"
        )
    figure = Figure((width, sum(heights)))
    bands = figure.subfigures(len(rows), squeeze=False, height_ratios=heights)
    for band, (layouts, columns) in zip(bands.flat, rows, strict=True):
        for place, layout in zip(
            band.subfigures(1, columns, squeeze=False).flat, layouts, strict=False
        ):
            layout.draw(place)
    return figure


class _Layout:
    """How one panel fits a width."""

    def __init__(self, panel: Panel, title: str, width: float) -> None:
        self.panel, self.width, self.title = panel, width, folded(title, width)
        room = width - panel.margin
        self.rows, self.columns = rows_and_columns(len(panel.plots), room / panel.least_width)
        self.plot_width = room / self.columns
        self.headings = [folded(plot.heading, self.plot_width - 0.3) for plot in panel.plots]
        self.height = self.rows * (panel.height(self.plot_width) + text_height(self.headings))
        self.height += text_height([self.title]) + panel.margin + 0.2
        if panel.colour_bar:
            self.height += COLOUR_BAR
        if panel.legend:
            self.handle = 2.8 if panel.has_curves else 0.8  # in ems, for a curve or a marker
            beside = (self.handle + 1.4) * SMALL / 72
            # The space keeps matplotlib from hiding a name that starts with an underscore.
            self.names = [f" {folded(name, width - beside, SMALL)}" for name, _ in panel.legend]
            most = width / (beside + text_width(self.names, SMALL))
            rows, self.legend_columns = rows_and_columns(len(self.names), most)
            self.height += rows * 1.1 * text_height(self.names, SMALL)

    def draw(self, place: SubFigure) -> None:
        panel, cells = self.panel, place.add_gridspec(self.rows, self.columns)
        place.suptitle(self.title, x=0.05 / self.width, ha="left")
        for number, plot in enumerate(panel.plots):
            axes = place.add_subplot(cells[number], title=self.headings[number])
            plot.draw(axes, self.plot_width)
            if panel.margin:
                axes.label_outer()
            elif number % self.columns:
                axes.set_ylabel("")
        if panel.colour_bar:
            place.colorbar(
                axes.collections[0],
                ax=place.axes,
                location="bottom",
                shrink=min(1, 1.7 / (self.width - panel.margin)),
                pad=0.02,
                format=PercentFormatter(1),
                label=panel.colour_bar,
            )
        if panel.legend:
            handles = [Line2D([], [], **style) for _, style in panel.legend]
            place.legend(
                handles,
                self.names,
                loc="outside lower center",
                ncols=self.legend_columns,
                handlelength=self.handle,
            )


def figure_width(options: ReportOptions) -> float:
    return options.width or WIDTH


def rows_and_columns(count: int, most_columns: float) -> tuple[int, int]:
    """The fewest rows that hold `count` things, and the fewest columns for those rows."""
    rows = ceil(count / max(1, int(most_columns)))
    return rows, ceil(count / rows)


def text_width(texts: Iterable[str], size: float = NORMAL) -> float:
    return max(len(line) for text in texts for line in text.split("\n")) * size * CHARACTER


def text_height(texts: Iterable[str], size: float = NORMAL) -> float:
    return max(len(text.splitlines()) for text in texts) * size * LINE


def folded(text: str, width: float, size: float = NORMAL) -> str:
    """The text in lines that fit `width`, with its arrows typeset."""
    return fill(text.replace("->", "→"), int(width / (size * CHARACTER)))


def rotation(ticks: Iterable[str], gap: float, size: float = SMALL) -> int:
    """Ticks are turned upright if they would not fit side by side."""
    return 90 if text_width(ticks, size) + PADDING > gap else 0


def tick_whole_numbers(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def without_points(lines: list[Line]) -> list[Line]:
    """The many points of a search are drawn only if there is nothing else to draw."""
    return [line for line in lines if not line.point] or lines
