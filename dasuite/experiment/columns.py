"""Filling a task's gaps, and saying what became of its columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from dasuite.arrays import is_sparse, read_only
from dasuite.data.domain import AS_ASKED, NAMED_ID, Domain, by_reason
from dasuite.data.labels import Encoding, class_counts
from dasuite.data.tables.headings import match
from dasuite.data.tables.questions import lacking_columns
from dasuite.data.tables.schema import Schema
from dasuite.errors import some


class ColumnReport(NamedTuple):
    roles: dict[str, str]  # by domain, for the header
    left_out: dict[str, str]  # the columns that are not features, and why
    filled: dict[str, int]  # how many gaps each column had, in all the domains
    notes: list[str]


def column_report(domains: Sequence[Domain], encoding: Encoding) -> ColumnReport:
    """What was taken as what in the sources and the target, as they were before `fill_gaps`."""
    left_out = {name: why for domain in domains for name, why in domain.left_out.items()}
    unasked = {name: why for name, why in left_out.items() if why not in (AS_ASKED, NAMED_ID)}
    notes = [f"left out {by_reason(unasked)}"] if unasked else []
    roles, filled = {}, Counter[str]()
    for domain, classes in zip(domains, (*encoding.sources, encoding.target), strict=True):
        parts = [domain.roles]
        if gaps := domain.gap_counts:
            filled += gaps
            parts.append(f"filled {gaps.total()} missing value(s)")
            notes.append(f"{domain.name}: {parts[-1]}, in {some(list(gaps))}")
        if classes is not None:
            parts.append(class_counts(classes, encoding.names))
        if domain.roles:
            roles[domain.name] = "; ".join(parts)
    return ColumnReport(roles, left_out, dict(filled), notes)


def fill_gaps(domains: tuple[Domain, ...], blind: bool) -> tuple[list[Domain], Schema]:
    """The domains without gaps, and the target's schema with its medians and ranges."""
    target = domains[-1]

    @cache
    def fitted(width: int) -> Schema:
        peers = [each for each in domains if each.width == width and not is_sparse(each.features)]
        seen = [each.features for each in peers if not (blind and each is target)]
        summaries = [each.summary for each in peers]
        return peers[-1].schema.fitted_to(summaries, seen or [np.zeros((1, width))])

    filled = [
        replace(x, features=read_only(fitted(x.width).filled(x.features))) if x.has_gaps else x
        for x in domains
    ]
    is_wide = is_sparse(target.features)
    return filled, replace(target.schema, sparse=True) if is_wide else fitted(target.width)


def differing_headings(source: Domain, target: Domain) -> str:
    """The refusal for two tables that have different features, or nothing for two matrices."""
    ours, theirs = source.schema.headings, target.schema.headings
    pairs = match(ours, theirs)
    lacking = [heading for at, heading in enumerate(ours) if at not in pairs]
    spare = [heading for at, heading in enumerate(theirs) if at not in pairs.values()]
    return str(lacking_columns(target.name, lacking, spare)) if theirs and lacking else ""
