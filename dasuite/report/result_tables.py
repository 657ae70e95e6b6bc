"""Each method's figures: by task, by benchmark, or by the value of an option of the protocol."""

from collections.abc import Iterator
from dataclasses import replace

from dasuite.experiment.records import VALIDATION_RULES, Record, group
from dasuite.metrics import METRICS, OPEN_SET_METRICS
from dasuite.report import intervals, wording
from dasuite.report.layout import TableOptions, table_of_methods
from dasuite.report.published import Quote, quote_for, quoted_mean, split_notes
from dasuite.report.render import Table
from dasuite.report.sections import Line, Score, Section, Suite
from dasuite.report.series import Series
from dasuite.report.settings_tables import notes_on_own_settings, notes_on_settings

RUNTIME_NOTE = (
    "Wall time of a run on its own: work shared between runs is charged to each, and a choice "
    "from a grid is charged for the whole grid."
)
HOS_NOTE = (
    "A task's HOS is the harmonic mean of its known and unknown accuracies. Known and Unknown are "
    "their means over the tasks."
)


def results_table(section: Section, options: TableOptions) -> Table:
    """Methods by tasks, with the mean and, where there is one, the published mean."""
    metric = options.metric
    lines = section.ordered(metric)
    scores = [line.figures(section.tasks, metric) for line in lines]
    columns, cells = [*section.headings.values(), "Mean"], [*map(options.cells, scores)]
    notes = _notes_on_gaps(section.records) + notes_on_own_settings(section)
    if metric == "hos":
        columns += ["Known", "Unknown"]
        for own, line in zip(cells, lines, strict=True):
            own += options.cells(line.mean(section.tasks, x) or "n/a" for x in OPEN_SET_METRICS[1:])
        notes += [HOS_NOTE, *split_notes(section.records[0])]
    quotes = [_quote_beside(line, section, metric) for line in lines]
    if any(quotes):
        columns.append("Quoted")
        for own, quote in zip(cells, quotes, strict=True):
            own.append(quoted_mean(quote.published, options.decimals) if quote else "")
        named = zip(lines, quotes, strict=True)
        notes += _notes_on_quotes({line.name: quote for line, quote in named if quote})
    notes += wording.method_notes(section.records)
    notes += wording.initials_note([*section.examples.values()])
    table = table_of_methods(section.caption(METRICS[metric].heading), lines, columns, cells)
    best = options.best_of_columns(scores, table.labels)
    return replace(table, best=best, notes=notes, name=f"results-{section.benchmark}")


def summary_table(suite: Suite, options: TableOptions) -> Table:
    """Methods by benchmarks."""
    notes = []
    if suite.has_several:
        notes += [*_notes_on_benchmarks(suite), *notes_on_settings(suite, options.metric)]
    subject = f"{METRICS[options.metric].heading}, the mean of each benchmark's tasks"
    return replace(_table_of_means(suite, subject, notes, options), name="summary")


def series_table(series: Series, options: TableOptions) -> Table:
    """Methods by the values of one option of the protocol."""
    scope = series.sections[0].mean_scope
    subject = f"{METRICS[options.metric].heading} by {series.axis} ({scope})"
    notes = _notes_on_gaps(series.records) + notes_on_own_settings(series.sections[-1])
    if intervals.labelled_rows(series.records):
        notes.append("A target is only partly labelled; --table results gives 95% intervals.")
    table = _table_of_means(series, subject, notes, options)
    return replace(table, name=f"{series.option}-{series.name}")


def _table_of_means(suite: Suite, subject: str, notes: list[str], options: TableOptions) -> Table:
    lines = suite.ordered(options.metric)
    scores = [suite.means(line, options.metric) for line in lines]
    gaps = ["n/a: a task has no figure."] if any("n/a" in own for own in scores) else []
    firsts, cells = [line.first for line in lines], [*map(options.cells, scores)]
    table = table_of_methods(suite.caption(subject), firsts, suite.headings, cells)
    best = options.best_of_columns(scores, table.labels)
    return replace(table, best=best, notes=notes + gaps + wording.method_notes(suite.records))


