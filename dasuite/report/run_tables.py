"""The tables of one method on one task."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from dasuite.experiment.diagnostics import ClassRow, Diagnostics
from dasuite.experiment.records import Record, at_step
from dasuite.metrics import METRICS, OPEN_SET_METRICS
from dasuite.report import intervals, wording
from dasuite.report.iteration_table import steps_to_show, traced_metrics
from dasuite.report.layout import TableOptions
from dasuite.report.published import printed, quote_for
from dasuite.report.render import Table
from dasuite.report.sections import Score, make_sections

MAX_ITERATION_LINES = 20
MAX_CLASS_LINES = 70


def run_tables(
    records: list[Record], baseline: list[Record], diagnostics: Diagnostics, options: TableOptions
) -> Iterator[Table]:
    """Tables that are read in order, under one header that describes the run."""
    iterations, *others, result = _tables(records, baseline, diagnostics, options)
    yield replace(iterations, caption=_header(records))
    yield from others
    yield replace(result, caption="Result")


def run_tables_for_a_paper(
    records: list[Record], baseline: list[Record], diagnostics: Diagnostics, options: TableOptions
) -> Iterator[Table]:
    """Tables that may float apart, so each has a whole caption. The result comes first."""
    iterations, *others, result = _tables(records, baseline, diagnostics, options)
    first, (section,) = records[0], make_sections(records)
    details = {"Settings": _settings(first), _finding_heading(records): first.finding}
    notes = [f"{heading}: {text}." for heading, text in details.items() if text]
    tables = [replace(result, notes=[*notes, *result.notes]), *others]
    if len(iterations.body) > 1:
        tables.append(iterations)
    for table in tables:
        subject = f"{table.caption} for {first.name} ({first.source} -> {first.target})"
        yield replace(table, caption=section.caption(subject), name=f"{table.name}-{first.name}")


def _tables(
    records: list[Record], baseline: list[Record], diagnostics: Diagnostics, options: TableOptions
) -> Iterator[Table]:
    """The iterations, then the result beside the baseline's, or diagnostics if it has no labels."""
    scored, metrics = records[0].accuracy is not None, [options.metric]
    yield _iterations_table(records, scored, options)
    if not scored:
        yield _proportions_table(diagnostics.classes, options)
        yield _diagnostics_table(records, baseline, diagnostics, options)
        return
    if diagnostics.unbalanced or records[0].protocol.open_set or options.metric != "accuracy":
        yield _recall_table(diagnostics.classes, options)
        metrics += [x for x in (*OPEN_SET_METRICS, *METRICS) if getattr(records[0], x) is not None]
    yield _result_table(records, baseline, list(dict.fromkeys(metrics)), options)


def _settings(record: Record) -> str:
    used = record.params | record.limited
    return wording.describe_settings({k: v for k, v in used.items() if k not in record.inactive})


def _finding_heading(records: list[Record]) -> str:
    return "Finding" if len(records) == 1 else "Finding in the first trial"


def _header(records: list[Record]) -> str:
    first = records[0]
    lines = [
        ("Method", first.method),
        ("Settings", _settings(first) or "none"),
        ("Traits", ", ".join(first.traits)),
        ("Task", f"{first.source} -> {first.target}"),
        ("Data", wording.benchmark_title(first)),
        ("Backbone", wording.describe_backbone(first)),
        *first.roles.items(),
        ("Preprocessing", wording.describe_preprocessing(records)),
        ("Protocol", wording.describe_protocol(first)),
        (_finding_heading(records), first.finding),
    ]
    return "\n".join(f"{name}: {value}" for name, value in lines if value)


def _iterations_table(records: list[Record], scored: bool, options: TableOptions) -> Table:
    steps = steps_to_show(max(len(record.iterations) for record in records), MAX_ITERATION_LINES)
    metrics = traced_metrics(records[0])

    def figures(step: int) -> list[Score | float | str]:
        if scored:
            return [_score([at_step(each.trace(x), step) for each in records]) for x in metrics]
        # A trial that stopped early changes no more rows.
        changes = [at_step([*record.changed, 0.0], step - 1) for record in records]
        return [fmean(changes) if step else "-"]

    headings = [METRICS[metric].heading for metric in metrics] if scored else ["Rows changed (%)"]
    return Table(
        f"{headings[0]} by {records[0].step}",
        [records[0].step.capitalize(), *headings],
        [[str(step + 1), *options.cells(figures(step))] for step in steps],
        name="iterations",
    )


