"""A benchmark's published splits: the source rows and the shots of each trial."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from dasuite.data.benchmarks import Splits, feature_benchmarks
from dasuite.data.named import obtain_splits
from dasuite.errors import InputError
from dasuite.experiment.protocols.pairs import Pair
from dasuite.experiment.protocols.protocol import Protocol
from dasuite.experiment.protocols.tasks import BenchmarkTask, GivenRows


def _splits_of(task: BenchmarkTask) -> tuple[Splits, str]:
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
    from scipy.io import loadmat

    path = obtain_splits(*_splits_of(task), data)
    train = loadmat(path, variable_names=["train"], simplify_cells=True)["train"]
    return [
        GivenRows(source.astype(np.intp) - 1, shots.astype(np.intp) - 1)
        for source, shots in zip(train["source"], train["target"], strict=True)
    ]


def official_protocol(
    protocol: Protocol, trials: int | None, pair: Pair, rows: Sequence[GivenRows]
) -> Protocol:
    """`protocol` with the splits' own trials and sampling. What is at odds is refused."""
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
