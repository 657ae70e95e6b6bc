"""A network trained on the source alone: the baseline for dann, cdan, mcc and shot.

    minimise Ls, the cross-entropy of the source's labels

The labels are smoothed: a share `smoothing` of each is spread evenly over all the classes.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, NamedTuple

from msgspec import Meta

from dasuite.methods.contract import Model, Needs, Task
from dasuite.methods.networks.network_method import HIDDEN_UNITS, NetworkMethod, Tensor
from dasuite.models.classifiers import Embedded, LinearScores

if TYPE_CHECKING:
    from dasuite.methods.networks.trainer import Trainer


class Outputs(NamedTuple):
    """What the network gives for one step's source rows, followed by as many target rows."""

    features: Tensor  # rows x hidden
    logits: Tensor  # rows x classes
    progress: float  # of training, from 0 to 1


AdaptationLoss = Callable[[Outputs], Tensor]


class MLP(NetworkMethod):
    """A neural network on the source alone; the baseline for dann, cdan, mcc and shot."""

    hidden: Annotated[int, Meta(ge=1, description="Units in the hidden layer.")] = HIDDEN_UNITS
    batch: Annotated[int, Meta(ge=2, description="Rows from each domain in a step.")] = 64
    dropout: Annotated[
        float, Meta(ge=0, lt=1, description="Share of hidden units dropped in a step.")
    ] = 0.75
    smoothing: Annotated[float, Meta(ge=0, lt=1, description="Label smoothing.")] = 0.1

    @property
    def needs(self) -> Needs:
        """Every subclass adapts, and so requires the target."""
        return replace(super().needs, target="optional" if type(self) is MLP else "required")

    def adaptation_loss(self, trainer: "Trainer", classes: int) -> AdaptationLoss | None:
        """What a subclass adds to Ls. Without it, no target row takes part in training."""
        return None

    def fit(self, task: Task) -> Iterator[Model]:
        from dasuite.methods.networks.trainer import Trainer

        return self.train(Trainer(self, task, self.hidden, task.classes, self.dropout), task)

    def train(self, trainer: "Trainer", task: Task) -> Iterator[Model]:
        source, target = trainer.inputs(task.labelled), trainer.inputs(task.target)
        labels = trainer.tensor(task.labels)
        source_batches = trainer.batches(task.labelled, self.batch)
        target_batches = trainer.batches(task.target, self.batch)
        adaptation_loss = self.adaptation_loss(trainer, task.classes)

        def loss(progress: float) -> Tensor:
            rows = next(source_batches)
            of_target = [target[next(target_batches)]] if adaptation_loss else []
            features = trainer.features(source[rows], *of_target)
            logits = trainer.head(features)
            Ls = cross_entropy(logits[: self.batch], labels[rows], self.smoothing)
            return (
                Ls + adaptation_loss(Outputs(features, logits, progress)) if adaptation_loss else Ls
            )

        for objective in trainer.train(loss):
            yield current_model(trainer, target, objective)


def current_model(trainer: "Trainer", target: Tensor, objective: float) -> Model:
    embed, classify = trainer.fitted_features(), LinearScores(*trainer.fitted_head())
    labels = classify(trainer.evaluate(target))
    return Model(labels, Embedded(embed, classify), embed, objective=objective)


def cross_entropy(logits: Tensor, labels: Tensor, smoothing: float = 0.0) -> Tensor:
    log_p = logits.log_softmax(dim=1)
    return -(1 - smoothing) * log_p.gather(1, labels[:, None]).mean() - smoothing * log_p.mean()


def entropies(logits: Tensor) -> Tensor:
    """The entropy of each row's softmax."""
    return -(logits.softmax(dim=1) * logits.log_softmax(dim=1)).sum(dim=1)


def certainties(logits: Tensor) -> Tensor:
    """Weights of 1 + exp(-entropy), scaled to a mean of 1. No gradient flows through them."""
    weights = 1 + (-entropies(logits.detach())).exp()
    return weights / weights.mean()
