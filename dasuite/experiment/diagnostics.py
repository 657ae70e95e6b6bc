"""What can be said of one run beyond its accuracy, with target labels or without them."""

from statistics import fmean
from typing import Any

import msgspec
import numpy as np

from dasuite import metrics
from dasuite.arrays import Labels, Matrix
from dasuite.experiment.trials import Trials
from dasuite.methods.cache import Cache
from dasuite.numerics.neighbours import k_nearest
from dasuite.numerics.rows import distinct_rows

UNBALANCED = 1.5  # the largest class's rows over the smallest's
MAX_COMPARED_ROWS = 1000  # of each domain
MIN_COMPARED_ROWS = 10


class ClassRow(msgspec.Struct, omit_defaults=True):
    """Percentages, averaged over the trials."""

    label: Any
    source: float  # of the labelled rows
    predicted: float  # of the predicted rows
    target: float | None = None  # of the scored rows
    recall: float | None = None


class Diagnostics(msgspec.Struct, omit_defaults=True):
    classes: list[ClassRow]
    unbalanced: bool = False  # the scored rows' classes
    # Only without target labels:
    agreement_with_baseline: float | None = None
    separability_before: float | None = None
    separability_after: float | None = None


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

    classes = [
        ClassRow(
            name,
            mean(source, label),
            mean(predicted, label),
            mean(target, label) if target else None,
            mean(recalls, label) if recalls and label in recalls[0] else None,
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
    first = trials.first
    arrays = first.arrays()
    return Diagnostics(
        classes,
        agreement_with_baseline=fmean(agreement) if agreement else None,
        separability_before=separability(first.split.task.source, first.split.features),
        separability_after=separability(arrays["Zs"], arrays["Zt"])
        if {"Zs", "Zt"} <= arrays.keys()
        else None,
    )


def separability(source: Matrix, target: Matrix) -> float | None:
    """The percentage of rows whose nearest neighbour is in their own domain, of equally many.

    That is the leave-one-out accuracy of 1-NN at telling the domains apart: about 50 if they are
    alike, and 100 if they do not overlap. A row's duplicates would give it away, so they go first.
    """
    rng = np.random.default_rng(0)
    samples = [
        distinct_rows(np.asarray(rows)[rng.permutation(len(rows))[:MAX_COMPARED_ROWS]])[0]
        for rows in (source, target)
    ]
    count = min(map(len, samples))
    if count < MIN_COMPARED_ROWS or source.shape[1] != target.shape[1]:
        return None
    rows = np.vstack([rng.permutation(sample)[:count] for sample in samples])
    in_target = np.arange(len(rows)) >= count
    return 100 * float(np.mean(in_target[k_nearest(rows, None, 1)[:, 0]] == in_target))
