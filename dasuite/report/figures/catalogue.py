"""Which panels some results allow, and saving them to a file or for a page."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import islice
from typing import TypeAlias

from dasuite.errors import InputError
from dasuite.experiment.records import Record
from dasuite.files import replacing
from dasuite.report import domains
from dasuite.report.figures import curves
from dasuite.report.figures.embedding import embedding_panels
from dasuite.report.figures.matrices import confusion_panels, heat_map_panels
from dasuite.report.figures.panels import Panel, figure_width, make_figure, own_style
from dasuite.report.figures.ranks import rank_panels
from dasuite.report.figures.styles import Styles, method_styles
from dasuite.report.grid import Grid, by_benchmark, by_task, by_value
from dasuite.report.naming import only_named
from dasuite.report.options import ReportOptions
from dasuite.report.wording import joined

NARROW_SCREEN = 3.4  # inches
Maker: TypeAlias = Callable[[Grid, Styles], Iterator[Panel]]


def _task_by_task(make: Maker) -> Maker:
    """Unless the user asks for more, only the first task that has something to draw."""

    def panels(grid: Grid, styles: Styles) -> Iterator[Panel]:
        found = (x for task in grid.tasks for x in make(replace(grid, tasks=[task]), styles))
        return found if grid.options.task or grid.options.per_task else islice(found, 1)

    return panels


# For each kind of figure: how the grids by task are joined, what draws it, and what it needs.
KINDS: dict[str, tuple[Callable[[list[Grid]], list[Grid]], Maker, str]] = {
    "protocol": (
        by_value,
        curves.protocol_panels,
        "a sweep of several shots, source_per_class or label_shift, such as "
        "`dasuite sweep CONFIG --shots 1,3,5 --out FOLDER`",
    ),
    "iterations": (
        list,
        curves.iteration_panels,
        "a method of several iterations, scored on every task",
    ),
    "convergence": (
        list,
        curves.convergence_panels,
        "a method whose models give an objective, finished on every task",
    ),
    "sensitivity": (list, curves.sensitivity_panels, "a grid, scored on every task"),
    "heatmap": (list, heat_map_panels, "scored runs"),
    "critical-difference": (
        by_benchmark,
        rank_panels,
        "from 2 to 40 methods, scored on the same two tasks or more",
    ),
    "embedding": (
        list,
        _task_by_task(embedding_panels),
        "the embeddings, so repeat the sweep with --embeddings added: "
        "`dasuite sweep CONFIG --out FOLDER --embeddings`",
    ),
    "confusion": (
        list,
        _task_by_task(confusion_panels),
        "the target's labels; if an early version stored these results, repeat "
        "`dasuite sweep CONFIG --out FOLDER`",
    ),
}

log = logging.getLogger(__name__)


def save_figure(records: list[Record], everything: list[Record], options: ReportOptions) -> None:
    assert options.plot
    if not (panels := _panels(records, everything, options)):
        raise InputError("--plot: these results hold nothing for a figure; it needs scored runs")
    _give_notes(panels)
    texts = {each: _heading(each, panels) if options.no_titles else each.title for each in panels}
    with own_style(), replacing(options.plot) as stream:
        make_figure(texts, figure_width(options)).savefig(stream, format=options.plot.suffix[1:])


def page_figures(
    records: list[Record], everything: list[Record], options: ReportOptions
) -> list[tuple[str, bytes, bytes]]:
    """Each panel's title, and its SVG for a wide screen and for a narrow one."""

    def svg(panel: Panel) -> bytes:
        figure, stream = make_figure({panel: ""}, figure_width(panel.grid.options)), BytesIO()
        # Without a date, the same results give the same page.
        figure.savefig(stream, format="svg", metadata={"Date": None})
        return stream.getvalue()

    wide = _panels(records, everything, options)
    narrow = _panels(records, everything, replace(options, width=NARROW_SCREEN))
    _give_notes(wide)
    with own_style():
        return [(x.title, svg(x), svg(y)) for x, y in zip(wide, narrow, strict=True)]


def _panels(records: list[Record], everything: list[Record], options: ReportOptions) -> list[Panel]:
    grids = by_task(records, options)
    # Styles are given out before any method is left out, so each has the same one in every view.
    styles = method_styles(by_task(everything, ReportOptions()) + grids)
    if options.task:
        grids = _on_tasks(grids, options.task)
    every_kind = []
    for kind in dict.fromkeys(options.figures):
        arranged, make, needs = KINDS[kind]
        panels = [panel for grid in arranged(grids) for panel in make(grid, styles)]
        if options.figure and not panels:
            raise InputError(f"these results hold nothing for the {kind} figure; it needs {needs}")
        every_kind += panels
    return every_kind


def _on_tasks(grids: list[Grid], asked: Sequence[str]) -> list[Grid]:
    """A task may be written with its domains' names, or as a table's heading has it."""
    names = [re.sub(r"\s*(->|→)\s*", "->", text.strip()) for text in asked]
    for name in names:
        if "->" not in name:
            raise InputError(
                f"--task {name} has no arrow; write it in quotes, as --task 'C->A', since a shell "
                "takes > to mean a file"
            )
    tasks = [task for grid in grids for task in grid.tasks]
    kept = only_named(tasks, "--task", names, "example.task", "heading")
    narrowed = (replace(grid, tasks=[x for x in grid.tasks if x in kept]) for grid in grids)
    return [grid for grid in narrowed if grid.tasks]


def _heading(panel: Panel, panels: Sequence[Panel]) -> str:
    """The benchmark and the subject, and whatever else differs between the panels."""
    grid, others = panel.grid, [each.grid for each in panels]
    benchmark, task = domains.benchmark_title(grid.first), ""
    if grid.spans_benchmarks:
        is_demo = any(domains.is_demo(part.first) for part in grid.parts)
        benchmark = ", ".join(grid.headings) + (" (DEMO DATA)" if is_demo else "")
    elif len({each.name for each in grid.tasks}) == 1:
        task = grid.scope
    parts = [joined(benchmark, joined(task, panel.short_subject), separator=": ")]
    if any(other.protocol != grid.protocol for other in others):
        parts.append(grid.protocol)
    if any(other.name == grid.name and other.features != grid.features for other in others):
        parts.append(grid.features)
    return joined(*parts, separator="; ")


def _give_notes(panels: Sequence[Panel]) -> None:
    for note in dict.fromkeys(panel.note for panel in panels if panel.note):
        log.info("%s", note)
