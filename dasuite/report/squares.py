"""Square plots side by side, each under its heading. Lengths are in inches."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from dasuite.report.figures import MARGIN, rows_and_columns
from dasuite.report.lettering import folded, text_height

GAP = 0.08


class Squares:
    """As many in a row as can have the least side. `left` is kept free beside each row."""

    def __init__(
        self, headings: Sequence[str], width: float, least: float, most: float, left: float = 0
    ) -> None:
        room = width - left - 2 * MARGIN + GAP
        rows, self.columns = rows_and_columns(len(headings), room / (least + GAP))
        self.side = min(most, room / self.columns - GAP)
        self.left = left + MARGIN + (room - self.columns * (self.side + GAP)) / 2
        self.headings = [folded(heading, self.side) for heading in headings]
        self.row_heights = [
            self.side + text_height(self.headings[start : start + self.columns]) + GAP
            for start in range(0, rows * self.columns, self.columns)
        ]
        self.height = sum(self.row_heights)
        self.width = self.columns * (self.side + GAP) - GAP

    def add_to(self, panel: FigureBase, bottom: float) -> list[Axes]:
        """The plots, with the last row `bottom` above the panel's lower edge."""
        plots = []
        for place, heading in enumerate(self.headings):
            row, column = divmod(place, self.columns)
            x = self.left + column * (self.side + GAP)
            y = bottom + sum(self.row_heights[row + 1 :])
            axes = add_axes(panel, x, y, self.side, self.side)
            axes.set_title(heading, y=1)
            axes.spines[:].set(visible=True, color="0.6")
            axes.set(xticks=[], yticks=[])
            plots.append(axes)
        return plots


def add_axes(panel: FigureBase, x: float, y: float, width: float, height: float) -> Axes:
    """Axes at a place that is measured from the panel's lower left corner."""
    across, down = panel.bbox.size / panel.dpi  # type: ignore[attr-defined]
    return panel.add_axes((x / across, y / down, width / across, height / down))
