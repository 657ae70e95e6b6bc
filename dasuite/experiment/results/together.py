"""Several results folders and files as one set of results."""

import logging
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from dasuite.data.benchmarks import NAMES
from dasuite.experiment.results.history import current_results
from dasuite.experiment.results.identity import Identity, identity
from dasuite.experiment.results.records import Record, Results, document
from dasuite.experiment.results.store import load_results
from dasuite.experiment.selection import mark_selected

log = logging.getLogger(__name__)


def load_together(paths: Sequence[Path]) -> Results:
    """As if each had been swept after the one before it."""
    documents = {path: load_results(path).document for path in paths}
    if len(documents) == 1:
        return documents[paths[0]]
    sweeps = _with_benchmark_names({path: each.results for path, each in documents.items()})
    _note_disagreements(sweeps)
    records = mark_selected(current_results(list(sweeps.values()), retired=set()))
    return document(records, [record for each in documents.values() for record in each.baseline])


def _with_benchmark_names(sweeps: dict[Path, list[Record]]) -> dict[Path, list[Record]]:
    """Results on unrelated files of no benchmark are told apart by where they are stored."""
    families: dict[Path, set[str]] = {}  # by the first path that has them, related contents
    family_of = {}
    for path, records in sweeps.items():
        if contents := {c for r in records if not r.benchmark for c in r.checksums.values()}:
            family_of[path] = next((p for p, own in families.items() if own & contents), path)
            families.setdefault(family_of[path], set()).update(contents)
    if len(families) < 2:
        return sweeps
    taken = [*NAMES, *{record.benchmark for records in sweeps.values() for record in records}]
    taken += [path.stem for path in families]
    names = {p: p.stem if taken.count(p.stem) == 1 else f"{p} (files)" for p in families}
    return {
        path: [r if r.benchmark else replace(r, benchmark=names[family_of[path]]) for r in records]
        for path, records in sweeps.items()
    }


def _note_disagreements(sweeps: dict[Path, list[Record]]) -> None:
    found: dict[Identity, tuple[Path, float]] = {}
    notes = []
    for path, records in sweeps.items():
        for record in records:
            if record.accuracy is None:
                continue
            earlier, accuracy = found.get(key := identity(record), (path, record.accuracy))
            if accuracy != record.accuracy:
                notes.append(f"{record.name} differs between {earlier} and {path}")
            found[key] = path, record.accuracy
    for note in dict.fromkeys(notes):
        log.info("%s; the one given last is shown", note)
