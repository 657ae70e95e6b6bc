"""Scoring a setting without target labels, by fitting it again on folds of the source."""

from collections import deque
from dataclasses import replace

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.errors import InputError
from dasuite.experiment.results.records import Rule
from dasuite.methods.contract import Method, Model, Task
from dasuite.numerics.folds import stratified_folds

FOLDS = 3


def label_free_score(rule: Rule, method: Method, task: Task) -> float:
    """The percentage of held-out source rows that are labelled correctly.

    `source-cv` labels them with the model adapted from the other source rows to the target.
    `reverse-validation` (Zhong et al. 2010) adapts back again, from that model's target labels.
    """
    correct = []
    for seen, unseen in stratified_folds(task.source_labels, FOLDS, task.rng()):
        fold = replace(
            task,
            source=task.source[seen],
            source_labels=task.source_labels[seen],
            origins=task.origins[seen],
        )
        model = final_model(method, fold)
        if rule == "source-cv":
            found = model.predict(task.source[unseen])
        else:
            found = _reverse(method, fold, np.asarray(model.labels), task.source[unseen])
        correct.append(found == task.source_labels[unseen])
    if not correct:
        raise InputError(f"{rule} needs a source class of two rows or more")
    return 100 * float(np.concatenate(correct).mean())


def final_model(method: Method, task: Task) -> Model:
    last = deque(method.fit(task), maxlen=1)
    if not last:
        raise ValueError("fit yielded no model")
    return last[0]


def _reverse(method: Method, task: Task, pseudo_labels: Labels, held_out: Matrix) -> Labels:
    present, labels = np.unique(np.r_[pseudo_labels, task.shot_labels], return_inverse=True)
    if len(present) == 1:
        return np.repeat(present, len(held_out))
    reverse = replace(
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
