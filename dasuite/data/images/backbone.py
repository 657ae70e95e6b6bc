"""Which pretrained network turns images into features, and how, known without loading it."""

from dasuite.fitted import Fitted

DEFAULT_BACKBONE = "dinov2-small"
TIMM_NAMES = {
    "dinov2-small": "vit_small_patch14_dinov2.lvd142m",
    "dinov2-base": "vit_base_patch14_dinov2.lvd142m",
    "resnet50": "resnet50.tv_in1k",
}


class Backbone(Fitted):
    name: str  # the short one if it has one, or else timm's
    file: str  # where its weights are
    weights: str  # their checksum
    resize: int  # each image is resized to a square of this side, and its centre is cropped
    crop: int
    interpolation: str
    mean: tuple[float, ...]  # of each channel, from 0 to 1
    std: tuple[float, ...]
    precision: str = "float32"
    device: str = "cpu"

    @property
    def transform(self) -> str:
        mean, std = (" ".join(f"{x:g}" for x in values) for values in (self.mean, self.std))
        return (
            f"{self.interpolation} resize to {self.resize} x {self.resize}, "
            f"centre crop to {self.crop}, mean {mean}, std {std}"
        )

    @property
    def description(self) -> dict[str, str]:
        """Everything that decides an image's features."""
        return {
            "name": self.name,
            "weights": self.weights,
            "transform": self.transform,
            "precision": self.precision,
        }
