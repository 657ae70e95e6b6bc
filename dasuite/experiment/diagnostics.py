"""What can be said of one run beyond its accuracy, with target labels or without them."""

from statistics import fmean
from typing import Any

import msgspec
import numpy as np

from dasuite.arrays import AnyArray
from dasuite.experiment.trials import Trials
from dasuite.metrics import wilson_interval

UNBALANCED = 1.5  # the largest class's rows over the smallest's


class ClassRow(msgspec.Struct, omit_defaults=True):
    """Percentages, averaged over the trials."""

    label: Any
    source: float  # of the labelled rows
    predicted: float  # of the predicted rows
    target: float | None = None  # of the scored rows
    recall: float | None = None
    # The 95% interval of the recall, if only some of the target's rows have a label.
    interval: tuple[float, float] | None = None
    name: str = ""  # to show: the one that its benchmark declares, or else the label as text


class Diagnostics(msgspec.Struct, omit_defaults=True):
    classes: list[ClassRow]
    unbalanced: bool = False  # the scored rows' classes
    # Only without target labels:
    agreement_with_baseline: float | None = None
    source_accuracy: float | None = None  # of logistic regression, cross-validated in the source


def diagnose(trials: Trials) -> Diagnostics:
    names, records = trials.pair.encoding.names, trials.records
    task = trials.split.task  # Every trial has as many source rows of a class.
    source = _percentages([np.bincount(task.source_labels, minlength=len(names))])
    predicted = _percentages([np.bincount(each.labels, minlength=len(names)) for each in records])
    classes = [
        ClassRow(name, source[number], predicted[number], name=records[0].classes[number])
        for number, name in enumerate(names)
    ]
    confusions = [each.confusion for each in records if each.confusion is not None]
    if not confusions:
        pairs = zip(records, trials.baseline, strict=False)
        agreement = [100 * float(np.mean(ours.labels == plain.labels)) for ours, plain in pairs]
        return Diagnostics(
            classes,
            agreement_with_baseline=fmean(agreement) if agreement else None,
            source_accuracy=trials.source_check.accuracy,
        )
    target = _percentages([each.sum(axis=1) for each in confusions])
    for number, row in enumerate(classes):
        # Under label shift, a class may be absent from some trials.
        lines = [each[number] for each in confusions if each[number].any()]
        row.target, row.recall = target[number], _percentages(lines)[number] if lines else None
        if row.recall is not None and records[0].labelled_rows:
            row.interval = wilson_interval(row.recall, min(int(line.sum()) for line in lines))
    sizes = list(filter(None, target))
    return Diagnostics(classes, unbalanced=max(sizes) >= UNBALANCED * min(sizes) - 1e-9)


def _percentages(counts: list[AnyArray]) -> list[float]:
    """Each class's share of a trial's counts, averaged over the trials."""
    return list(np.mean([100 * each / each.sum() for each in counts], axis=0).tolist())
