"""How uncertain an accuracy is, if only some of the target's rows have a label."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from statistics import fmean

from dasuite.experiment.records import Record
from dasuite.metrics import wilson_interval
from dasuite.report.grid import Grid, Line, Task
from dasuite.report.options import ReportOptions
from dasuite.report.table import Cell, Table, cell, cells, table_of_methods

CAVEAT = "An interval holds for the whole target only if the labelled rows were picked at random."


def labelled_rows(records: Iterable[Record]) -> int:
    """The fewest rows on which one of these runs was scored. It is 0 if every row has a label."""
    return min((each.labelled_rows for each in records if each.labelled_rows), default=0)


def interval(trials: Sequence[Record], options: ReportOptions) -> str:
    """Wilson's interval of the trials' mean accuracy. Trials add no rows, and so no certainty."""
    if not (rows := labelled_rows(trials)):
        return "-"
    accuracy = fmean(each.accuracy for each in trials if each.accuracy is not None)
    return bounds(wilson_interval(accuracy, rows), options)


def bounds(ends: tuple[float, float], options: ReportOptions) -> str:
    low, high = cells(ends, options, decimals=0)
    return f"({low} to {high})"


def interval_note(records: Sequence[Record]) -> str:
    """For a table of one task that has a column of intervals."""
    return f"Accuracy and its interval are from {labelled_rows(records)} labelled rows. {CAVEAT}"


def intervals_tables(grid: Grid) -> Iterator[Table]:
    """Methods by the tasks whose target is partly labelled."""

    def text(line: Line, task: Task) -> str:
        score = line.score(task, attrgetter("accuracy"))
        if isinstance(score, str):
            return score
        return f"{cell(score.mean, grid.options, 0)} {interval(line.counted[task], grid.options)}"

    counts = {
        task: rows
        for task in grid.tasks
        if (rows := labelled_rows(each for line in grid.lines for each in line.runs.get(task, ())))
    }
    if counts:
        columns = ([task.heading, *(text(line, task) for line in grid.ranked)] for task in counts)
        subject = "Accuracy (%) with its 95% interval"
        table = table_of_methods(grid, f"intervals-{grid.name}", subject, columns, [CAVEAT])
        last: list[Cell] = ["Labelled rows", *[""] * (table.labels - 1), *counts.values()]
        yield replace(table, cells=[*table.cells, last])
