"""The tables that `sweep` prints, and those that `report` can be asked for."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from msgspec import structs

from dasuite.declarations import show
from dasuite.errors import InputError
from dasuite.experiment.results.identity import is_chosen, point_of
from dasuite.experiment.results.records import (
    VALIDATION_RULES,
    Record,
    at_step,
    canonical,
    group,
    mean_trace,
)
from dasuite.experiment.selection import contest
from dasuite.metrics import METRICS, OPEN_SET_METRICS
from dasuite.report import wording
from dasuite.report.published import Quote, quote_for, quoted_mean, split_notes
from dasuite.report.render import Table
from dasuite.report.sections import (
    Line,
    Score,
    Section,
    Suite,
    latex_labels,
    make_sections,
    make_suites,
)

DEFAULT_KINDS = ("settings", "results", "summary", "ranks")
MAX_ITERATION_COLUMNS = 12
RUNTIME_NOTE = (
    "Wall time of a run on its own: work shared between runs is charged to each, and a choice "
    "from a grid is charged for the whole grid."
)
HOS_NOTE = (
    "A task's HOS is the harmonic mean of its known and unknown accuracies. Known and Unknown are "
    "their means over the tasks."
)
AGREEMENT_NOTE = (
    "Agreement: the percentage of the target's rows on which a candidate agrees with the majority "
    "vote of all. It is not accuracy: the candidates may be wrong together."
)


@dataclass(frozen=True)
class TableOptions:
    kinds: Collection[str] = ()  # If any are given, only these are made.
    iterations: bool = False
    metric: str = "accuracy"
    baseline: str | None = None
    caption: str | None = None
    label: str | None = None


def sweep_tables(records: list[Record], metric: str = "accuracy") -> Iterator[Table]:
    """Each benchmark's iterations, chosen settings and results, then methods by benchmarks."""
    sections = make_sections(records)
    yield from _section_tables(sections, ("iterations", "settings", "results"), metric)
    yield from (_summary_table(each, metric) for each in make_suites(sections) if each.has_several)
    yield from _consensus_tables(records, metric)


def report_tables(
    records: list[Record], sections: list[Section], options: TableOptions
) -> Iterator[Table]:
    tables = list(_asked_tables(records, sections, options))
    if not tables:
        raise InputError(
            f"these results hold nothing for --table {' or '.join(options.kinds)}; leave it out "
            "to see what they hold"
        )
    for table in tables:
        name = table.name
        if options.label:
            name = f"{options.label}-{name}" if len(tables) > 1 else options.label
        caption = " ".join(filter(None, [options.caption, table.caption]))
        yield replace(table, name=name, caption=caption)


def steps_to_show(count: int, most: int) -> list[int]:
    """Indices of at most `most` steps: the first, those at round numbers, and the last."""
    strides = (lead * 10**power for power in range(9) for lead in (1, 2, 5))
    stride = 1 if count <= most else next(s for s in strides if count / s <= most - 2)
    return sorted({0, *range(stride - 1, count, stride), count - 1})


def _asked_tables(
    records: list[Record], sections: list[Section], options: TableOptions
) -> Iterator[Table]:
    kinds, metric = set(options.kinds or DEFAULT_KINDS), options.metric
    if options.iterations:
        kinds.add("iterations")
    if options.baseline:
        from dasuite.report.statistics import check_baseline

        check_baseline(sections, options.baseline)
    yield from _section_tables(sections, kinds, metric)
    if "results" in kinds:
        yield from _consensus_tables(records, metric)
    for suite in make_suites(sections):
        if "summary" in kinds and (suite.has_several or options.kinds):
            yield _summary_table(suite, metric)
        if "ranks" in kinds:
            from dasuite.report.statistics import ranks_table

            yield from filter(None, [ranks_table(suite, metric, options.baseline)])
        if "runtime" in kinds:
            yield _runtime_table(suite, metric)


def _section_tables(
    sections: list[Section], kinds: Collection[str], metric: str
) -> Iterator[Table]:
    for section in sections:
        if "iterations" in kinds:
            traced = OPEN_SET_METRICS if section.records[0].protocol.open_set else ("accuracy",)
            for line in filter(_iterates, section.lines):
                yield _iterations_table(section, line, traced)
        if "settings" in kinds:
            chosen = (each for each in section.lines if is_chosen(each.records[0]))
            yield from (_settings_table(section, each) for each in chosen if each.records[0].grid)
        if "results" in kinds:
            yield _results_table(section, metric)


