"""The settings that methods ran with: those that a rule chose, and those that were given."""

from collections import Counter
from collections.abc import Iterator

from dasuite.declarations import show
from dasuite.experiment.identity import is_chosen, point_of
from dasuite.report import wording
from dasuite.report.render import Table
from dasuite.report.sections import Line, Section, Suite


def chosen_settings_tables(section: Section) -> Iterator[Table]:
    for line in section.lines:
        if is_chosen(line.records[0]) and line.records[0].grid:
            yield _chosen_settings_table(section, line)


def given_settings_table(suite: Suite, metric: str) -> Table | None:
    """A line for each parameter of each method, and a column for each benchmark."""
    # A grid's points share their lines, and a benchmark may have a grid of its own.
    by_name = [{line.name: _given_settings(line) for line in own.lines} for own in suite.sections]
    body = []
    for name in dict.fromkeys(line.first.name for line in suite.ordered(metric)):
        given = [own.get(name, {}) for own in by_name]
        for parameter in dict.fromkeys(parameter for own in given for parameter in own):
            body.append([name, parameter, *(own.get(parameter, "-") for own in given)])
    if not body:
        return None
    return Table(
        suite.caption("Settings of each method"),
        ["Method", "Parameter", *suite.headings],
        body,
        labels=2,
        notes=wording.trait_notes(suite.records),
        name=f"parameters-{suite.name}",
    )


def notes_on_own_settings(section: Section) -> list[str]:
    """The values here of the parameters that a config set for each benchmark."""
    notes = []
    for line in section.lines:
        first = line.records[0]
        if own := {n: first.params[n] for n in first.per_benchmark if n not in first.grid}:
            notes.append(f"On this benchmark {line.name} has {wording.describe_settings(own)}.")
    return list(dict.fromkeys(notes))


def notes_on_settings(suite: Suite, metric: str) -> Iterator[str]:
    """Which lines join results with different settings."""
    names = []
    for line in suite.ordered(metric):
        first, *others = (_given_settings(own) for own in line.by_section if own)
        if any(other != first for other in others):
            names.append(line.first.name)
    if names:
        yield f"The settings of {', '.join(dict.fromkeys(names))} differ between the benchmarks."


def _given_settings(line: Line) -> dict[str, str]:
    """The settings that have an effect. A parameter that a grid varies has all its values."""
    first = line.records[0]
    active = (name for name in first.params if name not in first.inactive or name in first.grid)
    return {
        name: ", ".join(map(show, first.grid.get(name, [first.params[name]]))) for name in active
    }


def _chosen_settings_table(section: Section, line: Line) -> Table:
    """The point that a rule chose for each task; over several trials, the most frequent one."""
    parameters, body = list(line.records[0].grid), []
    for task, heading in section.headings.items():
        points = Counter(tuple(map(show, point_of(each).values())) for each in line.counted(task))
        body.append(
            [heading, *(points.most_common(1)[0][0] if points else ["-"] * len(parameters))]
        )
    often = " most often" if line.records[0].protocol.trials > 1 else ""
    return Table(
        section.caption(f"{line.name}: settings chosen{often}", [line]),
        ["Task", *parameters],
        body,
        notes=wording.trait_notes(line.records),
        name=f"settings-{section.benchmark}",
    )
