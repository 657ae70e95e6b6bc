"""The critical-difference figure of Demsar (JMLR 2006)."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator

from dasuite.arrays import Vector
from dasuite.report.figures import About, Panel, PlotOptions
from dasuite.report.lettering import SMALL, folded, text_width
from dasuite.report.sections import Suite
from dasuite.report.statistics import LEVEL, Ranking, rank
from dasuite.report.styles import Style
from dasuite.report.wording import describe_protocol, is_demo, method_notes

MAX_METHODS = 40
LINE_HEIGHT = 0.135  # inches
TICKS_PER_INCH = 5
BAR_SPACING = 0.45  # in lines
ABOVE_THE_AXIS = 3.2  # lines, for the ticks and the ruler


def rank_panels(suite: Suite, metric: str, options: PlotOptions) -> Iterator[Panel]:
    ranking = rank(suite, metric)
    if not ranking or ranking.figures.shape[1] < 2 or len(ranking.lines) > MAX_METHODS:
        return
    ranks = np.sort(ranking.mean_ranks)
    bars = indistinguishable(ranks, ranking.critical_difference)
    order = np.argsort(ranking.mean_ranks, kind="stable")
    names = [
        folded(
            f"{ranking.lines[i].title} ({ranking.mean_ranks[i]:.2f})", 0.3 * options.width, SMALL
        )
        for i in order
    ]
    key = f"A bar joins methods that Nemenyi's test cannot tell apart at the {LEVEL:.0%} level."
    caption = suite.caption(f"Mean rank over {suite.scope}")
    title = " ".join([caption, key, ranking.friedman, *method_notes(suite.records)])
    height = LINE_HEIGHT * (ABOVE_THE_AXIS + _bottom(names, len(bars)))
    styles = [options.styles[ranking.lines[i].title] for i in order]
    draw = partial(_draw, ranking, names, styles, bars, options.width)
    yield Panel(title, _about(suite), height, draw)


def _about(suite: Suite) -> About:
    if not suite.has_several:
        return About.of(suite.sections[0], "mean rank")
    benchmarks = ", ".join(suite.headings)
    if any(is_demo(section.records[0]) for section in suite.sections):
        benchmarks += " (DEMO DATA)"
    return About(benchmarks, "mean rank", describe_protocol(suite.records[0]))


def indistinguishable(ranks: Vector, critical_difference: float) -> list[tuple[int, int]]:
    """The first and last of each longest run of sorted ranks within the critical difference."""
    lasts = np.searchsorted(ranks, ranks + critical_difference) - 1
    return [
        (first, int(last))
        for first, last in enumerate(lasts)
        if last > first and (first == 0 or last > lasts[first - 1])
    ]


def _depths(names: list[str], bars: int) -> Vector:
    """How far under the axis each name is, in lines of text. The best and worst are highest."""
    lines = np.array([1 + name.count("\n") for name in names])
    left, right = np.split(lines, [(len(names) + 1) // 2])
    middles = np.r_[left.cumsum() - left / 2, right[::-1].cumsum()[::-1] - right / 2]
    depths: Vector = 0.6 + BAR_SPACING * bars + middles
    return depths


def _bottom(names: list[str], bars: int) -> float:
    halves = [(1 + name.count("\n")) / 2 for name in names]
    return float(np.max(_depths(names, bars) + halves))


def _draw(
    ranking: Ranking,
    names: list[str],
    styles: list[Style],
    bars: list[tuple[int, int]],
    width: float,
    panel: FigureBase,
) -> None:
    ranks, difference, count = np.sort(ranking.mean_ranks), ranking.critical_difference, len(names)
    depths, on_the_left = _depths(names, len(bars)), (count + 1) // 2
    left, right = (
        0.15 + text_width(side, SMALL) for side in (names[:on_the_left], names[on_the_left:])
    )
    last = max(count, 1 + difference)
    ranks_per_inch = (last - 1) / (width - 0.1 - left - right)
    axes = panel.subplots()
    axes.set_axis_off()
    axes.set_xlim(1 - left * ranks_per_inch, last + right * ranks_per_inch)
    axes.set_ylim(_bottom(names, len(bars)), -ABOVE_THE_AXIS)
    stroke = partial(axes.plot, color="black", linewidth=0.7)
    write = partial(axes.text, size=SMALL)
    stroke([1, count], [0, 0])
    most_ticks = int(TICKS_PER_INCH * (count - 1) / ranks_per_inch) or 1
    ticks = MaxNLocator(most_ticks, integer=True, steps=[1, 2, 5, 10]).tick_values(1, count)
    for tick in {1, *(int(each) for each in ticks if 1 <= each <= count)}:
        stroke([tick, tick], [0, -0.3])
        write(tick, -0.4, str(tick), ha="center", va="bottom")
    stroke([1, 1 + difference], [-1.9, -1.9], marker="|", markersize=4)
    write(1, -2.15, f"CD = {difference:.2f}", ha="left", va="bottom")
    for place, (name, mean_rank, depth) in enumerate(zip(names, ranks, depths, strict=True)):
        outwards = (-1 if place < on_the_left else 1) * 0.07 * ranks_per_inch
        end = (1 if place < on_the_left else count) + outwards
        style: Style = styles[place] | {"linestyle": "-", "linewidth": 0.8, "markevery": [2]}
        axes.plot([mean_rank, mean_rank, end], [0, depth, depth], **style)
        write(end + outwards, depth, name, ha="right" if outwards < 0 else "left", va="center")
    for number, (first, final) in enumerate(bars, start=1):
        stroke(ranks[[first, final]], [BAR_SPACING * number] * 2, linewidth=2.5)
