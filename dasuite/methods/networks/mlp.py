"""A network trained on the source alone: the baseline for dann, cdan, mcc and shot.

    minimise Ls, the cross-entropy of the source's labels

The labels are smoothed: a share `smoothing` of each is spread evenly over all the classes.
"""

from dataclasses import replace

from dasuite.methods.contract import Needs
from dasuite.methods.networks.network_method import NetworkMethod, Step


class MLP(NetworkMethod):
    """A neural network on the source alone; the baseline for dann, cdan, mcc and shot."""

    tuned = True
    trains_on_target = False

    @property
    def needs(self) -> Needs:
        """A subclass adapts afterwards, and so requires the target."""
        return replace(super().needs, target="optional" if type(self) is MLP else "required")

    def loss(self, step: Step) -> float:
        return 0.0
