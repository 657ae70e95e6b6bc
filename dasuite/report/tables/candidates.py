"""The candidates of a rule that chooses across methods, and which of them it chose."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from dasuite.experiment.records import Record, canonical, group
from dasuite.experiment.selection import contest
from dasuite.metrics import METRICS
from dasuite.report import domains, wording
from dasuite.report.grid import Score, metric_of, pooled, score_of
from dasuite.report.options import ReportOptions
from dasuite.report.table import Cell, Table, cells, transposed
from dasuite.report.tables import intervals


class Wording(NamedTuple):
    order: str
    heading: str  # of the rule's score
    note: str
    is_ranked: bool  # If it is not, the config's order matters to the rule.


RULES = {
    "consensus": Wording(
        "by their agreement with the vote",
        "Agreement (%)",
        "Agreement: the percentage of the target's rows on which a candidate agrees with the "
        "majority vote of all. It is not accuracy: the candidates may be wrong together.",
        is_ranked=True,
    ),
    "known-labels": Wording(
        "in the config's order",
        "Known labels (%)",
        "Known labels: the percentage of them that a candidate predicts while they are hidden, or "
        "- if there are none. The first candidate is selected, unless a sign test on them shows "
        "that another is better.",
        is_ranked=False,
    ),
}


def candidate_tables(records: list[Record], options: ReportOptions) -> Iterator[Table]:
    """A table for each task, over its trials."""
    candidates = (record for record in records if record.select in RULES)
    for own in group(candidates, lambda r: contest(pooled(replace(r, trial=0), options))).values():
        yield _candidate_table(own, options)


def _candidate_table(records: list[Record], options: ReportOptions) -> Table:
    first, rule, metric = records[0], RULES[str(records[0].select)], metric_of(records)

    def candidate_of(record: Record) -> bytes:
        return canonical(wording.describe_run(record), pooled(record, options).protocol)

    candidates = list(group(records, candidate_of).values())
    if rule.is_ranked:
        candidates.sort(key=lambda trials: -fmean(each.selection_score or 0 for each in trials))

    def figures(field: str) -> list[Cell]:
        return cells((_figure(trials, field) for trials in candidates), options)

    columns: list[list[Cell]] = [
        ["Method", *(wording.describe_run(trials[0]) for trials in candidates)],
        ["Preprocessing", *map(wording.describe_preprocessing, candidates)],
        [rule.heading, *figures("selection_score")],
    ]
    notes = [rule.note]
    if any(record.accuracy is not None for record in records):
        columns.append([METRICS[metric].heading, *figures(metric)])
        notes[0] += " Accuracy plays no part in the choice."
    if intervals.labelled_rows(records):
        columns.append(["95% interval", *(intervals.interval(x, options) for x in candidates)])
        notes.append(intervals.interval_note(records))
    columns.append(["Choice", *map(_choice, candidates)])
    notes += [f"{name}: {roles}" for name, roles in first.roles.items()]
    if lost := [each for each in records if each.status != "ok"]:
        reasons = (f"{wording.describe_run(r)}: {r.error or 'not finished'}" for r in lost)
        notes += [*dict.fromkeys(reasons), "Nothing is selected while a candidate has no result."]

    task = f"{first.source} -> {first.target}"
    subject = wording.joined(task, domains.benchmark_title(first), separator=" on ")
    sighted = [record for record in records if not record.protocol.blind] or records
    conditions = {
        "Protocol": wording.describe_protocol(sighted, options.spread_name),
        "Selection": wording.describe_selection(records),
    }
    caption = wording.sentences(f"{subject}: candidates {rule.order}", conditions)
    notes += wording.method_notes(records)
    return Table("candidates", caption, transposed(columns), notes, labels=2)


def _figure(trials: list[Record], field: str) -> Score | str:
    lost = [record.status for record in trials if record.status != "ok"]
    return lost[0] if lost else score_of((getattr(record, field) for record in trials), "-")


def _choice(trials: list[Record]) -> str:
    if not (chosen := sum(record.selected for record in trials)):
        return ""
    return "selected" if len(trials) == 1 else f"selected in {chosen}"
