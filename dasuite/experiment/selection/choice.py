"""Choosing among candidates, from their records alone. Only `oracle` reads a target label."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from dasuite.errors import InputError
from dasuite.experiment.results.records import VALIDATION_RULES, Record, Rule, canonical, group
from dasuite.experiment.selection.consensus import agreement_with_vote


def contest(record: Record) -> bytes:
    """What the candidates for one choice have in common.

    A grid's points compete with each other. Under `consensus` so does every method that predicts
    the same rows from the same labels, whatever its preprocessing.
    """
    task = record.benchmark, record.backbone, record.task, record.trial
    if record.select == "consensus":
        return canonical(task, record.select, replace(record.protocol, preprocess=(), blind=False))
    return canonical(task, record.select, record.protocol, record.name, record.grid)


def mark_selected(records: list[Record]) -> list[Record]:
    """Score the candidates and mark the best: the first of a tie, and none if one is lost."""
    marked = {}
    for candidates in group((record for record in records if record.select), contest).values():
        scores = _scores(candidates)
        known = [score for score in scores if score is not None]
        best = scores.index(max(known)) if len(known) == _expected(candidates) else None
        for index, (record, score) in enumerate(zip(candidates, scores, strict=True)):
            label_free = None if record.select == "oracle" else score
            marked[id(record)] = replace(record, selection_score=label_free, selected=index == best)
    return [marked.get(id(record), record) for record in records]


def with_rule(records: list[Record], rule: Rule | None) -> list[Record]:
    """Stored records as if they had been swept under `rule`, with nothing fitted again."""
    changed = [
        replace(
            record,
            select=rule if record.grid or rule == "consensus" else None,
            selection_score=record.selection_score if record.select == rule else None,
            selected=False,
        )
        for record in records
    ]
    for record in changed:
        if record.select and record.status == "ok" and _scores([record]) == [None]:
            remedy = (
                "its target has no labels" if rule == "oracle" else f"sweep with --select {rule}"
            )
            raise InputError(f"{record.name} on {record.task} has no score for {rule}; {remedy}")
    return mark_selected(changed)


def _scores(candidates: Sequence[Record]) -> Sequence[float | None]:
    rule = candidates[0].select
    if rule in VALIDATION_RULES:
        return [each.validation_scores.get(rule, each.selection_score) for each in candidates]
    if rule == "oracle":
        return [each.accuracy for each in candidates]
    if all(each.packed_labels for each in candidates):
        return agreement_with_vote([each.labels for each in candidates])
    return [None] * len(candidates)


def _expected(candidates: Sequence[Record]) -> int:
    """How many candidates there should be, if no point of a grid is absent."""
    rows = group(candidates, lambda each: canonical(each.name, each.grid, each.protocol))
    return sum(
        max(len(points), math.prod(map(len, points[0].grid.values()))) for points in rows.values()
    )
