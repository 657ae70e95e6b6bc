"""Domain-adversarial neural networks (Ganin et al., JMLR 2016).

    the discriminator D minimises Ld;  the network minimises Ls - w Ld

Ld is the cross-entropy with which D tells source rows from target rows by their features. At
progress p of training, from 0 to 1, w = weight (2 / (1 + exp(-10 p)) - 1). One backward pass serves
both, because the gradient from D is reversed and multiplied by w on its way into the network.
"""

import math
from typing import TYPE_CHECKING, Any

from dasuite.methods.contract import Task
from dasuite.methods.networks.base import Tensor, Weight
from dasuite.methods.networks.network_method import NetworkMethod, Step

if TYPE_CHECKING:
    from dasuite.methods.networks.network import Network


class DANN(NetworkMethod):
    """Domain-adversarial neural network (Ganin et al. 2016)."""

    tuned = True

    weight: Weight = 2.0

    def parts(self, task: Task, network: "Network") -> dict[str, Any]:
        return {"discriminator": network.new_discriminator(self.hidden)}

    def loss(self, step: Step) -> Tensor:
        import torch

        features = torch.cat([step.source.features, step.target.features])
        scores = step.parts["discriminator"](reverse_gradient(features, self.weight, step.progress))
        return domain_losses(scores).mean()


def reverse_gradient(features: Tensor, weight: float, progress: float) -> Tensor:
    """The same values, through which a gradient passes back multiplied by -w."""
    w = weight * (2 / (1 + math.exp(-10 * progress)) - 1)
    return features.detach() - w * (features - features.detach())


def domain_losses(scores: Tensor) -> Tensor:
    """The cross-entropies, 2 x rows, of the source's rows and of the target's.

    `scores` are the log-odds of being from the source, first for its rows and then the target's.
    """
    margins = scores.reshape(2, -1) * scores.new_tensor([[1], [-1]])
    return (-margins).logaddexp(margins.new_zeros(1))
