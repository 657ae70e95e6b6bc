"""What every figure shares: its style, its captions and how it is saved."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.image import AxesImage

from dasuite.arrays import Matrix
from dasuite.files import replacing

WIDTH = 7.0  # inches: a two-column page
CHARACTER_WIDTH = 0.062  # the average width of a character, in inches
LINE_HEIGHT = 0.16  # the height of a line of text, in inches
# Okabe and Ito's colours, which survive colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^Dv"  # their number and the colours' are coprime, which gives 40 styles
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a $ in a name stays a $
}


class Panel(NamedTuple):
    kind: str
    title: str
    height: float  # without its title
    draw: Callable[[FigureBase], None]


@contextmanager
def drawing(path: Path, height: float, width: float = WIDTH) -> Iterator[Figure]:
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        with replacing(path) as stream:
            figure.savefig(stream, format=path.suffix[1:].lower(), dpi=200)


def folded(text: str, width: float) -> str:
    return fill(arrows(text), int(width / CHARACTER_WIDTH))


def caption(panel: FigureBase, text: str, width: float = WIDTH) -> None:
    panel.suptitle(folded(text, width), x=0.01, ha="left")


def legend_shape(names: Sequence[str], width: float) -> tuple[int, float]:
    """The columns and the height of a legend that fits the width."""
    entry = 0.6 + CHARACTER_WIDTH * max(map(len, names), default=0)
    columns = max(1, min(len(names), int(width / entry)))
    return columns, (0.1 + 1.1 * LINE_HEIGHT * ceil(len(names) / columns) if names else 0)


def legend(panel: FigureBase, lines: Sequence[Artist], names: Sequence[str], width: float) -> None:
    """Put the legend under the plots, where it covers no data."""
    # Matplotlib hides a name that starts with an underscore.
    shown = [f" {name}" if name.startswith("_") else name for name in names]
    panel.legend(lines, shown, loc="outside lower center", ncols=legend_shape(names, width)[0])


def arrows(text: str) -> str:
    return text.replace("->", "→")


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def heat_map(
    axes: Axes,
    shades: Matrix,
    texts: list[list[str]],
    y_names: list[str],
    x_names: list[str],
    width: float = WIDTH,
) -> AxesImage:
    """Cells shaded from 0 to 1, with `texts` written in them if there is room."""
    image = axes.imshow(shades, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    cell = (width - 0.2 - CHARACTER_WIDTH * max(map(len, y_names))) / len(x_names)
    slanted = CHARACTER_WIDTH * (max(map(len, x_names)) + 0.5) > cell
    axes.set_xticks(
        range(len(x_names)),
        x_names,
        rotation=45 if slanted else 0,
        ha="right" if slanted else "center",
        rotation_mode="anchor",
    )
    axes.set_yticks(range(len(y_names)), y_names)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figures = [text for line in texts for text in line if text[:1].isdigit()]
    if CHARACTER_WIDTH * max(map(len, figures), default=0) <= cell:
        for (y, x), shade in np.ndenumerate(shades):
            colour = "white" if shade > 0.6 else "black"
            axes.text(x, y, texts[y][x], ha="center", va="center", color=colour, size=7)
    return image
