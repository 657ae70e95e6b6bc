"""The recall of each class, with the methods side by side."""

from collections import defaultdict
from statistics import fmean

from dasuite.experiment.records import Record, TaskName
from dasuite.report import wording
from dasuite.report.class_order import in_reading_order
from dasuite.report.layout import TableOptions
from dasuite.report.render import Table
from dasuite.report.sections import Line, Score, Section


def class_table(section: Section, options: TableOptions) -> Table | None:
    """Classes by methods. None if no method has its confusion counts on every task."""
    ordered = section.ordered(options.metric)
    found = [(line, _class_scores(line, section.tasks)) for line in ordered]
    lines, columns = [line for line, own in found if own], [own for _, own in found if own]
    if not lines:
        return None
    names = in_reading_order({name for own in columns for name in own}, section.records[0])
    figures: list[list[Score | str]] = [[own.get(name, "-") for own in columns] for name in names]
    figures.append([line.mean(section.tasks, "balanced_accuracy") or "n/a" for line in lines])
    notes = [f"{x.title} is left out, as a task lacks its counts." for x, own in found if not own]
    return Table(
        section.caption(f"Recall (%) of each class ({section.mean_scope})", lines),
        ["Class", *(line.title for line in lines)],
        [[name, *options.cells(own)] for name, own in zip([*names, "Mean"], figures, strict=True)],
        best={(i, 1 + column) for i, own in enumerate(figures) for column in options.best(own)},
        notes=notes + wording.method_notes(section.records),
        name=f"classes-{section.benchmark}",
    )


def _class_scores(line: Line, tasks: list[TaskName]) -> dict[str, Score]:
    """Each class's recall in each trial, as the mean over the tasks whose target has that class."""
    records = [record for task in tasks for record in line.counted(task)]
    if not line.scores(tasks) or not all(record.packed_confusion for record in records):
        return {}
    # Classes are matched by name, since each task numbers them in its own order.
    recalls: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        for name, recall in _recalls(record).items():
            recalls[name][record.trial].append(recall)
    return {name: Score([*map(fmean, trials.values())]) for name, trials in recalls.items()}


def _recalls(record: Record) -> dict[str, float]:
    counts = record.confusion
    assert counts is not None
    classes = zip(
        record.classes, counts.diagonal().tolist(), counts.sum(axis=1).tolist(), strict=True
    )
    return {name: 100 * correct / rows for name, correct, rows in classes if rows}
