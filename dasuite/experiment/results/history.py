"""Several sweeps as one set of results, in which no row mixes two versions."""

import logging
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from msgspec.structs import replace

from dasuite.experiment.results.identity import (
    Identity,
    identity,
    is_chosen,
    what_changed,
)
from dasuite.experiment.results.records import NO_OUTCOME, Record, canonical, group
from dasuite.experiment.selection import contest

Code = tuple[str, str]  # a method, and the fingerprint of its code

log = logging.getLogger(__name__)


def current_results(sweeps: Sequence[list[Record]], retired: set[Code]) -> list[Record]:
    """Every run of the last sweep, and those of earlier ones that are not outdated.

    An outdated run that was not repeated is `missing`, with the reason, so that its row has no
    mean. A row that has nothing else is left out.
    """
    kept: dict[Identity, Record] = {}
    outdated: dict[Identity, tuple[Record, str]] = {}
    versions = _Versions()
    for age, sweep in enumerate(reversed(_with_latest_candidates(_on_current_data(sweeps)))):
        runs = {identity(record): record for record in sweep}
        # A row that was interrupted, and that no later sweep took up, keeps its missing runs.
        begun = {key.line for key, run in runs.items() if run.status != "missing"}
        begun -= versions.rows.keys()
        redone = {key.line for key, run in runs.items() if _redone(run, kept.get(key))}
        accepted = {}
        for key, record in runs.items():
            if record.status == "missing" and age and key.line not in begun:
                continue
            stale = (record.method, record.code) in retired or key.line in redone
            if reason := "code" if stale else versions.conflict(key, record):
                outdated.setdefault(key, (record, reason))
            elif key not in kept or kept[key].status == "missing":
                accepted[key] = record
        kept |= accepted
        versions.add(accepted)
    kept |= dict(_gaps(outdated, kept, versions))
    return [kept[key] for key in _order(sweeps) if key in kept]


def retired_code(sweeps: Sequence[list[Record]]) -> set[Code]:
    """The code that a later sweep of the same method replaced, in whatever table it was used.

    A new release of dasuite retires none, or it would empty the tables of all that was not rerun.
    """
    retired: set[Code] = set()
    in_use: dict[Hashable, set[Code]] = {}
    for sweep in sweeps:
        lineages = group((record for record in sweep if record.code), _lineage)
        for lineage, records in lineages.items():
            retired |= in_use.get(lineage, set())
            in_use[lineage] = {(record.method, record.code) for record in records}
        retired -= {(record.method, record.code) for record in sweep}
    return retired


def _lineage(record: Record) -> Hashable:
    """A label that the user did not give is the method's name and changes with its settings."""
    first, *settings = record.name.split(" ")
    made_up = first == record.method and all("=" in word for word in settings)
    return record.method, None if made_up else record.name, record.version


class _Versions:
    """The newest version of each row and of each label, in each table."""

    def __init__(self) -> None:
        self.rows: dict[tuple[bytes, bytes], Record] = {}
        self.labels: dict[tuple[bytes, str], dict[bytes, Record]] = {}

    def add(self, records: dict[Identity, Record]) -> None:
        for key, record in records.items():
            self.rows.setdefault(key.line, record)
            fixed = {name: v for name, v in record.params.items() if name not in record.grid}
            version = canonical(record.method, record.code, fixed, record.select)
            self.labels.setdefault((key.table, record.name), {}).setdefault(version, record)

    def conflict(self, key: Identity, record: Record) -> str | None:
        if row := self.rows.get(key.line):
            return what_changed(record, row)
        peers = self.labels.get((key.table, record.name), {}).values()
        reasons = [what_changed(record, peer) for peer in peers]
        return reasons[0] if reasons and all(reasons) else None


def _redone(record: Record, later: Record | None) -> bool:
    """The first release stored no fingerprint of the code, but an edit changed its keys."""
    return not record.code and later is not None and later.key != record.key


def _gaps(
    outdated: dict[Identity, tuple[Record, str]], kept: dict[Identity, Record], versions: _Versions
) -> Iterator[tuple[Identity, Record]]:
    filled, left_out = {key.cell for key in kept}, Counter[tuple[str, str]]()
    for key, (old, reason) in outdated.items():
        new = versions.rows.get(key.line)
        if key.cell in filled:
            continue
        left_out[old.name, reason] += 1
        if new:
            point = {name: old.params[name] for name in new.grid if name in old.params}
            gap = replace(
                old.with_outcome_of(NO_OUTCOME),
                method=new.method,
                params=new.params | point,
                grid=new.grid if is_chosen(new) else old.grid,
                code=new.code,
                key="",
                error=f"outdated, as its {reason} changed; sweep again",
            )
            yield key, gap
    for (name, reason), count in left_out.items():
        log.info("left out %d earlier runs of %s, whose %s since changed", count, name, reason)


def _on_current_data(sweeps: Sequence[list[Record]]) -> list[list[Record]]:
    def domains(record: Record) -> Iterator[tuple[Hashable, str]]:
        for name, checksum in record.checksums.items():
            classes = record.protocol.target_classes if name == record.target else ()
            yield (record.benchmark, record.backbone.get("name"), name, classes), checksum

    current: dict[Hashable, set[str]] = {}
    for sweep in sweeps:
        own: dict[Hashable, set[str]] = {}
        for record in sweep:
            for domain, checksum in domains(record):
                own.setdefault(domain, set()).add(checksum)
        # A table is encoded after its source, so one file can have several checksums.
        for domain, checksums in own.items():
            earlier = current.get(domain, set())
            current[domain] = checksums | earlier if checksums & earlier else checksums
    kept = [
        [run for run in sweep if all(checksum in current[name] for name, checksum in domains(run))]
        for sweep in sweeps
    ]
    if sum(map(len, kept)) < sum(map(len, sweeps)):
        lost = {identity(run) for sweep in sweeps for run in sweep if run.status != "missing"}
        if lost := lost - {identity(run) for sweep in kept for run in sweep}:
            log.info("left out %d earlier runs whose data has since changed", len(lost))
    return kept


def _with_latest_candidates(sweeps: list[list[Record]]) -> list[list[Record]]:
    """A consensus depends on who votes, so it is among the candidates of its last sweep alone."""
    voters: dict[bytes, set[Identity]] = {}
    for sweep in sweeps:
        for key, runs in group((r for r in sweep if r.select == "consensus"), contest).items():
            voters[key] = set(map(identity, runs))
    return [
        [run for run in sweep if run.select != "consensus" or identity(run) in voters[contest(run)]]
        for sweep in sweeps
    ]


def _order(sweeps: Sequence[list[Record]]) -> list[Identity]:
    """By first appearance, except that each sweep puts its own runs in its own order."""
    order: list[Identity] = []
    for sweep in sweeps:
        own = dict.fromkeys(map(identity, sweep))
        in_turn = iter(own)
        order = [next(in_turn) if key in own else key for key in dict.fromkeys([*order, *own])]
    return order
