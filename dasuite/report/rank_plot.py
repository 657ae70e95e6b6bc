"""The critical-difference figure of Demsar (JMLR 2006)."""

from functools import partial

import numpy as np
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator

from dasuite.arrays import Vector
from dasuite.report.figures import CHARACTER_WIDTH, LINE_HEIGHT, Panel, folded
from dasuite.report.sections import Suite
from dasuite.report.statistics import LEVEL, Ranking, rank
from dasuite.report.wording import method_notes

MAX_METHODS = 40
BAR_SPACING = 0.45  # in lines
ABOVE_THE_AXIS = 3.2  # lines, for the ticks and the ruler


def rank_panel(suite: Suite, metric: str, width: float) -> Panel | None:
    ranking = rank(suite, metric)
    if not ranking or ranking.figures.shape[1] < 2 or len(ranking.lines) > MAX_METHODS:
        return None
    ranks = np.sort(ranking.mean_ranks)
    bars = indistinguishable(ranks, ranking.critical_difference)
    order = np.argsort(ranking.mean_ranks, kind="stable")
    names = [
        folded(f"{ranking.lines[i].title} ({ranking.mean_ranks[i]:.2f})", 0.33 * width)
        for i in order
    ]
    key = f"A bar joins methods that Nemenyi's test cannot tell apart at the {LEVEL:.0%} level."
    caption = suite.caption(f"Mean rank over {suite.scope}")
    title = " ".join([caption, key, ranking.friedman, *method_notes(suite.records)])
    height = LINE_HEIGHT * (ABOVE_THE_AXIS + 1 + max(_depths(names, len(bars))))
    return Panel("critical-difference", title, height, partial(_draw, ranking, names, bars, width))


def indistinguishable(ranks: Vector, critical_difference: float) -> list[tuple[int, int]]:
    """The first and last of each longest run of sorted ranks within the critical difference."""
    lasts = np.searchsorted(ranks, ranks + critical_difference) - 1
    return [
        (first, int(last))
        for first, last in enumerate(lasts)
        if last > first and (first == 0 or last > lasts[first - 1])
    ]


def _depths(names: list[str], bars: int) -> list[float]:
    """How far under the axis each name is, in lines of text. The best and worst are highest."""
    spacing = max(1 + name.count("\n") for name in names)
    return [
        0.6 + BAR_SPACING * bars + spacing * (0.5 + min(place, len(names) - 1 - place))
        for place in range(len(names))
    ]


def _draw(
    ranking: Ranking,
    names: list[str],
    bars: list[tuple[int, int]],
    width: float,
    panel: FigureBase,
) -> None:
    ranks, difference, count = np.sort(ranking.mean_ranks), ranking.critical_difference, len(names)
    depths, on_the_left = _depths(names, len(bars)), (count + 1) // 2
    left, right = (
        0.1 + CHARACTER_WIDTH * max(len(line) for name in side for line in name.split("\n"))
        for side in (names[:on_the_left], names[on_the_left:])
    )
    last = max(count, 1 + difference)
    ranks_per_inch = (last - 1) / (width - 0.2 - left - right)
    axes = panel.subplots()
    axes.set_axis_off()
    axes.set_xlim(1 - left * ranks_per_inch, last + right * ranks_per_inch)
    axes.set_ylim(max(depths) + 0.7, -ABOVE_THE_AXIS)
    stroke = partial(axes.plot, color="black", linewidth=0.7)
    stroke([1, count], [0, 0])
    ticks = MaxNLocator(int(4 * (count - 1) / ranks_per_inch) or 1, integer=True).tick_values(
        1, count
    )
    for tick in {1, *(int(each) for each in ticks if 1 <= each <= count)}:
        stroke([tick, tick], [0, -0.3])
        axes.text(tick, -0.4, str(tick), ha="center", va="bottom")
    stroke([1, 1 + difference], [-1.9, -1.9], marker="|", markersize=4)
    axes.text(1 + difference / 2, -2.1, f"CD = {difference:.2f}", ha="center", va="bottom")
    for place, (name, mean_rank, depth) in enumerate(zip(names, ranks, depths, strict=True)):
        outwards = (-1 if place < on_the_left else 1) * 0.04 * ranks_per_inch
        end = (1 if place < on_the_left else count) + outwards
        stroke([mean_rank, mean_rank, end], [0, depth, depth])
        axes.text(end + outwards, depth, name, ha="right" if outwards < 0 else "left", va="center")
    for number, (first, final) in enumerate(bars, start=1):
        stroke(ranks[[first, final]], [BAR_SPACING * number] * 2, linewidth=2.5)
