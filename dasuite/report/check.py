"""Comparing results with other results, or with the published figures."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from dasuite.errors import InputError
from dasuite.experiment.identity import changed_settings, identity
from dasuite.experiment.records import RULES_ACROSS_METHODS, Record, Results, canonical, group
from dasuite.experiment.selection import contest
from dasuite.experiment.store import load_results
from dasuite.report import domains, wording
from dasuite.report.formats.data import as_json
from dasuite.report.formats.text import one_line
from dasuite.report.grid import Line, Score, Task, by_task, metric_of
from dasuite.report.options import CheckOptions, ReportOptions
from dasuite.report.published import paper_settings, quote_for
from dasuite.report.reading import check_metric, read_results, with_metric
from dasuite.report.wording import joined

ROUNDING = 1e-9


class Difference(msgspec.Struct, frozen=True, kw_only=True):
    message: str = ""
    status: str = "different"  # or failed, missing or unreadable
    label: str = ""
    benchmark: str = ""
    task: str = ""
    trial: int | None = None  # None for a mean over the trials
    accuracy: float | None = None  # the figure found, in the metric that is compared
    expected: float | None = None
    tolerance: float | None = None


@dataclass(repr=False)
class Check:
    """What a check found. It is true if it passed, and prints as the command does."""

    options: CheckOptions
    metric: str = "accuracy"
    compared: int = 0
    differences: list[Difference] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.differences

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        if self.options.format == "json":
            found = {name: getattr(self, name) for name in ("metric", "differences", "notes")}
            return as_json({"compared": self.compared, "different": len(self.differences)} | found)
        lines = "".join(f"{one_line(each.message)}\n" for each in self.differences)
        return f"{lines}{self.compared} compared, {len(self.differences)} different"

    def compare(self, title: str, cell: Difference, run: Record | None, source: str) -> None:
        """Compare the run's figure with the one that `cell` expects from `source`."""
        assert cell.expected is not None and cell.tolerance is not None
        self.compared += 1
        figure = getattr(run, run.metric) if run else None
        if figure is None:
            status = "failed" if run and run.status == "failed" else "missing"
            why = f" ({run.error or 'it has no figure'})" if run else ""
            message = f"{title}: {status}{why}; expected {cell.expected:.2f} ({source})"
            self.differences.append(replace(cell, message=message, status=status))
            return
        gain = figure - cell.expected
        if not (abs(gain) <= cell.tolerance + ROUNDING or (self.options.allow_better and gain > 0)):
            message = (
                f"{title}: {figure:.2f} against {cell.expected:.2f} ({source}); "
                f"off by {gain:+.3f}, tolerance {cell.tolerance:g}"
            )
            self.differences.append(replace(cell, message=message, accuracy=figure))


def check(results: object, against: object = "published", **keywords: Any) -> Check:
    """Compare results with published or stored ones, as `dasuite check` does.

    Args:
        results: A sweep's records, a run's result, or the path of stored results.
        against: "published", or other results in any of those forms.
        **keywords: The command's options, with `_` for `-`, as in `tolerance=0.1`.

    Raises:
        InputError: There is nothing to compare.
    """
    found = Check(CheckOptions.of_keywords(keywords))
    ours = _read(results, found, to_check=True)
    check_metric(ours.results, found.options.metric)
    if isinstance(against, str) and against.lower() == "published":
        _against_published(found, ours)
    else:
        _against_results(found, ours.results, _read(against, found, to_check=False).results)
    paths = [Path(x).resolve() for x in (results, against) if isinstance(x, str | PathLike)]
    if len(set(paths)) < len(paths):
        found.notes.append(f"{results} is compared with itself")
    found.notes = list(dict.fromkeys(found.notes))
    return found


def _read(results: object, found: Check, to_check: bool) -> Results:
    if not isinstance(results, str | PathLike):
        return read_results(results)
    document, damaged = load_results(Path(results), to_check)
    advice = "cannot be read, and may list newer results; repeat that sweep or delete the file"
    found.differences += [
        Difference(message=f"{x}: {advice}", status="unreadable") for x in damaged
    ]
    return document


