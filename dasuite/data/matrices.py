"""A domain from a file's variables or from an array. Every column is a feature unless named."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from dasuite.arrays import AnyArray, is_sparse
from dasuite.data import variables
from dasuite.data.domain import AS_ASKED, Domain, as_matrix, checked, make_domain
from dasuite.data.inputs import Input, Variables
from dasuite.data.label_files import labels_apart
from dasuite.data.labels import clean_labels, encode
from dasuite.data.tables.headings import find_place
from dasuite.data.tables.numbers import without_marks
from dasuite.data.tables.schema import Schema
from dasuite.data.tables.thresholds import FEWEST_ROWS
from dasuite.errors import InputError


def is_place(word: str | None) -> bool:
    return bool(word and (word.lower() in ("first", "last") or word.isdecimal()))


def from_variables(given: Input, indices: range | None = None) -> Domain:
    """`indices` are those of a libsvm file's features, since it omits those it never uses."""
    contents, options = given.contents, given.options
    assert isinstance(contents, Variables)
    if options.categorical or options.text:
        option = "--text" if options.text else "--categorical"
        raise InputError(f"{given.name} is a matrix, and {option} needs a table; give one")
    key = variables.find_features(given)
    features = contents.arrays[key]
    if indices:
        features = features.copy()
        features.resize((features.shape[0], indices.stop))
        features = features[:, indices.start :]
    if given.from_file and features.ndim == 1:  # The labels settle whether it is a row or a column.
        features = features[None]
    name = f"{given.name}:{key}" if variables.holds_both_sides(contents) else given.name
    features = as_matrix(name, features)

    labels, found, origin = None, None, f"in column {options.labels}"
    if given.labels is not None:
        ids = _ids(given, features.shape[0])
        labels, origin = labels_apart(given, ids, "", key, features.shape), "given apart"
    elif given.seeks_labels:
        found = variables.find_labels(given, key, features.shape)
    elif not options.unlabelled and not is_place(options.labels):
        found = variables.find_named(given, str(options.labels))
    if found:
        labels, origin = contents.arrays[found], f"'{found}'"
    domain = make_domain(name, features, labels, exact=not given.from_file)
    schema = Schema(
        domain.width,
        contents.headings,
        label_heading=found or "",
        variable=key if given.from_file else "",
        first_index=indices.start if indices else 1,
        marks=options.missing,
    )
    domain = replace(
        domain, schema=schema, ids=_ids(given, domain.rows), backbone=_backbone(contents)
    )
    domain = _without_named_columns(given, domain)
    labelled = "no labels" if domain.labels is None else f"labels {origin}"
    return replace(domain, roles=f"{labelled}; features '{key}'" if given.from_file else "")


def _ids(given: Input, rows: int) -> AnyArray | None:
    key = variables.find_ids(given, rows)
    return _as_ids(given.contents.arrays[key]) if key else None  # type: ignore[union-attr]


def _as_ids(cells: Any) -> AnyArray:
    cells = _vector(cells)
    is_float = cells.dtype.kind == "f"
    return np.array([x.removesuffix(".0") if is_float else x.strip() for x in cells.astype(str)])


def _vector(cells: Any) -> AnyArray:
    return np.ravel(cells.toarray() if is_sparse(cells) else cells)


def _without_named_columns(given: Input, domain: Domain) -> Domain:
    """Take out the columns that the user names by their places: labels, an id, or to drop."""
    options, schema = given.options, domain.schema
    rows: Any = domain.features
    if options.missing and not is_sparse(rows):
        domain = replace(domain, features=(rows := without_marks(rows, options.missing)))
    label, id, *dropped = (
        find_place(word, [""] * domain.width) if word and is_place(word) else None
        for word in (options.labels, options.id, *options.drop)
    )
    if label is None and is_place(options.labels):
        raise InputError(f"{domain.name} has no column {options.labels}; it has {domain.width}")
    if not (named := {label, id, *dropped} - {None}):
        return domain
    places = tuple(each for each in range(domain.width) if each not in named)
    return replace(
        domain,
        features=checked(domain.name, as_matrix(domain.name, rows[:, places])),
        labels=domain.labels if label is None else clean_labels(domain.name, rows[:, [label]]),
        ids=domain.ids if id is None else _as_ids(rows[:, [id]]),
        left_out={f"column {at + 1}": AS_ASKED for at in named - {label} if at is not None},
        schema=replace(
            schema,
            width=len(places),
            headings=tuple(schema.headings[at] for at in places if schema.headings),
            count=domain.width,
            places=places,
            label_place=label,
            id_place=id,
        ),
    )


def _backbone(contents: Variables) -> dict[str, str]:
    """The description of the network that `data extract` stores beside the features."""
    try:
        return dict(msgspec.json.decode(contents.arrays["backbone"].item()))
    except (KeyError, AttributeError, TypeError, ValueError):  # It has none, or someone else's.
        return {}


def refuse_label_copy(given: Input, domain: Domain) -> None:
    """Refuse features that hold the labels, as when a whole table was saved as the features."""
    rows, schema = domain.features, domain.schema
    if domain.labels is None or is_sparse(rows):
        return
    classes = encode([domain.labels], None).sources[0]
    rows, classes = rows[classes >= 0], classes[classes >= 0]
    examples = rows[np.unique(classes, return_index=True)[1]]  # one row of each class
    if not 1 < len(examples) <= len(rows) / 3 or len(rows) < FEWEST_ROWS:
        return
    kept = {find_place(word, [""] * (schema.count or domain.width)) for word in given.options.keep}
    for at in np.flatnonzero((rows == examples[classes]).all(axis=0)):
        place = schema.places[at] if schema.places else at
        if len(set(examples[:, at])) == len(examples) and place not in kept:
            raise InputError(
                f"{domain.name}: column {place + 1} of the features holds the labels; leave it out "
                f"with --drop {place + 1}, or make it a feature with --keep {place + 1}"
            )


def index_range(files: Sequence[Variables], width: int | None) -> range:
    """The indices of libsvm files' features. `width` is that of another kind of domain."""
    matrices = [contents.arrays["features"] for contents in files]
    first = 0 if any((matrix.indices == 0).any() for matrix in matrices) else 1
    return range(first, max(first + (width or 1), *(matrix.shape[1] for matrix in matrices)))


def oriented(domain: Domain, width: int) -> Domain:
    """Transpose a domain that has no labels to tell its rows by, if only that gives `width`."""
    is_transposed = domain.rows == width and domain.width != width
    if domain.labels is not None or not is_transposed:
        return domain
    note = f"{domain.name}: read as features x rows, to match the source's width"
    return replace(
        domain,
        features=checked(domain.name, domain.features.T),
        schema=replace(domain.schema, width=width),
        ids=None,
        file_rows=np.arange(domain.width),
        notes=(*domain.notes, note),
    )