def runtime_table(suite: Suite, options: TableOptions) -> Table:
    """Methods by benchmarks, or by tasks if there is one benchmark, in the results' order."""
    lines, section = suite.ordered(options.metric), suite.sections[0]
    if suite.has_several:
        subject, name, columns = "Mean seconds per task", "runtime", suite.headings
        times = [suite.means(line, "seconds") for line in lines]
    else:
        subject, name = "Seconds per task", f"runtime-{section.benchmark}"
        columns = [*section.headings.values(), "Mean"]
        times = [line.first.figures(section.tasks, "seconds") for line in lines]
    notes = [RUNTIME_NOTE, *wording.trait_notes(suite.records)]
    if any(each.status == "ok" and each.standalone_seconds is None for each in suite.records):
        notes.append("n/a: stored without the time of its shared work; sweep it again.")
    cells = [[_seconds_cell(time, options) for time in own] for own in times]
    table = table_of_methods(suite.caption(subject), [x.first for x in lines], columns, cells)
    return replace(table, notes=notes, name=name)


def _seconds_cell(time: Score | str, options: TableOptions) -> str:
    return time if isinstance(time, str) else options.cell(time.mean, 3 if time.mean < 10 else 1)


def _quote_beside(line: Line, section: Section, metric: str) -> Quote | None:
    """A published figure for this line, if the table's mean is over the paper's own tasks."""
    if line.point or len(line.by_task) < len(section.tasks):
        return None
    quotes = [quote_for(line.by_task[task][0]) for task in section.tasks]
    if not (first := quotes[0]) or first.metric != metric:
        return None
    places = [each.place if each and each.published is first.published else -1 for each in quotes]
    return first if sorted(places) == list(range(len(first.published.cells))) else None


def _notes_on_quotes(quotes: dict[str, Quote]) -> Iterator[str]:
    """`quotes` are by the name of their line."""
    by_source = group(quotes, lambda name: quotes[name].citation)
    sources = "; ".join(f"{', '.join(names)} from {source}" for source, names in by_source.items())
    yield f"Quoted: published means, not measured here ({sources})."
    if unchecked := [name for name, quote in quotes.items() if quote.caveat]:
        differ = "differ" if quotes[unchecked[0]].has_been_run else "may differ"
        yield f"The papers' settings {differ} from ours for {', '.join(unchecked)}."


def _notes_on_benchmarks(suite: Suite) -> Iterator[str]:
    """What each column is, and which lines join the results of different code."""
    for heading, section in zip(suite.headings, suite.sections, strict=True):
        title = wording.benchmark_title(section.records[0])
        if not wording.built_in_benchmark(section.records[0]):  # The title repeats the heading.
            title = title.removeprefix(section.benchmark).removeprefix(", ")
        yield f"{heading}: {'; '.join(filter(None, [title, section.scope, section.features]))}."
    for line in suite.ordered("accuracy"):
        firsts = (each.records[0] for each in line.by_section if each)
        if len({(record.method, record.code) for record in firsts}) > 1:
            yield f"The columns of {line.first.title} come from different code."


def _notes_on_gaps(records: list[Record]) -> list[str]:
    """Why a cell has no figure, and whether a benchmark's data has been altered."""
    notes = []
    lost = (record for record in records if record.status != "ok")
    for (name, status, error), own in group(lost, lambda r: (r.name, r.status, r.error)).items():
        tasks = ", ".join(dict.fromkeys(map(wording.task_heading, own)))
        state = "failed" if status == "failed" else "is missing" if error else "has not finished"
        notes.append(f"{name} {state} on {tasks}" + (f": {error}" if error else "."))
    unscored = dict.fromkeys(
        record.name
        for record in records
        if record.status == "ok"
        and record.select in VALIDATION_RULES
        and record.selection_score is None
    )
    notes += [f"{name} has not been validated; sweep it again." for name in unscored]
    distinct = {tuple(record.checksums.items()): record for record in records}.values()
    if altered := dict.fromkeys(
        name for each in distinct for name in wording.altered_domains(each)
    ):
        notes.append(f"The content of {', '.join(altered)} differs from the benchmark's own.")
    if any(record.status == "ok" and record.accuracy is None for record in records):
        notes.append("n/a: the target has no labels; its predictions are in the JSON records.")
    return notes
