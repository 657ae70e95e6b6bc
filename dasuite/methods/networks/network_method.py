"""The public class for a network that is trained on the source's labels and one more loss.

    minimise Ls + loss(step)

Ls is the cross-entropy of the source's labels. They are smoothed: a share `smoothing` of each is
spread evenly over all the classes.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from msgspec import Meta

from dasuite.methods.conformance import ContractError
from dasuite.methods.contract import Model, Task
from dasuite.methods.networks.base import HIDDEN_UNITS, NetworkBase, Tensor
from dasuite.methods.networks.losses import cross_entropy
from dasuite.models.classifiers import Embedded, LinearScores

if TYPE_CHECKING:
    from dasuite.methods.networks.network import Network
    from dasuite.methods.networks.trainer import Trainer


@dataclass(frozen=True)
class Batch:
    """One domain's rows in a step, and what the network gave for them."""

    inputs: Tensor  # rows x columns, or rows x channels x height x width
    features: Tensor  # rows x hidden
    logits: Tensor  # rows x classes


@dataclass(frozen=True)
class LabelledBatch(Batch):
    labels: Tensor


@dataclass(frozen=True)
class Step:
    """Everything a loss may see. The target's labels have no field here."""

    source: LabelledBatch
    target: Batch
    network: "Network"  # in evaluation mode, so that calling it changes nothing
    parts: Mapping[str, Any]  # the modules that `NetworkMethod.parts` made
    progress: float  # of training, from 0 to 1


class NetworkMethod(NetworkBase):
    """A subclass gives `loss`, and `parts` if that loss has weights of its own."""

    trains_on_target: ClassVar[bool] = True  # If not, `step.target` has no rows.

    hidden: Annotated[int, Meta(ge=1, description="Units in the hidden layer.")] = HIDDEN_UNITS
    batch: Annotated[int, Meta(ge=2, description="Rows from each domain in a step.")] = 64
    dropout: Annotated[
        float, Meta(ge=0, lt=1, description="Share of hidden units dropped in a step.")
    ] = 0.75
    smoothing: Annotated[float, Meta(ge=0, lt=1, description="Label smoothing.")] = 0.1

    @abstractmethod
    def loss(self, step: Step) -> Tensor:
        """The number to add to the source's cross-entropy."""

    def parts(self, task: Task, network: "Network") -> Mapping[str, Any]:
        """PyTorch modules, by name, that are trained along with the network."""
        return {}

    def fit(self, task: Task) -> Iterator[Model]:
        from dasuite.methods.networks.trainer import Trainer

        return self.train(Trainer(self, task, self.hidden, task.classes, self.dropout), task)

    def train(self, trainer: "Trainer", task: Task) -> Iterator[Model]:
        source, target = trainer.inputs(task.labelled), trainer.inputs(task.target)
        labels, network = trainer.tensor(task.labels), trainer.network
        source_batches = trainer.batches(task.labelled, self.batch)
        target_batches = trainer.batches(task.target, self.batch)
        uses_target = self.trains_on_target and len(target) > 0
        trainer.parts.update(self.parts(task, network))

        def whole_loss(progress: float) -> Tensor:
            source_rows = next(source_batches)
            target_rows = next(target_batches) if uses_target else source_rows[:0]
            outputs = trainer.forward(source[source_rows], target[target_rows])
            inputs, features, logits = (each[: self.batch] for each in outputs)
            of_source = LabelledBatch(inputs, features, logits, labels[source_rows])
            of_target = Batch(*(each[self.batch :] for each in outputs))
            Ls = cross_entropy(of_source.logits, of_source.labels, self.smoothing)
            step = Step(of_source, of_target, network, trainer.parts, progress)
            return Ls + _checked(self.loss(step))

        for objective in trainer.train(whole_loss):
            yield current_model(trainer, target, objective)


def current_model(trainer: "Trainer", target: Tensor, objective: float) -> Model:
    embed, classify = trainer.fitted_features(), LinearScores(*trainer.fitted_head())
    labels = classify(trainer.evaluate(target))
    return Model(labels, Embedded(embed, classify), embed, objective=objective)


def _checked(loss: Any) -> Tensor:
    """A loss without a gradient would train nothing, and the source's model would be scored."""
    is_number = isinstance(loss, int | float) or getattr(loss, "shape", None) in [(), (1,)]
    if not is_number:
        raise ContractError("loss(step) did not give one number; return a mean or a sum")
    if not getattr(loss, "requires_grad", False) and loss != 0:
        raise ContractError(
            "loss(step) gave a number with no gradient; compute it in PyTorch from the step's "
            "features or logits, without item() or detach()"
        )
    return loss
