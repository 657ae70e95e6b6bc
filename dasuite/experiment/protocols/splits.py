"""One trial's division of a pair into what a method sees and what is scored."""

from dataclasses import dataclass

import numpy as np

from dasuite.arrays import AnyArray, Indices, Labels, Matrix, read_only
from dasuite.errors import InputError
from dasuite.experiment.protocols.pairs import Pair
from dasuite.experiment.protocols.protocol import Protocol
from dasuite.methods.cache import Cache
from dasuite.methods.contract import Size, Task
from dasuite.numerics.folds import ranks_in_class

METHOD_STREAM, SHOT_STREAM, FIRST_SOURCE_STREAM = range(3)


@dataclass(frozen=True)
class Split:
    task: Task
    rows: Indices  # of the target's rows that are scored
    features: Matrix  # of those rows
    truth: Labels | None


def make_split(pair: Pair, protocol: Protocol, trial: int, cache: Cache) -> Split:
    """The split depends on the seed and the trial alone, so every method gets the same one."""

    def rng(stream: int) -> np.random.Generator:
        return np.random.default_rng([protocol.seed, trial, stream])

    sources, labels = [], []
    for index, own_labels in enumerate(pair.encoding.sources):
        kept: AnyArray | slice = slice(None)
        if limit := protocol.source_limit(pair.names[index]):
            kept = ranks_in_class(own_labels, rng(FIRST_SOURCE_STREAM + index)) < limit
        sources.append(pair.features[index][kept])
        labels.append(own_labels[kept])

    target, truth = pair.features[-1], pair.encoding.target
    is_shot = np.zeros(len(target), dtype=bool)
    if protocol.shots and truth is not None:
        is_shot = ranks_in_class(truth, rng(SHOT_STREAM)) < protocol.shots
        is_shot &= truth < pair.encoding.classes
    scored = read_only(target[~is_shot] if protocol.shots else target)
    task = Task(
        source=read_only(np.vstack(sources) if len(sources) > 1 else sources[0]),
        source_labels=np.concatenate(labels),
        origins=np.repeat(np.arange(len(labels)), [len(each) for each in labels]),
        target=np.empty((0, target.shape[1])) if protocol.blind else scored,
        shots=target[is_shot],
        shot_labels=np.empty(0, dtype=np.intp) if truth is None else truth[is_shot],
        seed=int(rng(METHOD_STREAM).integers(2**31)),
        shared=cache,
    )
    return Split(task, np.flatnonzero(~is_shot), scored, None if truth is None else truth[~is_shot])


def split_size(pair: Pair, protocol: Protocol) -> Size:
    """The size of every trial's task. Shots that the target cannot give are refused."""
    encoding, labelled = pair.encoding, 0
    for name, labels in zip(pair.names, encoding.sources, strict=False):
        labelled += int(
            np.bincount(labels).clip(max=protocol.source_limit(name) or len(labels)).sum()
        )
    if protocol.shots:
        if encoding.target is None:
            raise InputError(
                f"{pair.names[-1]} has no labels to take shots from; "
                "use a method that needs none, without shots"
            )
        counts = np.bincount(encoding.target)[: encoding.classes]
        for label in np.flatnonzero((counts > 0) & (counts <= protocol.shots)):
            raise InputError(
                f"{pair.names[-1]} has {counts[label]} row(s) of class {encoding.names[label]!r}, "
                "so "
                f"{protocol.shots} shots would leave none to score; give fewer shots"
            )
    return Size(labelled, len(pair.features[-1]), max(pair.widths), encoding.classes)
