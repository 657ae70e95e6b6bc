"""Keeping apart results on different files, by naming a benchmark for each set of files."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from dasuite.data.benchmarks import NAMES
from dasuite.experiment.records import Input, Record, StoredSweep


def name_by_files(sweeps: Sequence[StoredSweep]) -> Iterator[list[Record]]:
    """Each sweep's runs. If two call different files `train.csv`, their paths name the tables."""
    files = list(map(_files_by_domain, sweeps))
    paths: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)  # by domain, then by content
    for own in files:
        for domain, file in own.items():
            paths[domain][file.content] = file.path
    for sweep, own in zip(sweeps, files, strict=True):
        telling = defaultdict(set)  # by benchmark, the paths that tell this sweep from others
        for (benchmark, name), file in own.items():
            if len(rivals := paths[benchmark, name]) > 1:
                shared = posixpath.commonpath([path.lstrip("/") for path in rivals.values()])
                telling[benchmark].add(rivals[file.content].removeprefix(f"{shared}/"))
        names = {
            benchmark: f"{benchmark} {', '.join(sorted(found))}".strip()
            for benchmark, found in telling.items()
        }
        yield [replace(r, benchmark=names.get(r.benchmark, r.benchmark)) for r in sweep.runs]


def _files_by_domain(sweep: StoredSweep) -> dict[tuple[str, str], Input]:
    inputs = {each.fingerprint: each for each in sweep.provenance.inputs}
    return {
        (run.benchmark, name): inputs[checksum]
        for run in sweep.runs
        for name, checksum in run.checksums.items()
        if checksum in inputs and run.benchmark not in NAMES
    }


def name_by_folder(results: dict[Path, list[Record]]) -> dict[Path, list[Record]]:
    """Results of no benchmark that share no data are named after where they are stored."""
    checksums: dict[Path, set[str]] = {}  # of related results, under the first of their paths
    first_related = {}
    for path, records in results.items():
        if own := {c for r in records if not r.benchmark for c in r.checksums.values()}:
            first_related[path] = next((p for p, other in checksums.items() if other & own), path)
            checksums.setdefault(first_related[path], set()).update(own)
    if len(checksums) < 2:
        return results
    taken = [*NAMES, *{record.benchmark for records in results.values() for record in records}]
    taken += [path.stem for path in checksums]
    names = {p: p.stem if taken.count(p.stem) == 1 else f"{p} (files)" for p in checksums}
    return {
        path: [r if r.benchmark else replace(r, benchmark=names[first_related[path]]) for r in own]
        for path, own in results.items()
    }
