"""Fitted networks and their layers. They run in NumPy, whatever trained them."""

from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dasuite.arrays import Matrix, Vector
from dasuite.fitted import Map
from dasuite.numerics.rows import in_blocks, squared_lengths

LEAST_SQUARED_LENGTH = 1e-100  # keeps a zero output, and its gradient, finite


class Rescaling(Map, tag="Rescaling"):
    """(x - centre) / spread."""

    centre: Annotated[Vector, "width"]
    spread: float

    def __call__(self, rows: Matrix) -> Matrix:
        return (rows - self.centre) / self.spread


class Rectifier(Map, tag="Rectifier"):
    """ReLU: max(x, 0)."""

    def __call__(self, rows: Matrix) -> Matrix:
        return np.maximum(rows, 0)


class ConvolutionalLayer(Map, tag="ConvolutionalLayer"):
    """Convolution with zero padding, 2 x 2 max pooling, a scale and shift per filter, and ReLU.

    A row holds an image line by line, with each pixel's channels together. So does the result.
    """

    height: int
    width: int
    filters: Annotated[Matrix, "channels x side x side x filters"]
    scale: Annotated[Vector, "filters"]
    shift: Annotated[Vector, "filters"]

    def __call__(self, rows: Matrix) -> Matrix:
        parts = in_blocks(rows, rows.shape[1] * self.filters.shape[1] ** 2, least=1)
        return np.vstack([self._apply(part) for part in parts])

    def _apply(self, rows: Matrix) -> Matrix:
        channels, side = self.filters.shape[:2]
        images = rows.reshape(len(rows), self.height, self.width, channels)
        margin = (side // 2, side // 2)
        padded = np.pad(images, [(0, 0), margin, margin, (0, 0)])
        patches = sliding_window_view(padded, (side, side), axis=(1, 2))
        maps = np.tensordot(patches, self.filters, axes=3)
        for axis in (1, 2):
            maps = np.maximum.reduceat(maps, range(0, maps.shape[axis], 2), axis)
        outputs: Matrix = np.maximum(maps * self.scale + self.shift, 0)
        return outputs.reshape(len(rows), -1)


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
    return np.sqrt(squared_lengths(rows) + LEAST_SQUARED_LENGTH)[:, None]
