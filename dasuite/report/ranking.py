"""The candidates of a consensus, ranked by their label-free score."""

from collections.abc import Iterator
from statistics import fmean

from msgspec.structs import replace

from dasuite.experiment.results.records import Record, canonical, group
from dasuite.experiment.selection import contest
from dasuite.report import naming, wording
from dasuite.report.render import Table
from dasuite.report.summary import Score

SCORE = (
    "Agreement: the percentage of the target's rows on which a candidate agrees with the majority "
    "vote of all. It is not accuracy: the candidates may be wrong together."
)


def ranking_tables(records: list[Record], metric: str = "accuracy") -> Iterator[Table]:
    """A table for each task, over its trials."""
    for own in group(records, lambda record: contest(replace(record, trial=0))).values():
        yield _ranking(own, metric)


def _ranking(records: list[Record], metric: str) -> Table:
    first = next((each for each in records if not each.protocol.blind), records[0])
    candidates = list(
        group(records, lambda each: canonical(wording.describe_run(each), each.protocol)).values()
    )
    candidates.sort(key=lambda trials: -fmean(each.selection_score or 0 for each in trials))
    labelled = any(record.accuracy is not None for record in records)
    lines = [
        [
            wording.describe_run(trials[0]),
            wording.describe_preprocessing(trials),
            _figure(trials, "selection_score"),
            *([_figure(trials, metric)] if labelled else []),
            _choice(trials),
        ]
        for trials in candidates
    ]
    header = [
        "Method",
        "Preprocessing",
        "Agreement (%)",
        *[wording.METRICS[metric]] * labelled,
        "Choice",
    ]
    title = naming.benchmark_title(first)
    caption = (
        f"{first.source} -> {first.target}{f' on {title}' * bool(title)}: "
        "candidates by agreement. "
        f"Protocol: {wording.describe_protocol(first)}. Selection: consensus (no target labels)."
    )
    notes = [SCORE + " Accuracy plays no part in the choice." * labelled]
    notes += [f"{name}: {roles}" for name, roles in first.roles.items()]
    if lost := [each for each in records if each.status != "ok"]:
        notes += dict.fromkeys(
            f"{wording.describe_run(each)}: {each.error or 'not finished'}" for each in lost
        )
        notes.append("Nothing is selected while a candidate has no result.")
    notes += wording.method_notes(records)
    latex = {record.name: record.latex for record in records}
    return Table(caption, header, lines, labels=2, notes=notes, name="candidates", latex=latex)


def _figure(trials: list[Record], field: str) -> str:
    values = [getattr(record, field) for record in trials]
    lost = [record.status for record in trials if record.status != "ok"]
    return lost[0] if lost else "-" if None in values else str(Score(values))


def _choice(trials: list[Record]) -> str:
    chosen = sum(record.selected for record in trials)
    return "" if not chosen else "selected" if len(trials) == 1 else f"selected in {chosen}"
