"""Transferrable Prototypical Networks (Pan, Yao, Li, Wang, Ngo and Mei, CVPR 2019).

    minimise Ls + alpha Lg + beta Lt over the embedding f

A prototype is a class's mean embedding, and p(c|x) the softmax of minus the squared distances to
the prototypes. Each epoch labels the target rows whose best probability exceeds the threshold, and
forms source, target and pooled prototypes. Ls is the source's cross-entropy, Lg the RKHS distance
between a class's three prototypes, and Lt the symmetrised KL divergence between the three p.

Departures: f is a small network on principal components, not a CNN on images. Its outputs have
unit length, distances are multiplied by `scale`, and an epoch is one full-batch Adam step.
"""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from dasuite.arrays import Indices, Labels, Matrix
from dasuite.fitted import Chain
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.methods.embedding import components, embedded_model, undirected
from dasuite.methods.learned.tpn_losses import (
    POOLED,
    Batch,
    Loss,
    gaussian_class_loss,
    linear_class_loss,
    prediction_loss,
)
from dasuite.methods.parameters import Dim, Iterations
from dasuite.models.classifiers import LinearScores
from dasuite.models.maps import Linear
from dasuite.models.networks import UnitNetwork
from dasuite.numerics.adam import Adam
from dasuite.numerics.rows import class_means, softmax, squared_lengths

# Training on its own pseudo-labels makes p(c|x) far too confident, so a model reports it softened.
SOFTENING = 0.3


class TPN(Method):
    """Transferrable Prototypical Networks (Pan et al. 2019)."""

    step = "epoch"
    tuned = True

    components: Annotated[int, Meta(ge=1, description="Principal components fed to f.")] = 100
    hidden: Annotated[int, Meta(ge=0, description="Hidden units of f; 0 makes it linear.")] = 0
    dim: Dim = 40
    alpha: Annotated[float, Meta(ge=0, description="Weight of the class-level loss.")] = 1.0
    beta: Annotated[float, Meta(ge=0, description="Weight of the row-level loss.")] = 1.0
    threshold: Annotated[
        float, Meta(ge=0, le=1, description="Probability that a pseudo-label must exceed.")
    ] = 0.6
    kernel: Annotated[Literal["linear", "gaussian"], Meta(description="Kernel of Lg.")] = "linear"
    gamma: Annotated[float, Meta(gt=0, description="Bandwidth of the gaussian kernel.")] = 1.0
    scale: Annotated[float, Meta(gt=0, description="Multiplies squared distances.")] = 20.0
    rate: Annotated[float, Meta(gt=0, description="Adam's step size.")] = 0.003
    epochs: Iterations = 40

    @property
    def inactive(self) -> set[str]:
        if not self.alpha:
            return {"kernel", "gamma"}
        return {"gamma"} if self.kernel == "linear" else set()

    def fit(self, task: Task) -> Iterator[Model]:
        joint = components(task, self.components, *undirected(task), parameter="components")
        reduce = Linear(joint.axes, -joint.mean @ joint.axes)
        X, ns = np.vstack([reduce(task.labelled), reduce(task.target)]), len(task.labels)
        layers, optimiser = self.initial_layers(X.shape[1], task.rng()), Adam(self.rate)
        for epoch in range(self.epochs + 1):
            f = UnitNetwork(tuple(layers))
            Z = f(X)
            kept, labels = self.pseudo_label(Z, task.labels)
            batch, Z_kept = Batch(labels, ns), Z[kept]
            loss = self.objective(Z_kept, batch)
            if epoch:
                classifier = _by_distance(batch.prototypes(Z_kept)[POOLED], SOFTENING * self.scale)
                embed = Chain((reduce, f))
                yield embedded_model(classifier, Z[:ns], Z[ns:], embed, objective=loss.value)
            layers = optimiser.step(layers, f.gradients(X[kept], loss.gradient))

    def initial_layers(self, width: int, rng: np.random.Generator) -> list[Matrix]:
        """Weights with which f starts as the leading components, or close to them."""
        leading = np.eye(width, self.dim)
        if not self.hidden:
            return [leading]
        # Half of the hidden units fire, so 2 relu(xW) W' is x on average.
        mixing = rng.standard_normal((width, self.hidden)) / np.sqrt(self.hidden)
        return [mixing, 2 * mixing.T @ leading]

    def pseudo_label(self, Z: Matrix, labels: Labels) -> tuple[Indices, Labels]:
        """The source's rows and the confident target rows, and their labels."""
        Zs, Zt = np.split(Z, [len(labels)])
        prototypes = class_means(Zs, labels, int(labels.max()) + 1)
        p = softmax(_by_distance(prototypes, self.scale).scores(Zt))
        confident = np.flatnonzero(p.max(axis=1) > self.threshold)
        kept = np.r_[np.arange(len(labels)), len(labels) + confident]
        return kept, np.r_[labels, p.argmax(axis=1)[confident]]

    def objective(self, Z: Matrix, batch: Batch) -> Loss:
        """Ls + alpha Lg + beta Lt."""
        value, gradient = prediction_loss(Z, batch, self.scale, self.beta)
        if self.kernel == "linear":
            Lg = linear_class_loss(Z, batch)
        else:
            Lg = gaussian_class_loss(Z, batch, self.gamma)
        return Loss(value + self.alpha * Lg.value, gradient + self.alpha * Lg.gradient)

    def extra_floats(self, size: Size) -> int:
        layers = 8 * (self.components + self.dim) * max(self.hidden, self.dim)
        return layers + size.rows * (8 * self.dim + 3 * self.hidden)


def _by_distance(prototypes: Matrix, scale: float) -> LinearScores:
    """-scale |z - prototype|^2, less the row's own squared length, which cancels in a softmax."""
    return LinearScores(2 * scale * prototypes.T, -scale * squared_lengths(prototypes))
