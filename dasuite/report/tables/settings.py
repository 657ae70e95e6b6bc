"""The settings that methods ran with: those that a rule chose, and those that were given."""

from collections.abc import Iterable, Iterator
from typing import Any

from dasuite.declarations import show
from dasuite.experiment.identity import is_chosen, point_of
from dasuite.experiment.records import Record
from dasuite.report import wording
from dasuite.report.grid import Grid
from dasuite.report.table import Table


def chosen_settings_tables(grid: Grid) -> Iterator[Table]:
    """The point that a rule chose for each task; over several trials, the most frequent one."""
    often = " most often" if grid.tasks[0].trials > 1 else ""
    for line in grid.lines:
        if is_chosen(line.first) and line.first.grid:
            cells = [["Task", *line.first.grid]]
            for task in grid.tasks:
                points = [[*point_of(each).values()] for each in line.counted[task]]
                commonest = max(points, key=points.count, default=["-"] * len(line.first.grid))
                cells.append([task.heading, *commonest])
            caption = grid.caption(f"{line.name}: settings chosen{often}", line.records)
            yield Table(f"settings-{grid.name}", caption, cells, wording.trait_notes(line.records))


def given_settings_tables(grid: Grid) -> Iterator[Table]:
    """A line for each parameter of each method, and a column for each benchmark."""
    # The points of a search share their lines, and a benchmark may have a search of its own.
    by_name = [{line.name: _given(line.first) for line in part.lines} for part in grid.parts]
    lines = []
    for name in dict.fromkeys(line.name for line in grid.ranked):
        given = [own.get(name, {}) for own in by_name]
        for parameter in dict.fromkeys(parameter for own in given for parameter in own):
            lines.append([name, parameter, *(own.get(parameter, "-") for own in given)])
    if lines:
        yield Table(
            f"parameters-{grid.name}",
            grid.caption("Settings of each method"),
            [["Method", "Parameter", *grid.headings], *lines],
            wording.trait_notes(grid.records),
            labels=2,
        )


def own_settings_notes(grid: Grid) -> Iterable[str]:
    """The values here of the parameters that a config set for each benchmark."""
    notes = []
    for line in grid.lines:
        first = line.first
        if own := {n: first.params[n] for n in first.per_benchmark if n not in first.grid}:
            notes.append(f"On this benchmark {line.name} has {wording.describe_settings(own)}.")
    return dict.fromkeys(notes)


def changed_settings_notes(grid: Grid) -> Iterator[str]:
    """Which lines join results with different settings."""
    changed = [
        line.name
        for line in grid.ranked
        if any(_given(runs[0]) != _given(line.first) for runs in line.runs.values())
    ]
    if changed:
        yield f"The settings of {wording.joined(*changed)} differ between the benchmarks."


def _given(record: Record) -> dict[str, Any]:
    """The settings that have an effect. A parameter that is searched has all its values."""
    searched = {name: ", ".join(map(show, values)) for name, values in record.grid.items()}
    settings = (record.params | searched).items()
    return {name: v for name, v in settings if name in searched or name not in record.inactive}
