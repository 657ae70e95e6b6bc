"""A domain from a file's variables or from an array. Every column is a feature unless named."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from dasuite.arrays import is_sparse
from dasuite.data.cells import FEWEST_ROWS, Column
from dasuite.data.contents import Input, Variables, find_place
from dasuite.data.domain import AS_ASKED, Domain, as_matrix, checked, make_domain
from dasuite.data.labels import clean_labels, encode
from dasuite.data.schema import Schema
from dasuite.data.variables import VariablePicker
from dasuite.errors import InputError

BACKBONE = "backbone"


def is_place(word: str | None) -> bool:
    return bool(word and (word.lower() in ("first", "last") or word.isdecimal()))


def from_variables(given: Input, first_index: int = 1) -> Domain:
    variables, options = given.contents, given.options
    assert isinstance(variables, Variables)
    picker = VariablePicker(given, variables)
    key = picker.features()
    features = variables.arrays[key]
    if given.from_file and features.ndim == 1:  # The labels settle whether it is a row or a column.
        features = features[None]
    name = f"{given.name}:{key}" if picker.holds_both_sides() else given.name
    features = as_matrix(name, features)
    label_word = options.labels if is_place(options.labels) else None
    labels, origin, found = None, "", None
    if given.labels is not None:
        from dasuite.data.label_files import separate_labels

        labels, origin = separate_labels(given, key, features.shape), "given apart"
    elif label_word and not picker.find(label_word):
        origin = f"in column {label_word}"
    elif not options.unlabelled:
        named = options.labels and picker.named(options.labels)
        found = named or picker.labels(key, features.shape)
        labels, origin = (variables.arrays[found], f"'{found}'") if found else (None, "")
    domain = make_domain(name, features, labels, exact=not given.from_file)
    schema = Schema(
        domain.width,
        variables.headings,
        label_heading=found or "",
        variable=key if given.from_file else "",
        first_index=first_index,
    )
    ids = picker.ids(domain.rows)
    domain = replace(
        domain,
        schema=schema,
        ids=Column(0, "", variables.arrays[ids].ravel()).text.astype(str) if ids else None,
        backbone=_backbone(variables),
    )
    domain = _without_named_columns(given, domain, None if found else label_word)
    parts = [
        "no labels" if domain.labels is None else f"labels {origin}",
        *([f"id '{ids}'"] if ids else []),
        f"{domain.width} features '{key}'",
    ]
    return replace(domain, roles="; ".join(parts) if given.from_file else "")


def _without_named_columns(given: Input, domain: Domain, label_word: str | None) -> Domain:
    """Take out the columns that the user names by their places: labels, an id, or to drop."""
    options, rows = given.options, domain.features
    blank = [""] * domain.width

    def place(word: str | None) -> int | None:
        return find_place(word, blank) if word else None

    label, id = place(label_word), place(options.id)
    named = {label, id, *map(place, options.drop)} - {None}
    if options.missing and not is_sparse(rows):
        marked = Column(0, "", rows, marks=options.missing).numbers
        domain = replace(domain, features=(rows := marked))
    if not named:
        return domain
    cells: Any = rows
    places = tuple(each for each in range(domain.width) if each not in named)

    def column(at: int) -> Any:
        return cells[:, [at]].toarray().ravel() if is_sparse(cells) else cells[:, at]

    return replace(
        domain,
        features=checked(domain.name, as_matrix(domain.name, cells[:, places]), allow_gaps=True),
        labels=domain.labels if label is None else clean_labels(domain.name, column(label)),
        ids=domain.ids if id is None else Column(id, "", column(id)).text.astype(str),
        left_out={f"column {at + 1}": AS_ASKED for at in named - {label} if at is not None},
        schema=replace(
            domain.schema,
            width=len(places),
            headings=tuple(domain.schema.headings[at] for at in places if domain.schema.headings),
            count=domain.width,
            places=places,
            label_place=label,
            id_place=id,
        ),
    )


def _backbone(variables: Variables) -> dict[str, str]:
    """The description of the network that `data extract` stores beside the features."""
    stored = variables.arrays.get(BACKBONE)
    try:
        return dict(msgspec.json.decode(stored.item())) if stored is not None else {}
    except (AttributeError, TypeError, ValueError):  # It is someone else's variable of that name.
        return {}


def refuse_label_copy(given: Input, domain: Domain) -> None:
    """Refuse features that hold the labels, as when a whole table was saved as the features."""
    from dasuite.data.identifiers import label_copies

    rows, schema = domain.features, domain.schema
    if domain.labels is None or is_sparse(rows) or domain.rows < FEWEST_ROWS:
        return
    classes = encode([domain.labels], None).sources[0]
    # The rows of one class rule out nearly every column.
    alike = rows[np.flatnonzero(classes == classes.max())[: 5 * FEWEST_ROWS]]
    places = schema.places or range(domain.width)
    kept = {find_place(word, [""] * (schema.count or domain.width)) for word in given.options.keep}
    for at in np.flatnonzero((alike == alike[0]).all(axis=0)):
        column = Column(places[at], "", rows[:, at])
        if column.place not in kept and label_copies([column], classes):
            raise InputError(
                f"{domain.name}: {column.title} of the features holds the labels; leave it out "
                f"with --drop {column.name}, or make it a feature with --keep {column.name}"
            )


def index_range(files: Sequence[Variables], width: int | None) -> range:
    """The indices of libsvm files' features. `width` is that of another kind of domain."""
    matrices = [variables.arrays["features"] for variables in files]
    first = 0 if any((matrix.indices == 0).any() for matrix in matrices) else 1
    return range(first, max(first + (width or 1), *(matrix.shape[1] for matrix in matrices)))


def from_libsvm(given: Input, indices: range) -> Domain:
    """The domain with just those features. A libsvm file omits the ones that it never uses."""
    variables = given.contents
    assert isinstance(variables, Variables)
    features: Any = variables.arrays["features"].copy()
    features.resize((features.shape[0], indices.stop))
    arrays = {**variables.arrays, "features": features[:, indices.start :]}
    return from_variables(replace(given, contents=variables._replace(arrays=arrays)), indices.start)


def oriented(domain: Domain, width: int) -> Domain:
    """Transpose a domain that has no labels to tell its rows by, if only that gives `width`."""
    if domain.labels is not None or not domain.width != width == domain.rows:
        return domain
    return replace(
        domain,
        features=checked(domain.name, domain.features.T, allow_gaps=True),
        schema=replace(domain.schema, width=width),
        ids=None,
        file_rows=np.arange(domain.width),
        roles=domain.roles.replace(f"{domain.width} features", f"{width} features"),
        notes=(
            *domain.notes,
            f"{domain.name}: read as features x rows, to match the source's width",
        ),
    )
