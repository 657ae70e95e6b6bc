"""Conditional domain-adversarial networks (Long, Cao, Wang and Jordan, NeurIPS 2018).

As dann, but the discriminator sees the outer product of a row's features f and its predicted
probabilities g, so that the domains are aligned class by class. Where that has over 4,096 entries,
it sees (f Rf) * (g Rg) / sqrt(1024) instead, for fixed Gaussian matrices R of 1,024 columns. Within
each domain, rows are weighted by 1 + exp(-entropy of g), as in the paper's CDAN+E.

Departure: no gradient flows through those weights, as in TLlib. In the authors' program one does.
"""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dasuite.methods.contract import Task
from dasuite.methods.networks.base import Tensor, Weight
from dasuite.methods.networks.dann import domain_losses, reverse_gradient
from dasuite.methods.networks.losses import certainties
from dasuite.methods.networks.network_method import NetworkMethod, Step

if TYPE_CHECKING:
    from dasuite.methods.networks.network import Network

LARGEST_EXACT_PRODUCT = 4096
RANDOM_COLUMNS = 1024


class CDAN(NetworkMethod):
    """Conditional domain-adversarial network (Long et al. 2018)."""

    tuned = True

    weight: Weight = 2.0

    def parts(self, task: Task, network: "Network") -> dict[str, Any]:
        import torch

        if self.hidden * task.classes <= LARGEST_EXACT_PRODUCT:
            return {"discriminator": network.new_discriminator(self.hidden * task.classes)}
        matrices = [
            torch.tensor(network.rng.standard_normal((rows, RANDOM_COLUMNS)))
            for rows in (self.hidden, task.classes)
        ]
        return {
            "random": torch.nn.ParameterList(matrices).requires_grad_(False),
            "discriminator": network.new_discriminator(RANDOM_COLUMNS),
        }

    def loss(self, step: Step) -> Tensor:
        import torch

        features = torch.cat([step.source.features, step.target.features])
        f = reverse_gradient(features, self.weight, step.progress)
        g = torch.cat([step.source.logits, step.target.logits]).detach().softmax(dim=1)
        losses = domain_losses(step.parts["discriminator"](multilinear_map(f, g, step.parts)))
        by_domain = zip(losses, (step.source, step.target), strict=True)
        return sum((each * certainties(batch.logits)).mean() for each, batch in by_domain) / 2


def multilinear_map(f: Tensor, g: Tensor, parts: Mapping[str, Any]) -> Tensor:
    """What the discriminator sees of each row."""
    if "random" not in parts:
        return (f[:, :, None] * g[:, None, :]).flatten(1)
    Rf, Rg = parts["random"]
    return (f @ Rf) * (g @ Rg) / math.sqrt(RANDOM_COLUMNS)
