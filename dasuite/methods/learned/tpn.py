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
from functools import partial
from itertools import combinations
from typing import Annotated, Any, Literal, NamedTuple

import autograd.numpy as anp
import numpy as np
from autograd import grad
from autograd.tracer import getval
from msgspec import Meta

from dasuite.arrays import Indices, Labels, Matrix
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.methods.embedding import components, embedded_model, undirected
from dasuite.methods.parameters import Dim, Iterations
from dasuite.models.training import train
from dasuite.numerics.adam import Adam
from dasuite.numerics.rows import class_averager, class_means
from dasuite.numerics.spectra import Components

Traced = Any  # an array, or autograd's stand-in for one


class Batch(NamedTuple):
    """The source's rows, then the target rows that have a pseudo-label."""

    rows: Matrix
    labels: Labels
    source_rows: int

    def averagers(self) -> tuple[Matrix, Matrix, Matrix]:
        """The matrices that take embeddings to source, target and pooled prototypes."""
        classes = int(self.labels.max()) + 1
        in_source = np.arange(len(self.labels)) < self.source_rows
        source = class_averager(np.where(in_source, self.labels, -1), classes)
        target = class_averager(np.where(in_source, -1, self.labels), classes)
        target = np.where(target.any(axis=0), target, source)  # no row: the source's prototype
        return source.T, target.T, class_averager(self.labels, classes).T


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

    def fit(self, task: Task) -> Iterator[Model]:
        joint = components(task, self.components, *undirected(task), parameter="components")
        rows = joint.project(np.vstack([task.labelled, task.target]))
        layers = self.initial_layers(rows.shape[1], task.rng())
        optimiser = Adam(self.rate)
        embedded = embed(layers, rows)
        kept, labels = self.pseudo_label(embedded, task.labels)
        for _ in range(self.epochs):
            batch = Batch(rows[kept], labels, len(task.labels))
            layers = optimiser.step(layers, grad(self.objective)(layers, batch))
            embedded = embed(layers, rows)
            kept, labels = self.pseudo_label(embedded, task.labels)
            pooled = class_means(embedded[kept], labels, task.classes)
            source, target = np.split(embedded, [len(task.labels)])
            classify = train("nn", pooled, np.arange(task.classes))
            yield embedded_model(classify, source, target, partial(_embed_new, layers, joint))

    def initial_layers(self, width: int, rng: np.random.Generator) -> list[Matrix]:
        """Weights with which f starts as the leading components, or close to them."""
        leading = np.eye(width, self.dim)
        if not self.hidden:
            return [leading]
        # Half of the hidden units fire, so 2 relu(xW) W' is x on average.
        mixing = rng.standard_normal((width, self.hidden)) / np.sqrt(self.hidden)
        return [mixing, 2 * mixing.T @ leading]

    def pseudo_label(self, embedded: Matrix, labels: Labels) -> tuple[Indices, Labels]:
        """The source's rows and the confident target rows, and their labels."""
        source, target = np.split(embedded, [len(labels)])
        prototypes = class_means(source, labels, int(labels.max()) + 1)
        probabilities = np.exp(self.log_probabilities(target, prototypes))
        confident = np.flatnonzero(probabilities.max(axis=1) > self.threshold)
        kept = np.r_[np.arange(len(labels)), len(labels) + confident]
        return kept, np.r_[labels, probabilities[confident].argmax(axis=1)]

    def objective(self, layers: list[Traced], batch: Batch) -> Traced:
        source_loss, class_loss, row_loss = self.losses(layers, batch)
        return source_loss + self.alpha * class_loss + self.beta * row_loss

    def losses(self, layers: list[Traced], batch: Batch) -> tuple[Traced, Traced, Traced]:
        """Ls, Lg and Lt."""
        embedded, averagers = embed(layers, batch.rows), batch.averagers()
        prototypes = [anp.dot(averager, embedded) for averager in averagers]
        logs = [self.log_probabilities(embedded, each) for each in prototypes]
        source_loss = -anp.sum(logs[0] * (averagers[0].T > 0)) / batch.source_rows
        if self.kernel == "linear":
            distances = sum(anp.sum((p - q) ** 2) for p, q in combinations(prototypes, 2))
        else:
            distances = self._gaussian_distances(embedded, batch.labels, averagers)
        pairs = combinations([(anp.exp(log), log) for log in logs], 2)
        divergence = sum(anp.sum((p - q) * (log_p - log_q)) for (p, log_p), (q, log_q) in pairs) / 2
        return source_loss, distances / len(averagers[0]), divergence / len(batch.rows)

    def log_probabilities(self, embedded: Traced, prototypes: Traced) -> Traced:
        # A row's own squared length is the same for every class, and cancels.
        logits = self.scale * (2 * anp.dot(embedded, prototypes.T) - anp.sum(prototypes**2, axis=1))
        logits = logits - getval(logits).max(axis=1, keepdims=True)
        return logits - anp.log(anp.sum(anp.exp(logits), axis=1, keepdims=True))

    def _gaussian_distances(
        self, embedded: Traced, labels: Labels, averagers: tuple[Matrix, ...]
    ) -> Traced:
        total = 0.0
        for label in range(len(averagers[0])):
            members = np.flatnonzero(labels == label)
            rows = embedded[members]
            lengths = anp.sum(rows**2, axis=1)
            gram = anp.exp(self.gamma * (2 * anp.dot(rows, rows.T) - lengths - lengths[:, None]))
            gaps = np.array([(p - q)[label, members] for p, q in combinations(averagers, 2)])
            total = total + anp.sum(anp.dot(gaps, gram) * gaps)
        return total

    def extra_floats(self, size: Size) -> int:
        grams = 8 * size.rows**2 // size.classes if self.kernel == "gaussian" else 0
        layers = 8 * (self.components + self.dim) * max(self.hidden, self.dim)
        return grams + layers + 8 * size.rows * (self.dim + self.hidden + 6 * size.classes)


def embed(layers: list[Traced], rows: Matrix) -> Traced:
    """f: linear maps with ReLU between them, then unit length."""
    output = anp.dot(rows, layers[0])
    for layer in layers[1:]:
        output = anp.dot(anp.maximum(output, 0), layer)
    return output * (anp.sum(output * output, axis=1, keepdims=True) + 1e-100) ** -0.5


def _embed_new(layers: list[Matrix], joint: Components, rows: Matrix) -> Traced:
    return embed(layers, joint.project(rows))
