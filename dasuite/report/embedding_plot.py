"""Both domains as t-SNE lays them out: before adaptation, and in each method's embedding."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from dasuite.errors import InputError
from dasuite.experiment.records import Record, View
from dasuite.report import styles
from dasuite.report.class_order import in_reading_order
from dasuite.report.figures import About, Panel, PlotOptions, without_grid_points
from dasuite.report.legend import Legend
from dasuite.report.sections import Section
from dasuite.report.squares import Squares
from dasuite.report.styles import Style

LEAST_SIDE, MOST_SIDE = 1.45, 3.0  # inches
HOLLOW: Style = {"markerfacecolor": "none", "markeredgewidth": 0.45}
FILLED: Style = {"markeredgewidth": 0}
NO_LABEL = "no label"

log = logging.getLogger(__name__)


class Plot(NamedTuple):
    heading: str
    view: View
    classes: Sequence[str]


def embedding_panels(
    section: Section, metric: str, options: PlotOptions, target: str = "target"
) -> Iterator[Panel]:
    """`section` has one task. `target` is what the legend calls its target."""
    records = _first_trials(section, metric)
    viewed = [(record.before, record) for record in records.values() if record.before]
    if not viewed:
        return
    before, first = viewed[0]
    plots = [Plot("Before adaptation", before, first.classes)]
    plots += [Plot(title, r.after, r.classes) for title, r in records.items() if r.after]
    if absent := [title for title, record in records.items() if record.before and not record.after]:
        log.info("methods with no embedding of their own are not drawn: %s", ", ".join(absent))
    if absent := [title for title, record in records.items() if not record.before]:
        log.info(
            "methods that were swept without --embeddings are not drawn: %s", ", ".join(absent)
        )

    by_class = _class_styles(first, before, options.colour_by)
    if by_class:
        neutral = {"color": "black", "marker": "o"}
        entries = [("source", neutral | HOLLOW), (target, neutral | FILLED), *by_class.items()]
    else:
        entries = [("source", styles.SOURCE | HOLLOW), ("target", styles.TARGET | FILLED)]
    legend = Legend(entries, options.width)
    squares = Squares([plot.heading for plot in plots], options.width, LEAST_SIDE, MOST_SIDE)
    trial = "first trial" if first.protocol.trials > 1 else ""
    subject = ", ".join(filter(None, [f"t-SNE of {section.scope}", trial]))
    draw = partial(_draw, plots, by_class, squares, legend)
    about = About.of(section, trial, "t-SNE")
    yield Panel(section.caption(subject), about, squares.height + legend.height, draw)


def _first_trials(section: Section, metric: str) -> dict[str, Record]:
    """Each method's first trial, which alone has points, by the title of its line."""
    return {
        line.title: record
        for line in without_grid_points(section.ordered(metric))
        for record in line.counted(section.tasks[0])
        if record.trial == 0
    }


def _class_styles(record: Record, view: View, colour_by: str | None) -> dict[str, Style]:
    """The style of each class by its name. It is empty if colours are to show the domain."""
    too_many = len(record.classes) > styles.MAX_CLASSES
    if too_many and colour_by == "class":
        raise InputError(
            f"--colour-by class: {len(record.classes)} classes are too many to tell apart, and "
            f"{styles.MAX_CLASSES} is the most; give --colour-by domain"
        )
    if too_many or colour_by == "domain":
        return {}
    found = styles.class_styles(in_reading_order(record.classes, record))
    return found | {NO_LABEL: styles.NO_CLASS} if view.classes.min() < 0 else found


def _draw(
    plots: list[Plot],
    by_class: dict[str, Style],
    squares: Squares,
    legend: Legend,
    panel: FigureBase,
) -> None:
    for plot, axes in zip(plots, squares.add_to(panel, legend.height), strict=True):
        # Markers cover about the same share of any plot, within what can be seen.
        size = float(np.clip(45 * squares.side / np.sqrt(len(plot.view.points)), 2.4, 4.5))
        _scatter(axes, plot, by_class, size)
    legend.draw(panel)


def _scatter(axes: Axes, plot: Plot, by_class: dict[str, Style], size: float) -> None:
    points, is_target = plot.view.points, plot.view.is_target
    names = np.array([*plot.classes, NO_LABEL])[plot.view.classes]  # No label is class -1.
    # The source is drawn last, since its hollow markers hide less.
    for domain, colour, fill in [
        (is_target, styles.TARGET, FILLED),
        (~is_target, styles.SOURCE, HOLLOW),
    ]:
        groups = [(domain & (names == name), style) for name, style in by_class.items()]
        for chosen, style in groups or [(domain, colour)]:
            own_size = size if fill is FILLED else 0.85 * size  # An outline adds to a marker.
            axes.plot(*points[chosen].T, linestyle="", markersize=own_size, **style | fill)
