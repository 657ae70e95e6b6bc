"""Domains that a program hands over: arrays, sparse matrices and data frames."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from dasuite.arrays import is_sparse
from dasuite.data.domain import Domain, checked
from dasuite.data.inputs import Input
from dasuite.data.readers import held_input, is_frame
from dasuite.errors import InputError
from dasuite.spec import NOTHING, FileOptions


def given_inputs(
    source: Any,
    source_labels: Any,
    target: Any,
    target_labels: Any,
    shots: Any,
    shot_labels: Any,
    options: FileOptions,
) -> list[Input]:
    """The sources, any shots, and the target."""
    sources = [("source", source, source_labels)]
    if isinstance(source, list | tuple) and source and np.ndim(source[0]) == 2:
        if isinstance(source_labels, str | None):
            source_labels = [source_labels] * len(source)
        if not isinstance(source_labels, list | tuple) or len(source_labels) != len(source):
            raise InputError("there are several sources; give a list with the labels of each")
        numbered = enumerate(zip(source, source_labels, strict=True), start=1)
        sources = [(f"source{number}", rows, labels) for number, (rows, labels) in numbered]
    inputs = [held_input(*each, "source", options) for each in sources]
    if shots is not None:
        inputs.append(held_input("shots", shots, shot_labels, "target", options))
    if target_labels is None and inputs[0].labels is not None and is_frame(target):
        target_labels = NOTHING  # The source's labels came apart, so the target's would too.
    return [*inputs, held_input("target", target, target_labels, "target", options)]


def shots_first(shots: Domain, target: Domain) -> Domain:
    """One target, of which only the shots are labelled."""
    if shots.labels is None:
        raise InputError("the shots have no labels; give shot_labels")
    if shots.width != target.width:
        raise InputError(
            f"the shots have {shots.width} features and the target {target.width}; "
            "give equal widths"
        )
    parts: list[Any] = [shots.features, target.features]
    rows = vstack(list(map(csr_array, parts))) if any(map(is_sparse, parts)) else np.vstack(parts)
    labels = np.array([*shots.labels.tolist(), *[None] * target.rows], dtype=object)
    return replace(target, features=checked(target.name, rows), labels=labels, ids=None)
