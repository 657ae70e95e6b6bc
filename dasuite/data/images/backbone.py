"""A backbone turns an image into a row. These describe one without loading any network."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

from dasuite.errors import InputError

DEFAULT_BACKBONE = "dinov2-small"
TIMM_NAMES = {
    "dinov2-small": "vit_small_patch14_dinov2.lvd142m",
    "dinov2-base": "vit_base_patch14_dinov2.lvd142m",
    "resnet50": "resnet50.tv_in1k",
}


@dataclass(frozen=True)
class Pretrained:
    """A network from timm, and how images are prepared for it."""

    name: str  # a key of TIMM_NAMES, or else timm's own name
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


@dataclass(frozen=True)
class PlainPixels:
    """No network: a row is the resized image, line by line, with values from 0 to 1."""

    height: int
    width: int
    channels: int  # 1 for grey, or 3 for red, green and blue

    @property
    def description(self) -> dict[str, str]:
        return {
            "name": f"pixels-{self.height}x{self.width}x{self.channels}",
            "transform": f"bicubic resize to {self.height} x {self.width}",
        }


Backbone: TypeAlias = Pretrained | PlainPixels


def require_one_backbone(backbones: Mapping[str, Mapping[str, str]]) -> None:
    """Refuse features from different backbones, since their columns do not correspond.

    `backbones` maps each domain's name to its `Domain.backbone`, which is empty if it is unknown.
    The precision may differ, as it changes the features too little to matter.
    """
    known = [name for name, backbone in backbones.items() if backbone]
    for first, second in combinations(known, 2):
        for key in ("name", "weights", "transform"):
            ours, theirs = backbones[first].get(key), backbones[second].get(key)
            if ours != theirs:
                raise InputError(
                    f"the features of {first} and {second} come from different backbones "
                    f"({key} {ours} and {theirs}); extract both with one"
                )
