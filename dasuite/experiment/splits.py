"""One trial's division of a pair into what a method sees and what is scored."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dasuite.arrays import AnyArray, Indices, Labels, Matrix, read_only
from dasuite.data.labels import UNLABELLED
from dasuite.errors import InputError
from dasuite.experiment.pairs import Pair
from dasuite.methods.cache import Cache
from dasuite.methods.contract import Size, Task
from dasuite.metrics import METRICS
from dasuite.numerics.folds import ranks_in_class
from dasuite.numerics.rows import one_hot
from dasuite.spec import Protocol

# Each use of randomness has its own stream, so that one option does not change another's draw.
METHOD_STREAM, SHOT_STREAM, FIRST_SOURCE_STREAM = range(3)
ORDER_STREAM = 2**31


class GivenRows(NamedTuple):
    """Rows that are given rather than drawn, as places in their files."""

    source: Indices | None  # None for all of them
    shots: Indices
    labels: Labels | None = None  # of the shots, if they are not from the target's own labels


class Predicted(NamedTuple):
    """Labels for some of the target's rows."""

    rows: Indices  # where they are in the target's file
    labels: Labels
    probabilities: Matrix | None


@dataclass(frozen=True)
class Split:
    """Everything here is in the file's order, apart from `task.target`."""

    task: Task
    rows: Indices  # where in the target's file the predicted rows are: all but the shots
    features: Matrix  # of those rows
    truth: Labels | None  # negative for a row that has no label
    # A method gets those rows in this order. A file is often sorted by class.
    order: Indices
    known: GivenRows | None  # the rows that the user has labelled
    is_inductive: bool  # whether the method is fitted without the predicted rows
    fitted: "Split | None" = None  # the rest of the target, if the predicted rows are held out

    @property
    def shown(self) -> Matrix:
        return self.features[self.order] if self.is_inductive else self.task.target

    def in_file_order(self, shown: AnyArray) -> AnyArray:
        return shown[np.argsort(self.order)]

    def predicted(self, labels: Labels, probabilities: Matrix | None = None) -> Predicted:
        """A method's answer, with the rows that the user labelled put back in their places."""
        if self.known is None or self.known.labels is None:
            return Predicted(self.rows, labels, probabilities)
        rows, known = np.r_[self.rows, self.known.shots], self.known.labels
        order = np.argsort(rows)
        if probabilities is not None:
            probabilities = np.vstack([probabilities, one_hot(known, self.task.answers)])[order]
        return Predicted(rows[order], np.r_[labels, known][order], probabilities)

    def scores(
        self, predicted: Labels, names: Iterable[str], probabilities: Matrix | None = None
    ) -> dict[str, float | None]:
        """These metrics, on the rows that have a label. One that does not apply is None."""
        found = dict.fromkeys(names)
        if self.truth is None:
            return found
        is_scored = self.truth >= 0
        for name in found:
            metric = METRICS[name]
            answers = probabilities if metric.of_probabilities else predicted
            if answers is not None and (self.task.open_set or not metric.open_set):
                unknown = [self.task.unknown] if metric.open_set else []
                found[name] = metric.compute(answers[is_scored], self.truth[is_scored], *unknown)
        return found


