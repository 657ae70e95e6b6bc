"""What every method that trains a network declares. None of this needs PyTorch."""

from importlib import import_module
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta

from dasuite.errors import InputError, describe
from dasuite.methods.contract import Method, Needs, Size
from dasuite.methods.parameters import Iterations

Tensor: TypeAlias = Any  # PyTorch's, which may not be installed
Steps = Annotated[int, Meta(ge=1, le=100_000, description="Adam steps in an epoch.")]
Weight = Annotated[float, Meta(ge=0, description="Weight of the adaptation loss.")]

HIDDEN_UNITS = 256
CNN_GROWTH = 12  # how many times more memory a pixel takes than a feature
DISCRIMINATOR_FLOATS = 8192  # for each hidden unit, in cdan's, which is the widest


class NetworkBase(Method):
    """A method that trains a network, on features or on pixels."""

    step = "epoch"

    network: Annotated[
        Literal["dense", "cnn"], Meta(description="dense takes features, and cnn takes pixels.")
    ] = "dense"
    augment: Annotated[
        bool, Meta(description="Rotate, scale and shift the cnn's training images at random.")
    ] = True
    epochs: Iterations = 10
    steps: Steps = 60
    rate: Annotated[float, Meta(gt=0, description="Adam's step size.")] = 0.003

    @property
    def needs(self) -> Needs:
        return Needs(pixels=self.network == "cnn")

    @property
    def inactive(self) -> set[str]:
        return set() if self.network == "cnn" else {"augment"}

    @property
    def traits(self) -> tuple[str, ...]:
        if self.network == "dense":
            return ()
        return ("augmented" if self.augment else "not augmented",)

    def extra_floats(self, size: Size) -> int:
        """The weights, a batch's activations, and every row's features."""
        hidden = max(getattr(self, "hidden", 0), HIDDEN_UNITS)
        batch = getattr(self, "batch", 10 * size.classes)  # tpn takes ten images of each class.
        inputs = size.width * (CNN_GROWTH if self.network == "cnn" else 1)
        return hidden * (6 * inputs + DISCRIMINATOR_FLOATS + 4 * size.rows) + 10 * batch * inputs

    def check_device(self, device: str) -> None:
        """Raise `InputError` unless PyTorch can train there. It is called before any run."""
        try:
            trainer = import_module("dasuite.methods.networks.trainer")
        except ImportError as error:
            raise InputError(
                f"training a network needs PyTorch ({describe(error)}); install dasuite with its "
                "extra, as in pip install '.[networks]'"
            ) from None
        trainer.require_usable(device)
