"""Figures of stored results: the heat map, accuracy per iteration, and a grid's sensitivity."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator
from msgspec.structs import replace

from dasuite.errors import InputError
from dasuite.experiment.config.entries import show
from dasuite.experiment.results.records import canonical, group, mean_trace
from dasuite.report.figures import arrows, caption, drawing, heat_map, line_style
from dasuite.report.summary import Row, Score, Section, summarise
from dasuite.report.wording import METRICS, describe_settings, short_task, tuned_notice

CURVE_HEIGHT = 2.7
MAX_HEAT_MAP_ROWS = 60
MAX_CURVES = 12


class Panel(NamedTuple):
    kind: str
    height: float
    draw: Callable[[FigureBase], None]


def plot_results(path: Path, sections: list[Section], metric: str, kind: str | None) -> None:
    """Every panel that the results allow, stacked, or those of one `kind`."""
    panels = [p for section in sections for p in _panels(section, metric) if kind in (None, p.kind)]
    if not panels:
        raise InputError(
            f"--plot: these results hold nothing for {kind or 'a'} figure; it needs complete, "
            "scored runs"
        )
    heights = [panel.height for panel in panels]
    with drawing(path, sum(heights)) as figure:
        places = figure.subfigures(len(panels), squeeze=False, height_ratios=heights)
        for panel, place in zip(panels, places.flat, strict=True):
            panel.draw(place)


def _panels(section: Section, metric: str) -> Iterator[Panel]:
    complete = [row for row in section.ranked(metric) if row.scores(section.tasks)]
    iterative = [row for row in complete if any(len(each.iterations) > 1 for each in row.records)]
    if iterative:
        # A grid's many points are drawn only if there is nothing else to draw.
        settled = [row for row in iterative if not row.point] or iterative
        plain = settled + [row for row in complete if row.name == "nn"]
        yield Panel("iterations", CURVE_HEIGHT, partial(_iterations, section, plain))
    if any(record.accuracy is not None for record in section.records):
        rows = section.ranked(metric)[:MAX_HEAT_MAP_ROWS]
        yield Panel("heatmap", 1.1 + 0.2 * len(rows), partial(_heat_map, section, rows, metric))
    gridded = [replace(record, select=None) for record in section.records if record.grid]
    for records in group(gridded, lambda record: canonical(record.name, record.grid)).values():
        (points,) = summarise(records)
        if any(row.scores(points.tasks) for row in points.rows):
            yield Panel("sensitivity", CURVE_HEIGHT, partial(_sensitivity, points, metric))


def _iterations(section: Section, rows: list[Row], panel: FigureBase) -> None:
    axes = panel.subplots()
    shown, lines = rows[:MAX_CURVES], []
    for index, row in enumerate(shown):
        trace = mean_trace(each for task in section.tasks for each in row.counted(task))
        if len(trace) == 1:
            lines.append(axes.axhline(trace[0], color="grey", linestyle="--"))
        else:
            lines += axes.plot(
                range(1, len(trace) + 1), trace, markevery=1 + len(trace) // 50, **line_style(index)
            )
    axes.legend(lines, [row.title for row in shown], loc="upper left", bbox_to_anchor=(1, 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Iteration", ylabel=METRICS["accuracy"])
    part = f" (first {len(shown)} of {len(rows)})" if len(shown) < len(rows) else ""
    caption(panel, section.caption(f"Mean over {section.scope}, by iteration{part}"))


def _heat_map(section: Section, rows: list[Row], metric: str, panel: FigureBase) -> None:
    scores = [row.figures(section.tasks, metric) for row in rows]
    values = np.ma.masked_invalid(
        [[s.mean if isinstance(s, Score) else np.nan for s in line] for line in scores]
    )
    # Tasks differ in difficulty far more than methods do, so each column has its own scale.
    shades = ((values - values.min(axis=0)) / (values.max(axis=0) - values.min(axis=0))).filled(0)
    texts = [[f"{s.mean:.1f}" if isinstance(s, Score) else s for s in line] for line in scores]
    columns = [*(arrows(short_task(task)) for task in section.tasks), "Mean"]
    heat_map(panel.subplots(), 0.05 + 0.8 * shades, texts, [row.title for row in rows], columns)
    part = (
        f", first {len(rows)} of {len(section.rows)} rows" if len(rows) < len(section.rows) else ""
    )
    text = section.caption(f"{METRICS[metric]}, darker being better within a column{part}")
    caption(panel, " ".join([text, *tuned_notice(section.records)]))


def _sensitivity(section: Section, metric: str, panel: FigureBase) -> None:
    """A plot for each parameter. With two, the other's values are curves; more are averaged."""
    grid = section.records[0].grid
    means = [
        (row.point, score.mean)
        for row in section.rows
        if (score := row.mean(section.tasks, metric))
    ]
    plots = panel.subplots(1, len(grid), sharey=True, squeeze=False)[0]
    for axes, (name, values) in zip(plots, grid.items(), strict=True):
        others = [{key: value} for key in grid if key != name for value in grid[key]]
        curves = others if len(grid) == 2 and len(others) <= MAX_CURVES else [{}]
        for index, fixed in enumerate(curves):
            wanted = [fixed | {name: value} for value in values]
            found = [[mean for point, mean in means if point | each == point] for each in wanted]
            heights = [fmean(each) if each else np.nan for each in found]
            axes.plot(
                heights, label=describe_settings(fixed) or "mean over the rest", **line_style(index)
            )
        axes.set_xticks(range(len(values)), [show(value) for value in values])
        axes.set_xlabel(name)
        if others:
            axes.legend(fontsize=7)
    plots[0].set_ylabel(METRICS[metric])
    caption(
        panel,
        section.caption(f"{section.rows[0].name}: mean over {section.scope} at each grid point"),
    )