@dataclass(frozen=True)
class Trial:
    """It depends on the seed and its number alone, so every method gets the same rows."""

    pair: Pair
    protocol: Protocol
    number: int
    given: GivenRows | None = None

    def split(self, cache: Cache, image_shape: tuple[int, ...] | None, device: str) -> Split:
        pair, protocol = self.pair, self.protocol
        sources, labels = [], []
        for index, kept in enumerate(self._source_rows()):
            sources.append(pair.features[index][kept])
            labels.append(pair.encoding.sources[index][kept])
        target, truth, given = pair.features[-1], pair.encoding.target, self._given_labels()
        is_predicted = given == UNLABELLED
        # A row that the user has labelled `unknown` is neither predicted nor learned from.
        is_shot = ~is_predicted & (given < pair.encoding.classes)
        predicted = read_only(target if is_predicted.all() else target[is_predicted])
        # The order is the same in every trial, so that trials can share work on the target.
        order = self._rng(ORDER_STREAM, trial=0).permutation(len(predicted))
        task = Task(
            source=read_only(np.vstack(sources) if len(sources) > 1 else sources[0]),
            source_labels=np.concatenate(labels),
            origins=np.repeat(np.arange(len(labels)), [len(each) for each in labels]),
            target=np.empty((0, target.shape[1]))
            if protocol.blind
            else read_only(predicted[order]),
            shots=target[is_shot],
            shot_labels=given[is_shot],
            seed=int(self._rng(METHOD_STREAM, self.number).integers(2**31)),
            shared=cache,
            image_shape=image_shape,
            device=device,
            preprocessing=protocol.preprocess,
            open_set=protocol.open_set,
        )
        rows, scored = pair.target_rows[is_predicted], _scored(truth, is_predicted)
        split = Split(task, rows, predicted, scored, order, self.given, protocol.blind)
        if not pair.held_out:
            return split
        rows, features, truth = pair.held_out
        order = self._rng(ORDER_STREAM, trial=0).permutation(len(rows))
        return Split(task, rows, features, _scored(truth, slice(None)), order, None, True, split)

    def size(self) -> Size:
        pair, classes, given = self.pair, self.pair.encoding.classes, self._given_labels()
        kept = zip(pair.encoding.sources, self._source_rows(), strict=True)
        return Size(
            labelled=sum(len(labels[rows]) for labels, rows in kept),
            target=len(given),
            width=max(rows.shape[1] for rows in pair.features),
            classes=classes,
            shots=int(np.count_nonzero((given >= 0) & (given < classes))),
            sources=len(pair.encoding.sources),
        )

    def _rng(self, stream: int, trial: int) -> np.random.Generator:
        return np.random.default_rng([self.protocol.seed, trial, stream])

    def _source_rows(self) -> list[AnyArray | slice]:
        if self.given and self.given.source is not None:
            return [self.given.source]
        rows: list[AnyArray | slice] = []
        for index, labels in enumerate(self.pair.encoding.sources):
            limit = self.protocol.source_limit(self.pair.names[index])
            rng = self._rng(FIRST_SOURCE_STREAM + index, self.number)
            rows.append(ranks_in_class(labels, rng) < limit if limit else slice(None))
        return rows

    def _given_labels(self) -> Labels:
        """The label of each target row that is not to be predicted."""
        pair, shots = self.pair, self.protocol.shots
        names, classes, _, truth = pair.encoding
        labels = np.full(len(pair.target_rows), UNLABELLED)
        if self.given and self.given.labels is not None:
            labels[np.isin(pair.target_rows, self.given.shots)] = self.given.labels
        if not shots:
            return labels
        if truth is None:
            raise InputError(
                f"{pair.names[-1]} has no labels to take shots from; "
                "use a method that needs none, without shots"
            )
        if self.given:
            is_shot = np.isin(pair.target_rows, self.given.shots)
        else:
            is_shot = ranks_in_class(truth, self._rng(SHOT_STREAM, self.number)) < shots
        is_shot &= (truth >= 0) & (truth < classes)
        if used_up := np.setdiff1d(truth[is_shot], truth[~is_shot]).tolist():
            raise InputError(
                f"{pair.names[-1]} has too few labelled rows of class {names[used_up[0]]!r}, so "
                f"{shots} shots would leave none to score; give fewer shots"
            )
        return np.where(is_shot, truth, labels)


def _scored(truth: Labels | None, rows: AnyArray | slice) -> Labels | None:
    """The labels of these rows, unless none of them has one."""
    return None if truth is None or truth[rows].max() < 0 else truth[rows]
