"""The tables that the commands print."""

from collections import Counter
from collections.abc import Iterator

from dasuite.data.catalogue import DEMO_NAMES, INITIALS
from dasuite.experiment.config.entries import show
from dasuite.experiment.results.records import Record, at_step, group, mean_trace
from dasuite.report import wording
from dasuite.report.published import Published, published_for, quoted
from dasuite.report.render import Table
from dasuite.report.summary import Row, Score, Section, point_of

TRACE_COLUMNS = 12
TRACE_ROWS = 20


def sweep_tables(
    section: Section, metric: str = "accuracy", traces: bool = True
) -> Iterator[Table]:
    for row in section.rows:
        if traces and not row.point and any(len(record.iterations) > 1 for record in row.records):
            yield trace_table(section, row)
        if row.records[0].select:
            yield choice_table(section, row)
    yield results_table(section, metric)


def results_table(section: Section, metric: str) -> Table:
    """Methods by tasks, with the mean and, where there is one, the published mean."""
    rows, tasks = section.ranked(metric), section.tasks
    grid = list(dict.fromkeys(name for row in rows for name in row.point))
    header = ["Method", *grid, *map(wording.short_task, tasks), "Mean"]
    labels = [
        [row.name, *(show(row.point[n]) if n in row.point else "" for n in grid)] for row in rows
    ]
    scores = [row.figures(tasks, metric) for row in rows]
    cells = [[*label, *map(str, figures)] for label, figures in zip(labels, scores, strict=True)]
    best = {
        (r, 1 + len(grid) + c)
        for c, column in enumerate(zip(*scores, strict=True))
        for r in _best(column)
    }
    notes = _gaps(section)

    quotes = [_published_mean(row, tasks) if metric == "accuracy" else None for row in rows]
    if any(quotes):
        header.append("Quoted")
        for line, quote in zip(cells, quotes, strict=True):
            line.append(f"{quote.mean:.2f}" if quote else "")
        notes += _credits([quote for quote in quotes if quote])
    notes += wording.tuned_notice(section.records)
    if wording.is_demo(section.records[0]):
        notes.append(", ".join(f"{INITIALS[name]} = {name}" for name in DEMO_NAMES) + ".")
    return Table(
        section.caption(wording.METRICS[metric]), header, cells, 1 + len(grid), best, notes
    )


def trace_table(section: Section, row: Row) -> Table:
    """Tasks by iterations."""
    scored = [task for task in section.tasks if isinstance(row.score(task), Score)]
    steps = thinned(max(len(record.iterations) for record in row.records), TRACE_COLUMNS)

    def line(name: str, records: list[Record], gap: object) -> list[str]:
        trace = mean_trace(records)
        return [
            name,
            *(f"{at_step(trace, s):.2f}" if trace else str(gap) for s in steps),
        ]

    lines = [
        line(wording.short_task(task), row.counted(task) if task in scored else [], row.score(task))
        for task in section.tasks
    ]
    complete = (
        [each for task in scored for each in row.counted(task)] if scored == section.tasks else []
    )
    caption = section.caption(f"{row.name}: accuracy (%) by {row.records[0].step}", [row])
    return Table(
        caption,
        ["Task", *(str(step + 1) for step in steps)],
        [*lines, line("Mean", complete, "n/a")],
    )


def choice_table(section: Section, row: Row) -> Table:
    """The point that the rule chose for each task; over several trials, the most frequent one."""
    grid, lines = list(row.records[0].grid), []
    for task in section.tasks:
        points = Counter(tuple(map(show, point_of(each).values())) for each in row.counted(task))
        lines.append(
            [
                wording.short_task(task),
                *(points.most_common(1)[0][0] if points else ["-"] * len(grid)),
            ]
        )
    often = " most often" if row.records[0].protocol.trials > 1 else ""
    return Table(
        section.caption(f"{row.name}: settings chosen{often}", [row]), ["Task", *grid], lines
    )


def run_tables(records: list[Record], baseline: list[Record]) -> list[Table]:
    """One method on one task: a header and its trace, then its result beside the baseline's."""
    first = records[0]
    header = {
        "Method": first.method,
        "Settings": wording.describe_settings(first.params | first.limited) or "none",
        "Task": f"{first.source} -> {first.target}",
        "Data": wording.DEMO_NOTICE if wording.is_demo(first) else "",
        "Preprocessing": wording.describe_preprocessing(records),
        "Protocol": wording.describe_protocol(first),
    }
    caption = "\n".join(f"{name}: {value}" for name, value in header.items() if value)
    steps = thinned(max(len(record.iterations) for record in records), TRACE_ROWS)
    trace = [[str(step + 1), _score_at(records, step)] for step in steps]
    lines = [[first.method, _score_at(records, -1)]]
    if baseline:
        lines.append([f"{baseline[0].name} (no adaptation)", _score_at(baseline, -1)])
    if found := quoted(first):
        row, value = found
        remark = "" if row.tolerance is not None else ", other settings"
        lines.append([f"{row.name} (quoted from {row.table}{remark})", row.show(value)])
    notes = ["The target has no labels, so accuracy is unavailable."] * (first.accuracy is None)
    return [
        Table(caption, [first.step.capitalize(), "Accuracy (%)"], trace),
        Table(
            "Result", ["Method", "Accuracy (%)"], lines, notes=notes + wording.tuned_notice(records)
        ),
    ]


def thinned(count: int, most: int) -> list[int]:
    """Indices of at most `most` steps: the first, those at round numbers, and the last."""
    strides = (lead * 10**power for power in range(9) for lead in (1, 2, 5))
    stride = 1 if count <= most else next(s for s in strides if count / s <= most - 2)
    return sorted({0, *range(stride - 1, count, stride), count - 1})


def _score_at(records: list[Record], step: int) -> str:
    values = [at_step(record.iterations, step) for record in records]
    known = [value for value in values if value is not None]
    return str(Score(known)) if known else "n/a"


def _best(column: tuple[Score | str, ...]) -> list[int]:
    """The rows that lead a column as printed, if there is more than one to lead."""
    means = {r: round(score.mean, 2) for r, score in enumerate(column) if isinstance(score, Score)}
    top = max(means.values(), default=0)
    return [r for r, mean in means.items() if mean == top and len(means) > 1]


def _published_mean(row: Row, tasks: list[str]) -> Published | None:
    """The published row, if the table's mean is over the same twelve tasks."""
    if row.point:
        return None
    found = [published_for(row.by_task[task][0]) if task in row.by_task else None for task in tasks]
    return found[0] if found[0] and all(found) and len(tasks) == len(found[0].cells) else None


def _credits(quotes: list[Published]) -> Iterator[str]:
    tables = ", ".join(f"{quote.method} {quote.table}" for quote in quotes)
    yield f"Quoted: published means, not measured here ({tables})."
    if differing := [quote.method for quote in quotes if quote.tolerance is None]:
        yield f"The papers' settings differ from ours for {', '.join(differing)}."


def _gaps(section: Section) -> list[str]:
    lost = [record for record in section.records if record.status != "ok"]
    notes = []
    for (name, error), records in group(lost, lambda each: (each.name, each.error)).items():
        tasks = ", ".join(dict.fromkeys(wording.short_task(record.task) for record in records))
        notes.append(
            f"{name} failed on {tasks}: {error}"
            if error
            else f"{name} has not finished on {tasks}."
        )
    if any(record.status == "ok" and record.accuracy is None for record in section.records):
        notes.append("n/a: the target has no labels; its predictions are in the JSON records.")
    return notes
