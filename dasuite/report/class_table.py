"""The recall of each class, with the methods side by side."""

from collections import defaultdict
from statistics import fmean

from dasuite.data.labels import UNKNOWN
from dasuite.experiment.results.records import Record, TaskName
from dasuite.report import wording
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
    open_set = section.records[0].protocol.open_set
    names = sorted(
        {name for own in columns for name in own},
        key=lambda name: (open_set and name == UNKNOWN, _natural_order(name)),
    )
    figures: list[list[Score | str]] = [[own.get(name, "-") for own in columns] for name in names]
    figures.append([_mean_of_classes(own) for own in columns])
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


def _mean_of_classes(scores: dict[str, Score]) -> Score:
    """It has no standard error if a class is absent from some trials, as under label shift."""
    trials = [score.trials for score in scores.values()]
    if len(set(map(len, trials))) > 1:
        return Score([fmean(map(fmean, trials))])
    return Score([fmean(trial) for trial in zip(*trials, strict=True)])


def _natural_order(name: str) -> tuple[float, str]:
    """A sort key that puts numbers first, and 2 before 10."""
    try:
        return float(name), ""
    except ValueError:
        return float("inf"), name.casefold()
