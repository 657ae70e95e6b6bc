"""Time feature extraction against a plain float32 timm loop on the same cores, and compare them.

    python scripts/time_extraction.py FOLDER [BACKBONE ...]

Both sides start from the image files, with the weights already on disk, and load the network.
Ours also checks every image and writes an empty cache. The status is 1 if a cosine is under 0.999,
or if ours is not twice as fast where it runs in bfloat16.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import timm
import torch
from PIL import Image
from tabulate import tabulate
from torchvision import transforms

from dasuite.data.images import DEFAULT_BACKBONE, choose_backbone, load_folder, network
from dasuite.data.images.backbone import TIMM_NAMES
from dasuite.data.images.listing import list_images
from dasuite.data.images.lookup import fastest_precision

SPEED_UP = 2
PLAIN_BATCH = 32


def plain_loop(folder, backbone):
    size = {"img_size": backbone.crop} if "dinov2" in backbone.name else {}
    name = TIMM_NAMES.get(backbone.name, backbone.name)
    overlay = {"file": backbone.file}
    model = timm.create_model(
        name, pretrained=True, pretrained_cfg_overlay=overlay, num_classes=0, **size
    ).eval()
    interpolation = transforms.InterpolationMode(backbone.interpolation)
    transform = transforms.Compose(
        [
            transforms.Resize((backbone.resize, backbone.resize), interpolation),
            transforms.CenterCrop(backbone.crop),
            transforms.ToTensor(),
            transforms.Normalize(backbone.mean, backbone.std),
        ]
    )
    paths, rows = list_images(folder).paths, []
    with torch.no_grad():
        for start in range(0, len(paths), PLAIN_BATCH):
            images = (Image.open(path).convert("RGB") for path in paths[start:][:PLAIN_BATCH])
            rows.append(model(torch.stack([transform(image) for image in images])))
    return torch.cat(rows).numpy()


def ours(folder, backbone):
    network._pretrained.cache_clear()
    with (
        TemporaryDirectory() as empty,
        patch("platformdirs.user_cache_path", lambda _: Path(empty)),
    ):
        return load_folder(folder.name, folder, backbone).features


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("backbones", nargs="*", default=[DEFAULT_BACKBONE])
    parser.add_argument("--precision", choices=["float32", "bfloat16"], help="override the choice")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    has_bfloat16 = fastest_precision("cpu") == "bfloat16"

    table, passed = [], True
    for name in options.backbones:
        backbone = choose_backbone(name)
        backbone = replace(backbone, precision=options.precision or backbone.precision)
        features, rates = [], []
        for extract in (plain_loop, ours):
            start = clock()
            features.append(extract(options.folder, backbone))
            rates.append(len(features[-1]) / (clock() - start))
        a, b = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in features)
        cosine, ratio = (a * b).sum(axis=1).min(), rates[1] / rates[0]
        passed &= cosine >= network.SMALLEST_COSINE and (ratio >= SPEED_UP or not has_bfloat16)
        table.append([name, backbone.precision, *rates, ratio, cosine])

    headings = ["backbone", "precision", "plain, images/s", "ours", "ratio", "smallest cosine"]
    print(tabulate(table, headings, floatfmt=["", "", ".1f", ".1f", ".2f", ".6f"]))
    print(f"\n{len(a)} images, {torch.get_num_threads()} threads")
    if not has_bfloat16:
        print("This processor has no bfloat16, so the speed-up is not judged.")
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
