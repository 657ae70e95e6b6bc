"""Users' labels, of any type, and the class numbers that methods see."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from dasuite.arrays import AnyArray, Labels
from dasuite.errors import InputError

MAX_CLASSES = 2000
MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "?"}


def clean_labels(name: str, raw: object) -> AnyArray | None:
    """One integer, float or text label per row, or None if every label is missing."""
    labels = np.atleast_1d(np.squeeze(raw))  # type: ignore[call-overload]
    if labels.dtype.kind == "O":  # as pandas holds text, and sometimes numbers
        labels = np.array(labels.tolist())
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all():
        axes = [axis for axis in (1, 0) if (labels.sum(axis=axis) == 1).all()]
        labels = labels.argmax(axis=axes[0]) if axes else labels  # one-hot
    if labels.ndim != 1 or labels.dtype.kind not in "biufUSO":
        raise InputError(
            f"{name}: the labels are {labels.dtype} of shape {labels.shape}; give one per row"
        )
    if labels.dtype.kind == "S":
        labels = np.char.decode(labels, "utf-8")
    if labels.dtype.kind in "UO":
        labels = np.array(
            ["" if label is None else str(label).strip() for label in labels], dtype=str
        )
        missing = np.isin(np.char.lower(labels), list(MISSING))
    else:
        missing = ~np.isfinite(labels)
    if missing.all():
        return None
    if missing.any():
        raise InputError(
            f"{name}: row {missing.argmax() + 1} (counting from 1) has a missing or NaN label; "
            "label every row or none"
        )
    if labels.dtype.kind in "fu" and (labels % 1 == 0).all() and np.abs(labels).max() < 2**53:
        labels = labels.astype(np.int64)
    cleaned: AnyArray = labels
    return cleaned


class Encoding(NamedTuple):
    """Class numbers follow first appearance, so that renaming the classes changes no result."""

    names: list[object]  # the sources' classes, then any that only the target has
    classes: int  # how many the sources have
    sources: list[Labels]
    target: Labels | None


def encode(sources: Sequence[AnyArray], target: AnyArray | None) -> Encoding:
    numbers: dict[object, int] = {}
    names: list[object] = []

    def number(labels: AnyArray) -> Labels:
        distinct, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
        values = distinct.tolist()
        for index in np.argsort(first):
            if numbers.setdefault(_identity(values[index]), len(names)) == len(names):
                names.append(values[index])
        return np.array([numbers[_identity(value)] for value in values], dtype=np.intp)[inverse]

    encoded = [number(labels) for labels in sources]
    classes = len(names)
    return Encoding(names, classes, encoded, None if target is None else number(target))


def _identity(label: object) -> object:
    """What makes two labels one class: 1, 1.0 and "1" agree, as do "Bike" and "bike"."""
    if not isinstance(label, str):
        # A label stored as float32 in one file and as float64 in another.
        return float(f"{label:.7g}") if isinstance(label, float) and label % 1 else label
    text = " ".join(normalize("NFKC", label).split()).removesuffix(".")
    if re.fullmatch(r"[+-]?\d+(\.\d+)?", text):
        return _identity(float(text)) if "." in text else int(text)
    return text.casefold() if len(text) > 1 else text  # "a" and "A" may be letters to tell apart
