"""A method's accuracy at each of its iterations."""

from collections.abc import Iterator, Sequence

from dasuite.experiment.records import Record, at_step
from dasuite.metrics import OPEN_SET_METRICS
from dasuite.report import wording
from dasuite.report.grid import Grid, Line, Measure, Score
from dasuite.report.table import Cell, Table, cells, transposed

MAX_COLUMNS = 12


def count_steps(records: Sequence[Record]) -> int:
    return max(len(record.iterations) for record in records)


def steps_to_show(records: Sequence[Record], most: int) -> list[int]:
    """Indices of at most `most` steps: the first, those at round numbers, and the last."""
    count = count_steps(records)
    strides = (lead * 10**power for power in range(9) for lead in (1, 2, 5))
    stride = 1 if count <= most else next(s for s in strides if count / s <= most - 2)
    return sorted({0, *range(stride - 1, count, stride), count - 1})


def traced_metrics(record: Record) -> tuple[str, ...]:
    return OPEN_SET_METRICS if record.protocol.open_set else ("accuracy",)


def traced(metric: str, step: int) -> Measure:
    return lambda record: at_step(record.trace(metric) or [None], step)


def iteration_tables(grid: Grid) -> Iterator[Table]:
    # The points of a search would give too many tables.
    for line in grid.lines:
        if not line.point and count_steps(line.records) > 1:
            yield _iteration_table(grid, line)


def _iteration_table(grid: Grid, line: Line) -> Table:
    """Tasks by iterations in the first metric, then the mean of each metric."""
    metric, *others = traced_metrics(grid.first)
    other_means = (f"Mean {each.replace('_', ' ')}" for each in others)
    columns: list[list[Cell]] = [["Task", *grid.headings, *other_means]]
    for step in steps_to_show(line.records, MAX_COLUMNS):
        scores = grid.scores(line, traced(metric, step))
        scores += [line.mean(grid.tasks, traced(each, step)) for each in others]
        means = (each.mean if isinstance(each, Score) else each for each in scores)
        columns.append([str(step + 1), *cells(means, grid.options)])
    subject = f"{line.name}: {'HOS' if others else metric} (%) by {line.first.step}"
    return Table(
        f"iterations-{grid.name}",
        grid.caption(subject, line.records),
        transposed(columns),
        wording.trait_notes(line.records),
    )