def _results_table(section: Section, metric: str) -> Table:
    """Methods by tasks, with the mean and, where there is one, the published mean."""
    lines = section.ordered(metric)
    scores = [line.figures(section.tasks, metric) for line in lines]
    columns, cells = [*section.headings.values(), "Mean"], [[*map(str, own)] for own in scores]
    notes = _notes_on_gaps(section)
    notes += wording.interval_notes(
        [r for line in lines for task in section.tasks for r in line.counted(task)]
    )
    if metric == "hos":
        columns += ["Known", "Unknown"]
        for own, line in zip(cells, lines, strict=True):
            own += [str(line.mean(section.tasks, part) or "n/a") for part in OPEN_SET_METRICS[1:]]
        notes += [HOS_NOTE, *split_notes(section.records[0])]
    quotes = [_quote_beside(line, section, metric) for line in lines]
    if any(quotes):
        columns.append("Quoted")
        for own, quote in zip(cells, quotes, strict=True):
            own.append(quoted_mean(quote.published) if quote else "")
        notes += _notes_on_quotes([quote for quote in quotes if quote])
    notes += wording.method_notes(section.records) + wording.initials_note(
        [*section.examples.values()]
    )
    table = _table_of_methods(section.caption(METRICS[metric].heading), lines, columns, cells)
    best = _best_cells(scores, table.labels)
    return replace(table, best=best, notes=notes, name=f"results-{section.benchmark}")


def _summary_table(suite: Suite, metric: str) -> Table:
    """Methods by benchmarks."""
    lines = suite.ordered(metric)
    scores = [suite.means(line, metric) for line in lines]
    notes = list(_notes_on_benchmarks(suite)) if suite.has_several else []
    if any("n/a" in own for own in scores):
        notes.append("n/a: a task has no figure.")
    notes += wording.method_notes(suite.records)
    caption = suite.caption(f"{METRICS[metric].heading}, the mean of each benchmark's tasks")
    cells = [[*map(str, own)] for own in scores]
    table = _table_of_methods(caption, [line.first for line in lines], suite.headings, cells)
    return replace(table, best=_best_cells(scores, table.labels), notes=notes, name="summary")


def _runtime_table(suite: Suite, metric: str) -> Table:
    """Methods by benchmarks, or by tasks if there is one benchmark, in the results' order."""
    lines, section = suite.ordered(metric), suite.sections[0]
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
    cells = [[*map(_seconds_cell, own)] for own in times]
    table = _table_of_methods(suite.caption(subject), [x.first for x in lines], columns, cells)
    return replace(table, notes=notes, name=name)


def _iterations_table(section: Section, line: Line, metrics: Sequence[str]) -> Table:
    """Tasks by iterations in the first metric, then the mean of each metric."""
    scored = [task for task in section.tasks if isinstance(line.score(task), Score)]
    steps = steps_to_show(max(len(each.iterations) for each in line.records), MAX_ITERATION_COLUMNS)

    def cells(name: str, records: list[Record], if_none: object, metric: str) -> list[str]:
        trace = mean_trace(records, metric)
        return [name, *(f"{at_step(trace, step):.2f}" if trace else str(if_none) for step in steps)]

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


def _settings_table(section: Section, line: Line) -> Table:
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


def _consensus_tables(records: list[Record], metric: str) -> Iterator[Table]:
    """A table for each task, over its trials."""
    candidates = (record for record in records if record.select == "consensus")
    for own in group(candidates, lambda record: contest(structs.replace(record, trial=0))).values():
        yield _consensus_table(own, metric)


def _consensus_table(records: list[Record], metric: str) -> Table:
    """The candidates, in the order of their agreement with the vote."""
    first = next((each for each in records if not each.protocol.blind), records[0])
    by_candidate = group(records, lambda each: canonical(wording.describe_run(each), each.protocol))
    candidates = sorted(
        by_candidate.values(), key=lambda own: -fmean(each.selection_score or 0 for each in own)
    )
    columns, notes = {"selection_score": "Agreement (%)"}, [AGREEMENT_NOTE]
    if any(record.accuracy is not None for record in records):
        columns[metric] = METRICS[metric].heading
        notes[0] += " Accuracy plays no part in the choice."
    selection = "consensus (no target labels)"
    if first.protocol.known_labels:
        selection = "consensus (weighted by the known labels)"
        notes.append(
            "Each known label that a candidate predicts while it is hidden doubles its vote."
        )
    body = [
        [
            wording.describe_run(trials[0]),
            wording.describe_preprocessing(trials),
            *(_mean_cell(trials, field) for field in columns),
            _choice_cell(trials),
        ]
        for trials in candidates
    ]
    task = f"{first.source} -> {first.target}"
    if title := wording.benchmark_title(first):
        task += f" on {title}"
    notes += [f"{name}: {roles}" for name, roles in first.roles.items()]
    if lost := [each for each in records if each.status != "ok"]:
        notes += dict.fromkeys(
            f"{wording.describe_run(each)}: {each.error or 'not finished'}" for each in lost
        )
        notes.append("Nothing is selected while a candidate has no result.")
    return Table(
        f"{task}: candidates by their agreement with the vote. "
        f"Protocol: {wording.describe_protocol(first)}. Selection: {selection}.",
        ["Method", "Preprocessing", *columns.values(), "Choice"],
        body,
        labels=2,
        notes=notes + wording.interval_notes(records) + wording.method_notes(records),
        name="candidates",
        latex={record.name: record.latex for record in records},
    )


