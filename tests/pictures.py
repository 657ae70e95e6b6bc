"""Generated images, and a stand-in for the network so that no test of them needs PyTorch."""

import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

from dasuite.data.images.backbone import Pretrained
from dasuite.data.pretrained import content_checksum

NETWORK = "dasuite.data.images.network"


def noise(seed=0, shape=(12, 16, 3)):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def save_image(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(path, **options)
    return Path(path)


def save_images(folder, *names, seed=0):
    """A different image under each name."""
    for number, name in enumerate(names):
        save_image(Path(folder, name), noise([seed, number]))
    return Path(folder)


def use_stand_in(monkeypatch):
    """Its features are the pixels. It counts the `images` that it sees and the `look_ups`."""
    network = SimpleNamespace(images=0, look_ups=0, fails_after=np.inf)
    Path("hub.safetensors").write_text("weights")

    def look_up(name, weights, precision):
        network.look_ups += 1
        file = weights or Path("hub.safetensors").absolute()
        transform = 8, 6, "bicubic", (0.5,) * 3, (0.25,) * 3
        return Pretrained(name, str(file), content_checksum(file), *transform, precision)

    def features(pixels):
        if network.images >= network.fails_after:
            raise KeyboardInterrupt
        network.images += len(pixels)
        return pixels.reshape(len(pixels), -1).astype(np.float32)

    network.look_up = look_up
    network.load_network = lambda backbone: features
    network.one_core_per_batch = lambda: nullcontext(1)
    monkeypatch.setitem(sys.modules, NETWORK, network)
    return network
