"""What every figure shares: its options, its panels with their headings, and how it is saved.

A figure is drawn at the width that it is printed at. Lengths are in inches.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.figure import Figure, FigureBase

from dasuite.errors import InputError
from dasuite.files import replacing
from dasuite.report import wording
from dasuite.report.lettering import NORMAL, SMALL, folded, text_height
from dasuite.report.sections import Line, Section
from dasuite.report.styles import Style

WIDTH = 7.0  # a two-column page
MAX_HEIGHT = 200  # as in PDF
MARGIN = 0.05
PANEL_GAP = 0.15
DOTS_PER_INCH = 300
RC_PARAMS: dict[Any, Any] = {
    "font.size": NORMAL,
    "axes.titlesize": NORMAL,
    "axes.titlepad": 3,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.titlesize": NORMAL,
    "figure.constrained_layout.hspace": 0,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a $ in a name stays a $
}


@dataclass(frozen=True)
class PlotOptions:
    kind: str | None = None  # If it is given, only these panels are drawn.
    tasks: Sequence[str] = ()  # as the user wrote them
    per_task: bool = False
    colour_by: str | None = None
    titles: bool = True
    width: float = WIDTH
    styles: Mapping[str, Style] = field(default_factory=dict)  # by the title of a method's line


class About(NamedTuple):
    """What a panel shows. Its heading is made from this when titles are left off."""

    benchmark: str
    subject: str  # such as the task
    protocol: str
    features: str = ""

    @classmethod
    def of(cls, section: Section, *subjects: str) -> "About":
        first = section.records[0]
        task = section.scope if len(section.tasks) == 1 else ""
        return cls(
            wording.benchmark_title(first),
            ", ".join(filter(None, [task, *subjects])),
            wording.describe_protocol(first),
            section.features,
        )

    def heading(self, all_panels: Sequence["About"]) -> str:
        """The benchmark and the subject, and whatever else differs between the panels."""
        parts = [": ".join(filter(None, [self.benchmark, self.subject]))]
        if any(other.protocol != self.protocol for other in all_panels):
            parts.append(self.protocol)
        same_benchmark = (other for other in all_panels if other.benchmark == self.benchmark)
        if any(other.features != self.features for other in same_benchmark):
            parts.append(self.features)
        return "; ".join(filter(None, parts))


class Panel(NamedTuple):
    title: str
    about: About
    height: float  # without its title or heading
    draw: Callable[[FigureBase], None]


def save_figure(path: Path, panels: Sequence[Panel], options: PlotOptions) -> None:
    """Draw the panels one above another."""
    abouts = [panel.about for panel in panels]
    texts = [panel.title if options.titles else panel.about.heading(abouts) for panel in panels]
    texts = [folded(text, options.width - 2 * MARGIN) for text in texts]
    heights = []  # of the panels, and of the gaps between them
    for panel, text in zip(panels, texts, strict=True):
        heights += [panel.height + text_height([text]) + 2 * MARGIN, PANEL_GAP]
    heights.pop()
    if sum(heights) > MAX_HEIGHT:
        raise InputError(
            f"--plot: this figure would be {sum(heights):.0f} inches tall; draw less with "
            "--figure, --benchmark or --method"
        )
    with mpl.rc_context(RC_PARAMS):
        figure = Figure((options.width, sum(heights)), DOTS_PER_INCH, layout="constrained")
        rows = figure.add_gridspec(len(heights), height_ratios=heights)
        for number, (panel, text) in enumerate(zip(panels, texts, strict=True)):
            place = figure.add_subfigure(rows[2 * number])
            panel.draw(place)
            if options.titles:
                place.suptitle(text, x=MARGIN / options.width, ha="left")
            elif text:
                place.suptitle(text)
        with replacing(path) as stream:
            figure.savefig(stream, format=path.suffix[1:].lower(), dpi=DOTS_PER_INCH)


def rows_and_columns(count: int, most_columns: float) -> tuple[int, int]:
    """The fewest rows that hold `count` things, and the fewest columns for those rows."""
    rows = ceil(count / max(1, int(most_columns)))
    return rows, ceil(count / rows)


def without_grid_points(lines: list[Line]) -> list[Line]:
    """A grid's many points are drawn only if there is nothing else to draw."""
    return [line for line in lines if not line.point] or lines
