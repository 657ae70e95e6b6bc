"""Each method's figures and seconds: by task, by benchmark, or by the value of an option."""

from collections.abc import Iterator
from operator import attrgetter

from dasuite.data.benchmarks import class_splits_of
from dasuite.experiment.records import Record, group
from dasuite.report import domains, wording
from dasuite.report.grid import AXES, Grid, Line, Score, trial_of
from dasuite.report.published import Quote, quote_for, quoted_mean
from dasuite.report.table import Cell, Table, cell, cells, contest, table_of_methods, transposed
from dasuite.report.tables import intervals, settings
from dasuite.report.wording import joined

RUNTIME_NOTE = (
    "Wall time of a run on its own: work shared between runs is charged to each, and a choice "
    "from a grid is charged for the whole grid."
)
HOS_NOTE = (
    "A task's HOS is the harmonic mean of its known and unknown accuracies. Known and Unknown are "
    "their means over the tasks."
)


def results_tables(grid: Grid) -> Iterator[Table]:
    """Methods by tasks, with the mean and, where there is one, the published mean."""
    columns, notes = _columns(grid), [*_notes_on_gaps(grid), *settings.own_settings_notes(grid)]
    if grid.metric == "hos":
        for heading in ("Known", "Unknown"):
            measure = attrgetter(f"{heading.lower()}_accuracy")
            means = (line.mean(grid.tasks, measure) for line in grid.ranked)
            columns.append([heading, *cells(means, grid.options)])
        notes += [HOS_NOTE, *_notes_on_split(grid.first)]
    quotes = {line: quote for line in grid.ranked if (quote := _quote_beside(line, grid))}
    if quotes:
        quoted = (
            quoted_mean(quotes[line].published, grid.options.decimals) if line in quotes else ""
            for line in grid.ranked
        )
        columns.append(["Quoted", *quoted])
        notes += _notes_on_quotes(quotes)
    notes += wording.method_notes(grid.records)
    notes += domains.initials_note(task.example for task in grid.tasks)
    yield table_of_methods(grid, f"results-{grid.name}", grid.metric_heading, columns, notes)
    yield from intervals.intervals_tables(grid)


def summary_table(grid: Grid) -> Table:
    """Methods by benchmarks, or by the values of an option."""
    name, subject = "summary", f"{grid.metric_heading}, the mean of each benchmark's tasks"
    columns, notes = _columns(grid), []
    if grid.spans_benchmarks:
        notes += [*_notes_on_benchmarks(grid), *settings.changed_settings_notes(grid)]
    if grid.varied:
        name = f"{grid.varied}-{grid.name}"
        subject = f"{grid.metric_heading} by {AXES[grid.varied]} ({grid.parts[0].mean_scope})"
        notes += [*_notes_on_gaps(grid), *settings.own_settings_notes(grid.parts[-1])]
        if intervals.labelled_rows(grid.records):
            notes.append("A target is only partly labelled; --table results gives 95% intervals.")
    if any("n/a" in column[1:] for column in columns):
        notes.append("n/a: a task has no figure.")
    notes += wording.method_notes(grid.records)
    return table_of_methods(grid, name, subject, columns, notes)


def runtime_tables(grid: Grid) -> Iterator[Table]:
    """Methods by benchmarks, or by tasks if there is one benchmark."""
    name, subject = "runtime", "Mean seconds per task"
    if not grid.spans_benchmarks:
        grid, name, subject = grid.parts[0], f"runtime-{grid.name}", "Seconds per task"
    lines = [[_seconds_cell(each, grid) for each in _seconds(grid, x)] for x in grid.ranked]
    notes = [RUNTIME_NOTE, *wording.trait_notes(grid.records)]
    if any(each.status == "ok" and each.standalone_seconds is None for each in grid.records):
        notes.append("n/a: stored without the time of its shared work; sweep it again.")
    yield table_of_methods(grid, name, subject, transposed([grid.headings, *lines]), notes)


