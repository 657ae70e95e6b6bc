"""Running a pretrained network. No other module that reads images imports PyTorch or timm."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from textwrap import shorten
from typing import Any

import joblib
import numpy as np

from dasuite.arrays import AnyArray, Matrix
from dasuite.data.images.backbone import TIMM_NAMES, Pretrained
from dasuite.data.images.pixels import read_pixels
from dasuite.data.pretrained import content_checksum, downloading, moving_to
from dasuite.errors import InputError, advice, describe

try:
    import huggingface_hub as hub
    import timm
    import torch
except ImportError as error:
    raise InputError(
        f"images need PyTorch and timm ({describe(error)}); install dasuite with its extra, "
        "as in pip install '.[images]'"
    ) from None

MAX_BATCHES_AT_ONCE = 16  # This bounds the memory. Further cores are shared among the batches.
SMALLEST_COSINE = 0.999  # between features in bfloat16 and in float32, if bfloat16 is to be used
MARGIN = 16 / 224  # what the crop leaves out on each side
DINOV2_CROP = 224  # Its native size of 518 would take seven times the arithmetic.


def look_up(name: str, weights: Path | None, precision: str) -> Pretrained:
    """The backbone as timm configures it, in `precision` unless that changes its features."""
    config = _configuration(name)
    full_name = f"{config.architecture}.{config.tag}" if config.tag else config.architecture
    file = weights or _hub_weights(name, config)
    crop = DINOV2_CROP if "dinov2" in config.architecture else config.input_size[-1]
    exact = Pretrained(
        name={full: short for short, full in TIMM_NAMES.items()}.get(full_name, full_name),
        file=str(file),
        weights=content_checksum(file),
        resize=crop + 2 * round(crop * MARGIN),
        crop=crop,
        interpolation=config.interpolation,
        mean=tuple(config.mean),
        std=tuple(config.std),
    )
    # Loading the weights now refuses a wrong file before any image is read.
    _pretrained(exact.name, exact.file, exact.weights, exact.crop)
    rounded = replace(exact, precision=precision)
    return rounded if precision == exact.precision or _agree(exact, rounded) else exact


def load_network(backbone: Pretrained) -> Callable[[AnyArray], Matrix]:
    """The function from images x crop x crop x 3 bytes to images x features."""
    dtype = getattr(torch, backbone.precision)
    model = deepcopy(_pretrained(backbone.name, backbone.file, backbone.weights, backbone.crop))
    with moving_to(backbone.device):
        mean, std = 255 * torch.tensor([backbone.mean, backbone.std], device=backbone.device)
        model = model.to(backbone.device, dtype, memory_format=torch.channels_last)

    def features(pixels: AnyArray) -> Matrix:
        with torch.inference_mode():
            batch = (torch.from_numpy(pixels).to(backbone.device) - mean) / std
            return np.asarray(model(batch.to(dtype).permute(0, 3, 1, 2)).float().cpu().numpy())

    return features


@contextmanager
def one_core_per_batch() -> Iterator[int]:
    """Yield how many batches to run at once, which is quicker than all cores on one batch."""
    before = torch.get_num_threads()
    cores = min(before, joblib.cpu_count())  # PyTorch does not see a container's quota
    at_once = min(cores, MAX_BATCHES_AT_ONCE)
    torch.set_num_threads(cores // at_once)
    try:
        yield at_once
    finally:
        torch.set_num_threads(before)


def _agree(exact: Pretrained, rounded: Pretrained) -> bool:
    """Whether they give one photograph the same features. Some networks amplify rounding."""
    from matplotlib import get_data_path

    photograph = Path(get_data_path(), "sample_data", "grace_hopper.jpg")
    pixels = np.stack([read_pixels(photograph, photograph.read_bytes(), exact)])
    (a,), (b,) = (load_network(backbone)(pixels) for backbone in (exact, rounded))
    return bool(a @ b >= SMALLEST_COSINE * np.linalg.norm(a) * np.linalg.norm(b))


def _configuration(name: str) -> Any:
    config = None
    with suppress(RuntimeError):  # the architecture has no weights of that tag
        config = timm.get_pretrained_cfg(TIMM_NAMES.get(name, name))
    if config is None:
        guess = advice(name, [*TIMM_NAMES, *timm.list_pretrained()])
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
    with downloading(name, f"{remedy} (it is {address[1]} of {address[0]} on Hugging Face)"):
        return Path(hub.hf_hub_download(*address))


@lru_cache(maxsize=1)
def _pretrained(name: str, file: str, checksum: str, crop: int) -> Any:
    """The network without its classifier. `checksum` only serves as part of the cache's key."""
    config = _configuration(name)
    heads = [config.classifier] if isinstance(config.classifier, str) else config.classifier or ()
    in_head = tuple(f"{head}." for head in heads)
    resized = config.fixed_input_size and tuple(config.input_size[1:]) != (crop, crop)
    size = {"img_size": crop} if resized else {}

    def create(state: dict[str, Any], classes: int) -> Any:
        """`classes` must match `state`, or else timm lets layers that are missing stay random."""
        if not state:  # timm would download the hub's weights instead.
            raise ValueError("there are no weights in it")
        overlay = {"state_dict": state, "num_classes": classes, "label_offset": 0}
        options: dict[str, Any] = {
            "pretrained_cfg_overlay": overlay,
            "num_classes": classes,
            **size,
        }
        return timm.create_model(TIMM_NAMES.get(name, name), pretrained=True, **options)

    try:
        state = timm.models.load_state_dict(file)
        try:
            model = create({key: state[key] for key in state if not key.startswith(in_head)}, 0)
        except RuntimeError:  # some classifiers have more layers than timm lists
            model = create(state, config.num_classes)
            model.reset_classifier(0)
    except Exception as error:
        raise InputError(
            f"{file} does not hold the weights of {name} ({shorten(describe(error), 160)}); "
            "give a .safetensors or .pth file, and name its architecture with --backbone"
        ) from None
    return _simplified(model.eval())


def _simplified(model: Any) -> Any:
    """A network that gives the same features in fewer operations."""
    if type(model) is timm.models.ResNet:
        # Each batch normalisation is folded into the convolution before it.
        return import_module("torch.fx.experimental.optimization").fuse(model, inplace=True)
    if type(model) is timm.models.VisionTransformer and model.global_pool == "token":
        last = model.blocks[-1]
        if type(last) is timm.models.vision_transformer.Block:
            # Only the class token is read after the last block, so only it needs that block's MLP.
            last.mlp.register_forward_pre_hook(lambda _, tokens: tokens[0][:, :1])
    return model
