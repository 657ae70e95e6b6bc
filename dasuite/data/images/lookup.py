"""Finding the backbone that a name, or a saved model's description, stands for."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from dasuite.arrays import fingerprint
from dasuite.data.download import cache_folder
from dasuite.data.images.backbone import DEFAULT_BACKBONE, Backbone, PlainPixels, Pretrained
from dasuite.data.images.listing import content_checksum
from dasuite.errors import InputError
from dasuite.files import replacing

PROCESSOR = Path("/proc/cpuinfo")
BFLOAT16_FLAGS = {"avx512_bf16", "amx_bf16"}
FROM_HUB = ""  # takes the place of a checksum when the weights are the model hub's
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
    backbone = _cached(name, checksum, device)
    if backbone is None:
        from dasuite.data.images.network import look_up

        backbone = look_up(name, weights, fastest_precision(device))
        for known_as in {(name, checksum), (backbone.name, backbone.weights)}:
            with replacing(_cache_file(*known_as, device)) as stream:
                stream.write(msgspec.json.encode(backbone))
    return replace(backbone, device=device)


def backbone_of(
    description: Mapping[str, str], device: str = "cpu", weights: Path | None = None
) -> Backbone:
    """The backbone that `Domain.backbone` describes. Its file of weights may have moved."""
    name, checksum = description.get("name", ""), description.get("weights", "")
    if weights is None and (cached := _cached(name, checksum, device)):
        weights = Path(cached.file)
    backbone = choose_backbone(name, weights, device)
    if isinstance(backbone, PlainPixels):
        return backbone
    if backbone.weights != checksum:
        raise InputError(
            f"the model was fitted with other weights of {name} than those in {backbone.file}; "
            "give the file that it was fitted with as --weights, or fit it again"
        )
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


def _cache_file(name: str, checksum: str, device: str) -> Path:
    """Where timm's description of a backbone is kept, because importing timm takes seconds."""
    key = fingerprint(name, checksum, fastest_precision(device))
    return cache_folder() / "backbones" / f"{key}.json"


def _cached(name: str, checksum: str, device: str) -> Pretrained | None:
    """The backbone as it was last looked up, unless its weights have changed since."""
    with suppress(OSError, msgspec.DecodeError):
        stored = _cache_file(name, checksum, device).read_bytes()
        backbone = msgspec.json.decode(stored, type=Pretrained)
        if content_checksum(Path(backbone.file)) == backbone.weights:
            return backbone
    return None
