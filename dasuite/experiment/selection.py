"""Choosing among candidates. Only the rule `oracle` reads a target label."""

import dataclasses
import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.errors import InputError
from dasuite.experiment.records import VALIDATION_RULES, Record, Rule, canonical, group
from dasuite.methods.conformance import checked_labels, models_of
from dasuite.methods.contract import Method, Model, Task
from dasuite.numerics.folds import stratified_folds


def contest(record: Record) -> bytes:
    """What the candidates for one choice have in common.

    A grid's points compete with each other. Under `consensus` so does every method that predicts
    the same rows from the same labels, whatever its preprocessing.
    """
    task = record.benchmark, record.backbone, record.task, record.trial
    if record.select == "consensus":
        return canonical(
            task, record.select, dataclasses.replace(record.protocol, preprocess=(), blind=False)
        )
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
        return [getattr(each, each.metric) for each in candidates]
    if all(each.packed_labels for each in candidates):
        return agreement_with_vote([each.labels for each in candidates], _vote_weights(candidates))
    return [None] * len(candidates)


def _vote_weights(candidates: Sequence[Record]) -> Vector:
    """Each known label that a candidate predicts correctly doubles its vote."""
    known = len(candidates[0].protocol.known_labels or ())
    scores = np.array([each.validation_scores.get(KNOWN_LABELS, 0) for each in candidates])
    correct = np.rint(scores * known / 100)
    weights: Vector = 2.0 ** (correct - correct.max())
    return weights


def _expected(candidates: Sequence[Record]) -> int:
    """How many candidates there should be, if no point of a grid is absent."""
    rows = group(candidates, lambda each: canonical(each.name, each.grid, each.protocol))
    return sum(
        max(len(points), math.prod(map(len, points[0].grid.values()))) for points in rows.values()
    )


def agreement_with_vote(candidates: Sequence[Labels], weights: Vector) -> list[float]:
    """For each candidate, the percentage of rows where no label has more votes than its own."""
    rows = np.arange(len(candidates[0]))
    votes = np.zeros((len(rows), 1 + max(labels.max() for labels in candidates)))
    for labels, weight in zip(candidates, weights, strict=True):
        votes[rows, labels] += weight
    most = votes.max(axis=1)
    return [100 * float(np.mean(votes[rows, labels] == most)) for labels in candidates]


FOLDS = 3
KNOWN_LABELS = "known-labels"  # the validation score that weighs the votes of a consensus


def validation_score(rule: str, method: Method, task: Task) -> float:
    if rule == KNOWN_LABELS:
        return known_labels_score(method, task)
    return label_free_score(rule, method, task)


def known_labels_score(method: Method, task: Task) -> float:
    """The percentage of the shots that are labelled correctly while half of them are hidden."""
    if len(task.shots) < 2:
        return 0.0
    hidden = task.rng().permutation(len(task.shots)) % 2 == 0
    correct = 0
    for half in (hidden, ~hidden):
        labels = final_model(method, task.hiding_shots(half)).labels[len(task.target) :]
        correct += int(np.sum(labels == task.shot_labels[half]))
    return 100 * correct / len(task.shots)


def label_free_score(rule: str, method: Method, task: Task) -> float:
    """The percentage of held-out source rows that are labelled correctly.

    `source-cv` labels them with the model adapted from the other source rows to the target.
    `reverse-validation` (Zhong et al. 2010) adapts back again, from that model's target labels.
    Every source row has a known class, so no row is rejected here.
    """
    task, correct = dataclasses.replace(task, open_set=False), []
    for seen, unseen in stratified_folds(task.source_labels, FOLDS, task.rng()):
        fold = dataclasses.replace(
            task,
            source=task.source[seen],
            source_labels=task.source_labels[seen],
            origins=task.origins[seen],
        )
        model = final_model(method, fold)
        if rule == "source-cv":
            found = checked_labels(model.predict(task.source[unseen]), len(unseen), task.classes)
        else:
            found = _reverse(method, fold, np.asarray(model.labels), task.source[unseen])
        correct.append(found == task.source_labels[unseen])
    if not correct:
        raise InputError(f"{rule} needs a source class of two rows or more")
    return 100 * float(np.concatenate(correct).mean())


def final_model(method: Method, task: Task) -> Model:
    return deque(models_of(method, task), maxlen=1)[0]


def _reverse(method: Method, task: Task, pseudo_labels: Labels, held_out: Matrix) -> Labels:
    present, labels = np.unique(np.r_[pseudo_labels, task.shot_labels], return_inverse=True)
    if len(present) == 1:
        return np.repeat(present, len(held_out))
    reverse = dataclasses.replace(
        task,
        source=np.vstack([task.target, task.shots]),
        source_labels=labels,
        origins=np.zeros_like(labels),
        target=task.source,
        shots=task.shots[:0],
        shot_labels=labels[:0],
    )
    found: Labels = present[final_model(method, reverse).predict(held_out)]
    return found
