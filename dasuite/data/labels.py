"""Users' labels, of any type, and the class numbers that methods see."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from dasuite.arrays import AnyArray, Labels, is_sparse
from dasuite.errors import InputError

MAX_CLASSES = 2000
UNLABELLED = -1  # the class number of a target row that has no label
UNKNOWN = "unknown"  # the answer, in an open set, for a row of none of the source's classes
# Each spelling is listed, because `Na` is sodium and `Nan` is a name.
MISSING = {"", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null"}
TRUTH_VALUES = {"false": 0, "true": 1}


def clean_labels(
    name: str, raw: Any, exact: bool = False, marks: Collection[str] = MISSING
) -> AnyArray | None:
    """One label per row, None where it is missing; or None if every label is missing.

    Labels from Python are `exact`. In the others, `marks` stand for a missing label, whole floats
    become integers, and each class takes its first spelling.
    """
    labels = np.atleast_1d(np.squeeze(np.asarray(raw.toarray() if is_sparse(raw) else raw)))
    for rows in (labels, labels.T):
        if labels.ndim == 2 and is_one_hot(rows):
            labels = rows.argmax(axis=1)
    if labels.ndim != 1 or labels.dtype.kind not in "biufUSO":
        raise InputError(
            f"{name}: the labels are {labels.dtype} of shape {labels.shape}; give one per row"
        )
    if labels.dtype.kind == "S":
        labels = np.char.decode(labels, "utf-8")
    if labels.dtype.kind in "UO":
        values = labels.tolist()
        missing = {each for each in set(values) if _is_missing(each, () if exact else marks)}
        present = ~np.fromiter(map(missing.__contains__, values), bool, len(values))
        given = np.array(labels[present].tolist())  # pandas holds text and numbers as objects
        if given.dtype.kind in "UO" and not exact:
            given = with_one_spelling(np.char.strip(given.astype(str)))
    else:
        present = np.isfinite(labels)
        given = labels[present]
    if not present.any():
        return None
    whole = given.dtype.kind in "fu" and (given % 1 == 0).all() and np.abs(given).max() < 2**53
    if whole and not exact:
        given = given.astype(np.int64)
    if present.all():
        return given
    partial = np.full(len(labels), None)
    partial[present] = given.tolist()
    return partial


def is_one_hot(rows: AnyArray) -> bool:
    """Whether each row has a single 1 among several columns of zeros."""
    is_matrix = rows.ndim == 2 and rows.shape[1] > 1
    return bool(is_matrix and np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all())


def _is_missing(label: object, marks: Collection[str]) -> bool:
    if isinstance(label, str):
        return not label or label.strip() in marks
    return label is None or str(label) in MISSING  # NaN, and pandas' own mark


def with_one_spelling(labels: AnyArray) -> AnyArray:
    """The text labels with `Bike` and `bike` both written as whichever comes first."""
    first: dict[object, str] = {}
    spelling = {x: first.setdefault(canonical_label(x), x) for x in dict.fromkeys(labels.tolist())}
    return np.array([spelling[label] for label in labels.tolist()])


def labels_from_text(cells: AnyArray, decimal: str = ".") -> AnyArray:
    """Numbers if that loses nothing of how the labels were written, and otherwise the text."""
    numbers: dict[str, float] = {}
    for cell in set(cells.tolist()):
        text = cell.replace(decimal, ".")
        if not cell:
            numbers[cell] = math.nan
        elif re.fullmatch(r"[+-]?(?!0\d|\d{16})\d+(\.\d*)?(e[+-]\d+)?", text, re.IGNORECASE):
            numbers[cell] = float(text)
        else:
            return cells
    fractions = [number for number in numbers.values() if number % 1 > 0]
    if len(set(fractions)) < len(fractions):  # such as the sections 1.1 and 1.10
        return cells
    labels = np.array([numbers[cell] for cell in cells.tolist()])
    return labels.astype(np.int64) if ((labels % 1 == 0) & (abs(labels) < 2**53)).all() else labels


class Encoding(NamedTuple):
    """Class numbers follow first appearance, so that renaming the classes changes no result."""

    names: list[object]  # the sources' classes, then any that only the target has
    classes: int  # how many the sources have
    sources: list[Labels]
    target: Labels | None  # with UNLABELLED for a row that has no label


def encode(sources: Sequence[AnyArray], target: AnyArray | None) -> Encoding:
    """Different spellings are one class across domains, but two classes within one source."""
    names: list[object] = []
    spelt: dict[object, int] = {None: UNLABELLED}
    meant: dict[object, int] = {}

    def number(labels: AnyArray, keep_apart: bool) -> Labels:
        values, before = labels.tolist(), len(names)
        for label in dict.fromkeys(values):
            if label not in spelt:
                found = meant.setdefault(canonical_label(label), len(names))
                spelt[label] = len(names) if keep_apart and found >= before else found
                if spelt[label] == len(names):
                    names.append(label)
        return np.fromiter(map(spelt.__getitem__, values), np.intp, len(values))

    encoded = [number(labels, True) for labels in sources]
    classes = len(names)
    return Encoding(names, classes, encoded, None if target is None else number(target, False))


def canonical_label(label: object) -> object:
    """What makes two labels one class: 1, 1.0, "1" and "True" agree, as do "Bike" and "bike"."""
    if not isinstance(label, str):
        # A label stored as float32 in one file and as float64 in another.
        return float(f"{label:.7g}") if isinstance(label, float) and label % 1 else label
    text = " ".join(normalize("NFKC", label).split()).removesuffix(".")
    if whole := re.fullmatch(r"([+-]?\d+)(\.0+)?", text):
        return int(whole[1])
    if re.fullmatch(r"[+-]?\d+\.\d*[1-9]", text):
        return canonical_label(float(text))
    folded = text.casefold() if len(text) > 1 else text  # "a" and "A" may be letters to tell apart
    return TRUTH_VALUES.get(folded, folded)


def class_counts(numbers: Labels, names: Sequence[object], most: int = 10) -> str:
    """Such as `2 classes: normal 90, faulty 10`."""
    counts = Counter(numbers.tolist())
    unlabelled = counts.pop(UNLABELLED, 0)
    if len(counts) > most:
        sizes = sorted({min(counts.values()), max(counts.values())})
        text = f"{len(counts)} classes of {' to '.join(map(str, sizes))} rows"
    else:
        each = ", ".join(f"{names[number]} ({counts[number]})" for number in sorted(counts))
        text = f"{len(counts)} {'class' if len(counts) == 1 else 'classes'}: {each}"
    return text + (f", and {unlabelled} rows without" if unlabelled else "")
