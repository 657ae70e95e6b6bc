"""A method's accuracy at each of its iterations."""

from dasuite.experiment.records import Record, at_step, mean_trace
from dasuite.metrics import OPEN_SET_METRICS
from dasuite.report import wording
from dasuite.report.layout import TableOptions
from dasuite.report.render import Table
from dasuite.report.sections import Line, Score, Section

MAX_ITERATION_COLUMNS = 12


def steps_to_show(count: int, most: int) -> list[int]:
    """Indices of at most `most` steps: the first, those at round numbers, and the last."""
    strides = (lead * 10**power for power in range(9) for lead in (1, 2, 5))
    stride = 1 if count <= most else next(s for s in strides if count / s <= most - 2)
    return sorted({0, *range(stride - 1, count, stride), count - 1})


def traced_metrics(record: Record) -> tuple[str, ...]:
    return OPEN_SET_METRICS if record.protocol.open_set else ("accuracy",)


def iteration_tables(section: Section, options: TableOptions) -> list[Table]:
    return [_iterations_table(section, line, options) for line in filter(_iterates, section.lines)]


def _iterates(line: Line) -> bool:
    """The points of a grid do not count, as they would give too many tables."""
    return not line.point and any(len(record.iterations) > 1 for record in line.records)


def _iterations_table(section: Section, line: Line, options: TableOptions) -> Table:
    """Tasks by iterations in the first metric, then the mean of each metric."""
    metrics = traced_metrics(section.records[0])
    scored = [task for task in section.tasks if isinstance(line.score(task), Score)]
    steps = steps_to_show(max(len(each.iterations) for each in line.records), MAX_ITERATION_COLUMNS)

    def cells(name: str, records: list[Record], if_none: Score | str, metric: str) -> list[str]:
        trace = mean_trace(records, metric)
        return [name, *options.cells(at_step(trace, step) if trace else if_none for step in steps)]

    body = [
        cells(
            heading,
            line.counted(task) if task in scored else [],
            line.score(task, metrics[0]),
            metrics[0],
        )
        for task, heading in section.headings.items()
    ]
    every_run = [each for task in scored for each in line.counted(task)]
    for metric in metrics:
        name = "Mean" if metric == metrics[0] else f"Mean {metric.replace('_', ' ')}"
        body.append(cells(name, every_run if scored == section.tasks else [], "n/a", metric))
    subject = "HOS" if metrics[0] == "hos" else "accuracy"
    return Table(
        section.caption(f"{line.name}: {subject} (%) by {line.records[0].step}", [line]),
        ["Task", *(str(step + 1) for step in steps)],
        body,
        notes=wording.trait_notes(line.records),
        name=f"iterations-{section.benchmark}",
    )
