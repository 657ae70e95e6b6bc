"""A candidate for selection, and tests of it on labels that are hidden from it in turn."""

from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dasuite.arrays import Indices, Matrix
from dasuite.errors import InputError
from dasuite.methods.conformance import checked_labels, models_of
from dasuite.methods.contract import Method, Model, Task
from dasuite.models.classifiers import Classifier
from dasuite.numerics.folds import stratified_folds
from dasuite.predictor import NO_PROBABILITIES

FOLDS = 3


@dataclass
class Candidate:
    """One setting of one method on one task, as a rule of selection sees it.

    Like the method itself, a rule has no way to the labels that are scored.
    """

    method: Method
    task: Task

    @cached_property
    def model(self) -> Model:
        """The method's last model. It is fitted only if a rule asks for it."""
        return deque(models_of(self.method, self.task), maxlen=1).pop()

    def probabilities(self, rows: Matrix | None = None) -> Matrix:
        """Rows x classes, for these rows or else for the task's target."""
        if rows is None and self.model.probabilities:
            return np.asarray(self.model.probabilities())
        if not isinstance(self.model.predict, Classifier):
            raise InputError(f"{type(self.method).__name__} {NO_PROBABILITIES}")
        return self.model.predict.probabilities(self.task.target if rows is None else rows)

    @cached_property
    def folds(self) -> list[tuple["Candidate", Indices]]:
        """The same method without each third of the source, and the rows that it then lacks."""
        task, rng, folds = self.task, self.task.rng(), []
        for seen, unseen in stratified_folds(task.source_labels, FOLDS, rng):
            fold = replace(
                task,
                source=task.source[seen],
                source_labels=task.source_labels[seen],
                origins=task.origins[seen],
            )
            # The rows that a method labels are shuffled, since the source may be sorted by class.
            folds.append((Candidate(self.method, fold), rng.permutation(unseen)))
        return folds

    def is_right(self, rows: Matrix, labels: Indices) -> list[bool]:
        found = checked_labels(self.model.predict(rows), len(rows), self.task.classes)
        return list((found == labels).tolist())


def hits_on_source(candidate: Candidate) -> list[bool]:
    """Whether each held-out source row is labelled correctly. All methods get the same folds."""
    rows, labels = candidate.task.source, candidate.task.source_labels
    return [hit for fold, at in candidate.folds for hit in fold.is_right(rows[at], labels[at])]


def hits_on_shots(candidate: Candidate) -> list[bool]:
    """Whether each shot is labelled correctly while half of them are hidden."""
    task = candidate.task
    order, hits = task.rng().permutation(len(task.shots)), []
    if len(order) < 2:
        return []
    task = replace(task, shots=task.shots[order], shot_labels=task.shot_labels[order])
    for half in range(2):
        is_hidden = np.arange(len(order)) % 2 == half
        labels = Candidate(candidate.method, task.hiding_shots(is_hidden)).model.labels
        hits += (labels[len(task.target) :] == task.shot_labels[is_hidden]).tolist()
    return hits
