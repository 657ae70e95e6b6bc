"""Balanced Distribution Adaptation (Wang, Chen, Hao, Feng and Shen, ICDM 2017).

`jda` with M = (1 - mu) M_marginal + mu sum_c M_c.

Departure: the paper chose mu for each task by target accuracy. The default here is the neutral
0.5, which is `jda`; to choose mu without target labels, make it a grid with a selection rule.
"""

from typing import Annotated

from msgspec import Meta

from dasuite.methods.matching.jda import JDA


class BDA(JDA):
    """Balanced Distribution Adaptation (Wang et al. 2017)."""

    mu: Annotated[
        float,
        Meta(ge=0, le=1, description="Weight of each class's MMD; the marginal MMD has the rest."),
    ] = 0.5

    @property
    def class_weight(self) -> float:
        return self.mu
