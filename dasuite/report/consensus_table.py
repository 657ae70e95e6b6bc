"""The candidates of a consensus, in the order of their agreement with the vote."""

from collections.abc import Iterator
from statistics import fmean

from msgspec import structs

from dasuite.experiment.records import Record, canonical, group
from dasuite.experiment.selection import contest
from dasuite.metrics import METRICS
from dasuite.report import intervals, wording
from dasuite.report.layout import TableOptions
from dasuite.report.render import Table
from dasuite.report.sections import Score

AGREEMENT_NOTE = (
    "Agreement: the percentage of the target's rows on which a candidate agrees with the majority "
    "vote of all. It is not accuracy: the candidates may be wrong together."
)


def consensus_tables(records: list[Record], options: TableOptions) -> Iterator[Table]:
    """A table for each task, over its trials."""
    candidates = (record for record in records if record.select == "consensus")
    for own in group(candidates, lambda record: contest(structs.replace(record, trial=0))).values():
        yield _consensus_table(own, options)


def _consensus_table(records: list[Record], options: TableOptions) -> Table:
    first = next((each for each in records if not each.protocol.blind), records[0])
    by_candidate = group(records, lambda each: canonical(wording.describe_run(each), each.protocol))
    candidates = sorted(
        by_candidate.values(), key=lambda own: -fmean(each.selection_score or 0 for each in own)
    )
    columns, notes = {"selection_score": "Agreement (%)"}, [AGREEMENT_NOTE]
    if any(record.accuracy is not None for record in records):
        columns[options.metric] = METRICS[options.metric].heading
        notes[0] += " Accuracy plays no part in the choice."
    selection = "consensus (no target labels)"
    if first.protocol.known_labels:
        selection = "consensus (weighted by the known labels)"
        notes.append(
            "Each known label that a candidate predicts while it is hidden doubles its vote."
        )
    headings = list(columns.values())
    if sampled := intervals.labelled_rows(records):
        headings.append(intervals.HEADING)
        notes.append(intervals.interval_note(records))
    body = [
        [
            wording.describe_run(trials[0]),
            wording.describe_preprocessing(trials),
            *(options.cell(_figure(trials, field)) for field in columns),
            *([intervals.interval_cell(trials, options)] if sampled else []),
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
        ["Method", "Preprocessing", *headings, "Choice"],
        body,
        labels=2,
        notes=notes + wording.method_notes(records),
        name="candidates",
    )


def _figure(trials: list[Record], field: str) -> Score | str:
    if lost := [record.status for record in trials if record.status != "ok"]:
        return lost[0]
    values = [getattr(record, field) for record in trials]
    return "-" if None in values else Score(values)


def _choice_cell(trials: list[Record]) -> str:
    if not (chosen := sum(record.selected for record in trials)):
        return ""
    return "selected" if len(trials) == 1 else f"selected in {chosen}"
