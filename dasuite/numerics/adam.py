"""Adam (Kingma and Ba 2015), one step at a time, so that the caller can act between steps."""

import numpy as np

from dasuite.arrays import Matrix

MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8


class Adam:
    def __init__(self, rate: float) -> None:
        self.rate = rate
        self.steps = 0
        self.moments: dict[int, tuple[Matrix, Matrix]] = {}

    def step(self, weights: list[Matrix], gradients: list[Matrix]) -> list[Matrix]:
        """New arrays; `weights` is left as it is."""
        self.steps += 1
        moved = []
        for index, (weight, gradient) in enumerate(zip(weights, gradients, strict=True)):
            mean, square = self.moments.get(index, (0.0, 0.0))
            mean = MEAN_DECAY * mean + (1 - MEAN_DECAY) * gradient
            square = SQUARE_DECAY * square + (1 - SQUARE_DECAY) * gradient**2
            self.moments[index] = mean, square
            spread = np.sqrt(square / (1 - SQUARE_DECAY**self.steps)) + EPSILON
            moved.append(weight - self.rate * mean / (1 - MEAN_DECAY**self.steps) / spread)
        return moved
