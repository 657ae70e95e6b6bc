"""A legend whose size is known before it is drawn, so that its panel can make room for it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D

from dasuite.report.figures import MARGIN, rows_and_columns
from dasuite.report.lettering import POINT, SMALL, SMALLEST, folded, text_height, text_width
from dasuite.report.styles import Style

COLUMN_GAP, ROW_GAP, HANDLE_GAP = 1.0, 0.3, 0.4  # in ems
MOST_ROWS = 8  # before the type shrinks
MARKER_ALONE: Style = {"linestyle": "", "markersize": 4}


class Legend:
    """A key under a panel's plots, where it covers no data, in as many columns as fit."""

    def __init__(self, entries: Sequence[tuple[str, Style]], width: float) -> None:
        self.styles = [style for _, style in entries]
        has_lines = any(style.get("linestyle") for style in self.styles)
        self.handle_length = 2.8 if has_lines else 0.8 if any(self.styles) else 0  # in ems
        # Matplotlib hides a name that starts with an underscore.
        names = [f" {name}" if name.startswith("_") else name for name, _ in entries]
        for self.size in (SMALL, SMALLEST):
            self._arrange(names, width)
            if len(names) <= self.columns * MOST_ROWS:
                break

    def _arrange(self, names: list[str], width: float) -> None:
        em = self.size * POINT
        handle = (self.handle_length + HANDLE_GAP) * em
        gap, room = COLUMN_GAP * em, width - 2 * MARGIN
        self.names = [folded(name, room - handle, self.size) for name in names]

        def fits(count: int) -> bool:
            widths = (handle + text_width(column, self.size) for column in self._in_columns(count))
            return sum(widths) + gap * (count - 1) <= room

        most = next(filter(fits, range(len(names), 1, -1)), 1)
        _, even = rows_and_columns(len(names) or 1, most)
        self.columns = even if fits(even) else most

    @property
    def height(self) -> float:
        spacing = ROW_GAP * self.size * POINT
        tallest = max(
            sum(text_height([name], self.size) + spacing / 2 for name in column)
            for column in self._in_columns(self.columns)
        )
        return tallest + 2 * MARGIN if self.names else 0

    def draw(self, panel: FigureBase) -> None:
        if self.names:
            panel.legend(
                [Line2D([], [], **MARKER_ALONE | style) for style in self.styles],
                self.names,
                loc="outside lower center",
                ncols=self.columns,
                handlelength=self.handle_length,
                handletextpad=HANDLE_GAP,
                columnspacing=COLUMN_GAP,
                labelspacing=ROW_GAP,
                borderpad=0,
                fontsize=self.size,
                frameon=False,
            )

    def _in_columns(self, count: int) -> list[list[str]]:
        """The names as matplotlib divides them."""
        return [column.tolist() for column in np.array_split(np.array(self.names), count)]
