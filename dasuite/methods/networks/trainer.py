"""Training the shared network in PyTorch. A method supplies the loss of one step."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.optim.adam import adam

from dasuite.arrays import AnyArray, Indices, Matrix, Vector
from dasuite.errors import InputError, describe
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Task, require_variation
from dasuite.methods.networks.base import NetworkBase, Tensor
from dasuite.methods.networks.network import Network, memory_layout
from dasuite.models.maps import Linear
from dasuite.models.networks import ConvolutionalLayer, Rectifier, Rescaling

ADAM_SETTINGS = {
    # The usual 0.9 would make the network and a discriminator overshoot each other.
    "beta1": 0.5,
    "fused": True,
    # The rest are the defaults of PyTorch's class, which its function lacks.
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
}
EVALUATED_ROWS = 128  # at a time
THREADS_OUTSIDE_RUNS = torch.get_num_threads()


class Outputs(NamedTuple):
    inputs: Tensor  # after any augmentation
    features: Tensor
    logits: Tensor


class Trainer:
    """A network in training. It keeps no rows: each call is given those that it needs.

    The network is in evaluation mode except during `forward`.
    """

    def __init__(
        self, method: NetworkBase, task: Task, hidden: int, outputs: int, dropout: float = 0.0
    ) -> None:
        self.method, self.rng, self.device = method, task.rng(), torch.device(task.device)
        self.shape = task.image_shape if method.network == "cnn" else None
        if method.network == "cnn" and not self.shape:
            raise InputError("network=cnn takes images; give their image_shape, such as 28x28")
        self.rescaling = _rescaling(task.labelled, by_column=not self.shape)
        shape = self.shape or task.labelled.shape[1:]
        self.network = Network(shape, hidden, outputs, dropout, self.rng)
        self.network.to(self.device, torch.float32, memory_format=memory_layout(self.device)).eval()
        self.parts = torch.nn.ModuleDict()  # such as a discriminator, to be trained along with it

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

    def forward(self, *batches: Tensor) -> Outputs:
        """One training pass over the batches, which are stacked and normalised together."""
        inputs = torch.cat(batches)
        if self.shape and self.method.augment:
            inputs = self.network.augment(inputs)
        features = self.network.train().features(inputs)
        return Outputs(inputs, features, self.network.eval().head(features))

    def numpy_loss(self, loss: Callable[[Matrix], tuple[float, Matrix]], outputs: Tensor) -> Tensor:
        """`loss` gives its value and its gradient in NumPy. The result has both in PyTorch."""
        _require_finite(values := _array(outputs))
        value, gradient = loss(values)
        return value + ((outputs - outputs.detach()) * self.tensor(gradient)).sum()

    def train(self, loss: Callable[[float], Tensor]) -> Iterator[float]:
        """Minimise `loss`, and yield its mean after each epoch.

        `loss` draws its own batch, and is told the progress of training, from 0 to 1. The step size
        falls to 0 along half a cosine wave. That of the parts stays, so that an adversary keeps up.
        """
        epochs, steps, rate = self.method.epochs, self.method.steps, self.method.rate
        self.parts.to(self.device, torch.float32)
        step_network, step_parts = adam_for(self.network), adam_for(self.parts)
        for epoch in range(epochs):
            total = 0.0
            with _one_thread():
                for step in range(steps):
                    progress = (epoch * steps + step) / (epochs * steps)
                    value = loss(progress)
                    value.backward()
                    step_network(rate * (1 + math.cos(math.pi * progress)) / 2)
                    step_parts(rate)
                    total += value.item()
            _require_finite(total)
            yield total / steps

    def evaluate(self, inputs: Tensor) -> Matrix:
        """The features as the fitted network gives them, which changes nothing in it."""
        self.network.eval()  # A user's loss may have left it in training mode.
        with torch.no_grad(), _one_thread():
            blocks = [self.network.features(block) for block in inputs.split(EVALUATED_ROWS)]
        features = _array(torch.cat(blocks))
        _require_finite(features)
        return features

    def fitted_features(self) -> Chain:
        """A copy of the map from rows to features, in NumPy arrays."""
        steps: list[Map] = [self.rescaling]
        height, width, _ = self.shape or (0, 0, 0)
        for convolution, _, normalisation, _ in self.network.convolutions:
            filters = _array(convolution.weight.permute(1, 2, 3, 0))
            steps.append(ConvolutionalLayer(height, width, filters, *_affine(normalisation)))
            height, width = math.ceil(height / 2), math.ceil(width / 2)
        linear, normalisation, _ = self.network.hidden
        scale, shift = _affine(normalisation)
        return Chain((*steps, Linear(_array(linear.weight).T * scale, shift), Rectifier()))

    def fitted_head(self) -> tuple[Matrix, Vector]:
        """Its weights, features x outputs, and its intercepts."""
        return _array(self.network.head.weight).T, _array(self.network.head.bias)


def adam_for(module: Any) -> Callable[[float], None]:
    """A function of the step size, which takes one step of Adam and clears the gradients.

    The class `torch.optim.Adam` would first import PyTorch's compiler, which takes seconds.
    """
    parameters = list(module.parameters())

    @cache
    def state(weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The gradient's running mean and mean square, and the count of steps."""
        return torch.zeros_like(weights), torch.zeros_like(weights), weights.new_zeros(())

    def step(rate: float) -> None:
        weights = [each for each in parameters if each.grad is not None]
        gradients = [each.grad for each in weights]
        means, squares, counts = ([state(each)[part] for each in weights] for part in range(3))
        with torch.no_grad():
            adam(weights, gradients, means, squares, [], counts, lr=rate, **ADAM_SETTINGS)
        for each in weights:
            each.grad = None

    return step


def require_usable(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"PyTorch cannot use the device '{device}' ({describe(error)}); use cpu"
        ) from None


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
            "the loss or the network's values are not finite; lower the rate, or put both domains "
            "on one scale with --preprocess zscore"
        )


@contextmanager
def _one_thread() -> Iterator[None]:
    """A step is too small to gain much from more, and their number would change the result."""
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(THREADS_OUTSIDE_RUNS)
