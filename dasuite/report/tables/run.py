"""The tables of one method on one task."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from statistics import fmean
from typing import TYPE_CHECKING

from dasuite.experiment.records import Record, at_step
from dasuite.metrics import METRICS, OPEN_SET_METRICS
from dasuite.report import domains, wording
from dasuite.report.grid import Grid, score_of
from dasuite.report.published import quote_for, quoted
from dasuite.report.table import Cell, Table, cell, cells, contest, transposed
from dasuite.report.tables import intervals
from dasuite.report.tables.iterations import steps_to_show, traced, traced_metrics

if TYPE_CHECKING:
    from dasuite.experiment.diagnostics import Diagnostics

MAX_ITERATIONS = 20
MAX_CLASSES = 70
NO_LABELS_NOTE = (
    "The target has no labels, so accuracy is unavailable, and no figure here estimates it."
)
NEXT_STEPS = (
    "--predictions FILE.csv keeps the predictions, and --save-model a model for later rows.",
    "To improve them, label the rows of `dasuite suggest`, and give those as --known-labels.",
    "To measure them, label those of `dasuite suggest --random`, and give them as --tgt-labels.",
)


def run_tables(grid: Grid, baseline: list[Record], found: "Diagnostics") -> list[Table]:
    """The iterations, then the result beside the baseline's, or diagnostics without labels."""
    first, iterations, classes = grid.first, _iterations_table(grid), [_class_table(grid, found)]
    is_unusual = found.unbalanced or first.protocol.open_set or first.labelled_rows
    if first.accuracy is None:
        result = _diagnostics_table(grid, baseline, found)
    elif is_unusual or grid.metric != "accuracy":
        result = result_table(grid, baseline)
    else:
        result, classes = result_table(grid, baseline, every_metric=False), []
    if grid.options.format != "latex":
        header = run_header(grid)
        if first.accuracy is None:  # The predictions are what the user came for.
            changes = [iterations] if getattr(grid.options, "changes", False) else []
            return [*classes, replace(result, caption=header), *changes]
        return [replace(iterations, caption=header), *classes, replace(result, caption="Result")]

    # Floats drift apart, so each has a whole caption, and the result comes first.
    details = [f"{name}: {text}." for name, text in _details(grid).items() if text]
    tables = [replace(result, notes=[*details, *result.notes]), *classes]
    if len(iterations.cells) > 2:
        tables.append(iterations)
    run = f"for {first.name} ({first.source} -> {first.target})"
    return [
        replace(
            each, name=f"{each.name}-{first.name}", caption=grid.caption(f"{each.caption} {run}")
        )
        for each in tables
    ]


def _details(grid: Grid) -> dict[str, str]:
    first = grid.first
    used = {k: v for k, v in (first.params | first.limited).items() if k not in first.inactive}
    finding = "Finding" if len(grid.records) == 1 else "Finding in the first trial"
    return {"Settings": wording.describe_settings(used), finding: first.finding}


def run_header(grid: Grid) -> str:
    first = grid.first
    (_, settings), finding = _details(grid).items()
    lines = [
        ("Method", first.method),
        ("Settings", settings or "none"),
        ("Traits", ", ".join(first.traits)),
        ("Task", f"{first.source} -> {first.target}"),
        ("Data", domains.benchmark_title(first)),
        ("Backbone", wording.describe_backbone(first)),
        *first.roles.items(),
        ("Preprocessing", wording.describe_preprocessing(grid.records)),
        ("Protocol", grid.protocol),
        finding,
    ]
    return "\n".join(f"{name}: {value}" for name, value in lines if value)


def _iterations_table(grid: Grid) -> Table:
    records, step_name = grid.records, grid.first.step
    steps = steps_to_show(records, MAX_ITERATIONS)
    columns: list[list[Cell]] = [[step_name.capitalize(), *(str(step + 1) for step in steps)]]
    if grid.first.accuracy is None:
        # A trial that stopped early changes no more rows.
        changes = (fmean(at_step([*r.changed, 0], step - 1) for r in records) for step in steps[1:])
        columns.append(["Rows changed (%)", "-", *cells(changes, grid.options)])
    else:
        for metric in traced_metrics(grid.first):
            scores = (score_of(map(traced(metric, step), records)) for step in steps)
            columns.append([METRICS[metric].heading, *cells(scores, grid.options)])
    return Table("iterations", f"{columns[1][0]} by {step_name}", transposed(columns))


