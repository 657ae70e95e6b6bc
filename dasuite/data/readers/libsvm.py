"""The libsvm or SVMlight format: a label, then index:value for each feature that is not zero."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import islice

import numpy as np
from scipy.sparse import csr_array
from sklearn.datasets import load_svmlight_file

from dasuite.data.inputs import Variables
from dasuite.data.labels import labels_from_text
from dasuite.data.readers import Request
from dasuite.errors import InputError

LABEL = re.compile(r"[^\s:]*(?=\s|$)")
PART_ROWS = 4096  # however short a line is, its row may be made dense


def read(request: Request) -> Iterator[Variables]:
    with request.open() as stream:
        rows = filter(None, (line.partition("#")[0].strip() for line in stream))
        if not (part := list(islice(rows, request.part_cells and PART_ROWS))):
            raise InputError(f"{request.name} has no rows; give a row per sample")
        while part:
            yield _parse(request.name, part)
            part = list(islice(rows, PART_ROWS))


def _parse(name: str, rows: list[str]) -> Variables:
    """The library takes only numbers as labels, so they are set apart first."""
    labels = [found[0] if (found := LABEL.match(row)) else "" for row in rows]
    if any("," in label for label in labels):
        raise InputError(f"{name} gives a row several labels; keep one for each")
    text = "\n".join(f"0 {row[len(label) :]}" for row, label in zip(rows, labels, strict=True))
    try:
        features, _ = load_svmlight_file(BytesIO(text.encode()), zero_based=True)
    except ValueError as error:
        raise InputError(f"{name} is not in the libsvm format ({error}); correct it") from None
    # Some files follow the class with a quantity, as in 1;10.0.
    classes = np.array([label.partition(";")[0] for label in labels], dtype=object)
    return Variables(
        {"features": csr_array(features), "labels": labels_from_text(classes)}, indexed=True
    )
