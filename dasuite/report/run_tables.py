"""The tables of one method on one task."""

from collections.abc import Iterator
from statistics import fmean

from dasuite.experiment.diagnostics import ClassRow, Diagnostics
from dasuite.experiment.results.records import Record, at_step
from dasuite.metrics import METRICS, OPEN_SET_METRICS
from dasuite.report import wording
from dasuite.report.published import quote_for
from dasuite.report.render import Table
from dasuite.report.sections import Score
from dasuite.report.tables import steps_to_show

MAX_ITERATION_LINES = 20
MAX_CLASS_LINES = 70


def run_tables(
    records: list[Record], baseline: list[Record], diagnostics: Diagnostics, metric: str
) -> Iterator[Table]:
    """The iterations, then the result beside the baseline's, or diagnostics if it has no labels."""
    scored = records[0].accuracy is not None
    yield _iterations_table(records, scored)
    if not scored:
        yield _proportions_table(diagnostics.classes)
        yield _diagnostics_table(records, baseline, diagnostics)
        return
    if diagnostics.unbalanced or records[0].protocol.open_set or metric != "accuracy":
        yield _recall_table(diagnostics.classes)
        names = (*OPEN_SET_METRICS, *METRICS)
        others = (name for name in names if getattr(records[0], name) is not None)
        yield _result_table(records, baseline, list(dict.fromkeys([metric, *others])))
    else:
        yield _result_table(records, baseline, [metric])


def _header(records: list[Record]) -> str:
    first = records[0]
    active = {k: v for k, v in (first.params | first.limited).items() if k not in first.inactive}
    lines = [
        ("Method", first.method),
        ("Settings", wording.describe_settings(active) or "none"),
        ("Traits", ", ".join(first.traits)),
        ("Task", f"{first.source} -> {first.target}"),
        ("Data", wording.benchmark_title(first)),
        ("Backbone", wording.describe_backbone(first)),
        *first.roles.items(),
        ("Preprocessing", wording.describe_preprocessing(records)),
        ("Protocol", wording.describe_protocol(first)),
        ("Finding" if len(records) == 1 else "Finding in the first trial", first.finding),
    ]
    return "\n".join(f"{name}: {value}" for name, value in lines if value)


def _iterations_table(records: list[Record], scored: bool) -> Table:
    steps = steps_to_show(max(len(record.iterations) for record in records), MAX_ITERATION_LINES)

    metrics = OPEN_SET_METRICS if records[0].protocol.open_set else ("accuracy",)

    def cells(step: int) -> list[str]:
        if scored:
            return [_cell([at_step(each.trace(x), step) for each in records]) for x in metrics]
        # A trial that stopped early changes no more rows.
        changes = [at_step([*record.changed, 0.0], step - 1) for record in records]
        return [f"{fmean(changes):.2f}" if step else "-"]

    headings = [METRICS[metric].heading for metric in metrics] if scored else ["Rows changed (%)"]
    header = [records[0].step.capitalize(), *headings]
    return Table(_header(records), header, [[str(step + 1), *cells(step)] for step in steps])


def _cell(trials: list[float | None]) -> str:
    known = [value for value in trials if value is not None]
    return str(Score(known)) if len(known) == len(trials) else "n/a"


def _result_table(records: list[Record], baseline: list[Record], metrics: list[str]) -> Table:
    def line(name: str, trials: list[Record]) -> list[str]:
        columns = ([getattr(each, metric) for each in trials] for metric in metrics)
        return [name, *map(_cell, columns)]

    lines = [line(records[0].method, records)]
    if baseline:
        lines.append(line(f"{baseline[0].name} (no adaptation)", baseline))
    if quote := quote_for(records[0]):
        source = ", ".join(filter(None, [quote.published.table, quote.caveat]))
        cells = (str(quote) if metric == quote.metric else "" for metric in metrics)
        lines.append([f"{quote.published.name} (quoted from {source})", *cells])
    notes = wording.interval_notes([*records, *baseline]) + wording.method_notes(records)
    notes += wording.trait_notes(baseline)
    header = ["Method", *(METRICS[metric].heading for metric in metrics)]
    return Table("Result", header, lines, notes=notes)


def _recall_table(classes: list[ClassRow]) -> Table:
    present = sorted((each for each in classes if each.target), key=_by_label)
    if len(present) > MAX_CLASS_LINES:
        present.sort(key=lambda each: each.recall or 0)
    lines = [[str(each.label), f"{each.target:.2f}", f"{each.recall:.2f}"] for each in present]
    header = ["Class", "Target rows (%)", "Recall (%)"]
    return _class_table("Each class of the target", header, lines, "lowest recall")


def _proportions_table(classes: list[ClassRow]) -> Table:
    classes = sorted(classes, key=_by_label)
    if len(classes) > MAX_CLASS_LINES:
        classes.sort(key=lambda each: -abs(each.predicted - each.source))
    lines = [[str(each.label), f"{each.source:.2f}", f"{each.predicted:.2f}"] for each in classes]
    header = ["Class", "Source (%)", "Predicted for the target (%)"]
    return _class_table("Class proportions", header, lines, "largest difference")


def _class_table(caption: str, header: list[str], lines: list[list[str]], order: str) -> Table:
    if len(lines) <= MAX_CLASS_LINES:
        return Table(caption, header, lines)
    cut = f"The {MAX_CLASS_LINES} classes of {order}, of {len(lines)}; --format json has them all."
    return Table(caption, header, lines[:MAX_CLASS_LINES], notes=[cut])


def _diagnostics_table(records: list[Record], baseline: list[Record], found: Diagnostics) -> Table:
    measures = {"Cross-validated accuracy of logistic within the source": found.source_accuracy}
    if baseline:
        agreement = f"Agreement with {baseline[0].name} (no adaptation) on the target"
        measures[agreement] = found.agreement_with_baseline
    lines = [[name, "-" if value is None else f"{value:.2f}"] for name, value in measures.items()]
    note = (
        "The target has no labels, so accuracy is unavailable, and no figure here estimates it. "
        "`dasuite suggest --random` picks rows to label for that."
    )
    return Table("Result", ["Measure", "%"], lines, notes=[note, *wording.method_notes(records)])


def _by_label(each: ClassRow) -> tuple[bool, object]:
    """A sort key that puts numbers before text."""
    return isinstance(each.label, str), each.label
