"""Filling in what earlier releases did not store."""

from functools import cache

from msgspec.structs import replace

from dasuite.data.benchmarks import recognise
from dasuite.experiment.records import Record, StoredSweep
from dasuite.spec import Protocol

_recognise = cache(recognise)


def without_edited_code(sweeps: list[StoredSweep]) -> list[StoredSweep]:
    """Up to 0.2.0 a sweep named no command, and a label's later code outdated its earlier code."""
    old = [run for sweep in sweeps if not sweep.provenance.options for run in sweep.runs]
    latest = {(run.name, run.method, run.version): run.code for run in old}
    edited = {run.code for run in old if run.code != latest[run.name, run.method, run.version]}
    return [replace(s, runs=[run for run in s.runs if run.code not in edited]) for s in sweeps]


def completed(record: Record) -> Record:
    """A record of 0.1.0 gets its sources, and its benchmark from its checksums.

    Its code, libraries and standalone time stay unknown.
    """
    # A decoded protocol lacks the options that are newer than its file, until it is made again.
    record = replace(record, protocol=Protocol(**vars(record.protocol)))
    if "+".join(record.sources) == record.source:
        return record
    # A source's name may itself hold a +, so the names under `checksums` are tried first.
    sources = [name for name in record.checksums if name != record.target]
    if "+".join(sources) != record.source:
        sources = record.source.split("+")
    found = {name: _recognise(checksum) for name, checksum in record.checksums.items()}
    members = {name: member for name, member in found.items() if member}
    rule, score = record.select, record.selection_score
    owners = dict.fromkeys(member.benchmark.name for member in members.values())
    return replace(
        record,
        sources=sources,
        benchmark="+".join(owners) if members.keys() == {*sources, record.target} else "",
        known_as={name: member.entry.name for name, member in members.items()},
        validation_scores={rule: score} if rule and score is not None else {},
    )
