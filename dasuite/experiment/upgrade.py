"""Filling in what earlier releases did not store."""

from functools import cache

from msgspec.structs import replace

from dasuite.data.benchmarks import recognise
from dasuite.experiment.records import Input, Provenance, Record, StoredSweep

_recognise = cache(recognise)


def completed_sweep(sweep: StoredSweep, name: str) -> StoredSweep:
    """Up to 0.2.0 a sweep named no command, so each counts as a command of its own.

    It named no plug-in's file either, so a label stands for one.
    """
    if sweep.provenance.command:
        return sweep
    runs = [completed(run) for run in sweep.runs]
    inputs = {Input(f"{r.name} {r.method} {r.version}", r.code, r.code) for r in runs if r.code}
    return replace(sweep, runs=runs, provenance=Provenance(command=name, inputs=list(inputs)))


def completed(record: Record) -> Record:
    """A record of 0.1.0 gets its sources, and its benchmark from its checksums.

    Its code, libraries and standalone time stay unknown.
    """
    if "+".join(record.sources) == record.source:
        return record
    sources = _sources(record)
    members = {
        name: member
        for name in (*sources, record.target)
        if name in record.checksums and (member := _recognise(record.checksums[name]))
    }
    rule, score = record.select, record.selection_score
    scores: dict[str, float] = {rule: score} if rule and score is not None else {}
    owners = dict.fromkeys(member.benchmark.name for member in members.values())
    return replace(
        record,
        sources=sources,
        benchmark="+".join(owners) if members.keys() == {*sources, record.target} else "",
        known_as={name: member.entry.name for name, member in members.items()},
        validation_scores=scores,
    )


def _sources(record: Record) -> list[str]:
    """A source's name may itself hold a +, so the names under `checksums` are tried first."""
    others = [name for name in record.checksums if name != record.target]
    return others if "+".join(others) == record.source else record.source.split("+")
