"""The tables of one benchmark and protocol, and the set of them that a sweep prints."""

from collections import Counter
from collections.abc import Iterator

from dasuite.declarations import show
from dasuite.experiment.results.identity import is_chosen, point_of
from dasuite.experiment.results.records import VALIDATION_RULES, Record, at_step, group, mean_trace
from dasuite.report import naming, wording
from dasuite.report.layout import best_cells, latex_labels, row_labels
from dasuite.report.overview import comparable, summary_table
from dasuite.report.published import Quote, quote_for, quoted_mean
from dasuite.report.render import Table
from dasuite.report.summary import Order, Row, Score, Section, summarise

TRACE_COLUMNS = 12


def result_tables(records: list[Record], metric: str = "accuracy") -> Iterator[Table]:
    """Each benchmark's traces, choices and results, then methods by benchmarks."""
    sections = sections_of(records)
    for section in sections:
        yield from trace_tables(section)
        yield from choice_tables(section)
        yield results_table(section, metric)
    yield from (summary_table(suite, metric) for suite in comparable(sections) if suite.spans)
    yield from consensus_tables(records, metric)


def sections_of(records: list[Record], order: Order = "mean") -> list[Section]:
    """The candidates of a consensus span preprocessings, and have tables of their own."""
    return summarise([record for record in records if record.select != "consensus"], order)


def consensus_tables(records: list[Record], metric: str) -> Iterator[Table]:
    if candidates := [record for record in records if record.select == "consensus"]:
        from dasuite.report.ranking import ranking_tables

        yield from ranking_tables(candidates, metric)


def results_table(section: Section, metric: str) -> Table:
    """Methods by tasks, with the mean and, where there is one, the published mean."""
    rows, tasks = section.ranked(metric), section.tasks
    names, labels = row_labels(rows)
    header = [*names, *section.headings.values(), "Mean"]
    scores = [row.figures(tasks, metric) for row in rows]
    cells = [[*label, *map(str, figures)] for label, figures in zip(labels, scores, strict=True)]
    notes = _gaps(section)

    quotes = [_quoted_row(row, section) if metric == "accuracy" else None for row in rows]
    if any(quotes):
        header.append("Quoted")
        for line, quote in zip(cells, quotes, strict=True):
            line.append(quoted_mean(quote.row) if quote else "")
        notes += _credits([quote for quote in quotes if quote])
    notes += wording.method_notes(section.records) + naming.legend([*section.examples.values()])
    return Table(
        section.caption(wording.METRICS[metric]),
        header,
        cells,
        len(names),
        best_cells(scores, len(names)),
        notes,
        f"results-{section.benchmark}",
        latex_labels(rows),
    )


def trace_tables(section: Section) -> Iterator[Table]:
    """Tasks by iterations, for each iterative method that is not a point of a grid."""
    for row in section.rows:
        if not row.point and any(len(record.iterations) > 1 for record in row.records):
            yield _trace_table(section, row)


def choice_tables(section: Section) -> Iterator[Table]:
    """The point that a rule chose for each task; over several trials, the most frequent one."""
    for row in section.rows:
        if not (is_chosen(row.records[0]) and row.records[0].grid):
            continue
        grid, lines = list(row.records[0].grid), []
        for task, heading in section.headings.items():
            points = Counter(tuple(map(show, point_of(r).values())) for r in row.counted(task))
            lines.append([heading, *(points.most_common(1)[0][0] if points else "-" * len(grid))])
        often = " most often" if row.records[0].protocol.trials > 1 else ""
        caption = section.caption(f"{row.name}: settings chosen{often}", [row])
        notes, name = wording.trait_notes(row.records), f"settings-{section.benchmark}"
        yield Table(caption, ["Task", *grid], lines, notes=notes, name=name)


def thinned(count: int, most: int) -> list[int]:
    """Indices of at most `most` steps: the first, those at round numbers, and the last."""
    strides = (lead * 10**power for power in range(9) for lead in (1, 2, 5))
    stride = 1 if count <= most else next(s for s in strides if count / s <= most - 2)
    return sorted({0, *range(stride - 1, count, stride), count - 1})


def _trace_table(section: Section, row: Row) -> Table:
    scored = [task for task in section.tasks if isinstance(row.score(task), Score)]
    steps = thinned(max(len(record.iterations) for record in row.records), TRACE_COLUMNS)

    def line(name: str, records: list[Record], gap: object) -> list[str]:
        trace = mean_trace(records)
        return [name, *(f"{at_step(trace, s):.2f}" if trace else str(gap) for s in steps)]

    lines = [
        line(heading, row.counted(task) if task in scored else [], row.score(task))
        for task, heading in section.headings.items()
    ]
    complete = (
        [each for task in scored for each in row.counted(task)] if scored == section.tasks else []
    )
    return Table(
        section.caption(f"{row.name}: accuracy (%) by {row.records[0].step}", [row]),
        ["Task", *(str(step + 1) for step in steps)],
        [*lines, line("Mean", complete, "n/a")],
        notes=wording.trait_notes(row.records),
        name=f"iterations-{section.benchmark}",
    )


def _quoted_row(row: Row, section: Section) -> Quote | None:
    """A cell of the published row, if the table's mean is over the same tasks as the paper's."""
    if row.point or len(row.by_task) < len(section.tasks):
        return None
    found = [quote_for(row.by_task[task][0]) for task in section.tasks]
    if not (first := found[0]):
        return None
    places = [quote.place if quote and quote.row is first.row else -1 for quote in found]
    return first if sorted(places) == list(range(len(first.row.cells))) else None


def _credits(quotes: list[Quote]) -> Iterator[str]:
    tables = ", ".join(f"{quote.row.method} {quote.row.table}" for quote in quotes)
    yield f"Quoted: published means, not measured here ({tables})."
    if unchecked := [quote.row.method for quote in quotes if quote.caveat]:
        differ = "differ" if quotes[0].has_been_run else "may differ"
        yield f"The papers' settings {differ} from ours for {', '.join(unchecked)}."


def _gaps(section: Section) -> list[str]:
    lost = [record for record in section.records if record.status != "ok"]
    notes = []
    for (name, status, error), records in group(
        lost, lambda r: (r.name, r.status, r.error)
    ).items():
        tasks = ", ".join(dict.fromkeys(map(naming.heading, records)))
        state = "failed" if status == "failed" else "is missing" if error else "has not finished"
        notes.append(f"{name} {state} on {tasks}" + (f": {error}" if error else "."))
    unscored = (
        record.name
        for record in section.records
        if record.status == "ok"
        and record.select in VALIDATION_RULES
        and record.selection_score is None
    )
    notes += [f"{name} has not been validated; sweep it again." for name in dict.fromkeys(unscored)]
    contents = {tuple(record.checksums.items()): record for record in section.records}
    if other := dict.fromkeys(name for each in contents.values() for name in naming.altered(each)):
        notes.append(f"The content of {', '.join(other)} differs from the benchmark's own.")
    if any(record.status == "ok" and record.accuracy is None for record in section.records):
        notes.append("n/a: the target has no labels; its predictions are in the JSON records.")
    return notes