def _seconds(grid: Grid, line: Line) -> list[Score | str]:
    """A chosen point costs what all the points of its trial do."""
    costs: dict[int, float | None] = {}
    for runs in line.runs.values():
        for points in group(runs, trial_of).values():
            times = [each.standalone_seconds for each in points]
            cost = None if None in times else sum(filter(None, times))
            costs |= dict.fromkeys(map(id, points), cost)
    return grid.scores(line, lambda record: costs[id(record)])


def _seconds_cell(time: Score | str, grid: Grid) -> Cell:
    if isinstance(time, str):
        return time
    return cell(time.mean, grid.options, 3 if time.mean < 10 else 1)


def _columns(grid: Grid) -> list[list[Cell]]:
    columns = zip(grid.headings, transposed(map(grid.scores, grid.ranked)), strict=True)
    return [[heading, *contest(scores, grid.options)] for heading, scores in columns]


def _quote_beside(line: Line, grid: Grid) -> Quote | None:
    """A published figure for this line, if the table's mean is over the paper's own tasks."""
    first = quote_for(line.first)
    if line.point or not first or first.metric != grid.metric:
        return None
    quotes = (quote_for(runs[0]) for runs in line.runs.values())
    places = {each.place for each in quotes if each and each.published is first.published}
    return first if len(places) == len(grid.tasks) == len(first.published.cells) else None


def _notes_on_quotes(quotes: dict[Line, Quote]) -> Iterator[str]:
    sources = (
        f"{joined(*(line.name for line in lines))} from {source}"
        for source, lines in group(quotes, lambda line: quotes[line].citation).items()
    )
    yield f"Quoted: published means, not measured here ({'; '.join(sources)})."
    if unchecked := [line for line in quotes if not quotes[line].is_checked]:
        differ = "differ" if quotes[unchecked[0]].has_been_run else "may differ"
        yield f"The papers' settings {differ} from ours for {joined(*(x.name for x in unchecked))}."


def _notes_on_split(record: Record) -> Iterator[str]:
    """What the literature reports on the record's open-set split, if it has a named one."""
    benchmark = domains.built_in_benchmark(record)
    split = class_splits_of(benchmark).get(record.protocol.splits) if benchmark else None
    if split and split.quoted:
        yield f"Quoted mean HOS on this split with ResNet-50, not measured here: {split.quoted}."


def _notes_on_benchmarks(grid: Grid) -> Iterator[str]:
    """What each column is, and which lines join the results of different code."""
    for heading, part in zip(grid.headings, grid.parts, strict=True):
        title = domains.benchmark_title(part.first)
        if not domains.built_in_benchmark(part.first):  # The title repeats the heading.
            title = title.removeprefix(part.name).removeprefix(", ")
        yield f"{heading}: {joined(title, part.scope, part.features, separator='; ')}."
    for line in grid.ranked:
        if len({(record.method, record.code) for record in line.records}) > 1:
            yield f"The columns of {line.title} come from different code."


def _notes_on_gaps(grid: Grid) -> Iterator[str]:
    """Why a cell has no figure, and whether a benchmark's data has been altered."""
    lost = (record for record in grid.records if record.status != "ok")
    for (name, status, error), own in group(lost, attrgetter("name", "status", "error")).items():
        state = "failed" if status == "failed" else "is missing" if error else "has not finished"
        tasks = joined(*map(domains.task_heading, own))
        yield f"{name} {state} on {tasks}" + (f": {error}" if error else ".")
    done = [record for record in grid.records if record.status == "ok"]
    scored_by_a_function = (r for r in done if r.select not in (None, "oracle"))
    unscored = (r.name for r in scored_by_a_function if r.selection_score is None)
    for name in dict.fromkeys(unscored):
        yield f"{name} has not been validated; sweep it again."
    distinct = {tuple(record.checksums.items()): record for record in grid.records}.values()
    if altered := joined(*(name for each in distinct for name in domains.altered_domains(each))):
        yield f"The content of {altered} differs from the benchmark's own."
    if any(record.accuracy is None for record in done):
        yield "n/a: the target has no labels; its predictions are in the JSON records."
