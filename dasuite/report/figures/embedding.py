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
from dasuite.report.options import RunOptions
from dasuite.report.wording import joined

if TYPE_CHECKING:
    from dasuite.experiment.trials import Trials

LEAST_SIDE, MOST_SIDE = 1.45, 3.0  # inches
HOLLOW: Style = {"linestyle": "", "markerfacecolor": "none", "markeredgewidth": 0.45}
FILLED: Style = {"linestyle": "", "markeredgewidth": 0}
SOURCE: Style = {"color": "#0072B2", "marker": "o"}
TARGET: Style = {"color": "#E69F00", "marker": "^"}
BLACK: Style = {"color": "black", "marker": "o"}
NO_LABEL = "no label"


def with_views(trials: "Trials") -> list[Record]:
    """A run's records with their points. A row without a label has its predicted class."""
    outcome = trials.first
    truth = outcome.split.truth
    classes = outcome.labels if truth is None else np.where(truth < 0, outcome.labels, truth)
    first, *others = trials.records
    return [replace(first, before=outcome.before(classes), after=outcome.after(classes)), *others]


def embedding_panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
    """The grid has one task. Only a first trial has points."""
    (task,), lines = grid.tasks, without_points(grid.ranked)
    records = {x.title: r for x in lines for r in x.counted[task][:1] if r.trial == 0}
    first = next((record for record in records.values() if record.before), None)
    if not first or not first.before:
        return
    by_class = _class_styles(first, first.before, grid.options.colours)

    def draw(view: View, classes: list[str], axes: Axes, width: float) -> None:
        # Markers cover about the same share of any plot, within what can be seen.
        size = np.clip(45 * min(width, MOST_SIDE) / np.sqrt(len(view.points)), 2.4, 4.5)
        names = np.array([*classes, NO_LABEL])[view.classes]  # No label is class -1.
        # The source is drawn last, since its hollow markers hide less.
        domains = [(view.is_target, TARGET, FILLED), (~view.is_target, SOURCE, HOLLOW)]
        for rows, plain, fill in domains:
            groups = [(rows & (names == name), style) for name, style in by_class.items()]
            for chosen, style in groups or [(rows, plain)]:
                axes.plot(*view.points[chosen].T, markersize=size, **style | fill)
        axes.set(xticks=[], yticks=[], box_aspect=1)
        axes.spines[:].set(visible=True, color="0.6")

    plots = [Plot("Before adaptation", partial(draw, first.before, first.classes))]
    plots += [Plot(x, partial(draw, r.after, r.classes)) for x, r in records.items() if r.after]
    legend = [("source", SOURCE | HOLLOW), ("target", TARGET | FILLED)]
    if by_class:
        legend = [("source", BLACK | HOLLOW), (_target_name(grid), BLACK | FILLED)]
        legend += [(name, style | FILLED) for name, style in by_class.items()]
    absent = joined(*(title for title, record in records.items() if not record.after))
    note = f"methods with no embedding, or swept without --embeddings, are not drawn: {absent}"
    subject = "t-SNE in the first trial" if task.trials > 1 else "t-SNE"
    yield Panel(
        grid,
        f"{subject} of {grid.scope}",
        subject,
        plots,
        LEAST_SIDE,
        partial(min, MOST_SIDE),
        legend,
        note=note if absent else "",
    )


def _target_name(grid: Grid) -> str:
    """Only a run's points have predicted classes."""
    if isinstance(grid.options, RunOptions):
        if grid.first.accuracy is None:
            return "target (predicted)"
        if grid.first.labelled_rows:
            return "target (some predicted)"
    return "target"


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
    styles = {name: nth_style(index, CLASS_COLOURS) for index, name in enumerate(names)}
    if view.classes.min() < 0:
        styles[NO_LABEL] = BLACK | {"marker": "."}
    return styles
