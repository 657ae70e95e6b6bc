"""Whether a source already holds the target's rows, with the labels that are scored."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dasuite.arrays import Indices, is_sparse
from dasuite.data.domain import Domain
from dasuite.data.labels import UNLABELLED, Encoding
from dasuite.errors import InputError

SCREENED_COLUMNS = 16


def check_overlap(
    sources: Sequence[Domain], target: Domain, encoding: Encoding, kept: Indices
) -> list[str]:
    """Refuse a target that is a copy of a source, in any order, and note one that is part of it.

    `encoding` has the labels of the target's `kept` rows.
    """
    if encoding.target is None:
        return []
    for source, labels in zip(sources, encoding.sources, strict=True):
        if not _may_hold(source, target):
            continue
        ours, theirs = _row_hashes(source), _row_hashes(target)
        scored = zip(theirs[kept].tolist(), encoding.target.tolist(), strict=True)
        known = set(zip(ours.tolist(), labels.tolist(), strict=True))
        if not all(row in known for row in scored if row[1] != UNLABELLED):
            continue
        if not np.array_equal(np.sort(ours), np.sort(theirs)):
            return [f"every scored row of {target.name} is also in {source.name}, with its label"]
        copy = f"{target.name} holds the same rows as {source.name}: one domain"
        raise InputError(
            f"{target.name if source.name == target.name else copy} is both source and target, "
            "so the method would see the labels that are scored; give two different domains"
        )
    return []


def _may_hold(source: Domain, target: Domain) -> bool:
    """A quick test that rules out most pairs: whether the source has the target's first row."""
    ours, theirs = source.features, target.features
    if source.width != target.width or is_sparse(ours) != is_sparse(theirs):
        return False
    if is_sparse(ours):
        return True
    columns = slice(None, None, max(1, source.width // SCREENED_COLUMNS))
    alike = ours[(ours[:, columns] == theirs[0, columns]).all(axis=1)]
    return bool((alike == theirs[0]).all(axis=1).any())


def _row_hashes(domain: Domain) -> Indices:
    rows: Any = domain.features
    if is_sparse(rows):
        rows = np.split(np.column_stack([rows.indices, rows.data]), rows.indptr[1:-1])
    texts = domain.texts.strings if domain.texts else [""] * domain.rows
    return np.array([hash((row.tobytes(), text)) for row, text in zip(rows, texts, strict=True)])
