"""Which stored runs are shown.

A folder shows the latest sweep of each command, less the runs whose plug-in or data file has been
edited since. Different commands add up, and the later one wins where they meet. Sweeps are always
listed from the oldest.
"""

import logging
from collections import Counter
from collections.abc import Hashable, Sequence

from dasuite.experiment.identity import Identity, identity, is_chosen, version_of
from dasuite.experiment.records import Record, StoredSweep, canonical, group
from dasuite.experiment.selection import contest

log = logging.getLogger(__name__)


def latest_sweeps(sweeps: Sequence[StoredSweep]) -> list[tuple[StoredSweep, set[str]]]:
    """The latest sweep of each command, with the fingerprints of its inputs that were edited."""
    latest, contents = {}, {}
    for sweep in sweeps:
        latest[sweep.provenance.command, sweep.provenance.mapping] = sweep
        for path, inputs in group(sweep.provenance.inputs, lambda each: each.path).items():
            contents[path] = {each.content for each in inputs}

    def edited(sweep: StoredSweep) -> set[str]:
        inputs = sweep.provenance.inputs
        return {each.fingerprint for each in inputs if each.content not in contents[each.path]}

    return [(each, edited(each)) for each in sorted(latest.values(), key=lambda s: s.started)]


def add_up(sweeps: Sequence[list[Record]], outdated: Sequence[Record] = ()) -> list[Record]:
    """The runs of all the sweeps, less those that a later sweep repeats or contradicts.

    The user is told of each run that is lost in this way, or that is `outdated`, and not replaced.
    """
    shown: dict[Identity, Record] = {}
    decided: dict[Hashable, set[Hashable]] = {}  # The values that later sweeps gave each subject.
    left_out = list(outdated)
    for sweep in reversed(sweeps):
        own: dict[Hashable, set[Hashable]] = {}
        for record in sweep:
            key = identity(record)
            claims = _claims(record, key).items()
            if any(value not in decided.get(subject, [value]) for subject, value in claims):
                left_out.append(record)
                continue
            if key not in shown or (shown[key].status == "missing" and record.status == "ok"):
                shown[key] = record
            for subject, value in claims:
                own.setdefault(subject, set()).add(value)
        decided = own | decided
    lost = (run for run in left_out if run.status != "missing" and identity(run) not in shown)
    for name, count in Counter({identity(run): run.name for run in lost}.values()).items():
        log.info("left out %d earlier runs of %s: its code, settings or data changed", count, name)
    return [shown[key] for key in _order(sweeps) if key in shown]


def _claims(record: Record, key: Identity) -> dict[Hashable, Hashable]:
    """The subjects on which a run must agree with later sweeps, and its value for each."""
    version = version_of(record)
    data = record.benchmark, record.backbone.get("name"), record.protocol.target_classes
    grid = canonical(record.grid) if is_chosen(record) else None
    claims: dict[Hashable, Hashable] = {
        ("label", key.table, record.name, *record.grid): version,
        ("line", key.table, key.line): (version, grid),
        ("data", data, key.task): tuple(record.checksums.values()),
    }
    if record.select == "consensus":  # Another candidate would change the vote.
        claims["voters", contest(record)] = key
    return claims


def _order(sweeps: Sequence[list[Record]]) -> list[Identity]:
    """By first appearance, except that each sweep puts its own runs in its own order."""
    order: list[Identity] = []
    for sweep in sweeps:
        own = dict.fromkeys(map(identity, sweep))
        in_turn = iter(own)
        order = [next(in_turn) if key in own else key for key in dict.fromkeys([*order, *own])]
    return order
