"""How uncertain an accuracy is, if only some of the target's rows have a label."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from dasuite.experiment.records import Record
from dasuite.metrics import wilson_interval
from dasuite.report.layout import TableOptions, table_of_methods
from dasuite.report.render import Table
from dasuite.report.sections import Score, Section

HEADING = "95% interval"
CAVEAT = "An interval holds for the whole target only if the labelled rows were picked at random."


def labelled_rows(records: Sequence[Record]) -> int | None:
    """The fewest rows on which one of these runs was scored. None if every row has a label."""
    return min((each.labelled_rows for each in records if each.labelled_rows), default=None)


def interval_cell(trials: Sequence[Record], options: TableOptions) -> str:
    """Wilson's interval of the trials' mean accuracy. Trials add no rows, and so no certainty."""
    if not (rows := labelled_rows(trials)):
        return "-"
    accuracy = fmean(each.accuracy for each in trials if each.accuracy is not None)
    low, high = options.cells(wilson_interval(accuracy, rows), default=0)
    return f"({low} to {high})"


def interval_note(records: Sequence[Record]) -> str:
    """For a table of one task that has a column of intervals."""
    return f"Accuracy and its interval are from {labelled_rows(records)} labelled rows. {CAVEAT}"


def intervals_table(section: Section, options: TableOptions) -> Table | None:
    """Methods by the tasks whose target is partly labelled."""
    lines = section.ordered(options.metric)
    rows = {
        task: labelled_rows([record for line in lines for record in line.counted(task)])
        for task in section.tasks
    }
    if not (tasks := [task for task in rows if rows[task]]):
        return None
    cells = [
        [
            f"{options.cell(score.mean, default=0)} {interval_cell(line.counted(task), options)}"
            if isinstance(score := line.score(task), Score)
            else score
            for task in tasks
        ]
        for line in lines
    ]
    caption = section.caption("Accuracy (%) with its 95% interval")
    table = table_of_methods(caption, lines, [section.headings[task] for task in tasks], cells)
    counts = ["Labelled rows", *[""] * (table.labels - 1), *(str(rows[task]) for task in tasks)]
    body = [*table.body, counts]
    return replace(table, body=body, notes=[CAVEAT], name=f"intervals-{section.benchmark}")
