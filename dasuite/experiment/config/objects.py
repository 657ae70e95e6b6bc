"""Arrays and data frames that a program gives in place of files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dasuite.data.sources import DomainSource, InMemory
from dasuite.data.text.texts import is_list_of_texts
from dasuite.errors import InputError

Name = str | int | Path | None  # of a domain, a file or a column
DOMAIN_NAMES = {"src": "source", "tgt": "target", "file": "the table"}


def with_objects_as_domains(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The keys, with each array or data frame and its labels wrapped as one domain."""
    keys = dict(keys)
    for key, name in DOMAIN_NAMES.items():
        rows, labels_key = keys.get(key), f"{key}_labels"
        labels = None if isinstance(keys.get(labels_key), Name) else keys.pop(labels_key)
        if key == "src" and _are_several(rows, labels):
            keys[key] = _sources(keys[key], labels)
        elif (domain := _domain(name, rows, labels)) is not None:
            keys[key] = domain
    return keys


def _are_several(rows: object, labels: Any) -> bool:
    """A list holds sources, unless it is a matrix of numbers, or strings that come with labels."""
    if not isinstance(rows, list | tuple):
        return False
    if is_list_of_texts(rows) and all(isinstance(row, str | float | None) for row in rows):
        return labels is None or all(label is None for label in labels)
    return not rows or is_list_of_texts(rows[0]) or np.ndim(rows[0]) != 1


def _sources(sources: list[Any], labels: Any) -> list[object]:
    labels = [None] * len(sources) if labels is None else labels
    if not isinstance(labels, list | tuple) or len(labels) != len(sources):
        raise InputError("there are several sources; give a list with the labels of each")
    return [_domain(f"source{at + 1}", rows, labels[at]) for at, rows in enumerate(sources)]


def _domain(name: str, rows: object, labels: object) -> object:
    if isinstance(rows, Name):
        if labels is not None:
            raise InputError("the labels of a file are None, or name its column, variable or file")
        return rows
    return DomainSource(name, held=InMemory(rows, labels))
