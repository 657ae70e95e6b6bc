"""Domains from variables: their labels, which way round they are, and where libsvm's begin."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from dasuite.arrays import is_sparse
from dasuite.data.columns import Columns
from dasuite.data.contents import Column, Input, Table, Variables
from dasuite.data.domain import Domain, as_matrix, checked, make_domain
from dasuite.data.roles.variables import Picker, names_labels
from dasuite.errors import InputError

BACKBONE = "backbone"
FEWEST_ROWS_TO_JUDGE = 10


def is_place(word: str | None) -> bool:
    return bool(word and (word.lower() in ("first", "last") or word.isdecimal()))


def from_variables(given: Input, variables: Variables, first_index: int = 1) -> Domain | Input:
    """The domain; or, if the user names columns of its matrix, that matrix as a table."""
    picker, names = Picker(given, variables), given.names
    key = picker.features()
    features = variables.arrays[key]
    if given.from_file and features.ndim == 1:  # a row or a column; the labels settle which
        features = features[None]
    name = f"{given.name}:{key}" if picker.holds_both_sides() else given.name
    features = as_matrix(name, features)
    in_matrix = is_place(names.labels) and not picker.find(names.labels or "")
    labels, origin, found = None, "", None
    if given.labels is not None:
        from dasuite.data.roles.label_files import separate_labels

        labels, origin = separate_labels(given, key, features.shape)
    elif not (names.unlabelled or in_matrix):
        found = picker.named(names.labels) if names.labels else picker.labels(key, features.shape)
        labels, origin = (variables.arrays[found], f"'{found}'") if found else (None, "")
    domain = make_domain(name, features, labels, exact=not given.from_file)
    if not given.from_file:
        return domain
    if in_matrix or (any(map(is_place, names.set_aside)) and not is_sparse(domain.features)):
        columns = [Column(place, "", cells) for place, cells in enumerate(domain.features.T)]
        table = Table(columns, np.arange(1, domain.rows + 1), "row")
        return replace(given, name=name, contents=table, labels=domain.labels)
    _refuse_labels_among_features(domain)
    ids = picker.ids(domain.rows)
    parts = [
        "no labels" if domain.labels is None else f"labels {origin}",
        *([f"id '{ids}'"] if ids else []),
        f"{domain.width} features '{key}'",
    ]
    return replace(
        domain,
        columns=Columns(
            domain.width,
            variables.headings,
            label_heading=found or "",
            variable=key,
            first_index=first_index,
        ),
        guessed_labels=bool(found and not names.labels and not names_labels(found)),
        ids=Column(0, "", variables.arrays[ids].ravel()).text.astype(str) if ids else None,
        backbone=_backbone(variables),
        roles="; ".join(parts),
    )


def _backbone(variables: Variables) -> dict[str, str]:
    """As `data extract` records it."""
    stored = variables.arrays.get(BACKBONE)
    try:
        return dict(msgspec.json.decode(stored.item())) if stored is not None else {}
    except (AttributeError, TypeError, ValueError):  # someone else's variable of that name
        return {}


def _refuse_labels_among_features(domain: Domain) -> None:
    """As when a whole table was saved as the features."""
    if domain.labels is None or domain.labels.dtype.kind not in "iuf" or is_sparse(domain.features):
        return
    for place in (0, domain.width - 1) if domain.rows >= FEWEST_ROWS_TO_JUDGE else ():
        if np.array_equal(domain.features[:, place], domain.labels) and np.ptp(domain.labels):
            raise InputError(
                f"{domain.name}: column {place + 1} of the features holds the labels; "
                f"leave it out with --drop {place + 1}"
            )


def index_range(files: Sequence[Variables], width: int | None) -> range:
    """The indices of libsvm files' features. `width` is that of another kind of domain."""
    matrices = [variables.arrays["features"] for variables in files]
    first = 0 if any((matrix.indices == 0).any() for matrix in matrices) else 1
    return range(first, max(first + (width or 1), *(matrix.shape[1] for matrix in matrices)))


def indexed(variables: Variables, indices: range) -> Variables:
    """A libsvm file with just those features: it leaves out the ones that it never uses."""
    features: Any = variables.arrays["features"].copy()
    features.resize((features.shape[0], indices.stop))
    arrays = {**variables.arrays, "features": features[:, indices.start :]}
    return variables._replace(arrays=arrays)


def oriented(domain: Domain, width: int) -> Domain:
    """With no labels to tell, features x rows is known by another domain's `width`."""
    if domain.labels is not None or not domain.width != width == domain.rows:
        return domain
    return replace(
        domain,
        features=checked(domain.name, domain.features.T),
        columns=domain.columns and replace(domain.columns, width=width),
        ids=None,
        roles=domain.roles.replace(f"{domain.width} features", f"{width} features"),
        notes=(
            *domain.notes,
            f"{domain.name}: read as features x rows, to match the source's width",
        ),
    )
