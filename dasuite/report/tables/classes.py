"""The recall of each class, with the methods side by side."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from statistics import fmean

from dasuite.metrics import wilson_interval
from dasuite.report import wording
from dasuite.report.domains import in_reading_order
from dasuite.report.grid import Grid, Line, Score, trial_of
from dasuite.report.table import Cell, Table, contest
from dasuite.report.tables.intervals import bounds


def class_tables(grid: Grid) -> Iterator[Table]:
    recalls = {line: own for line in grid.ranked if (own := _recalls(grid, line))}
    if not recalls:
        return
    cells: list[list[Cell]] = [["Class", *(line.title for line in recalls)]]
    for name in in_reading_order({name for own in recalls.values() for name in own}, grid.first):
        scores = (own.get(name, "-") for own in recalls.values())
        cells.append([name, *contest(scores, grid.options)])
        if len(grid.tasks) == 1 and grid.first.labelled_rows:
            intervals = (_interval(grid, line, name, own) for line, own in recalls.items())
            cells.append([f"{name}, 95% interval", *intervals])
    means = (line.mean(grid.tasks, attrgetter("balanced_accuracy")) for line in recalls)
    cells.append(["Mean", *contest(means, grid.options)])
    left_out = (line.title for line in grid.ranked if line not in recalls)
    notes = [f"{title} is left out, as a task lacks its counts." for title in left_out]
    subject = f"Recall (%) of each class ({grid.mean_scope})"
    caption = grid.caption(subject, [line.first for line in recalls])
    yield Table(f"classes-{grid.name}", caption, cells, notes + wording.method_notes(grid.records))


def _interval(grid: Grid, line: Line, name: str, recalls: dict[str, Score]) -> str:
    """For one partly labelled target. Trials add no rows, and so no certainty."""
    first = line.counted[grid.tasks[0]][0]
    if first.confusion is None or name not in recalls:
        return "-"
    rows = int(first.confusion[first.classes.index(name)].sum())
    return bounds(wilson_interval(recalls[name].mean, rows), grid.options) if rows else "-"


def _recalls(grid: Grid, line: Line) -> dict[str, Score]:
    """Each class's recall in each trial, as the mean over the tasks whose target has that class.

    It is empty unless every run has its counts.
    """
    if not grid.has(line, attrgetter("accuracy")):
        return {}
    # Classes are matched by name, since each task numbers them in its own order.
    found: dict[str, dict[object, list[float]]] = defaultdict(lambda: defaultdict(list))
    for task in grid.tasks:
        for record in line.counted[task]:
            if (counts := record.confusion) is None:
                return {}
            for number, row in enumerate(counts.tolist()):
                if any(row):
                    recall = 100 * row[number] / sum(row)
                    found[record.classes[number]][trial_of(record)].append(recall)
    return {name: Score([*map(fmean, trials.values())]) for name, trials in found.items()}
