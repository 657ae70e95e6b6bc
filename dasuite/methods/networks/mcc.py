"""Minimum class confusion (Jin, Wang, Long and Wang, ECCV 2020).

    minimise Ls + weight Lc

Y (rows x classes) is the softmax of a target batch's logits over `temperature`. The diagonal W
weighs each row by 1 + exp(-its entropy). The confusion between classes is Y'WY, with each row
scaled to sum to 1, and Lc is the sum off its diagonal divided by the number of classes.
"""

from typing import Annotated

from msgspec import Meta

from dasuite.methods.networks.base import Tensor, Weight
from dasuite.methods.networks.losses import certainties
from dasuite.methods.networks.network_method import NetworkMethod, Step

LEAST_TOTAL = 1e-12  # keeps the loss finite if a class gets no probability in a batch


class MCC(NetworkMethod):
    """Minimum class confusion (Jin et al. 2020)."""

    tuned = True

    weight: Weight = 2.0
    temperature: Annotated[float, Meta(gt=0, description="Softens the predictions.")] = 2.5

    def loss(self, step: Step) -> Tensor:
        return self.weight * self.class_confusion(step.target.logits)

    def class_confusion(self, target_logits: Tensor) -> Tensor:
        logits = target_logits / self.temperature
        Y = logits.softmax(dim=1)
        confusion = Y.T @ (certainties(logits)[:, None] * Y)
        return 1 - (confusion.diagonal() / confusion.sum(dim=1).clamp(min=LEAST_TOTAL)).mean()
