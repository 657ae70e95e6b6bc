"""Adam (Kingma and Ba 2015), one step at a time, so that the caller can act between steps."""

import numpy as np

from dasuite.arrays import Matrix

MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8


class Adam:
    """The optimiser of one array of weights."""

    def __init__(self, rate: float) -> None:
        self.rate, self.steps = rate, 0
        self.mean = self.square = np.zeros(1)

    def step(self, weights: Matrix, gradient: Matrix) -> Matrix:
        """A new array; `weights` is left as it is."""
        self.steps += 1
        self.mean = MEAN_DECAY * self.mean + (1 - MEAN_DECAY) * gradient
        self.square = SQUARE_DECAY * self.square + (1 - SQUARE_DECAY) * gradient**2
        spread = np.sqrt(self.square / (1 - SQUARE_DECAY**self.steps)) + EPSILON
        return weights - self.rate * self.mean / (1 - MEAN_DECAY**self.steps) / spread
