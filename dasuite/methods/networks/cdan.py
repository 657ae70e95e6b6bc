"""Conditional domain-adversarial networks (Long, Cao, Wang and Jordan, NeurIPS 2018).

As dann, but the discriminator sees the outer product of a row's features f and its predicted
probabilities g, so that the domains are aligned class by class. Where that has over 4,096 entries,
it sees (f Rf) * (g Rg) / sqrt(1024) instead, for fixed Gaussian matrices R of 1,024 columns. Within
each domain, rows are weighted by 1 + exp(-entropy of g), as in the paper's CDAN+E.

Departure: no gradient flows through those weights, as in TLlib. In the authors' program one does.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from dasuite.methods.networks.dann import domain_losses, reverse_gradient
from dasuite.methods.networks.mlp import MLP, AdaptationLoss, Outputs, certainties
from dasuite.methods.networks.network_method import Tensor, Weight

if TYPE_CHECKING:
    from dasuite.methods.networks.trainer import Trainer

LARGEST_EXACT_PRODUCT = 4096
RANDOM_COLUMNS = 1024


class CDAN(MLP):
    """Conditional domain-adversarial network (Long et al. 2018)."""

    weight: Weight = 2.0

    def adaptation_loss(self, trainer: "Trainer", classes: int) -> AdaptationLoss:
        product, width = multilinear_map(trainer, self.hidden, classes)
        discriminator = trainer.add_discriminator(width, self.hidden)

        def loss(outputs: Outputs) -> Tensor:
            f = reverse_gradient(outputs.features, self.weight, outputs.progress)
            g = outputs.logits.detach().softmax(dim=1)
            losses = domain_losses(discriminator(product(f, g)))
            by_domain = zip(losses, outputs.logits.chunk(2), strict=True)
            return sum((each * certainties(logits)).mean() for each, logits in by_domain) / 2

        return loss


def multilinear_map(
    trainer: "Trainer", hidden: int, classes: int
) -> tuple[Callable[[Tensor, Tensor], Tensor], int]:
    """The function of f and g that the discriminator sees, and the width of its result."""
    if hidden * classes <= LARGEST_EXACT_PRODUCT:
        return lambda f, g: (f[:, :, None] * g[:, None, :]).flatten(1), hidden * classes
    Rf = trainer.tensor(trainer.rng.standard_normal((hidden, RANDOM_COLUMNS)))
    Rg = trainer.tensor(trainer.rng.standard_normal((classes, RANDOM_COLUMNS)))
    return lambda f, g: (f @ Rf) * (g @ Rg) / math.sqrt(RANDOM_COLUMNS), RANDOM_COLUMNS
