"""Transferrable Prototypical Networks (Pan, Yao, Li, Wang, Ngo and Mei, CVPR 2019).

    minimise Ls + alpha Lg + beta Lt over the embedding f

A prototype is a class's mean embedding, and p(c|x) the softmax of minus the squared distances to
the prototypes. Each epoch labels the target rows whose best probability exceeds the threshold, and
forms source, target and pooled prototypes. Ls is the source's cross-entropy, Lg the RKHS distance
between a class's three prototypes, and Lt the symmetrised KL divergence between the three p.

With network=cnn, f is a convolutional network that is trained on batches of images, as in the
paper. With network=dense, f is a small network on principal components, an epoch is one full-batch
Adam step, and PyTorch is not needed. Either way, f's outputs have unit length and squared distances
are multiplied by `scale`, which departs from the paper.
"""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from dasuite.arrays import Indices, Labels, Matrix
from dasuite.fitted import Chain
from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import components, embedded_model
from dasuite.methods.learned.tpn_losses import (
    POOLED,
    Batch,
    Loss,
    gaussian_class_loss,
    linear_class_loss,
    prediction_loss,
)
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.networks.base import HIDDEN_UNITS, NetworkBase, Steps, Tensor
from dasuite.methods.parameters import Dim, Iterations
from dasuite.models.classifiers import LinearScores
from dasuite.models.maps import Linear, UnitRows
from dasuite.models.networks import UnitNetwork
from dasuite.numerics.adam import Adam
from dasuite.numerics.rows import class_means, softmax, squared_lengths, unit_rows

# Training on its own pseudo-labels makes p(c|x) far too confident, so a model reports it softened.
SOFTENING = 0.3
IMAGES_PER_CLASS = 10  # in each of the cnn's batches, which has as many target images in all
SOURCE_ONLY_SHARE = 0.25  # of the cnn's steps, since its first pseudo-labels would be random


class TPN(NetworkBase):
    """Transferrable Prototypical Networks (Pan et al. 2019)."""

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
    epochs: Iterations = 40
    steps: Steps = 15

    @property
    def inactive(self) -> set[str]:
        unused = {"components", "hidden"} if self.network == "cnn" else {"augment", "steps"}
        if not self.alpha:
            return unused | {"kernel", "gamma"}
        return unused | {"gamma"} if self.kernel == "linear" else unused

    def check_device(self, device: str) -> None:
        if self.network == "cnn":
            super().check_device(device)

    def fit(self, task: Task) -> Iterator[Model]:
        return self.fit_cnn(task) if self.network == "cnn" else self.fit_dense(task)

    def fit_cnn(self, task: Task) -> Iterator[Model]:
        from dasuite.methods.networks.trainer import Trainer

        trainer = Trainer(self, task, HIDDEN_UNITS, self.dim)
        source, target = trainer.inputs(task.labelled), trainer.inputs(task.target)
        members = [np.flatnonzero(task.labels == label) for label in range(task.classes)]
        class_batches = [trainer.batches(task.labelled[each], IMAGES_PER_CLASS) for each in members]
        source_labels = np.repeat(np.arange(task.classes), IMAGES_PER_CLASS)
        target_batches = trainer.batches(task.target, len(source_labels))

        def loss(progress: float) -> Tensor:
            rows = [each[next(drawn)] for each, drawn in zip(members, class_batches, strict=True)]
            images = [source[np.concatenate(rows)]]
            if progress >= SOURCE_ONLY_SHARE:
                images.append(target[next(target_batches)])
            outputs = trainer.forward(*images).logits
            return trainer.numpy_loss(batch_loss, outputs / outputs.norm(dim=1, keepdim=True))

        def batch_loss(Z: Matrix) -> Loss:
            kept, labels = self.pseudo_label(Z, source_labels)
            value, by_kept = self.objective(Z[kept], Batch(labels, len(source_labels)))
            gradient = np.zeros_like(Z)
            gradient[kept] = by_kept
            return Loss(value, gradient)

        for objective in trainer.train(loss):
            head, ns = Linear(*trainer.fitted_head()), len(source)
            Z = unit_rows(head(np.vstack([trainer.evaluate(source), trainer.evaluate(target)])))
            kept, labels = self.pseudo_label(Z, task.labels)
            classifier = self.pooled_classifier(Z[kept], Batch(labels, ns))
            embed = Chain((trainer.fitted_features(), head, UnitRows()))
            yield embedded_model(classifier, Z[:ns], Z[ns:], embed, objective=objective)

    @keeping_lengths
    def fit_dense(self, task: Task) -> Iterator[Model]:
        reduce = components(
            task, self.components, task.labelled, task.target, parameter="components"
        )
        X, ns = np.vstack([reduce(task.labelled), reduce(task.target)]), len(task.labels)
        layers = self.initial_layers(X.shape[1], task.rng())
        optimisers = [Adam(self.rate) for _ in layers]
        for epoch in range(self.epochs + 1):
            f = UnitNetwork(tuple(layers))
            Z = f(X)
            kept, labels = self.pseudo_label(Z, task.labels)
            batch, Z_kept = Batch(labels, ns), Z[kept]
            loss = self.objective(Z_kept, batch)
            if epoch:
                classifier, embed = self.pooled_classifier(Z_kept, batch), Chain((reduce, f))
                yield embedded_model(classifier, Z[:ns], Z[ns:], embed, objective=loss.value)
            layers = list(map(Adam.step, optimisers, layers, f.gradients(X[kept], loss.gradient)))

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

    def pooled_classifier(self, Z: Matrix, batch: Batch) -> LinearScores:
        """The pooled prototypes label new rows."""
        return _by_distance(batch.prototypes(Z)[POOLED], SOFTENING * self.scale)


def _by_distance(prototypes: Matrix, scale: float) -> LinearScores:
    """-scale |z - prototype|^2, less the row's own squared length, which cancels in a softmax."""
    return LinearScores(2 * scale * prototypes.T, -scale * squared_lengths(prototypes))