def result_table(grid: Grid, baseline: list[Record], every_metric: bool = True) -> Table:
    first, options, metrics = grid.first, grid.options, [grid.metric]
    if every_metric:
        metrics += [x for x in (*OPEN_SET_METRICS, *METRICS) if getattr(first, x) is not None]
    runs = {first.name: grid.records}
    if baseline:
        runs[f"{baseline[0].name} (no adaptation)"] = baseline
    columns: dict[str, list[Cell]] = {"Method": [*runs]}
    for metric in metrics:
        scores = (score_of(getattr(each, metric) for each in trials) for trials in runs.values())
        columns[METRICS[metric].heading] = contest(scores, options)
    notes = wording.method_notes(grid.records) + wording.trait_notes(baseline)
    if intervals.labelled_rows(grid.records):
        columns["95% interval of accuracy"] = [
            intervals.interval(x, options) for x in runs.values()
        ]
        notes.insert(0, intervals.interval_note(grid.records))
    lines: list[Sequence[Cell]] = [[*columns], *transposed(columns.values())]
    if quote := quote_for(first):
        source = quote.citation
        if not quote.is_checked:
            source += ", other settings" if quote.has_been_run else ", unchecked"
        line: dict[str, Cell] = {
            "Method": f"{quote.published.name} (quoted from {source})",
            METRICS[quote.metric].heading: quoted(
                quote.value, quote.published.decimals, options.decimals
            ),
        }
        lines.append([line.get(heading, "") for heading in columns])
    return Table("results", grid.metric_heading, lines, notes)


def _class_table(grid: Grid, found: "Diagnostics") -> Table:
    """Each class's recall, or without labels its predicted share. Of many, the worst are shown."""
    # Numbers come before text.
    classes = sorted(found.classes, key=lambda x: (isinstance(x.label, str), x.label))
    first, options = grid.first, grid.options
    notes: Sequence[str] = ()
    if first.accuracy is None:
        label = f"'{first.label_column}'" if first.label_column else "the class"
        caption = f"Class proportions: {label}, predicted for {first.target}"
        header, notes = ["Class", "Source (%)", "Predicted for the target (%)"], NEXT_STEPS
        worst = "largest difference"
        rows = [(-abs(x.predicted - x.source), x, x.source, x.predicted) for x in classes]
    else:
        caption = "Each class of the target"
        header = ["Class", "Target rows (%)", "Recall (%)"]
        worst = "lowest recall"
        rows = [(x.recall or 0, x, x.target, x.recall or 0) for x in classes if x.target]
    if len(rows) > MAX_CLASSES:
        shown = f"The {MAX_CLASSES} classes of {worst}, of {len(rows)}; --format json has them all."
        rows, notes = sorted(rows, key=itemgetter(0))[:MAX_CLASSES], [shown, *notes]
    if first.labelled_rows:
        header.append("95% interval")
    lines: list[Sequence[Cell]] = [header]
    for _, each, *figures in rows:
        bounds = [intervals.bounds(each.interval, options)] if each.interval else []
        lines.append([each.name, *cells(figures, options), *bounds])
    return Table("classes", caption, lines, notes)


def _diagnostics_table(grid: Grid, baseline: list[Record], found: "Diagnostics") -> Table:
    measures = {"Cross-validated accuracy of logistic within the source": found.source_accuracy}
    if baseline:
        agreement = f"Agreement with {baseline[0].name} (no adaptation) on the target"
        measures[agreement] = found.agreement_with_baseline
    lines = ([name, cell(score_of([x], "-"), grid.options)] for name, x in measures.items())
    notes = [NO_LABELS_NOTE, *wording.method_notes(grid.records)]
    caption = "Measures that need no target labels"
    return Table("results", caption, [["Measure", "%"], *lines], notes)
