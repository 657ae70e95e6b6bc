"""Setting several sweeps' records side by side. Sweeps are always listed from the oldest."""

import logging
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from dasuite.data.benchmarks import NAMES
from dasuite.experiment.identity import identity, line_of, table_of, version_of
from dasuite.experiment.records import RULES_ACROSS_METHODS, Record, StoredSweep, group
from dasuite.experiment.selection import contest, mark_selected

log = logging.getLogger(__name__)


def combine(sweeps: Sequence[list[Record]]) -> list[Record]:
    """All their runs. Where two sweeps fill the same cell of a table, the later one is shown."""
    shown: list[Record] = []
    notes = []
    for sweep in sweeps:
        earlier, cells = {identity(each): each for each in shown}, set(map(_cell, sweep))
        shown = [record for record in shown if _cell(record) not in cells]
        for record in sweep:
            other = earlier.get(identity(record), record)
            if record.status == "missing" and other.key == record.key:
                record = record.with_outcome_of(other)  # Another folder may have finished it.
            if other.status == "ok" and other.accuracy != record.accuracy:
                notes.append(f"{record.name} differs between two sweeps; the later one is shown")
            shown.append(record)
    for records in group(shown, lambda each: (table_of(each), line_of(each))).values():
        if len(set(map(version_of, records))) > 1:
            notes.append(f"{records[0].name} differs in code or settings between these sweeps")
    for records in group(shown, lambda each: (table_of(each), each.task)).values():
        if len({tuple(record.checksums.values()) for record in records}) > 1:
            notes.append(f"these sweeps ran {records[0].task} on different data")
    for note in dict.fromkeys(notes):
        log.info("%s", note)
    return mark_selected(shown)


def _cell(record: Record) -> object:
    """A rule's candidates share one, since the choice depends on all of them."""
    if record.select in RULES_ACROSS_METHODS:
        return contest(record)
    return identity(record)._replace(point=b"")


def named_by_files(sweeps: Sequence[StoredSweep]) -> Iterator[list[Record]]:
    """Each sweep's runs. If two call different files `train.csv`, their paths name the tables."""
    paths = {each.fingerprint: each.path for sweep in sweeps for each in sweep.provenance.inputs}
    files = [
        {
            (run.benchmark, name): paths[checksum]
            for run in sweep.runs
            for name, checksum in run.checksums.items()
            if checksum in paths and run.benchmark not in NAMES
        }
        for sweep in sweeps
    ]
    for sweep, own in zip(sweeps, files, strict=True):
        telling = defaultdict(set)  # by benchmark, the paths that tell this sweep from others
        for domain, path in own.items():
            if len(rivals := {each[domain].lstrip("/") for each in files if domain in each}) > 1:
                telling[domain[0]].add(path.removeprefix(f"{posixpath.commonpath(rivals)}/"))
        names = {
            name: f"{name} {', '.join(sorted(each))}".strip() for name, each in telling.items()
        }
        yield [
            replace(run, benchmark=names.get(run.benchmark, run.benchmark)) for run in sweep.runs
        ]


def named_by_folder(results: dict[Path, list[Record]]) -> list[list[Record]]:
    """Results of no benchmark that share no data are named after where they are stored."""
    checksums: dict[Path, set[str]] = {}  # of related results, under the first of their paths
    first_related = {}
    for path, records in results.items():
        if own := {c for r in records if not r.benchmark for c in r.checksums.values()}:
            first_related[path] = next((p for p, other in checksums.items() if other & own), path)
            checksums.setdefault(first_related[path], set()).update(own)
    if len(checksums) < 2:
        return list(results.values())
    taken = [*NAMES, *{record.benchmark for records in results.values() for record in records}]
    taken += [path.stem for path in checksums]
    names = {p: p.stem if taken.count(p.stem) == 1 else f"{p} (files)" for p in checksums}
    return [
        [r if r.benchmark else replace(r, benchmark=names[first_related[path]]) for r in records]
        for path, records in results.items()
    ]
