"""Finding the backbone that a name, or a saved model's description, stands for."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from dasuite.data.images.backbone import DEFAULT_BACKBONE, Backbone, PlainPixels, Pretrained
from dasuite.data.pretrained import (
    FROM_HUB,
    content_checksum,
    recall,
    remember,
    require_same_weights,
)
from dasuite.errors import InputError

PROCESSOR = Path("/proc/cpuinfo")
BFLOAT16_FLAGS = {"avx512_bf16", "amx_bf16"}
MAX_SIDE = 1024  # of plain pixels


def choose_backbone(name: str | None, weights: Path | None = None, device: str = "cpu") -> Backbone:
    """Plain pixels for a name such as pixels-32x32x3, and otherwise timm's network of that name.

    A network gets the model hub's weights unless a file of `weights` is given.
    """
    name = (name or DEFAULT_BACKBONE).strip()
    if name.lower().startswith("pixels"):
        return _plain_pixels(name.lower(), weights)
    if weights is None and Path(name).suffix in (".safetensors", ".pth", ".pt", ".bin"):
        raise InputError(
            f"{name} is a file of weights, not a backbone's name; give it with --weights, "
            "and its architecture, such as resnet50, with --backbone"
        )
    name = name.lower().removeprefix("hf-hub:").removeprefix("hf_hub:").removeprefix("timm/")
    if weights and not (weights := Path(weights).expanduser().absolute()).is_file():
        raise InputError(f"--weights: {weights} is not a file; give a .safetensors or .pth file")
    checksum = content_checksum(weights) if weights else FROM_HUB
    precision = fastest_precision(device)
    backbone = recall(Pretrained, name, checksum, precision)
    if backbone is None:
        from dasuite.data.images.network import look_up

        backbone = look_up(name, weights, precision)
        for known_as in {(name, checksum), (backbone.name, backbone.weights)}:
            remember(backbone, *known_as, precision)
    return replace(backbone, device=device)


def backbone_of(
    description: Mapping[str, str], device: str = "cpu", weights: Path | None = None
) -> Backbone:
    """The backbone that `Domain.backbone` describes. Its file of weights may have moved."""
    name, checksum = description.get("name", ""), description.get("weights", "")
    known = None if weights else recall(Pretrained, name, checksum, fastest_precision(device))
    backbone = choose_backbone(name, Path(known.file) if known else weights, device)
    if isinstance(backbone, PlainPixels):
        return backbone
    require_same_weights(backbone, checksum)
    if backbone.transform != description.get("transform"):
        raise InputError(
            f"the model was fitted on images prepared by '{description.get('transform')}', "
            f"and {name} now uses '{backbone.transform}'; fit it again"
        )
    # A model fitted in bfloat16 may use either precision, because `look_up` found that they agree.
    exact = description.get("precision") == "float32"
    return replace(backbone, precision="float32") if exact else backbone


def fastest_precision(device: str) -> str:
    """bfloat16 on a processor that has instructions for it, and otherwise float32."""
    flags = PROCESSOR.read_text().split() if device == "cpu" and PROCESSOR.exists() else []
    return "bfloat16" if BFLOAT16_FLAGS.intersection(flags) else "float32"


def _plain_pixels(name: str, weights: Path | None) -> PlainPixels:
    if weights:
        raise InputError(f"{name} only resizes images and has no weights; leave --weights out")
    shape = re.fullmatch(r"pixels-([1-9]\d{0,3})x([1-9]\d{0,3})x([13])", name)
    if not shape or max(int(shape[1]), int(shape[2])) > MAX_SIDE:
        raise InputError(
            f"images cannot be resized to {name}; give a height and a width of at most "
            f"{MAX_SIDE}, and 1 or 3 channels, as in pixels-32x32x3"
        )
    return PlainPixels(*map(int, shape.groups()))