def _table_of_methods(
    caption: str, lines: Sequence[Line], columns: list[str], cells: list[list[str]]
) -> Table:
    """Put each line's name before its `cells`, with a column for each parameter of a grid."""
    parameters = list(dict.fromkeys(name for line in lines for name in line.point))
    body = [
        [line.name, *(show(line.point[p]) if p in line.point else "" for p in parameters), *own]
        for line, own in zip(lines, cells, strict=True)
    ]
    header = ["Method", *parameters, *columns]
    return Table(caption, header, body, labels=1 + len(parameters), latex=latex_labels(lines))


def _best_cells(scores: Sequence[Sequence[Score | str]], first_column: int) -> set[tuple[int, int]]:
    """The cells with their column's highest figure as printed, if it has more than one figure."""
    best = set()
    for column, own in enumerate(zip(*scores, strict=True), start=first_column):
        means = {i: round(each.mean, 2) for i, each in enumerate(own) if isinstance(each, Score)}
        top = max(means.values(), default=0)
        best |= {(line, column) for line, mean in means.items() if mean == top and len(means) > 1}
    return best


def _iterates(line: Line) -> bool:
    """The points of a grid do not count, as they would give too many tables."""
    return not line.point and any(len(record.iterations) > 1 for record in line.records)


def _seconds_cell(time: Score | str) -> str:
    return time if isinstance(time, str) else f"{time.mean:.{3 if time.mean < 10 else 1}f}"


def _mean_cell(trials: list[Record], field: str) -> str:
    if lost := [record.status for record in trials if record.status != "ok"]:
        return lost[0]
    values = [getattr(record, field) for record in trials]
    return "-" if None in values else str(Score(values))


def _choice_cell(trials: list[Record]) -> str:
    if not (chosen := sum(record.selected for record in trials)):
        return ""
    return "selected" if len(trials) == 1 else f"selected in {chosen}"


def _quote_beside(line: Line, section: Section, metric: str) -> Quote | None:
    """A published figure for this line, if the table's mean is over the paper's own tasks."""
    if line.point or len(line.by_task) < len(section.tasks):
        return None
    quotes = [quote_for(line.by_task[task][0]) for task in section.tasks]
    if not (first := quotes[0]) or first.metric != metric:
        return None
    places = [each.place if each and each.published is first.published else -1 for each in quotes]
    return first if sorted(places) == list(range(len(first.published.cells))) else None


def _notes_on_quotes(quotes: list[Quote]) -> Iterator[str]:
    tables = ", ".join(f"{quote.published.method} {quote.published.table}" for quote in quotes)
    yield f"Quoted: published means, not measured here ({tables})."
    if unchecked := [quote.published.method for quote in quotes if quote.caveat]:
        differ = "differ" if quotes[0].has_been_run else "may differ"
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


def _notes_on_gaps(section: Section) -> list[str]:
    """Why a cell has no figure, and whether a benchmark's data has been altered."""
    notes = []
    lost = (record for record in section.records if record.status != "ok")
    for (name, status, error), own in group(lost, lambda r: (r.name, r.status, r.error)).items():
        tasks = ", ".join(dict.fromkeys(map(wording.task_heading, own)))
        state = "failed" if status == "failed" else "is missing" if error else "has not finished"
        notes.append(f"{name} {state} on {tasks}" + (f": {error}" if error else "."))
    unscored = dict.fromkeys(
        record.name
        for record in section.records
        if record.status == "ok"
        and record.select in VALIDATION_RULES
        and record.selection_score is None
    )
    notes += [f"{name} has not been validated; sweep it again." for name in unscored]
    distinct = {tuple(record.checksums.items()): record for record in section.records}.values()
    if altered := dict.fromkeys(
        name for each in distinct for name in wording.altered_domains(each)
    ):
        notes.append(f"The content of {', '.join(altered)} differs from the benchmark's own.")
    if any(record.status == "ok" and record.accuracy is None for record in section.records):
        notes.append("n/a: the target has no labels; its predictions are in the JSON records.")
    return notes
