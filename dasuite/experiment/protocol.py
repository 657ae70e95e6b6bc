"""Completing a protocol with what follows from the method's needs and from published splits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dasuite.data.benchmarks import Splits, feature_benchmarks
from dasuite.data.domain import Domain
from dasuite.data.named import obtain_splits
from dasuite.data.preprocessing import parse_steps
from dasuite.errors import InputError
from dasuite.experiment.pairs import Pair
from dasuite.experiment.tasks import BenchmarkTask, GivenRows
from dasuite.methods.contract import Needs
from dasuite.spec import NAMED_SPLITS, Protocol

DEFAULT_SHOTS = 3


def protocol_options(keys: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The values of the protocol's options that are set in `keys`, each in one standard form."""
    options = Protocol.listed(keys)
    if "preprocess" in options:
        options["preprocess"] = list(map(parse_steps, options["preprocess"]))
    for name in options.keys() & {"source_classes", "target_classes"}:
        options[name] = [tuple(sorted(set(classes))) for classes in options[name]]
    return options


def can_take_shots(needs: Needs, shots: int) -> bool:
    return needs.target != "hidden" if shots else not needs.shots


def protocol_for(method: str, needs: Needs, options: Mapping[str, Any]) -> Protocol:
    """The user's `options`, with the method's defaults. What the method cannot do is refused."""
    draws_shots = needs.shots and not options.get("known_labels")
    defaults = {"blind": needs.target == "hidden", "shots": DEFAULT_SHOTS if draws_shots else 0}
    protocol = Protocol(**{**defaults, **options})
    _check_classes(protocol)
    if protocol.splits in NAMED_SPLITS:
        protocol = replace(protocol, open_set=True)
    if protocol.known_labels and (protocol.shots or protocol.splits == "official"):
        raise InputError("known_labels are the shots; give neither shots nor official splits too")
    blind, shots = protocol.blind, protocol.shots or protocol.known_labels
    if needs.shots and (blind or not shots):
        raise InputError(
            f"{method} needs labelled target rows; give shots of 1 or more, without blind"
        )
    if needs.target == "hidden" and (shots or not blind):
        raise InputError(
            f"{method} never sees a target row; run it blind, without shots or known labels"
        )
    if blind and shots:
        raise InputError(
            "blind hides every target row and shots labels some; give only one of them"
        )
    if blind and needs.target == "required":
        raise InputError(
            f"{method} adapts to the target's rows, which blind hides; "
            "leave blind out or use aelm, nn, logistic or svm"
        )
    return protocol


def _check_classes(protocol: Protocol) -> None:
    if protocol.splits in NAMED_SPLITS and (protocol.source_classes or protocol.target_classes):
        raise InputError(
            f"the split {protocol.splits} chooses the classes; "
            "leave source_classes and target_classes out"
        )
    if protocol.splits == "official" and (protocol.source_classes or protocol.label_shift):
        raise InputError(
            "official splits choose the rows; leave source_classes and label_shift out"
        )
    if protocol.known_labels and protocol.label_shift:
        raise InputError("label_shift could drop the rows of known_labels; give shots instead")


def with_known_labels(protocol: Protocol, target: Domain) -> Protocol:
    """`protocol` with the labels themselves in place of the name of their file."""
    if not isinstance(protocol.known_labels, str):
        return protocol
    from dasuite.data.known_labels import read_known_labels

    known = read_known_labels(Path(protocol.known_labels).expanduser(), target)
    return replace(protocol, known_labels=known)


def known_rows(protocol: Protocol, pair: Pair) -> GivenRows:
    from dasuite.data.known_labels import encode_known_labels

    assert isinstance(protocol.known_labels, dict)
    return GivenRows(
        None, *encode_known_labels(protocol.known_labels, pair.encoding, pair.target_rows)
    )


def official_splits(task: BenchmarkTask) -> tuple[Splits, str]:
    """The splits of the task's benchmark, and what they call the task."""
    members = [task.known_as.get(domain.name) for domain in task.transfer.domains]
    name = "->".join(member.entry.short for member in members if member)
    splits = members[0].benchmark.splits if members[0] else None
    owners = {member and member.benchmark for member in members}
    if splits and name in splits.files and len(members) == 2 and len(owners) == 1:
        return splits, name
    having = ", ".join(each.name for each in feature_benchmarks() if each.splits)
    raise InputError(
        f"there are official splits only for the one-source tasks of {having}; "
        "leave splits out, and sample with source_per_class and trials"
    )


def official_rows(task: BenchmarkTask, data: Path | None) -> list[GivenRows]:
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
