"""The network that the methods share, as a PyTorch module.

    dense:  rows -> hidden layer -> features
    cnn:    pixels -> two convolutional layers -> hidden layer -> features

Every layer has batch normalisation and ReLU, and a convolutional one has 2 x 2 max pooling too. A
linear head maps the features to the logits.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from dasuite.methods.networks.base import Tensor

CONVOLUTIONS = ((20, 5), (50, 3))  # the number of filters in each layer, and their side

# The largest random changes that augmentation makes.
ROTATION = math.radians(15)
SCALING = 0.2  # as a logarithm, for each axis separately
SHIFT = 0.08  # as a share of the image's side


class Network(nn.Module):  # type: ignore[misc]
    """Its starting weights, its dropout and its augmentation all draw from `rng`."""

    def __init__(
        self,
        shape: Sequence[int],
        hidden: int,
        outputs: int,
        dropout: float,
        rng: np.random.Generator,
    ) -> None:
        """`shape` is the number of columns alone, or an image's height, width and channels."""
        super().__init__()
        self.dropout, self.rng = dropout, rng
        with self._seeded():
            self.convolutions, width = _convolutions(shape)
            self.hidden = nn.Sequential(
                nn.Linear(width, hidden, bias=False), nn.BatchNorm1d(hidden), nn.ReLU()
            )
            self.head = nn.Linear(hidden, outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.head(self.features(inputs))

    def features(self, inputs: Tensor) -> Tensor:
        features = self.hidden(self._convolved(inputs) if self.convolutions else inputs)
        if not (self.training and self.dropout):
            return features
        kept = self.rng.random(features.shape) >= self.dropout
        # The mask is made in single precision, since converting it from double is slow.
        return features * features.new_tensor(kept * np.float32(1 / (1 - self.dropout)))

    def augment(self, images: Tensor) -> Tensor:
        """Each image under its own random rotation, scaling and shift."""
        count, _, height, width = images.shape
        angle = self.rng.uniform(-ROTATION, ROTATION, count)
        cos, sin = np.cos(angle), np.sin(angle)
        # PyTorch's coordinates run from -1 to 1 along each side, whatever its length.
        rotation = np.array([[cos, -sin * height / width], [sin * width / height, cos]])
        scaling = np.exp(self.rng.uniform(-SCALING, SCALING, (2, 1, count)))
        shift = 2 * self.rng.uniform(-SHIFT, SHIFT, (2, 1, count))
        affine = np.hstack([scaling * rotation, shift]).transpose(2, 0, 1)
        # The images are resampled on the CPU, as Apple's GPUs may lack this kind of padding.
        on_cpu = images.cpu()
        grid = functional.affine_grid(on_cpu.new_tensor(affine), images.shape, align_corners=False)
        moved = functional.grid_sample(on_cpu, grid, padding_mode="border", align_corners=False)
        return moved.to(images.device)

    def new_discriminator(self, width: int) -> Any:
        """A separate network, with as many hidden units, from `width` columns to one number."""
        hidden = self.head.in_features
        with self._seeded():
            return nn.Sequential(
                nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, 1), nn.Flatten(0)
            )

    def _convolved(self, images: Tensor) -> Tensor:
        # Unlike `contiguous`, `clone` also changes the strides of images with one channel.
        images = images.clone(memory_format=memory_layout(images.device))
        return self.convolutions(images).permute(0, 2, 3, 1).flatten(1)

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        """New layers draw their weights from PyTorch's global generator, which is then restored."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(self.rng.integers(2**31)))
            yield


def memory_layout(device: Any) -> Any:
    """Channels last is quicker, but on Apple's GPUs batch normalisation's gradients go wrong."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last


def _convolutions(shape: Sequence[int]) -> tuple[Any, int]:
    """The layers, if the shape is an image's, and the width of their output."""
    layers = nn.Sequential()
    if len(shape) == 1:
        return layers, shape[0]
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