def _against_results(found: Check, results: list[Record], reference: list[Record]) -> None:
    """Every run that has a figure in `reference` is expected, and the figure of each choice."""
    # Open sets and closed ones each have the metric that they were swept with.
    metrics = {
        is_open: found.options.metric or metric_of(own)
        for records in (reference, results)
        for is_open, own in group(records, attrgetter("protocol.open_set")).items()
    }
    results, reference = (
        with_metric(records, lambda record: metrics[record.protocol.open_set])
        for records in (results, reference)
    )
    found.metric = joined(*metrics.values())
    pairs = list(_matches(results, reference))
    if not any(ours for ours, _ in pairs):
        raise InputError(
            f"there is nothing to compare: the two share no run with a figure for {found.metric} "
            f"and the same label, benchmark, task and protocol (here {_conditions(results[0])}; in "
            f"the reference {_conditions(reference[0])}); give results of the same config, or "
            "another --metric"
        )
    chosen = {contest(each): each for each in results if each.selected}
    for ours, theirs in pairs:
        place = f"{theirs.benchmark} {domains.task_heading(theirs)}".lstrip()
        if theirs.protocol.trials > 1:
            place += f" trial {theirs.trial}"
        cell = Difference(
            label=wording.describe_run(theirs),
            benchmark=theirs.benchmark,
            task=theirs.task,
            trial=theirs.trial,
            expected=getattr(theirs, theirs.metric),
            tolerance=found.options.tolerance or 0,
        )
        found.compare(f"{cell.label} {place}", cell, ours, "the reference")
        if ours is None or ours.status != "ok":
            continue
        found.notes += _notes_on_changes(ours, theirs)
        # A table reports the chosen run's figure, whichever rule chooses now.
        if theirs.selected and not ours.selected:
            choice = chosen.get(contest(ours))
            name = wording.describe_run(choice) if choice else "nothing"
            title = f"{place}, where {ours.select or 'select: none'} chooses {name}"
            found.compare(f"{title} in place of {cell.label}", cell, choice, "the reference")
    matched = {id(ours) for ours, _ in pairs}
    _note_unchecked(
        found, [each for each in results if id(each) not in matched], "no figure in the reference"
    )


def _note_unchecked(found: Check, records: list[Record], lack: str) -> None:
    if records:
        names = (joined(each.name, each.benchmark, separator=" on ") for each in records)
        found.notes.append(f"not checked, having {lack}: runs of {joined(*names)}")


def _matches(
    results: list[Record], reference: list[Record]
) -> Iterator[tuple[Record | None, Record]]:
    """Our run for each expected one: the same result, or else the same computation renamed."""
    ours, theirs = group(results, identity), group(reference, identity)
    spare = group((record for record in results if identity(record) not in theirs), _computation)
    for expected in reference:
        if getattr(expected, expected.metric) is None:
            continue
        if same := ours.get(identity(expected)):
            yield from ((record, expected) for record in same)
            continue
        unused = spare.get(_computation(expected), [])
        alike = (each for each in unused if not changed_settings(each.params, expected.params))
        if match := max(alike, key=lambda each: each.name == expected.name, default=None):
            unused.remove(match)
        yield match, expected


def _computation(record: Record) -> bytes:
    """A key for a run's method, data and protocol, which ignores its names and its settings."""
    return canonical(
        record.method,
        _checksums(record),
        [*map(record.preprocessing.get, domains.domain_names(record))],
        [*map(record.protocol.source_limit, record.sources)],
        vars(record.protocol) | {"preprocess": None, "source_per_class": None},
        record.backbone.get("name"),
        record.trial,
    )


def _checksums(record: Record) -> list[str]:
    return [record.checksums.get(name, name) for name in domains.domain_names(record)]


