"""A figure of stored results: the panels that they allow, one above another."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import FigureBase

from dasuite.errors import InputError
from dasuite.report.curves import curve_panels
from dasuite.report.figures import LINE, WIDTH, Panel, arrows, caption, drawing, folded, heat_map
from dasuite.report.overview import comparable
from dasuite.report.rank_plot import rank_panel
from dasuite.report.summary import Row, Score, Section
from dasuite.report.wording import METRICS, method_notes

MAX_HEAT_MAP_ROWS = 60
MAX_HEIGHT = 200  # inches, as in PDF
NEEDS = {
    "iterations": "a method of several iterations, scored on every task",
    "convergence": "a method whose models give an objective, finished on every task",
    "sensitivity": "a grid, scored on every task",
    "critical-difference": "from 2 to 40 methods, scored on the same two tasks or more",
}


@dataclass(frozen=True)
class Look:
    kind: str | None = None  # of the only panels to draw
    per_task: bool = False
    titles: bool = True
    width: float = WIDTH


def plot_results(path: Path, sections: list[Section], metric: str, look: Look) -> None:
    panels = [panel for panel in _panels(sections, metric, look) if look.kind in (None, panel.kind)]
    if not panels:
        raise InputError(
            f"--plot: these results hold nothing for {f'the {look.kind}' if look.kind else 'a'} "
            f"figure; it needs {NEEDS.get(look.kind or '', 'scored runs')}"
        )
    heights = [
        panel.height + look.titles * LINE * (1 + folded(panel.title, look.width).count("\n"))
        for panel in panels
    ]
    if sum(heights) > MAX_HEIGHT:
        raise InputError(
            f"--plot: {len(panels)} panels are too many for one figure; choose with --figure, "
            "--benchmark or --method"
        )
    with drawing(path, sum(heights), look.width) as figure:
        places = figure.subfigures(len(panels), squeeze=False, height_ratios=heights)
        for panel, place in zip(panels, places.flat, strict=True):
            panel.draw(place)
            if look.titles:
                caption(place, panel.title, look.width)


def _panels(sections: list[Section], metric: str, look: Look) -> Iterator[Panel]:
    for section in sections:
        yield from curve_panels(section, metric, look.per_task, look.width)
        if any(record.accuracy is not None for record in section.records):
            rows = section.ranked(metric)[:MAX_HEAT_MAP_ROWS]
            part = f" The first {len(rows)} of {len(section.rows)} rows." * (
                len(rows) < len(section.rows)
            )
            text = f"{section.caption(METRICS[metric])} Darker is better within a column.{part}"
            title = " ".join([text, *method_notes(section.records)])
            draw = partial(_heat_map, section, rows, metric, look.width)
            yield Panel("heatmap", title, 0.7 + 0.2 * len(rows), draw)
    yield from filter(None, (rank_panel(each, metric, look.width) for each in comparable(sections)))


def _heat_map(
    section: Section, rows: list[Row], metric: str, width: float, panel: FigureBase
) -> None:
    scores = [row.figures(section.tasks, metric) for row in rows]
    values = np.ma.masked_invalid(
        [[s.mean if isinstance(s, Score) else np.nan for s in line] for line in scores]
    )
    # Tasks differ in difficulty far more than methods do, so each column has its own scale.
    shades = ((values - values.min(axis=0)) / (values.max(axis=0) - values.min(axis=0))).filled(0)
    texts = [[f"{s.mean:.1f}" if isinstance(s, Score) else s for s in line] for line in scores]
    columns = [*map(arrows, section.headings.values()), "Mean"]
    heat_map(panel.subplots(), 0.05 + 0.8 * shades, texts, [r.title for r in rows], columns, width)
