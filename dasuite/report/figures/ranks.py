"""The critical-difference figure of Demsar (JMLR 2006)."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from dasuite.report.figures.panels import (
    SMALL,
    Panel,
    Plot,
    figure_width,
    folded,
    text_height,
    tick_whole_numbers,
)
from dasuite.report.figures.styles import Style, Styles
from dasuite.report.grid import Grid
from dasuite.report.wording import joined

MAX_METHODS = 40
BAR_SPACING = 0.06  # inches, as are all distances down from the axis
RULER = -0.3


def rank_panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
    from dasuite.report.statistics import LEVEL, Ranking, indistinguishable

    ranking, width = Ranking(grid), figure_width(grid.options)
    count = len(ranking.lines)
    if len(grid.tasks) < 2 or not 2 <= count <= MAX_METHODS:
        return
    ranked = sorted(zip(ranking.mean_ranks, (line.title for line in ranking.lines), strict=True))
    ranks = np.sort(ranking.mean_ranks)
    names = [folded(f"{title} ({rank:.2f})", 0.3 * width, SMALL) for rank, title in ranked]
    friedman, difference = ranking.tests()
    bars = indistinguishable(ranks, difference or count)
    # The better half is named on the left. The best and the worst are highest, so no lines cross.
    top, pitch = BAR_SPACING * (len(bars) + 2), 1.1 * text_height(names, SMALL)
    bottom = top + pitch * count / 2

    def draw(axes: Axes, width: float) -> None:
        for place, (rank, title) in enumerate(ranked):
            depth = top + pitch * min(place, count - 1 - place)
            end, offset, side = (1, -5, "right") if place < count / 2 else (count, 5, "left")
            style: Style = styles[title] | {"linestyle": "-", "linewidth": 0.8, "markevery": [2]}
            axes.plot([rank, rank, end], [0, depth, depth], clip_on=False, **style)
            axes.annotate(
                names[place],
                (end, depth),
                (offset, 0),
                textcoords="offset points",
                ha=side,
                va="center",
                size=SMALL,
            )
        for number, bar in enumerate(bars, start=1):
            axes.plot(ranks[[*bar]], [BAR_SPACING * number] * 2, "k", linewidth=2.5, clip_on=False)
        if difference:
            axes.plot([1, 1 + difference], [RULER, RULER], "k|-", linewidth=0.7, clip_on=False)
            axes.text(1, RULER - 0.05, f"CD = {difference:.2f}", size=SMALL)
        axes.set(
            xlim=(1, max(count, 1 + (difference or 0))), ylim=(bottom, RULER - 0.15), yticks=[]
        )
        axes.xaxis.tick_top()
        tick_whole_numbers(axes.xaxis)
        axes.spines[:].set_visible(False)
        axes.spines.top.set(visible=True, position="zero", bounds=(1, count))

    key = f"A bar joins methods that the tests cannot tell apart at the {LEVEL:.0%} level."
    key = joined(key, friedman, separator=" ")
    subject, plots = f"Mean rank over {grid.scope}", [Plot("", draw)]
    yield Panel(grid, subject, "mean rank", plots, width, lambda width: bottom + 0.45, key=key)
