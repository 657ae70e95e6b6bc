"""Four small domains that need no download, made from scikit-learn's 8 x 8 digits.

The images are from the UCI optical digits set (Alpaydin and Kaynak 1998). Each domain takes a
different quarter of them and distorts it in its own way.
"""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy import ndimage

from dasuite.arrays import AnyArray
from dasuite.data.domain import Domain, make_domain

SLANT = 0.35
SHEAR = np.array([[1, 0, 0], [0, 1, 0], [0, SLANT, 1]])

DISTORTIONS: dict[str, Callable[[AnyArray], AnyArray]] = {
    "demo-thick": lambda images: ndimage.grey_dilation(images, size=(1, 1, 2)),
    "demo-slanted": lambda images: ndimage.affine_transform(
        images, SHEAR, offset=(0, 0, -3.5 * SLANT), order=1
    ),
    "demo-blurred": lambda images: ndimage.gaussian_filter(images, (0, 0.9, 0.9)),
    "demo-noisy": lambda images: images + np.random.default_rng(0).uniform(0, 12, images.shape),
}


@cache
def digits() -> tuple[AnyArray, AnyArray]:
    """What `load_digits` returns, from its file: importing scikit-learn outlasts the demo."""
    spec = find_spec("sklearn")
    assert spec and spec.origin
    table = np.loadtxt(Path(spec.origin).parent / "datasets/data/digits.csv.gz", delimiter=",")
    return table[:, :-1].reshape(-1, 8, 8), table[:, -1].astype(int)


def demo_rows(name: str) -> AnyArray:
    """Every fourth image of each digit."""
    _, labels = digits()
    quarter = slice(list(DISTORTIONS).index(name), None, len(DISTORTIONS))
    return np.sort(
        np.concatenate([np.flatnonzero(labels == digit)[quarter] for digit in range(10)])
    )


def demo_domain(name: str) -> Domain:
    (images, labels), rows = digits(), demo_rows(name)
    return make_domain(name, DISTORTIONS[name](images[rows]).reshape(len(rows), -1), labels[rows])
