"""The boosting loop of `adaboost`, `mstradaboost` and `covboost`.

Each round fits candidate classifiers, keeps one, raises the weight of the shots that it misses
(SAMME, Zhu et al. 2009) and lowers the weight of the source rows that it misses (TrAdaBoost).
The prediction is the winners' weighted vote, taken on their scores.

A linear SVM fits a few wide rows perfectly, so training errors say nothing. The base learner is
therefore a least-squares SVM on unit rows, and every error is a leave-one-out one.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from dasuite.arrays import Indices, Labels, Matrix, Vector
from dasuite.methods.contract import Method, Model, Needs, Task
from dasuite.methods.parameters import Iterations
from dasuite.numerics.ridge import WeightedRidge
from dasuite.numerics.rows import one_hot, unit_rows

NO_SOURCE = -1
SOURCE_WEIGHT = 0.5  # a source row's mean starting weight, against a shot's 1
LEAST_WEIGHT = 1e-12
LEAST_ERROR = 0.02
CHANCE_MARGIN = 0.01  # errors are kept this far below chance, so that every vote counts a little


class Pool:
    """The shots, then the rows of at most one source, and that source's current weights."""

    def __init__(self, task: Task, origin: int, penalty: float) -> None:
        chosen = task.origins == origin
        self.origin = origin
        self.shots, self.source = slice(len(task.shots)), slice(len(task.shots), None)
        self.rows = unit_rows(np.vstack([task.shots, task.source[chosen]]))
        self.labels = np.concatenate([task.shot_labels, task.source_labels[chosen]])
        self.targets = one_hot(self.labels, task.classes) - 1 / task.classes
        self.weights: Vector = np.full(np.count_nonzero(chosen), SOURCE_WEIGHT)
        self.learner = WeightedRidge(self.rows, penalty)
        self.one_shot = np.bincount(task.shot_labels).max() == 1

    def candidate(self, shot_weights: Vector) -> "Candidate":
        fit = self.learner.fit(self.targets, np.r_[shot_weights, self.weights])
        missed = fit.held_out.argmax(axis=1) != self.labels
        missed_shots = missed[self.shots].astype(float)
        # A class's only shot is always missed once it is left out. Judge a source by how it
        # labels the shots on its own, and the shots alone as chance.
        if self.one_shot and self.origin == NO_SOURCE:
            missed_shots[:] = 1 - 1 / self.targets.shape[1]
        elif self.one_shot:
            unseen = np.r_[np.full(len(shot_weights), LEAST_WEIGHT), self.weights]
            scores = self.rows[self.shots] @ self.learner.fit(self.targets, unseen).coefficients
            missed_shots[:] = scores.argmax(axis=1) != self.labels[self.shots]
        error = float(np.average(missed_shots, weights=shot_weights))
        return Candidate(self, fit.coefficients, missed_shots, missed[self.source], error)


@dataclass(frozen=True)
class Candidate:
    pool: Pool
    coefficients: Matrix
    missed_shots: Vector
    missed_source: NDArray[np.bool_]
    target_error: float


class Boosting(Method):
    """Subclasses say which pools there are, and which pool's candidate wins a round."""

    needs = Needs(target="optional", shots=True)
    step = "round"
    tuned = True

    rounds: Iterations = 30
    ridge: Annotated[float, Meta(ge=1e-6, description="Penalty of the least-squares SVM.")] = 1.0
    rate: Annotated[float, Meta(gt=0, le=1, description="Share of SAMME's step.")] = 0.1

    @abstractmethod
    def pools(self, task: Task) -> list[Pool]: ...

    def choose(self, candidates: list[Candidate], rng: np.random.Generator) -> Candidate:
        return min(candidates, key=lambda candidate: candidate.target_error)

    def source_pools(self, task: Task) -> list[Pool]:
        return [Pool(task, origin, self.ridge) for origin in np.unique(task.origins)]

    def fit(self, task: Task) -> Iterator[Model]:
        pools, rng = self.pools(task), task.rng()
        shot_weights = np.ones(len(task.shots))
        vote = np.zeros((task.shots.shape[1], task.classes))
        winners: list[int] = []
        for _ in range(self.rounds):
            best = self.choose([pool.candidate(shot_weights) for pool in pools], rng)
            error = np.clip(best.target_error, LEAST_ERROR, 1 - 1 / task.classes - CHANCE_MARGIN)
            say = self.rate * np.log((1 - error) / error * (task.classes - 1))
            vote = vote + say * best.coefficients
            shot_weights = shot_weights * np.exp(say * best.missed_shots)
            shot_weights = np.maximum(shot_weights / shot_weights.mean(), LEAST_WEIGHT)
            if best.pool.origin != NO_SOURCE:
                decay = 1 + np.sqrt(2 * np.log(len(best.missed_source)) / self.rounds)
                lowered = best.pool.weights / decay**best.missed_source
                best.pool.weights = np.maximum(lowered, LEAST_WEIGHT)
            winners.append(best.pool.origin)
            yield _model(task.target, vote, np.array(winners))


def _model(target: Matrix, vote: Matrix, winners: Indices) -> Model:
    def predict(rows: Matrix) -> Labels:
        labels: Labels = (rows @ vote).argmax(axis=1)  # a row's length cannot change the winner
        return labels

    return Model(predict(target), predict, arrays=lambda: {"A": vote, "winners": winners})
