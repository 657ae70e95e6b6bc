"""One trial's division of a pair into what a method sees and what is scored."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from dasuite.arrays import AnyArray, Indices, Labels, Matrix, read_only
from dasuite.errors import InputError
from dasuite.experiment.pairs import Pair
from dasuite.experiment.tasks import GivenRows
from dasuite.methods.cache import Cache
from dasuite.methods.contract import Size, Task
from dasuite.metrics import METRICS
from dasuite.numerics.folds import ranks_in_class
from dasuite.numerics.rows import one_hot
from dasuite.spec import Protocol

# Each use of randomness has its own stream, so that one option does not change another's draw.
METHOD_STREAM, SHOT_STREAM, FIRST_SOURCE_STREAM = range(3)

Score = TypeVar("Score")


class Predicted(NamedTuple):
    """Labels for some of the target's rows."""

    rows: Indices  # where they are in the target's file
    labels: Labels
    probabilities: Matrix | None


@dataclass(frozen=True)
class Split:
    task: Task
    rows: Indices  # where in the target's file the predicted rows are: all but the shots
    features: Matrix  # of those rows
    truth: Labels | None  # negative for a row that has no label
    order: Indices  # of those rows, as the method is shown them
    known_rows: Indices | None = None  # where the shots are, if the user has labelled them

    def in_file_order(self, shown: AnyArray) -> AnyArray:
        return shown[np.argsort(self.order)]

    @property
    def labelled_rows(self) -> int | None:
        """How many of the predicted rows have a label, if only some have."""
        if self.truth is None or (self.truth >= 0).all():
            return None
        return int(np.count_nonzero(self.truth >= 0))

    def predicted(self, labels: Labels, probabilities: Matrix | None = None) -> Predicted:
        """A method's answer, with the rows that the user labelled put back in their places."""
        if self.known_rows is None:
            return Predicted(self.rows, labels, probabilities)
        rows, known = np.r_[self.rows, self.known_rows], self.task.shot_labels
        order = np.argsort(rows)
        if probabilities is not None:
            probabilities = np.vstack([probabilities, one_hot(known, self.task.answers)])[order]
        return Predicted(rows[order], np.r_[labels, known][order], probabilities)

    def score(self, metric: Callable[[Labels, Labels], Score], predicted: Labels) -> Score | None:
        """A metric of the predictions for the rows that have a label, if any row has one."""
        if self.truth is None:
            return None
        labelled = self.truth >= 0
        return metric(predicted[labelled], self.truth[labelled])

    def confusion(self, predicted: Labels, classes: int) -> AnyArray | None:
        """The numbers of scored rows, true class x predicted class."""

        def count(predicted: Labels, truth: Labels) -> AnyArray:
            cells = np.bincount(truth * classes + predicted, minlength=classes**2)
            return cells.reshape(classes, classes)

        return self.score(count, predicted)

    def scores(self, predicted: Labels, names: Iterable[str]) -> dict[str, float | None]:
        """The metrics of these names. Those for an open set are None in a closed one."""
        found = dict.fromkeys(names)
        for name in found:
            _, compute, needs_unknown = METRICS[name]
            if not needs_unknown:
                found[name] = self.score(compute, predicted)
            elif self.task.open_set:
                found[name] = self.score(partial(compute, unknown=self.task.unknown), predicted)
        return found


def make_split(
    pair: Pair, protocol: Protocol, trial: int, cache: Cache, given: GivenRows | None = None
) -> Split:
    """The split depends on the seed and the trial alone, so every method gets the same one."""

    def rng(stream: int) -> np.random.Generator:
        return np.random.default_rng([protocol.seed, trial, stream])

    sources, labels = [], []
    for index, own_labels in enumerate(pair.encoding.sources):
        kept: AnyArray | slice = slice(None)
        if given and given.source is not None:
            kept = given.source
        elif limit := protocol.source_limit(pair.names[index]):
            kept = ranks_in_class(own_labels, rng(FIRST_SOURCE_STREAM + index)) < limit
        sources.append(pair.features[index][kept])
        labels.append(own_labels[kept])

    target, truth = pair.features[-1], pair.encoding.target
    is_shot, shot_labels = _shots(pair, protocol, given, rng(SHOT_STREAM))
    predicted = read_only(target[~is_shot] if is_shot.any() else target)
    shuffled = np.random.default_rng([protocol.seed, 0, 0, 1]).permutation(len(predicted))
    task = Task(
        source=read_only(np.vstack(sources) if len(sources) > 1 else sources[0]),
        source_labels=np.concatenate(labels),
        origins=np.repeat(np.arange(len(labels)), [len(each) for each in labels]),
        target=np.empty((0, target.shape[1])) if protocol.blind else read_only(predicted[shuffled]),
        shots=target[is_shot],
        shot_labels=shot_labels,
        seed=int(rng(METHOD_STREAM).integers(2**31)),
        shared=cache,
        preprocessing=protocol.preprocess,
        open_set=protocol.open_set,
    )
    scored = None if truth is None or (truth[~is_shot] < 0).all() else truth[~is_shot]
    known_rows = pair.target_rows[is_shot] if protocol.known_labels else None
    return Split(task, pair.target_rows[~is_shot], predicted, scored, shuffled, known_rows)


def _shots(
    pair: Pair, protocol: Protocol, given: GivenRows | None, rng: np.random.Generator
) -> tuple[AnyArray, Labels]:
    """Whether each of the target's rows is a shot, and the labels of those that are."""
    if given and given.known_labels is not None:
        return np.isin(pair.target_rows, given.shots), given.known_labels
    truth = pair.encoding.target
    if not protocol.shots or truth is None:
        return np.zeros(len(pair.target_rows), dtype=bool), np.empty(0, dtype=np.intp)
    if given:
        is_shot = np.isin(pair.target_rows, given.shots)
    else:
        is_shot = ranks_in_class(truth, rng) < protocol.shots
    is_shot &= (truth >= 0) & (truth < pair.encoding.classes)
    return is_shot, truth[is_shot]


def split_size(pair: Pair, protocol: Protocol, given: GivenRows | None = None) -> Size:
    """The size of every trial's task. Shots that the target cannot give are refused."""
    labelled = sum(
        int(np.bincount(labels).clip(max=protocol.source_limit(name) or len(labels)).sum())
        for name, labels in zip(pair.names, pair.encoding.sources, strict=False)
    )
    if given and given.source is not None:
        labelled = len(given.source)
    if protocol.shots:
        _check_shots(pair, 0 if given else protocol.shots)
    width = max(rows.shape[1] for rows in pair.features)
    shots = protocol.shots * pair.encoding.classes
    if given and (protocol.shots or protocol.known_labels):
        shots = len(given.shots)
    return Size(labelled, len(pair.features[-1]), width, pair.encoding.classes, shots)


def _check_shots(pair: Pair, drawn: int) -> None:
    encoding, target = pair.encoding, pair.names[-1]
    if encoding.target is None:
        raise InputError(
            f"{target} has no labels to take shots from; "
            "use a method that needs none, without shots"
        )
    counts = np.bincount(encoding.target[encoding.target >= 0])[: encoding.classes]
    for label in np.flatnonzero((counts > 0) & (counts <= drawn)):
        raise InputError(
            f"{target} has {counts[label]} labelled row(s) of class {encoding.names[label]!r}, so "
            f"{drawn} shots would leave none to score; give fewer shots"
        )
