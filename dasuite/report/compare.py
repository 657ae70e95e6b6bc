"""Checking results against published figures or against other results."""

from dataclasses import dataclass, field

from dasuite.data.catalogue import INITIALS, SURF_NAMES
from dasuite.errors import InputError
from dasuite.experiment.results.records import Record, Results, group
from dasuite.report.published import cell_name, initials, published_for, published_rows
from dasuite.report.summary import point_of
from dasuite.report.wording import describe_settings, short_task

ROUNDING = 1e-9


@dataclass
class Comparison:
    compared: int = 0
    differences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(
        self, title: str, record: Record | None, expected: float, tolerance: float, source: str
    ) -> None:
        self.compared += 1
        if record is None or record.accuracy is None:
            state = f"failed ({record.error})" if record and record.error else "missing"
            self.differences.append(f"{title}: {state}; expected {expected:.2f} ({source})")
        elif not abs(record.accuracy - expected) <= tolerance + ROUNDING:
            self.differences.append(
                f"{title}: {record.accuracy:.2f} against {expected:.2f} ({source}); "
                f"off by {record.accuracy - expected:+.3f}, tolerance {tolerance:g}"
            )


def against_published(results: Results, tolerance: float | None) -> Comparison:
    """A method is expected on the tasks planned for it, or on all twelve if there is no plan."""
    comparison = Comparison()
    checked = [
        r for r in results.results if (row := published_for(r)) and row.tolerance is not None
    ]
    present = {name for record in results.results for name in record.checksums}
    letters = {name: INITIALS[name] for name in SURF_NAMES if name not in present}
    letters |= initials(results.results)
    for name, records in group(checked, lambda record: record.name).items():
        row = published_for(records[0])
        assert row and row.tolerance is not None
        found = group(records, lambda record: cell_name(record.task, initials([record])))
        planned = {cell_name(task, letters) for task in results.planned.get(name, [])} or row.cells
        for cell, expected in row.cells.items():
            runs: list[Record | None] = [*found.get(cell, [None] * (cell in planned))]
            for record in runs:
                allowed = row.tolerance if tolerance is None else tolerance
                comparison.add(
                    f"{name} {cell.replace('-', '->')}",
                    record,
                    expected,
                    allowed,
                    f"quoted from {row.table}",
                )
    names = {record.name for record in results.results}
    for name in results.planned.keys() - names:
        if any(row.method == name and row.tolerance is not None for row in published_rows()):
            comparison.differences.append(f"{name}: planned, but every run is missing")
    if not comparison.compared:
        raise InputError(
            "there is nothing to compare: no run has the data, protocol and settings of a "
            "published row that can be checked; sweep all12 or leaderboard on the real data"
        )
    if skipped := sorted(names - {record.name for record in checked}):
        comparison.notes.append(
            f"not checked, having no published row with the same settings: {', '.join(skipped)}"
        )
    return comparison


def against_results(results: Results, reference: Results, tolerance: float | None) -> Comparison:
    """Every run that has an accuracy in `reference` is expected."""
    comparison = Comparison()
    ours = {record.run: record for record in results.results}
    expected = {record.run: record for record in reference.results if record.accuracy is not None}
    if not expected.keys() & ours.keys():
        raise InputError(
            "there is nothing to compare: the two share no scored run with the same method, "
            "settings, task and protocol; give results of the same config"
        )
    for run, record in expected.items():
        assert record.accuracy is not None
        other_data = run in ours and ours[run].checksums != record.checksums
        source = "the reference, whose data differs" if other_data else "the reference"
        comparison.add(_title(record), ours.get(run), record.accuracy, tolerance or 0, source)
    if extra := len(ours.keys() - expected.keys()):
        comparison.notes.append(f"not checked, having no accuracy in the reference: {extra} run(s)")
    return comparison


def _title(record: Record) -> str:
    trial = f"trial {record.trial}" if record.protocol.trials > 1 else ""
    return " ".join(
        filter(
            None, [record.name, describe_settings(point_of(record)), short_task(record.task), trial]
        )
    )
