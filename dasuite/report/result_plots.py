"""A figure of stored results: which panels they allow, and on which tasks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dasuite.errors import InputError, unknown
from dasuite.experiment.records import Record, TaskName
from dasuite.report.confusion_plot import confusion_panels
from dasuite.report.curves import convergence_panels, iteration_panels, sensitivity_panels
from dasuite.report.embedding_plot import embedding_panels
from dasuite.report.figures import Panel, PlotOptions, save_figure
from dasuite.report.heat_map import heat_map_panels
from dasuite.report.rank_plot import rank_panels
from dasuite.report.sections import Section, make_sections, make_suites
from dasuite.report.series import make_series
from dasuite.report.series_plot import series_panels
from dasuite.report.styles import method_styles

OF_A_SECTION = {
    "iterations": iteration_panels,
    "convergence": convergence_panels,
    "sensitivity": sensitivity_panels,
    "heatmap": heat_map_panels,
}
OF_ONE_TASK = {"embedding": embedding_panels, "confusion": confusion_panels}
NEEDS = {
    "iterations": "a method of several iterations, scored on every task",
    "convergence": "a method whose models give an objective, finished on every task",
    "sensitivity": "a grid, scored on every task",
    "protocol": "a sweep of several shots, source_per_class or label_shift, such as "
    "`dasuite sweep CONFIG --shots 1,3,5 --out FOLDER`",
    "critical-difference": "from 2 to 40 methods, scored on the same two tasks or more",
    "embedding": "the embeddings, so repeat the sweep with --embeddings added: "
    "`dasuite sweep CONFIG --out FOLDER --embeddings`",
    "confusion": "a target with labels, and results from this release; for older ones, repeat "
    "`dasuite sweep CONFIG --out FOLDER`",
}


def plot_results(
    path: Path,
    sections: list[Section],
    metric: str,
    options: PlotOptions,
    unfiltered: Sequence[Record] = (),
) -> None:
    """Styles are given out over the `unfiltered` records, so a method's is the same in any view."""
    options = replace(options, styles=method_styles(make_sections(unfiltered), sections))
    if options.tasks:
        sections = _on_tasks(sections, options.tasks)
    panels = list(_panels(sections, metric, options))
    if not panels:
        which = f"the {options.kind}" if options.kind else "a"
        raise InputError(
            f"--plot: these results hold nothing for {which} figure; "
            f"it needs {NEEDS.get(options.kind or '', 'scored runs')}"
        )
    save_figure(path, panels, options)


def _panels(sections: list[Section], metric: str, options: PlotOptions) -> Iterator[Panel]:
    if options.kind in OF_ONE_TASK:
        for section in sections:
            yield from _task_panels(section, metric, options)
    if options.kind in (None, "protocol"):
        for series in make_series(sections)[0]:
            yield from series_panels(series, metric, options)
    for section in sections:
        for kind, panels_of in OF_A_SECTION.items():
            if options.kind in (None, kind):
                yield from panels_of(section, metric, options)
    if options.kind in (None, "critical-difference"):
        for suite in make_suites(sections):
            yield from rank_panels(suite, metric, options)


def _task_panels(section: Section, metric: str, options: PlotOptions) -> Iterator[Panel]:
    """Unless the user asked for more, only the first task that has something to draw."""
    panels_of = OF_ONE_TASK[options.kind or ""]
    for task in section.tasks:
        for panel in panels_of(_narrowed(section, [task]), metric, options):
            yield panel
            if not (options.tasks or options.per_task):
                return


def _on_tasks(sections: list[Section], asked: Sequence[str]) -> list[Section]:
    """A task may be written with its domains' names, or as a table's heading has it."""

    def plain(text: str) -> str:
        return re.sub(r"\s*(->|→)\s*", "->", text.strip()).lower()

    def spellings(section: Section, task: TaskName) -> list[str]:
        return [section.examples[task].task, section.headings[task]]

    known = [name for each in sections for task in each.tasks for name in spellings(each, task)]
    for text in asked:
        if "->" not in plain(text):
            raise InputError(
                f"--task {text} has no arrow; write it in quotes, as --task '{known[0]}', since a "
                "shell takes > to mean a file"
            )
        if plain(text) not in map(plain, known):
            raise unknown("--task", text, known)
    wanted, kept = set(map(plain, asked)), []
    for section in sections:
        if tasks := [x for x in section.tasks if wanted & set(map(plain, spellings(section, x)))]:
            kept.append(_narrowed(section, tasks))
    return kept


def _narrowed(section: Section, tasks: list[TaskName]) -> Section:
    return replace(section, examples={task: section.examples[task] for task in tasks})