def _score(trials: list[float | None]) -> Score | str:
    known = [value for value in trials if value is not None]
    return Score(known) if len(known) == len(trials) else "n/a"


def _result_table(
    records: list[Record], baseline: list[Record], metrics: list[str], options: TableOptions
) -> Table:
    runs = {records[0].name: records}
    if baseline:
        runs[f"{baseline[0].name} (no adaptation)"] = baseline
    scores = [
        [_score([getattr(each, metric) for each in trials]) for metric in metrics]
        for trials in runs.values()
    ]
    header = ["Method", *(METRICS[metric].heading for metric in metrics)]
    lines = [[name, *options.cells(own)] for name, own in zip(runs, scores, strict=True)]
    notes = wording.method_notes(records) + wording.trait_notes(baseline)
    if intervals.labelled_rows(records):
        header.append(f"{intervals.HEADING} of accuracy")
        for line, trials in zip(lines, runs.values(), strict=True):
            line.append(intervals.interval_cell(trials, options))
        notes.insert(0, intervals.interval_note(records))
    if quote := quote_for(records[0]):
        source = ", ".join(filter(None, [quote.citation, quote.caveat]))
        quoted = {
            METRICS[quote.metric].heading: printed(quote.published, quote.value, options.decimals)
        }
        cells = (quoted.get(heading, "") for heading in header[1:])
        lines.append([f"{quote.published.name} (quoted from {source})", *cells])
    return Table(header[1], header, lines, best=options.best_of_columns(scores, 1), notes=notes)


def _recall_table(classes: list[ClassRow], options: TableOptions) -> Table:
    present = sorted((each for each in classes if each.target), key=_by_label)
    if len(present) > MAX_CLASS_LINES:
        present.sort(key=lambda each: each.recall or 0)
    lines = [[each.name, *options.cells([each.target or 0, each.recall or 0])] for each in present]
    header = ["Class", "Target rows (%)", "Recall (%)"]
    return _class_table("Each class of the target", header, lines, "lowest recall")


def _proportions_table(classes: list[ClassRow], options: TableOptions) -> Table:
    classes = sorted(classes, key=_by_label)
    if len(classes) > MAX_CLASS_LINES:
        classes.sort(key=lambda each: -abs(each.predicted - each.source))
    lines = [[each.name, *options.cells([each.source, each.predicted])] for each in classes]
    header = ["Class", "Source (%)", "Predicted for the target (%)"]
    return _class_table("Class proportions", header, lines, "largest difference")


def _class_table(caption: str, header: list[str], lines: list[list[str]], order: str) -> Table:
    cut = f"The {MAX_CLASS_LINES} classes of {order}, of {len(lines)}; --format json has them all."
    notes = [cut] if len(lines) > MAX_CLASS_LINES else []
    return Table(caption, header, lines[:MAX_CLASS_LINES], notes=notes, name="classes")


def _diagnostics_table(
    records: list[Record], baseline: list[Record], found: Diagnostics, options: TableOptions
) -> Table:
    measures = {"Cross-validated accuracy of logistic within the source": found.source_accuracy}
    if baseline:
        agreement = f"Agreement with {baseline[0].name} (no adaptation) on the target"
        measures[agreement] = found.agreement_with_baseline
    lines = [
        [name, options.cell("-" if value is None else value)] for name, value in measures.items()
    ]
    note = (
        "The target has no labels, so accuracy is unavailable, and no figure here estimates it. "
        "`dasuite suggest --random` picks rows to label for that."
    )
    notes = [note, *wording.method_notes(records)]
    return Table("Measures that need no target labels", ["Measure", "%"], lines, notes=notes)


def _by_label(each: ClassRow) -> tuple[bool, object]:
    """A sort key that puts numbers before text."""
    return isinstance(each.label, str), each.label
