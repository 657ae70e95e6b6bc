"""Testing a method on labels that it may know, by hiding some of them from it in turn."""

from collections import deque
from dataclasses import replace

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.experiment.records import KNOWN_LABELS
from dasuite.methods.conformance import checked_labels, models_of
from dasuite.methods.contract import Method, Model, Task
from dasuite.numerics.folds import stratified_folds

FOLDS = 3


def held_out_hits(rule: str, method: Method, task: Task) -> list[bool]:
    """Whether each hidden row was labelled correctly. All methods get the same rows in turn.

    `known-labels` hides half of the shots at a time. The other rules hide source rows: `source-cv`
    labels them with the model adapted from the rest to the target, and `reverse-validation` (Zhong
    et al. 2010) adapts back again, from that model's target labels. Every hidden row has a known
    class, so none is rejected here.
    """
    task, hits = replace(task, open_set=False), []
    if rule == KNOWN_LABELS:
        return _hits_on_shots(method, task)
    rng = task.rng()
    for seen, unseen in stratified_folds(task.source_labels, FOLDS, rng):
        # The rows that a method labels are shuffled, since the source may be sorted by class.
        unseen = rng.permutation(unseen)
        fold = replace(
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
        hits += (found == task.source_labels[unseen]).tolist()
    return hits


def _hits_on_shots(method: Method, task: Task) -> list[bool]:
    order, hits = task.rng().permutation(len(task.shots)), []
    if len(order) < 2:
        return []
    task = replace(task, shots=task.shots[order], shot_labels=task.shot_labels[order])
    for half in range(2):
        is_hidden = np.arange(len(order)) % 2 == half
        labels = final_model(method, task.hiding_shots(is_hidden)).labels[len(task.target) :]
        hits += (labels == task.shot_labels[is_hidden]).tolist()
    return hits


def final_model(method: Method, task: Task) -> Model:
    return deque(models_of(method, task), maxlen=1).pop()


def _reverse(method: Method, task: Task, pseudo_labels: Labels, held_out: Matrix) -> Labels:
    present, labels = np.unique(np.r_[pseudo_labels, task.shot_labels], return_inverse=True)
    if len(present) == 1:
        return np.repeat(present, len(held_out))
    reverse = replace(
        task,
        source=np.vstack([task.target, task.shots]),
        source_labels=labels,
        origins=np.zeros_like(labels),
        target=task.rng().permutation(task.source),
        shots=task.shots[:0],
        shot_labels=labels[:0],
    )
    found: Labels = present[final_model(method, reverse).predict(held_out)]
    return found
