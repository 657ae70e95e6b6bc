"""A figure of stored results: the panels that they allow, one above another."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import FigureBase

from dasuite.errors import InputError
from dasuite.metrics import METRICS
from dasuite.report.curves import curve_panels
from dasuite.report.figures import (
    LINE_HEIGHT,
    WIDTH,
    Panel,
    arrows,
    caption,
    drawing,
    folded,
    heat_map,
)
from dasuite.report.rank_plot import rank_panel
from dasuite.report.sections import Line, Score, Section, make_suites
from dasuite.report.wording import method_notes

MAX_HEAT_MAP_LINES = 60
MAX_HEIGHT = 200  # inches, as in PDF
NEEDS = {
    "iterations": "a method of several iterations, scored on every task",
    "convergence": "a method whose models give an objective, finished on every task",
    "sensitivity": "a grid, scored on every task",
    "critical-difference": "from 2 to 40 methods, scored on the same two tasks or more",
}


@dataclass(frozen=True)
class PlotOptions:
    kind: str | None = None  # If it is given, only these panels are drawn.
    per_task: bool = False
    titles: bool = True
    width: float = WIDTH


def plot_results(path: Path, sections: list[Section], metric: str, options: PlotOptions) -> None:
    panels = [
        panel for panel in _panels(sections, metric, options) if options.kind in (None, panel.kind)
    ]
    if not panels:
        which = f"the {options.kind}" if options.kind else "a"
        raise InputError(
            f"--plot: these results hold nothing for {which} figure; "
            f"it needs {NEEDS.get(options.kind or '', 'scored runs')}"
        )
    heights = [panel.height + _title_height(panel, options) for panel in panels]
    if sum(heights) > MAX_HEIGHT:
        raise InputError(
            f"--plot: {len(panels)} panels are too many for one figure; choose with --figure, "
            "--benchmark or --method"
        )
    with drawing(path, sum(heights), options.width) as figure:
        places = figure.subfigures(len(panels), squeeze=False, height_ratios=heights)
        for panel, place in zip(panels, places.flat, strict=True):
            panel.draw(place)
            if options.titles:
                caption(place, panel.title, options.width)


def _title_height(panel: Panel, options: PlotOptions) -> float:
    return (
        LINE_HEIGHT * len(folded(panel.title, options.width).splitlines()) if options.titles else 0
    )


def _panels(sections: list[Section], metric: str, options: PlotOptions) -> Iterator[Panel]:
    for section in sections:
        yield from curve_panels(section, metric, options.per_task, options.width)
        if any(record.accuracy is not None for record in section.records):
            lines = section.ordered(metric)[:MAX_HEAT_MAP_LINES]
            text = f"{section.caption(METRICS[metric].heading)} Darker is better within a column."
            if len(lines) < len(section.lines):
                text += f" The first {len(lines)} of {len(section.lines)} methods."
            title = " ".join([text, *method_notes(section.records)])
            draw = partial(_heat_map, section, lines, metric, options.width)
            yield Panel("heatmap", title, 0.7 + 0.2 * len(lines), draw)
    yield from filter(
        None, (rank_panel(each, metric, options.width) for each in make_suites(sections))
    )


def _heat_map(
    section: Section, lines: list[Line], metric: str, width: float, panel: FigureBase
) -> None:
    scores = [line.figures(section.tasks, metric) for line in lines]
    values = np.ma.masked_invalid(
        [[s.mean if isinstance(s, Score) else np.nan for s in own] for own in scores]
    )
    # Tasks differ in difficulty far more than methods do, so each column has its own scale.
    shades = ((values - values.min(axis=0)) / (values.max(axis=0) - values.min(axis=0))).filled(0)
    texts = [[f"{s.mean:.1f}" if isinstance(s, Score) else s for s in own] for own in scores]
    columns = [*map(arrows, section.headings.values()), "Mean"]
    heat_map(panel.subplots(), 0.05 + 0.8 * shades, texts, [x.title for x in lines], columns, width)
