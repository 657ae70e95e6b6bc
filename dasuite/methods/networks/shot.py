"""Source hypothesis transfer (Liang, Hu and Feng, ICML 2020).

The network is first trained as mlp. Then its head is frozen, and for as many epochs again the other
layers are trained on the target alone:

    minimise mean H(p) - H(mean p) + weight Lp

H is the entropy and p a row's predicted probabilities, so each prediction becomes certain while the
batch's stay diverse. Lp is the cross-entropy of pseudo-labels, which are renewed each epoch from
the nearest class centroid of the target's features. The adaptation sees no source row.

Departures: the head has no weight normalisation, the features come after a ReLU, and no constant
feature is added to them before the cosines are taken.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix
from dasuite.methods.contract import Model, Task
from dasuite.methods.networks.base import Tensor
from dasuite.methods.networks.losses import cross_entropy, entropies
from dasuite.methods.networks.mlp import MLP
from dasuite.methods.networks.network_method import current_model
from dasuite.models.classifiers import LinearScores
from dasuite.numerics.rows import one_hot, softmax, unit_rows

if TYPE_CHECKING:
    from dasuite.methods.networks.trainer import Trainer


class SHOT(MLP):
    """Source hypothesis transfer, for source-free adaptation (Liang et al. 2020)."""

    tuned = True

    weight: Annotated[float, Meta(ge=0, description="Weight of the pseudo-labels' loss.")] = 0.3

    @property
    def traits(self) -> tuple[str, ...]:
        return ("source-free", *super().traits)

    def train(self, trainer: "Trainer", task: Task) -> Iterator[Model]:
        yield from super().train(trainer, task)
        yield from self.adapt(trainer, task.target)

    def adapt(self, trainer: "Trainer", target_rows: Matrix) -> Iterator[Model]:
        trainer.network.head.requires_grad_(False)
        head = LinearScores(*trainer.fitted_head())
        target, batches = trainer.inputs(target_rows), trainer.batches(target_rows, self.batch)

        def pseudo_labels() -> Tensor:
            features = trainer.evaluate(target)
            return trainer.tensor(centroid_labels(features, softmax(head.scores(features))))

        def loss(progress: float) -> Tensor:
            rows = next(batches)
            logits = trainer.forward(target[rows]).logits
            return information_loss(logits) + self.weight * cross_entropy(logits, labels[rows])

        labels = pseudo_labels()
        for objective in trainer.train(loss):
            yield current_model(trainer, target, objective)
            labels = pseudo_labels()


def information_loss(logits: Tensor) -> Tensor:
    """mean H(p) - H(mean p), which is minus the mutual information of rows and predictions."""
    log_total_p = logits.log_softmax(dim=1).logsumexp(dim=0, keepdim=True)
    return entropies(logits).mean() - entropies(log_total_p).mean()


def centroid_labels(features: Matrix, probabilities: Matrix) -> Labels:
    """Each row's nearest centroid by cosine.

    The centroids are weighted by `probabilities` at first, and then by the labels that this gives.
    """
    features, members = unit_rows(features), probabilities
    for _ in range(2):
        cosines = features @ unit_rows(members.T @ features).T
        labels: Labels = np.where(members.any(axis=0), cosines, -np.inf).argmax(axis=1)
        members = one_hot(labels, probabilities.shape[1])
    return labels
