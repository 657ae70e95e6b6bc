"""What every figure shares: its style, its captions and how it is saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.image import AxesImage

from dasuite.arrays import Matrix
from dasuite.files import replacing

WIDTH = 7.0  # inches: a two-column page
CAPTION_CHARACTERS = 120
MAX_ANNOTATED_COLUMNS = 21
# Okabe and Ito's colours, which survive colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^Dv"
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


@contextmanager
def drawing(path: Path, height: float) -> Iterator[Figure]:
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        yield figure
        with replacing(path) as stream:
            figure.savefig(stream, format=path.suffix[1:].lower(), dpi=200)


def caption(panel: FigureBase, text: str) -> None:
    panel.suptitle(fill(arrows(text), CAPTION_CHARACTERS), x=0.01, ha="left")


def arrows(text: str) -> str:
    return text.replace("->", "→")


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def heat_map(
    axes: Axes, shades: Matrix, texts: list[list[str]], rows: list[str], columns: list[str]
) -> AxesImage:
    """Cells shaded from 0 to 1, with `texts` written in them if there is room."""
    image = axes.imshow(shades, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    slanted = sum(map(len, columns)) > 70 or max(map(len, columns)) > 7
    axes.set_xticks(
        range(len(columns)),
        columns,
        rotation=45 * slanted,
        ha="right" if slanted else "center",
        rotation_mode="anchor",
    )
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if len(columns) <= MAX_ANNOTATED_COLUMNS:
        for (row, column), shade in np.ndenumerate(shades):
            colour = "white" if shade > 0.6 else "black"
            axes.text(
                column, row, texts[row][column], ha="center", va="center", color=colour, size=6.5
            )
    return image
