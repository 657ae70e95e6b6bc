"""Small feed-forward networks."""

import numpy as np

from dasuite.arrays import Matrix
from dasuite.fitted import Map
from dasuite.numerics.rows import squared_lengths

LEAST_SQUARED_LENGTH = 1e-100  # keeps a zero output, and its gradient, finite


class UnitNetwork(Map, tag="UnitNetwork"):
    """Linear `layers` with ReLU between them, then scaling to unit length."""

    layers: tuple[Matrix, ...]

    def __call__(self, rows: Matrix) -> Matrix:
        output = self._activations(rows)[-1]
        return output / _lengths(output)

    def gradients(self, rows: Matrix, by_output: Matrix) -> list[Matrix]:
        """Backpropagation: a loss's gradient for each layer, given its gradient at `self(rows)`."""
        *inputs, output = self._activations(rows)
        lengths = _lengths(output)
        radial = np.einsum("ij,ij->i", by_output, output)[:, None] / lengths**2
        gradient = (by_output - radial * output) / lengths
        found = [inputs[-1].T @ gradient]
        for depth in range(len(self.layers) - 1, 0, -1):
            gradient = (gradient @ self.layers[depth].T) * (inputs[depth] > 0)
            found.insert(0, inputs[depth - 1].T @ gradient)
        return found

    def _activations(self, rows: Matrix) -> list[Matrix]:
        """Each layer's input, then the last one's output."""
        found = [rows]
        for layer in self.layers[:-1]:
            found.append(np.maximum(found[-1] @ layer, 0))
        return [*found, found[-1] @ self.layers[-1]]


def _lengths(rows: Matrix) -> Matrix:
    lengths: Matrix = np.sqrt(squared_lengths(rows) + LEAST_SQUARED_LENGTH)[:, None]
    return lengths
