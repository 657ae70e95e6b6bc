"""Both domains as t-SNE lays them out: before adaptation, and in each method's embedding."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from msgspec.structs import replace

from dasuite.errors import InputError
from dasuite.experiment.records import Record, View
from dasuite.report.domains import in_reading_order
from dasuite.report.figures.panels import Panel, Plot, without_points
from dasuite.report.figures.styles import CLASS_COLOURS, MAX_CLASSES, Style, Styles, nth_style
from dasuite.report.grid import Grid
from dasuite.report.wording import joined

if TYPE_CHECKING:
    from dasuite.experiment.trials import Trials

LEAST_SIDE, MOST_SIDE = 1.45, 3.0  # inches
HOLLOW: Style = {"markerfacecolor": "none", "markeredgewidth": 0.45}
FILLED: Style = {"markeredgewidth": 0}
SOURCE: Style = {"color": "#0072B2", "marker": "o"}
TARGET: Style = {"color": "#E69F00", "marker": "^"}
NO_LABEL = "no label"


def with_views(trials: "Trials") -> tuple[list[Record], str]:
    """A run's records with their points, and what the legend is to call the target.

    A target row without a label takes the colour of the class that was predicted for it.
    """
    outcome = trials.first
    truth, classes, target = outcome.split.truth, outcome.labels, "target (predicted)"
    if truth is not None:
        classes = np.where(truth < 0, outcome.labels, truth)
        target = "target (some predicted)" if truth.min() < 0 else "target"
    first, *others = trials.records
    viewed = replace(first, before=outcome.before(classes), after=outcome.after(classes))
    return [viewed, *others], target


def embedding_panels(grid: Grid, styles: Styles, target: str = "target") -> Iterator[Panel]:
    """The grid has one task. Only a first trial has points."""
    (task,) = grid.tasks
    lines = without_points(grid.ranked)
    records = {x.title: r for x in lines for r in x.counted(task)[:1] if r.trial == 0}
    first = next((record for record in records.values() if record.before), None)
    if not first or not first.before:
        return
    by_class = _class_styles(first, first.before, grid.options.colours)

    def draw(view: View, classes: list[str], axes: Axes, width: float) -> None:
        # Markers cover about the same share of any plot, within what can be seen.
        size = np.clip(45 * min(width, MOST_SIDE) / np.sqrt(len(view.points)), 2.4, 4.5)
        points, names = view.points, np.array([*classes, NO_LABEL])[view.classes]  # -1 is no label.
        # The source is drawn last, since its hollow markers hide less.
        for domain, plain, fill in [
            (view.is_target, TARGET, FILLED),
            (~view.is_target, SOURCE, HOLLOW),
        ]:
            groups = [(domain & (names == name), style) for name, style in by_class.items()]
            for chosen, style in groups or [(domain, plain)]:
                axes.plot(*points[chosen].T, linestyle="", markersize=size, **style | fill)
        axes.set(xticks=[], yticks=[], box_aspect=1)
        axes.spines[:].set(visible=True, color="0.6")

    plots = [Plot("Before adaptation", partial(draw, first.before, first.classes))]
    plots += [Plot(x, partial(draw, r.after, r.classes)) for x, r in records.items() if r.after]
    legend = [("source", SOURCE | HOLLOW), ("target", TARGET | FILLED)]
    if by_class:
        black = {"color": "black", "marker": "o"}
        legend = [("source", black | HOLLOW), (target, black | FILLED), *by_class.items()]
    left_out = {
        "with no embedding of their own": [
            x for x, r in records.items() if r.before and not r.after
        ],
        "that were swept without --embeddings": [x for x, r in records.items() if not r.before],
    }
    trial = "first trial" if task.trials > 1 else ""
    title = grid.caption(joined(f"t-SNE of {grid.scope}", trial))
    height = partial(min, MOST_SIDE)
    yield Panel(
        grid, title, joined(trial, "t-SNE"), plots, LEAST_SIDE, height, legend, left_out=left_out
    )


def _class_styles(record: Record, view: View, colour_by: str | None) -> dict[str, Style]:
    """The style of each class by its name. It is empty if colours are to show the domain."""
    too_many = len(record.classes) > MAX_CLASSES
    if too_many and colour_by == "class":
        raise InputError(
            f"--colour-by class: {len(record.classes)} classes are too many to tell apart, and "
            f"{MAX_CLASSES} is the most; give --colour-by domain"
        )
    if too_many or colour_by == "domain":
        return {}
    names = in_reading_order(record.classes, record)
    found = {name: nth_style(index, CLASS_COLOURS) for index, name in enumerate(names)}
    return (
        found | {NO_LABEL: {"color": "black", "marker": "."}} if view.classes.min() < 0 else found
    )
