"""Leave-one-out propagation, this project's own method.

Kernel ridge regression scores each target row from every label but its own, so that no row can
confirm itself. The scores are smoothed over the target's neighbour graph and become soft labels,
with a bounded pull towards the estimated class shares. Those feed the next fit, and now and then
the embedding is learned again from them.

Its defaults were chosen by looking at target accuracy, on SURF above all.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Indices, Labels, Matrix, Vector
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.methods.parameters import Iterations, Neighbours
from dasuite.methods.self_training.loop_space import TINY, Space, Views, estimate_shares
from dasuite.models.training import in_blocks
from dasuite.numerics.graphs import propagate, rank_graph
from dasuite.numerics.kernels import rbf
from dasuite.numerics.landmarks import LandmarkRidge
from dasuite.numerics.neighbours import best_per_class
from dasuite.numerics.rows import distinct_rows, one_hot, softmax

TEMPERATURES = (1.0, 0.4)  # of the first and the last soft labels
BALANCE_STEPS = 20


class Loop(Method):
    """Leave-one-out propagation: this project's own, and the one to try first."""

    tuned = True

    cut: Annotated[int, Meta(ge=1, description="Dimensions of the first view.")] = 16
    views: Annotated[int, Meta(ge=1, le=12, description="Views, each of twice the dimensions.")] = 3
    whiten: Annotated[float, Meta(ge=0, le=0.5, description="0.5 whitens the views fully.")] = 0.25
    damping: Annotated[float, Meta(ge=0, description="Shrinks what varies within classes.")] = 3.0
    refit: Annotated[int, Meta(ge=1, description="Iterations between embeddings.")] = 3
    gamma: Annotated[float, Meta(gt=0, description="Bandwidth of the Gaussian kernel.")] = 0.75
    ridge: Annotated[float, Meta(ge=1e-6, description="Ridge penalty.")] = 0.3
    landmarks: Annotated[int, Meta(ge=1, description="Rows that carry the kernel.")] = 1024
    target_weight: Annotated[float, Meta(ge=0, description="Weight of a soft label.")] = 0.7
    shot_weight: Annotated[float, Meta(ge=0, description="Weight of a shot.")] = 5.0
    leave_out: Annotated[bool, Meta(description="Score a row without its own label.")] = True
    nearest: Annotated[float, Meta(ge=0, description="Weight of each class's nearest row.")] = 0.4
    neighbours: Neighbours = 10
    smooth: Annotated[float, Meta(ge=0, lt=1, description="Neighbours' share of a score.")] = 0.6
    even: Annotated[float, Meta(ge=0, le=1, description="Evens out the rows' confidence.")] = 0.4
    balance: Annotated[float, Meta(ge=0, description="Pull towards the class shares.")] = 0.5
    trust: Annotated[float, Meta(ge=0, description="In counted shares; 0 takes them equal.")] = 2.0
    iterations: Iterations = 9

    def fit(self, task: Task) -> Iterator[Model]:
        # Twins would vouch for each other, so each distinct row is kept once.
        unlabelled, copies = distinct_rows(task.target)
        target, shots = np.vstack([task.shots, unlabelled]), len(task.shots)
        sources, labelled = len(task.source), len(task.labels)
        known, chance = one_hot(task.labels, task.classes), 1 / task.classes
        shares = estimate_shares(task.source, task.source_labels, target, self.trust)
        cuts = [self.cut * 2**view for view in range(self.views)]
        space = Space.of(task, target, 2 * cuts[-1], shares)
        marks, weights = self._landmarks(space), self._weights(task, len(unlabelled))
        # A small class has few true neighbours.
        smooth = self.smooth * min(1, len(target) / task.classes / self.neighbours)

        soft = None
        for done, temperature in enumerate(np.linspace(*TEMPERATURES, self.iterations)):
            if done % self.refit == 0:
                if soft is not None:
                    space = space.relearned(known[:sources], np.vstack([known[sources:], soft]))
                views = Views(space, cuts, self.whiten, self.damping)
                rows = views(np.vstack([space.source, space.target]))
                ridge = LandmarkRidge(rows, marks, known - chance, weights, self.gamma, self.ridge)
                near = best_per_class(rows[labelled:], rows[:labelled], task.labels)
                near = self.nearest * (near - near.mean(axis=1, keepdims=True))
                graph = rank_graph(rows[sources:], self.neighbours)
                if soft is not None:
                    ridge.fit(soft - chance)
            scores = ridge.known_only() if soft is None else ridge.fitted(self.leave_out)
            scores = propagate(graph, np.vstack([known[sources:] - chance, scores + near]), smooth)
            soft = self.soft_labels(scores[shots:], shares, temperature)
            fit = _Fit(space, views, rows[marks], self.gamma, ridge.fit(soft - chance))
            arrays = {"Zs": rows[:labelled], "Zt": rows[labelled:][copies], "Q": soft[copies]}
            yield Model(soft.argmax(axis=1)[copies], in_blocks(fit.predict), fit.embed, arrays.copy)

    def soft_labels(self, scores: Matrix, shares: Vector, temperature: float) -> Matrix:
        """softmax((scores + b) / temperature), for b = balance C (shares - the shares that result).

        That b is bounded, so a class that the target lacks can stay empty.
        """
        scores = scores / (scores.std(axis=1, keepdims=True) + TINY) ** self.even
        scores = scores / (scores.std() + TINY)
        bias = np.zeros(len(shares))
        for _ in range(BALANCE_STEPS):
            soft = softmax((scores + bias) / temperature)
            sizes = len(shares) * soft.mean(axis=0)
            wanted = self.balance * (len(shares) * shares - sizes)
            bias += (wanted - bias) / (1 + self.balance * sizes / temperature)
        return soft

    def _landmarks(self, space: Space) -> Indices:
        """Rows spread evenly along the first principal axis, whatever their order in the file."""
        order = np.argsort(np.abs(space.first_component))
        places = np.linspace(0, len(order) - 1, min(len(order), self.landmarks))
        return np.take(order, places.astype(int))

    def _weights(self, task: Task, unlabelled: int) -> Vector:
        """Every source class weighs the same in all."""
        source = (
            len(task.source) / task.classes / np.bincount(task.source_labels)[task.source_labels]
        )
        rest = np.repeat([self.shot_weight, self.target_weight], [len(task.shots), unlabelled])
        return np.concatenate([source, rest])

    def extra_floats(self, size: Size) -> int:
        landmarks, width = min(self.landmarks, size.rows), min(self.cut * 2**self.views, size.width)
        return size.rows * (4 * landmarks + size.width + 6 * width * self.views) + 6 * landmarks**2


@dataclass(frozen=True)
class _Fit:
    """New rows are labelled by the ridge alone, having no place in the graph."""

    space: Space
    views: Views
    landmarks: Matrix
    gamma: float
    coefficients: Matrix

    def embed(self, rows: Matrix) -> Matrix:
        return self.views(self.space.place(rows))

    def predict(self, rows: Matrix) -> Labels:
        scores = rbf(self.embed(rows), self.landmarks, self.gamma) @ self.coefficients
        labels: Labels = scores.argmax(axis=1)
        return labels
