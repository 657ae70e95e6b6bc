"""Completing the records of the first release, which named no benchmark and listed no sources."""

from functools import cache

from msgspec.structs import replace

from dasuite.data.benchmarks import recognise
from dasuite.experiment.results.records import Record

_recognise = cache(recognise)


def completed(record: Record) -> Record:
    """What can be told from its checksums. Its code, libraries and standalone time stay unknown."""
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
    """A name may itself hold a +, so the names of the checksums come first."""
    others = [name for name in record.checksums if name != record.target]
    return others if "+".join(others) == record.source else record.source.split("+")
