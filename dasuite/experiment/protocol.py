"""Completing a protocol with what follows from the method's needs and from published splits."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dasuite.data.benchmarks import Splits, feature_benchmarks
from dasuite.data.named import obtain_splits
from dasuite.errors import InputError
from dasuite.experiment.config.entries import Entry
from dasuite.experiment.pairs import Pair
from dasuite.experiment.splits import GivenRows
from dasuite.experiment.tasks import LoadedTask
from dasuite.spec import NAMED_SPLITS, Protocol

DEFAULT_SHOTS = 3
# The first of each pair settles what the second would, or cannot hold beside it.
CONFLICTS = (
    ("known_labels", "shots"),
    ("known_labels", "official splits"),
    ("known_labels", "label_shift"),
    ("official splits", "source_classes"),
    ("official splits", "label_shift"),
    ("named splits", "source_classes"),
    ("named splits", "target_classes"),
    ("known_labels", "holdout"),
    ("official splits", "holdout"),
    ("blind", "shots"),
    ("blind", "known_labels"),
)


def can_take_shots(entry: Entry) -> bool:
    needs = entry.method.needs
    return needs.target != "hidden" if entry.options["shots"] else not needs.shots


def protocol_of(entry: Entry) -> Protocol:
    """The user's options, with the method's defaults. What the method cannot do is refused."""
    name, needs = entry.name, entry.method.needs
    draws_shots = needs.shots and not entry.options.get("known_labels")
    defaults = {"blind": needs.target == "hidden", "shots": DEFAULT_SHOTS if draws_shots else 0}
    protocol = Protocol(**{**defaults, **entry.options})
    blind, shots = protocol.blind, protocol.shots or protocol.known_labels
    if needs.shots and (blind or not shots):
        raise InputError(f"{name} needs labelled target rows; give shots of 1 or more, not blind")
    if needs.target == "hidden" and (shots or not blind):
        raise InputError(f"{name} never sees a target row; run it blind, with no labelled ones")
    if blind and needs.target == "required":
        raise InputError(
            f"{name} adapts to the target's rows, which blind hides; "
            "leave blind out or use aelm, nn, logistic or svm"
        )
    is_named = protocol.splits in NAMED_SPLITS
    uses = vars(protocol) | {
        "official splits": protocol.splits == "official",
        "named splits": is_named,
    }
    for first, second in CONFLICTS:
        if uses[first] and uses[second]:
            raise InputError(f"{first} and {second} cannot be combined; give only one of them")
    return replace(protocol, open_set=protocol.open_set or is_named)


def official_splits(task: LoadedTask) -> tuple[Splits, str]:
    """The splits of the task's benchmark, and what they call the task."""
    members = [task.known_as.get(domain.name) for domain in task.domains]
    name = "->".join(member.entry.short if member else "" for member in members)
    owner, *others = {member and member.benchmark for member in members}
    if owner and not others and owner.splits and name in owner.splits.files:
        return owner.splits, name
    having = ", ".join(each.name for each in feature_benchmarks() if each.splits)
    raise InputError(
        f"there are official splits only for the one-source tasks of {having}; "
        "leave splits out, and sample with source_per_class and trials"
    )


def official_rows(task: LoadedTask, data: Path | None) -> list[GivenRows]:
    """The source rows and the shots of each published trial."""
    from scipy.io import loadmat

    path = obtain_splits(*official_splits(task), data)
    train = loadmat(path, variable_names=["train"], simplify_cells=True)["train"]
    return [
        GivenRows(source.astype(np.intp) - 1, shots.astype(np.intp) - 1)
        for source, shots in zip(train["source"], train["target"], strict=True)
    ]


def official_protocol(
    protocol: Protocol, trials: int | None, pair: Pair, rows: Sequence[GivenRows]
) -> Protocol:
    """`protocol` with the splits' trials and sampling. Conflicting options are refused."""
    classes = pair.encoding.classes
    assert rows[0].source is not None
    per_class, shots = len(rows[0].source) // classes, len(rows[0].shots) // classes
    if (trials or 0) > len(rows):
        raise InputError(f"there are {len(rows)} official splits; give at most that many trials")
    if protocol.shots not in (0, shots):
        raise InputError(f"the official splits have {shots} shots; give that many, or none")
    if protocol.source_limit(pair.names[0]) not in (None, per_class):
        raise InputError(
            f"the official splits have {per_class} rows per class of {pair.names[0]}; "
            "leave source_per_class out"
        )
    return replace(protocol, trials=trials or len(rows), source_per_class=None)
