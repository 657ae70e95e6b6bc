"""Filling a task's gaps, and saying what became of its columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from dasuite.arrays import Labels, is_sparse, read_only
from dasuite.data.assembly import by_reason
from dasuite.data.domain import AS_ASKED, NAMED_ID, Domain
from dasuite.data.headings import match
from dasuite.data.labels import Encoding, class_counts
from dasuite.data.questions import lacking_columns
from dasuite.data.schema import Schema
from dasuite.errors import some


class ColumnReport(NamedTuple):
    roles: dict[str, str]  # by domain, for the header
    left_out: dict[str, str]  # the columns that are not features, and why
    filled: dict[str, int]  # how many gaps each column had, in all the domains
    notes: list[str]


def column_report(domains: Sequence[Domain], encoding: Encoding) -> ColumnReport:
    """What was taken as what in the sources and the target, as they were before `fill_gaps`."""
    left_out = {name: why for domain in domains for name, why in domain.left_out.items()}
    gaps = {domain.name: _count_gaps(domain) for domain in domains}
    roles = {
        domain.name: _describe(domain, own, encoding, gaps[domain.name].total())
        for domain, own in zip(domains, (*encoding.sources, encoding.target), strict=True)
        if domain.roles
    }
    filled = dict(sum(gaps.values(), Counter[str]()))
    return ColumnReport(roles, left_out, filled, _notes_on_columns(left_out, gaps))


def fill_gaps(domains: tuple[Domain, ...], blind: bool) -> tuple[list[Domain], Schema]:
    """The domains without gaps, and the target's schema with its medians and ranges."""

    @cache
    def statistics(width: int) -> Schema:
        peers = [domain for domain in domains if domain.width == width]
        dense = [each for each in peers if not is_sparse(each.features)]
        seen = [each.features for each in dense if not (blind and each is domains[-1])]
        summaries = [each.summary for each in dense]
        return peers[-1].schema.fitted_to(summaries, seen or [np.zeros((1, width))])

    filled = [
        replace(each, features=read_only(statistics(each.width).filled(each.features)))
        if each.has_gaps
        else each
        for each in domains
    ]
    target = domains[-1]
    if is_sparse(target.features):
        return filled, replace(target.schema, sparse=True)
    return filled, statistics(target.width)


def _count_gaps(domain: Domain) -> Counter[str]:
    numbers = domain.schema.count_gaps(domain.features) if domain.has_gaps else {}
    return Counter({**numbers, **domain.text_gaps})


def _notes_on_columns(left_out: Mapping[str, str], gaps: Mapping[str, Counter[str]]) -> list[str]:
    """Say what was left out without the user's word, and what was filled."""
    unasked = {
        x if x.startswith("column ") else f"'{x}'": why
        for x, why in left_out.items()
        if why not in (AS_ASKED, NAMED_ID)
    }
    notes = [f"left out {by_reason(unasked)}"] if unasked else []
    for name, counts in gaps.items():
        if counts:
            columns = some([column for column, _ in counts.most_common()])
            notes.append(f"{name}: filled {counts.total()} missing value(s), in {columns}")
    return notes


def _describe(domain: Domain, numbers: Labels | None, encoding: Encoding, gaps: int) -> str:
    parts = [domain.roles]
    if gaps:
        parts.append(f"filled {gaps} missing value(s)")
    if numbers is not None:
        parts.append(class_counts(numbers, encoding.names))
    return "; ".join(parts)


def differing_headings(source: Domain, target: Domain) -> str:
    """The refusal for two tables that have different features, or nothing for two matrices."""
    ours, theirs = source.schema.headings, target.schema.headings
    lacking = [x for x, at in zip(ours, match(ours, theirs), strict=True) if at is None]
    spare = [x for x, at in zip(theirs, match(theirs, ours), strict=True) if at is None]
    return str(lacking_columns(target.name, lacking, spare)) if theirs and lacking else ""
