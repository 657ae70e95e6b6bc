"""From a user's word, or a saved model's description, to a backbone."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from dasuite.arrays import fingerprint
from dasuite.data.download import cache_folder
from dasuite.data.images.backbone import DEFAULT_BACKBONE, Backbone
from dasuite.data.images.listing import content_checksum
from dasuite.errors import InputError
from dasuite.files import replacing

PROCESSOR = Path("/proc/cpuinfo")
BFLOAT16_FLAGS = {"avx512_bf16", "amx_bf16"}
HUB = ""  # stands for the checksum of whichever weights the model hub has


def choose_backbone(name: str | None, weights: Path | None = None, device: str = "cpu") -> Backbone:
    """The network that timm calls `name`, with the hub's weights unless a file of them is given."""
    name = (name or DEFAULT_BACKBONE).strip()
    if weights is None and Path(name).suffix in (".safetensors", ".pth", ".pt", ".bin"):
        raise InputError(
            f"{name} is a file of weights, not a backbone's name; give it with --weights, "
            "and its architecture, such as resnet50, with --backbone"
        )
    name = name.lower().removeprefix("hf-hub:").removeprefix("hf_hub:").removeprefix("timm/")
    if weights and not (weights := Path(weights).expanduser().absolute()).is_file():
        raise InputError(f"--weights: {weights} is not a file; give a .safetensors or .pth file")
    checksum = content_checksum(weights) if weights else HUB
    backbone = _recalled(name, checksum, device)
    if backbone is None:
        from dasuite.data.images.network import look_up

        backbone = look_up(name, weights, fastest_precision(device))
        for known_as in {(name, checksum), (backbone.name, backbone.weights)}:
            with replacing(_note(*known_as, device)) as stream:
                stream.write(msgspec.json.encode(backbone))
    return replace(backbone, device=device)


def backbone_of(
    description: Mapping[str, str], device: str = "cpu", weights: Path | None = None
) -> Backbone:
    """The backbone behind `Domain.backbone`. It has the same weights, wherever they now are."""
    name, checksum = description.get("name", ""), description.get("weights", "")
    if weights is None and (recalled := _recalled(name, checksum, device)):
        weights = Path(recalled.file)
    backbone = choose_backbone(name, weights, device)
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
    # A model fitted in bfloat16 gets float32 where that is faster; the two were seen to agree.
    exact = description.get("precision") == "float32"
    return replace(backbone, precision="float32") if exact else backbone


def fastest_precision(device: str) -> str:
    """bfloat16 on a processor that has instructions for it, and otherwise float32."""
    flags = PROCESSOR.read_text().split() if device == "cpu" and PROCESSOR.exists() else []
    return "bfloat16" if BFLOAT16_FLAGS.intersection(flags) else "float32"


def _note(name: str, checksum: str, device: str) -> Path:
    """What timm said of a backbone is noted, because importing it to ask again takes seconds."""
    key = fingerprint(name, checksum, fastest_precision(device))
    return cache_folder() / "backbones" / f"{key}.json"


def _recalled(name: str, checksum: str, device: str) -> Backbone | None:
    with suppress(OSError, msgspec.DecodeError):
        backbone = msgspec.json.decode(_note(name, checksum, device).read_bytes(), type=Backbone)
        if content_checksum(Path(backbone.file)) == backbone.weights:
            return backbone
    return None
