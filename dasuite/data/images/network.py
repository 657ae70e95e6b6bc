"""Running a backbone. This is the only module that imports PyTorch and timm."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from dasuite.arrays import AnyArray, Matrix
from dasuite.data.download import is_offline
from dasuite.data.images.backbone import TIMM_NAMES, Backbone
from dasuite.data.images.listing import content_checksum
from dasuite.errors import InputError, describe

try:
    import huggingface_hub as hub  # type: ignore[import-not-found, unused-ignore]
    import timm  # type: ignore[import-not-found, unused-ignore]
    import torch  # type: ignore[import-not-found, unused-ignore]
except ImportError as error:
    raise InputError(
        f"images need PyTorch and timm ({describe(error)}); install them with "
        "pip install 'dasuite[images]'"
    ) from None

MAX_BATCHES_AT_ONCE = 16  # bounds the memory; any further cores are shared out among them
CROP_FRACTION = 224 / 256
DINOV2_CROP = 224  # its own 518 takes seven times the arithmetic


def look_up(name: str, weights: Path | None) -> Backbone:
    """The backbone as timm configures it, with the hub's weights unless a file is given."""
    config = _configuration(name)
    full_name = f"{config.architecture}.{config.tag}" if config.tag else config.architecture
    file = weights or _hub_weights(name, config)
    crop = DINOV2_CROP if "dinov2" in config.architecture else config.input_size[-1]
    return Backbone(
        name={full: short for short, full in TIMM_NAMES.items()}.get(full_name, full_name),
        file=str(file),
        weights=content_checksum(file),
        resize=round(crop / CROP_FRACTION),
        crop=crop,
        interpolation=config.interpolation,
        mean=tuple(config.mean),
        std=tuple(config.std),
    )


def load_network(backbone: Backbone) -> Callable[[AnyArray], Matrix]:
    """The function from images x crop x crop x 3 bytes to images x features."""
    dtype = getattr(torch, backbone.precision)
    model = _pretrained(backbone).eval()
    try:
        mean, std = 255 * torch.tensor([backbone.mean, backbone.std], device=backbone.device)
        model = model.to(backbone.device, dtype, memory_format=torch.channels_last)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"PyTorch cannot use the device '{backbone.device}' ({describe(error)}); use cpu"
        ) from None

    def features(pixels: AnyArray) -> Matrix:
        with torch.inference_mode():
            batch = (torch.from_numpy(pixels).to(backbone.device) - mean) / std
            return np.asarray(model(batch.to(dtype).permute(0, 3, 1, 2)).float().cpu().numpy())

    return features


@contextmanager
def one_core_per_batch() -> Iterator[int]:
    """How many batches to run at once. That keeps cores busier than sharing out each layer."""
    cores = torch.get_num_threads()
    at_once = min(cores, MAX_BATCHES_AT_ONCE)
    torch.set_num_threads(cores // at_once)
    try:
        yield at_once
    finally:
        torch.set_num_threads(cores)


def _configuration(name: str) -> Any:
    config = None
    with suppress(RuntimeError):  # the architecture has no weights of that tag
        config = timm.get_pretrained_cfg(TIMM_NAMES.get(name, name))
    if config is None:
        nearest = get_close_matches(name, [*TIMM_NAMES, *timm.list_pretrained()], n=1, cutoff=0.4)
        guess = f"did you mean '{nearest[0]}'?" if nearest else "check the name"
        raise InputError(
            f"unknown backbone '{name}'; {guess} (known: {', '.join(TIMM_NAMES)} and timm's models)"
        )
    return config


def _hub_weights(name: str, config: Any) -> Path:

    remedy = "give a file of its weights with --weights"
    if not config.hf_hub_id:
        raise InputError(f"{name} has no weights on the model hub; {remedy}")
    address = config.hf_hub_id, "model.safetensors"
    if isinstance(found := hub.try_to_load_from_cache(*address), str):
        return Path(found)
    if is_offline():
        fault = "DASUITE_OFFLINE forbids downloading them"
    else:
        try:
            return Path(hub.hf_hub_download(*address))
        except Exception as error:  # the hub's client raises its own, and its HTTP library's
            fault = f"the download failed ({type(error).__name__})"
    raise InputError(
        f"the weights of {name} are not here and {fault}; {remedy} "
        f"(it is {address[1]} of {address[0]} on Hugging Face)"
    )


def _pretrained(backbone: Backbone) -> Any:
    config = _configuration(backbone.name)
    heads = [config.classifier] if isinstance(config.classifier, str) else config.classifier or ()
    in_head = tuple(f"{head}." for head in heads)
    size = {"img_size": backbone.crop} if backbone.crop != config.input_size[-1] else {}
    try:
        # If timm drops the classifier itself, it leaves whatever else the file lacks random.
        state = timm.models.load_state_dict(backbone.file)
        body = {key: value for key, value in state.items() if not key.startswith(in_head)}
        if not body:
            raise ValueError("there are no weights in it")
        return timm.create_model(
            TIMM_NAMES.get(backbone.name, backbone.name),
            pretrained=True,
            pretrained_cfg_overlay={"state_dict": body, "num_classes": 0, "label_offset": 0},
            num_classes=0,
            **size,
        )
    except Exception as error:
        raise InputError(
            f"{backbone.file} does not hold the weights of {backbone.name} "
            f"({describe(error)[:160]}); name their architecture with --backbone"
        ) from None
