"""The boosting loop of `adaboost`, `mstradaboost` and `covboost`.

Each round fits candidate classifiers and keeps one, with coefficients B (width x classes) and
weighted error e on the shots. For C classes, n source rows and T rounds:

    alpha = rate log((C - 1) (1 - e) / e)           its vote (SAMME, Zhu et al. 2009)
    w <- w exp(alpha)                               for each shot that it misses
    w <- w / (1 + sqrt(2 log(n) / T))               for each source row that it misses (TrAdaBoost)

A row x goes to the class with the largest x sum(alpha B).

A linear SVM fits a few wide rows perfectly, so training errors say nothing. The base learner is
therefore a least-squares SVM on unit rows, and every error is a leave-one-out one.
"""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from dasuite.arrays import Vector
from dasuite.methods.contract import Method, Model, Needs, Task
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Iterations
from dasuite.models.calibrated import SAMPLE_ROWS, Calibrated
from dasuite.models.classifiers import Embedded, LinearScores
from dasuite.models.maps import UnitRows
from dasuite.numerics.calibration import evenly_spaced
from dasuite.numerics.ridge import RidgeFit, ridge_for_weights
from dasuite.numerics.rows import one_hot, unit_rows

NO_SOURCE = -1  # the origin of the pool that holds the shots alone
SOURCE_WEIGHT = 0.5  # a source row's mean starting weight, against a shot's 1
LEAST_WEIGHT = 1e-12
LEAST_ERROR = 0.02
CHANCE_MARGIN = 0.01  # Errors are kept this far below chance, so that every vote counts a little.


class Pool:
    """The training rows of one candidate: the shots, followed by one source's rows or none."""

    def __init__(self, task: Task, origin: int, penalty: float) -> None:
        chosen = task.origins == origin
        self.origin = origin
        self.shots, self.source = slice(len(task.shots)), slice(len(task.shots), None)
        self.rows = unit_rows(np.vstack([task.shots, task.source[chosen]]))
        self.labels = np.concatenate([task.shot_labels, task.source_labels[chosen]])
        self.targets = one_hot(self.labels, task.classes) - 1 / task.classes
        self.fit_with = ridge_for_weights(self.rows, self.targets, penalty)
        self.one_shot = np.bincount(task.shot_labels).max() == 1
        self.weights: Vector = np.full(np.count_nonzero(chosen), SOURCE_WEIGHT)  # of source rows

    def candidate(self, shot_weights: Vector) -> "Candidate":
        fit = self.fit_with(np.r_[shot_weights, self.weights])
        missed = fit.held_out.argmax(axis=1) != self.labels
        missed_shots = missed[self.shots].astype(float)
        # A class's only shot is always missed once it is left out. Judge a source by how it
        # labels the shots on its own, and the shots alone as chance.
        if self.one_shot and self.origin == NO_SOURCE:
            missed_shots[:] = 1 - 1 / self.targets.shape[1]
        elif self.one_shot:
            scores = self.fit_with(np.r_[LEAST_WEIGHT * shot_weights, self.weights]).held_out[
                self.shots
            ]
            missed_shots[:] = scores.argmax(axis=1) != self.labels[self.shots]
        error = float(np.average(missed_shots, weights=shot_weights))
        return Candidate(self, fit, missed_shots, missed[self.source], error)


class Candidate(NamedTuple):
    pool: Pool
    fit: RidgeFit
    missed_shots: Vector
    missed_source: NDArray[np.bool_]
    target_error: float


class Boosting(Method):
    """Subclasses say which pools there are, and which pool's candidate wins a round."""

    needs = Needs(target="optional", shots=True)
    step = "round"

    rounds: Iterations = 30
    ridge: Annotated[float, Meta(ge=1e-6, description="Penalty of the least-squares SVM.")] = 1.0
    rate: Annotated[
        float, Meta(gt=0, le=1, description="Learning rate; 1 takes SAMME's full step.")
    ] = 0.1

    @abstractmethod
    def pools(self, task: Task) -> list[Pool]: ...

    def choose(self, candidates: list[Candidate], rng: np.random.Generator) -> Candidate:
        return min(candidates, key=lambda candidate: candidate.target_error)

    def source_pools(self, task: Task) -> list[Pool]:
        return [Pool(task, origin, self.ridge) for origin in np.unique(task.origins)]

    @partial(keeping_lengths, centred=True)
    def fit(self, task: Task) -> Iterator[Model]:
        pools, rng, C = self.pools(task), task.rng(), task.classes
        shot_weights = np.ones(len(task.shots))
        vote = np.zeros((task.shots.shape[1], C))
        sample = evenly_spaced(len(task.shots), SAMPLE_ROWS)
        held_out = np.zeros((len(sample), C))  # the vote on those shots, had each been left out
        truth = None if pools[0].one_shot else task.shot_labels[sample]
        winners: list[int] = []
        for _ in range(self.rounds):
            best = self.choose([pool.candidate(shot_weights) for pool in pools], rng)
            error = np.clip(best.target_error, LEAST_ERROR, 1 - 1 / C - CHANCE_MARGIN)
            alpha = self.rate * np.log((1 - error) / error * (C - 1))
            vote = vote + alpha * best.fit.coefficients
            held_out = held_out + alpha * best.fit.held_out[sample]
            shot_weights = shot_weights * np.exp(alpha * best.missed_shots)
            shot_weights = np.maximum(shot_weights / shot_weights.mean(), LEAST_WEIGHT)
            if best.pool.origin != NO_SOURCE:
                decay = 1 + np.sqrt(2 * np.log(len(best.missed_source)) / self.rounds)
                lowered = best.pool.weights / decay**best.missed_source
                best.pool.weights = np.maximum(lowered, LEAST_WEIGHT)
            winners.append(best.pool.origin)
            classifier = Calibrated(LinearScores(vote, np.zeros(C)), held_out, truth)
            yield Model(
                labels=classifier(task.target),  # A row's length cannot change the winner.
                predict=Embedded(UnitRows(), classifier),
                arrays=partial(dict, A=vote, winners=np.array(winners)),
            )