def _notes_on_changes(ours: Record, theirs: Record) -> Iterator[str]:
    """How the two versions of a result differ, whether or not their figures do."""
    if ours.name != theirs.name:
        yield f"{ours.name} is compared with the reference's {theirs.name}"
    if ours.params != theirs.params:
        now, then = _own_settings(ours, theirs), _own_settings(theirs, ours)
        yield f"the settings of {ours.name} differ: {now} here, {then} in the reference"
    if _checksums(ours) != _checksums(theirs):
        yield f"the data of {ours.task} differs from the reference's"
    if libraries := changed_settings(ours.libraries, theirs.libraries):
        versions = (f"{n} {ours.libraries[n]} against {theirs.libraries[n]}" for n in libraries)
        yield f"versions differ from the reference's: {', '.join(versions)}"


def _own_settings(record: Record, other: Record) -> str:
    own = dict(item for item in record.params.items() if item not in other.params.items())
    return wording.describe_settings(own) or "nothing"


def _conditions(record: Record) -> str:
    steps = wording.describe_preprocessing([record])
    return f"{wording.describe_protocol([record])} with preprocess {steps}"


def _against_published(found: Check, results: Results) -> None:
    """A method is expected on the tasks planned for it, or on all of them if there is no plan."""
    if found.options.metric not in (None, "accuracy"):
        raise InputError(
            "published figures are accuracies; leave --metric out, or check against results"
        )
    records = with_metric(results.results, lambda record: "accuracy")
    unchecked = [record for record in records if record.select in RULES_ACROSS_METHODS]
    for grid in by_task(records, ReportOptions()):
        for line in grid.lines:
            if not _check_line(found, line, results):
                unchecked.append(line.first)
    if not found.compared:
        raise InputError(
            "there is nothing to compare: no run has the data, protocol and settings of a "
            "published figure that can be checked; sweep all12 or leaderboard on the real data"
        )
    recorded = {(record.name, record.task) for record in records}
    found.differences += [
        Difference(message=f"{name} {task}: missing", status="missing", label=name, task=task)
        for name, tasks in results.planned.items()
        for task in tasks
        if (name, task) not in recorded
    ]
    _note_unchecked(
        found, unchecked, "no published figure with the same data, protocol and settings"
    )


def _check_line(found: Check, line: Line, results: Results) -> bool:
    """Compare the line with its published figures. Return whether it has any that can be."""
    means: dict[int, Record | None] = {}  # by the task's place in the benchmark
    for task, runs in line.runs.items():
        if (quote := quote_for(runs[0])) and quote.is_checked:
            means[quote.place] = _mean_run(line, task)
            benchmark, published, citation = quote.benchmark, quote.published, quote.citation
    if not means:
        return False
    tolerance = found.options.tolerance
    for place in means if line.first.name in results.planned else range(len(published.cells)):
        cell = Difference(
            label=line.title,
            benchmark=benchmark.name,
            task="->".join(domain.name for domain in benchmark.pairs[place]),
            expected=published.cells[place],
            tolerance=published.tolerance if tolerance is None else tolerance,
        )
        title = f"{line.title} {benchmark.name} {benchmark.tasks[place]}"
        if published.splits == "official":
            title += " on the official splits"
        found.compare(title, cell, means.get(place), f"quoted from {citation}")
    theirs = paper_settings(benchmark, line.first.method, published.splits)
    if added_or_removed := line.first.params.keys() ^ theirs.keys():
        found.notes.append(
            f"the settings of {line.name} differ from this version's, as only one has "
            + joined(*sorted(added_or_removed))
        )
    return True


def _mean_run(line: Line, task: Task) -> Record | None:
    """A record with the mean accuracy of the trials, or else one that shows why there is none."""
    runs, score = line.runs[task], line.score(task, attrgetter("accuracy"))
    if isinstance(score, Score):
        return replace(runs[0], accuracy=score.mean)
    return next((record for record in runs if record.accuracy is None), None)
