"""Choosing among candidates by their records. Only the rule `oracle` reads a scored label."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from dasuite.arrays import Labels
from dasuite.errors import InputError
from dasuite.experiment.records import (
    KNOWN_LABELS,
    RULES_ACROSS_METHODS,
    Record,
    canonical,
    group,
)

SIGNIFICANCE = 0.05


def contest(record: Record) -> bytes:
    """What the candidates for one choice have in common.

    A grid's points compete with each other. Under a rule across methods, so does every method that
    predicts the same rows from the same labels, whatever its preprocessing.
    """
    task = record.benchmark, record.backbone, record.task, record.trial, record.select
    if record.select in RULES_ACROSS_METHODS:
        return canonical(task, dataclasses.replace(record.protocol, preprocess=(), blind=False))
    return canonical(task, record.protocol, record.name, record.grid)


def mark_selected(records: list[Record]) -> list[Record]:
    """Score the candidates and mark the best: the first of a tie, and none if one is lost."""
    marked = {}
    for candidates in group((record for record in records if record.select), contest).values():
        scores = _scores(candidates)
        is_complete = sum(map(_can_compete, candidates)) == _expected(candidates)
        best = _best(candidates, scores) if is_complete else None
        for index, (record, score) in enumerate(zip(candidates, scores, strict=True)):
            label_free = None if record.select == "oracle" else score
            marked[id(record)] = replace(record, selection_score=label_free, selected=index == best)
    return [marked.get(id(record), record) for record in records]


def with_rule(records: list[Record], rule: str | None) -> list[Record]:
    """Stored records as if they had been swept under `rule`, with nothing fitted again."""
    changed = []
    for record in records:
        select = rule if record.grid or rule in RULES_ACROSS_METHODS else None
        changed.append(replace(record, select=select, selection_score=None, selected=False))
        if select and record.status == "ok" and not _can_compete(changed[-1]):
            remedy = (
                "its target has no labels" if rule == "oracle" else f"sweep with --select {rule}"
            )
            raise InputError(f"{record.name} on {record.task} has no score for {rule}; {remedy}")
    return mark_selected(changed)


def _scores(candidates: Sequence[Record]) -> Sequence[float | None]:
    rule = str(candidates[0].select)
    seen = [each.fitted_rows or each for each in candidates]  # Held-out rows play no part.
    if rule == "oracle":
        return [getattr(own, each.metric) for own, each in zip(seen, candidates, strict=True)]
    if rule == "consensus" and all(each.packed_labels for each in seen):
        return agreement_with_vote([each.labels for each in seen])
    return [each.validation_scores.get(rule) for each in candidates]


def _can_compete(record: Record) -> bool:
    if record.select == KNOWN_LABELS:
        is_tested = record.known_hits is not None or not record.protocol.known_labels
        return record.status == "ok" and is_tested
    return _scores([record]) != [None]


def _expected(candidates: Sequence[Record]) -> int:
    """How many candidates there should be, if no point of a grid is absent."""
    rows = group(candidates, lambda each: canonical(each.name, each.grid, each.protocol))
    return sum(
        max(len(points), math.prod(map(len, points[0].grid.values()))) for points in rows.values()
    )


def _best(candidates: Sequence[Record], scores: Sequence[float | None]) -> int:
    """Under `known-labels`, only a candidate that is shown to be better can replace the first."""
    first = candidates[0]
    rivals = [
        index
        for index, each in enumerate(candidates)
        if first.select != KNOWN_LABELS
        or sign_test(each.known_hits or [], first.known_hits or []) < SIGNIFICANCE
    ]
    return max(rivals, key=lambda index: scores[index] or 0, default=0)


def sign_test(ours: Sequence[bool], theirs: Sequence[bool]) -> float:
    """The chance of at least our number of wins, if a disagreement were a toss of a coin."""
    from scipy.special import bdtr

    wins = [hit for hit, other in zip(ours, theirs, strict=False) if hit != other]
    return float(bdtr(len(wins) - sum(wins), len(wins), 0.5))


def agreement_with_vote(candidates: Sequence[Labels]) -> list[float]:
    """For each candidate, the percentage of rows where no label has more votes than its own."""
    rows = np.arange(len(candidates[0]))
    votes = np.zeros((len(rows), 1 + np.max(candidates)))
    for labels in candidates:
        votes[rows, labels] += 1
    most = votes.max(axis=1)
    return [100 * float(np.mean(votes[rows, labels] == most)) for labels in candidates]
