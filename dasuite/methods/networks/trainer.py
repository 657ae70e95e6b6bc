"""The network that the methods share, and its training in PyTorch.

    dense:  rows -> hidden layer -> features
    cnn:    pixels -> two convolutional layers -> hidden layer -> features

Every layer has batch normalisation and ReLU, and a convolutional one has 2 x 2 max pooling too. A
linear head maps the features to the outputs. A method supplies the loss of one step.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from dasuite.arrays import AnyArray, Indices, Matrix, Vector
from dasuite.errors import InputError, describe
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Task, require_variation
from dasuite.methods.networks.network_method import (
    CONVOLUTIONS,
    EVALUATED_ROWS,
    NetworkMethod,
    Tensor,
)
from dasuite.models.maps import Linear
from dasuite.models.networks import ConvolutionalLayer, Rectifier, Rescaling

try:
    import torch
    from torch import nn
    from torch.nn import functional
except ImportError as error:
    raise InputError(
        f"training a network needs PyTorch ({describe(error)}); install dasuite with its extra, "
        "as in pip install '.[networks]'"
    ) from None

# The largest random changes that augmentation makes.
ROTATION = math.radians(15)
SCALING = 0.2  # as a logarithm, for each axis separately
SHIFT = 0.08  # as a share of the image's side

# Adam's usual momentum of 0.9 would make the network and a discriminator overshoot each other.
ADAM_DECAYS = (0.5, 0.999)
THREADS_OUTSIDE_RUNS = torch.get_num_threads()


class Trainer:
    """A network in training. It keeps no rows: each call is given those that it needs."""

    def __init__(
        self, method: NetworkMethod, task: Task, hidden: int, outputs: int, dropout: float = 0.0
    ) -> None:
        self.dropout, self.discriminators = dropout, nn.ModuleList()
        self.method, self.rng, self.device = method, task.rng(), _usable(task.device)
        self.shape = task.image_shape if method.network == "cnn" else None
        if method.network == "cnn" and not self.shape:
            raise InputError("network=cnn takes images; give their image_shape, such as 28x28")
        self.rescaling = _rescaling(task.labelled, by_column=not self.shape)
        with self._seeded():
            self.convolutions, width = _convolutions(self.shape, task.labelled.shape[1])
            self.hidden = nn.Sequential(
                nn.Linear(width, hidden, bias=False), nn.BatchNorm1d(hidden), nn.ReLU()
            )
            self.head = nn.Linear(hidden, outputs)
        self.network = nn.ModuleList([self.convolutions, self.hidden, self.head])
        self.network.to(self.device, torch.float32, memory_format=torch.channels_last)

    def add_discriminator(self, width: int, hidden: int) -> Any:
        """A second network, with one output for each row, that is trained along with the first."""
        with self._seeded():
            layers = nn.Sequential(
                nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, 1), nn.Flatten(0)
            )
        self.discriminators.append(layers.to(self.device, torch.float32))
        return layers

    def tensor(self, array: AnyArray) -> Tensor:
        """A copy on the network's device."""
        dtype = torch.float32 if array.dtype.kind == "f" else torch.int64
        return torch.tensor(np.ascontiguousarray(array), dtype=dtype, device=self.device)

    def inputs(self, rows: Matrix) -> Tensor:
        """Rows as the network takes them. Images become rows x channels x height x width."""
        inputs = self.tensor(self.rescaling(rows))
        return inputs.reshape(len(rows), *self.shape).permute(0, 3, 1, 2) if self.shape else inputs

    def batches(self, rows: Matrix, size: int) -> Iterator[Indices]:
        """Endless batches of row numbers, from one shuffled pass over the rows after another."""
        # Sorting by a random projection first makes the batches independent of the given order.
        order = np.argsort(rows @ self.rng.standard_normal(rows.shape[1]), kind="stable")
        waiting = order[:0]
        while True:
            while len(waiting) < size:
                waiting = np.r_[waiting, self.rng.permutation(order)]
            yield waiting[:size]
            waiting = waiting[size:]

    def features(self, *batches: Tensor) -> Tensor:
        """The features of training batches, which are stacked and normalised together."""
        inputs = torch.cat(batches)
        if self.shape and self.method.augment:
            inputs = self._augmented(inputs)
        features = self._forward(inputs)
        if not self.dropout:
            return features
        kept = self.rng.random(features.shape) >= self.dropout
        return features * self.tensor(kept / (1 - self.dropout))

    def numpy_loss(self, loss: Callable[[Matrix], tuple[float, Matrix]], outputs: Tensor) -> Tensor:
        """`loss` gives its value and its gradient in NumPy. The result has both in PyTorch."""
        _require_finite(values := _array(outputs))
        value, gradient = loss(values)
        return value + ((outputs - outputs.detach()) * self.tensor(gradient)).sum()

    def train(self, loss: Callable[[float], Tensor]) -> Iterator[float]:
        """Minimise `loss`, and yield its mean after each epoch.

        `loss` draws its own batch, and is told the progress of training, from 0 to 1. The step size
        falls to 0 along half a cosine wave. A discriminator's does not fall, so that it keeps up.
        """
        epochs, steps, rate = self.method.epochs, self.method.steps, self.method.rate
        groups = [{"params": each.parameters()} for each in (self.network, self.discriminators)]
        optimiser = torch.optim.Adam(groups, rate, ADAM_DECAYS, fused=True)
        for epoch in range(epochs):
            total = 0.0
            with _one_thread():
                for step in range(steps):
                    progress = (epoch * steps + step) / (epochs * steps)
                    optimiser.param_groups[0]["lr"] = rate * (1 + math.cos(math.pi * progress)) / 2
                    optimiser.zero_grad()
                    value = loss(progress)
                    value.backward()
                    optimiser.step()
                    total += value.item()
            _require_finite(total)
            yield total / steps

    def evaluate(self, inputs: Tensor) -> Matrix:
        """The features as the fitted network gives them, which changes nothing in it."""
        self.network.eval()
        with torch.no_grad(), _one_thread():
            parts = [self._forward(part) for part in inputs.split(EVALUATED_ROWS)]
        self.network.train()
        features = _array(torch.cat(parts))
        _require_finite(features)
        return features

    def fitted_features(self) -> Chain:
        """A copy of the map from rows to features, in NumPy arrays."""
        steps: list[Map] = [self.rescaling]
        height, width, _ = self.shape or (0, 0, 0)
        for convolution, _, normalisation, _ in self.convolutions:
            filters = _array(convolution.weight.permute(1, 2, 3, 0))
            steps.append(ConvolutionalLayer(height, width, filters, *_affine(normalisation)))
            height, width = math.ceil(height / 2), math.ceil(width / 2)
        linear, normalisation, _ = self.hidden
        scale, shift = _affine(normalisation)
        return Chain((*steps, Linear(_array(linear.weight).T * scale, shift), Rectifier()))

    def fitted_head(self) -> tuple[Matrix, Vector]:
        """Its weights, features x outputs, and its intercepts."""
        return _array(self.head.weight).T, _array(self.head.bias)

    def _forward(self, inputs: Tensor) -> Tensor:
        if self.shape:
            images = inputs.contiguous(memory_format=torch.channels_last)
            inputs = self.convolutions(images).permute(0, 2, 3, 1).flatten(1)
        return self.hidden(inputs)

    def _augmented(self, images: Tensor) -> Tensor:
        """Each image under its own random rotation, scaling and shift."""
        count, _, height, width = images.shape
        angle = self.rng.uniform(-ROTATION, ROTATION, count)
        cos, sin = np.cos(angle), np.sin(angle)
        # PyTorch's coordinates run from -1 to 1 along each side, whatever its length.
        rotation = np.array([[cos, -sin * height / width], [sin * width / height, cos]])
        scaling = np.exp(self.rng.uniform(-SCALING, SCALING, (2, 1, count)))
        shift = 2 * self.rng.uniform(-SHIFT, SHIFT, (2, 1, count))
        affine = np.hstack([scaling * rotation, shift]).transpose(2, 0, 1)
        grid = functional.affine_grid(self.tensor(affine), images.shape, align_corners=False)
        return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        """New layers draw their weights from PyTorch's global generator, which is then restored."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(self.rng.integers(2**31)))
            yield


def _convolutions(shape: Sequence[int] | None, columns: int) -> tuple[Any, int]:
    """The layers for images of this shape, if there is one, and the width of their output."""
    layers = nn.Sequential()
    if not shape:
        return layers, columns
    height, width, channels = shape
    for filters, side in CONVOLUTIONS:
        layer = nn.Sequential(
            nn.Conv2d(channels, filters, side, padding=side // 2, bias=False),
            nn.MaxPool2d(2, ceil_mode=True),  # Pooling first leaves a quarter of the work.
            nn.BatchNorm2d(filters),
            nn.ReLU(),
        )
        layers.append(layer)
        height, width, channels = math.ceil(height / 2), math.ceil(width / 2), filters
    return layers, height * width * channels


def _rescaling(rows: Matrix, by_column: bool) -> Rescaling:
    """Centre the rows and give them unit variance overall, so that their units do not matter."""
    centre = rows.mean(axis=0) if by_column else np.full(rows.shape[1], rows.mean())
    spread = float(np.std(rows - centre))
    require_variation(spread > 0)
    return Rescaling(centre, spread)


def _affine(normalisation: Any) -> tuple[Vector, Vector]:
    """The scale and the shift that a batch normalisation applies once it is trained."""
    spread = np.sqrt(_array(normalisation.running_var) + normalisation.eps)
    scale = _array(normalisation.weight) / spread
    return scale, _array(normalisation.bias) - scale * _array(normalisation.running_mean)


def _array(tensor: Tensor) -> Matrix:
    return np.array(tensor.detach().cpu().numpy(), dtype=float)


def _require_finite(values: Matrix | float) -> None:
    if not np.isfinite(values).all():
        raise InputError(
            "the network's values have overflowed; lower the rate, or put both domains on one "
            "scale with --preprocess zscore"
        )


def _usable(device: str) -> str:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"PyTorch cannot use the device '{device}' ({describe(error)}); use cpu"
        ) from None
    return device


@contextmanager
def _one_thread() -> Iterator[None]:
    """A step is too small to gain much from more, and their number would change the result."""
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(THREADS_OUTSIDE_RUNS)
