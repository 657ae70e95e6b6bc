"""Checking results against other results, and what any check finds."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from dasuite.errors import InputError
from dasuite.experiment.results.identity import (
    Identity,
    changed_settings,
    identity,
)
from dasuite.experiment.results.records import Record, Results, canonical, group
from dasuite.experiment.selection import contest
from dasuite.report.naming import heading
from dasuite.report.wording import (
    describe_preprocessing,
    describe_protocol,
    describe_run,
    describe_settings,
)

ROUNDING = 1e-9


class Difference(msgspec.Struct, frozen=True, kw_only=True):
    message: str
    status: str  # different, failed, missing or unreadable
    label: str = ""
    benchmark: str = ""
    task: str = ""
    trial: int | None = None  # None for a mean over the trials
    accuracy: float | None = None
    expected: float | None = None
    tolerance: float | None = None


@dataclass
class Comparison:
    compared: int = 0
    differences: list[Difference] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, title: str, cell: Difference, found: Record | float | None, source: str) -> None:
        """Compare `found` with what `cell` expects. A record stands for its accuracy."""
        assert cell.expected is not None and cell.tolerance is not None
        self.compared += 1
        record = found if isinstance(found, Record) else None
        accuracy = found.accuracy if isinstance(found, Record) else found
        if accuracy is None:
            status = "failed" if record and record.status == "failed" else "missing"
            unscored = "the target has no labels" if record and record.status == "ok" else None
            why = f" ({reason})" if (reason := unscored or (record and record.error)) else ""
            message = f"{title}: {status}{why}; expected {cell.expected:.2f} ({source})"
            self.differences.append(replace(cell, message=message, status=status))
        elif not abs(accuracy - cell.expected) <= cell.tolerance + ROUNDING:
            message = (
                f"{title}: {accuracy:.2f} against {cell.expected:.2f} ({source}); "
                f"off by {accuracy - cell.expected:+.3f}, tolerance {cell.tolerance:g}"
            )
            self.differences.append(replace(cell, message=message, accuracy=accuracy))


def against_results(results: Results, reference: Results, tolerance: float | None) -> Comparison:
    """Every run that has an accuracy in `reference` is expected, and each choice among them."""
    comparison = Comparison()
    expected = [record for record in reference.results if record.accuracy is not None]
    pairs = list(_paired(results.results, expected, reference.results))
    if not any(ours for ours, _ in pairs):
        here, there = (_conditions(each.results[0]) for each in (results, reference))
        hint = f" (here {here}; in the reference {there})" * (here != there)
        raise InputError(
            "there is nothing to compare: the two share no scored run with the same label, "
            f"benchmark, task and protocol{hint}; give results of the same config"
        )
    several = len({record.benchmark for record in expected}) > 1
    chosen = {contest(each): each for each in results.results if each.selected}
    for ours, theirs in pairs:
        place = _place(theirs, several)
        cell = Difference(
            message="",
            status="different",
            label=describe_run(theirs),
            benchmark=theirs.benchmark,
            task=theirs.task,
            trial=theirs.trial,
            expected=theirs.accuracy,
            tolerance=tolerance or 0,
        )
        other_data = ours and _contents(ours) != _contents(theirs)
        source = "the reference, whose data differs" if other_data else "the reference"
        comparison.add(f"{cell.label} {place}", cell, ours, source)
        if ours is None or ours.status != "ok":
            continue
        comparison.notes += _changes(ours, theirs)
        if theirs.selected and ours.select == theirs.select and not ours.selected:
            choice = chosen.get(contest(ours))
            name = describe_run(choice) if choice else "nothing"
            title = f"{place}, where {ours.select} chooses {name} in place of {cell.label}"
            comparison.add(title, cell, choice, source)
    matched = {id(ours) for ours, _ in pairs}
    if extra := [record for record in results.results if id(record) not in matched]:
        names = ", ".join(dict.fromkeys(record.name for record in extra))
        comparison.notes.append(
            f"not checked, having no accuracy in the reference: {len(extra)} run(s) of {names}"
        )
    return comparison


def _paired(
    results: list[Record], expected: list[Record], reference: list[Record]
) -> Iterator[tuple[Record | None, Record]]:
    """Each expected run with ours: by identity, or else as the same computation renamed."""
    ours = group(results, identity)
    claimed: set[Identity] = {identity(record) for record in reference}
    spare = group((r for key, own in ours.items() if key not in claimed for r in own), _computation)
    for theirs in expected:
        if same := ours.get(identity(theirs)):
            yield from ((record, theirs) for record in same)
            continue
        alike = spare.get(_computation(theirs), [])
        alike = [each for each in alike if not changed_settings(each.params, theirs.params)]
        alike = [each for each in alike if each.name == theirs.name] or alike
        if alike:
            spare[_computation(theirs)].remove(alike[0])
        yield next(iter(alike), None), theirs


def _computation(record: Record) -> bytes:
    """A run without its names or its settings."""
    names = [*record.sources, record.target]
    return canonical(
        record.method,
        _contents(record),
        [record.preprocessing.get(name) for name in names],
        [record.protocol.source_limit(name) for name in record.sources],
        dataclasses.replace(record.protocol, preprocess=(), source_per_class=None),
        record.backbone.get("name"),
        record.trial,
    )


def _contents(record: Record) -> list[str]:
    return [record.checksums.get(name, name) for name in (*record.sources, record.target)]


def _changes(ours: Record, theirs: Record) -> Iterator[str]:
    """How the two versions of a result differ, whether or not their accuracies do."""
    if ours.name != theirs.name:
        yield f"{ours.name} is compared with the reference's {theirs.name}"
    if ours.params != theirs.params:
        now = {n: v for n, v in ours.params.items() if (n, v) not in theirs.params.items()}
        then = {n: v for n, v in theirs.params.items() if (n, v) not in ours.params.items()}
        yield (
            f"the settings of {ours.name} differ: {describe_settings(now) or 'nothing'} here, "
            f"{describe_settings(then) or 'nothing'} in the reference"
        )
    if _contents(ours) != _contents(theirs):
        yield f"the data of {ours.task} differs from the reference's"
    if libraries := changed_settings(ours.libraries, theirs.libraries):
        versions = (f"{n} {ours.libraries[n]} against {theirs.libraries[n]}" for n in libraries)
        yield f"versions differ from the reference's: {', '.join(versions)}"


def _conditions(record: Record) -> str:
    return f"{describe_protocol(record)} with preprocess {describe_preprocessing([record])}"


def _place(record: Record, with_benchmark: bool) -> str:
    trial = f"trial {record.trial}" if record.protocol.trials > 1 else ""
    return " ".join(filter(None, [record.benchmark * with_benchmark, heading(record), trial]))
