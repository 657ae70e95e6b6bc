"""What can be said of one run beyond its accuracy, with target labels or without them."""

from dataclasses import replace
from statistics import fmean
from typing import Any

import msgspec
import numpy as np

from dasuite import metrics
from dasuite.arrays import Labels
from dasuite.experiment.selection import label_free_score
from dasuite.experiment.trials import Trials
from dasuite.methods.cache import Cache
from dasuite.methods.contract import Task
from dasuite.methods.registry import find_method

UNBALANCED = 1.5  # the largest class's rows over the smallest's


class ClassRow(msgspec.Struct, omit_defaults=True):
    """Percentages, averaged over the trials."""

    label: Any
    source: float  # of the labelled rows
    predicted: float  # of the predicted rows
    target: float | None = None  # of the scored rows
    recall: float | None = None
    name: str = ""  # to show: the one that its benchmark declares, or else the label as text


class Diagnostics(msgspec.Struct, omit_defaults=True):
    classes: list[ClassRow]
    unbalanced: bool = False  # the scored rows' classes
    # Only without target labels:
    agreement_with_baseline: float | None = None
    source_accuracy: float | None = None  # of logistic regression, cross-validated in the source


def diagnose(trials: Trials) -> Diagnostics:
    names, splits = trials.pair.encoding.names, (run.split(Cache()) for run in trials.runs)

    def proportions(labels: Labels) -> list[float]:
        known = labels[labels >= 0]
        return list(map(float, 100 * np.bincount(known, minlength=len(names)) / len(known)))

    source, predicted, target, recalls = [], [], [], []
    for split, record in zip(splits, trials.records, strict=True):
        source.append(proportions(split.task.source_labels))
        predicted.append(proportions(record.labels))
        if split.truth is not None:
            target.append(proportions(split.truth))
            recalls.append(split.score(metrics.recalls, record.labels) or {})

    def mean(per_trial: list[Any], label: int) -> float:
        return fmean(trial[label] for trial in per_trial)

    def mean_recall(label: int) -> float | None:
        """Under label shift, a class may be absent from some trials."""
        having = [trial for trial in recalls if label in trial]
        return mean(having, label) if having else None

    classes = [
        ClassRow(
            name,
            mean(source, label),
            mean(predicted, label),
            mean(target, label) if target else None,
            mean_recall(label),
            trials.records[0].classes[label],
        )
        for label, name in enumerate(names)
    ]
    if target:
        sizes = [row.target for row in classes if row.target]
        return Diagnostics(classes, unbalanced=max(sizes) >= UNBALANCED * min(sizes) - 1e-9)
    return _without_labels(trials, classes)


def _without_labels(trials: Trials, classes: list[ClassRow]) -> Diagnostics:
    pairs = zip(trials.records, trials.baseline, strict=False)
    agreement = [100 * float(np.mean(ours.labels == plain.labels)) for ours, plain in pairs]
    return Diagnostics(
        classes,
        agreement_with_baseline=fmean(agreement) if agreement else None,
        source_accuracy=source_accuracy(trials.runs[0].split(Cache()).task),
    )


def source_accuracy(task: Task) -> float | None:
    """How well logistic regression labels held-out source rows. None if no class has two rows."""
    if len(task.source_labels) == task.classes:
        return None
    no_rows = task.source[:0]
    alone = replace(task, target=no_rows, shots=no_rows, shot_labels=task.shot_labels[:0])
    return label_free_score("source-cv", find_method("logistic")(), alone)
