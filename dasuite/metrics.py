"""The metrics that score predictions. Each is a percentage, and higher is better.

To add one, write its function, list it in `METRICS` and give it a field in `Scores`. It is then
computed for every run and can be named by `--metric`. This module imports no NumPy, because
`--help` lists the metrics.
"""

from collections import Counter
from collections.abc import Callable
from statistics import fmean, harmonic_mean
from typing import TYPE_CHECKING, NamedTuple

import msgspec

if TYPE_CHECKING:
    from dasuite.arrays import Labels, Matrix


def accuracy(predicted: "Labels", truth: "Labels") -> float:
    return 100 * float((predicted == truth).mean())


def recalls(predicted: "Labels", truth: "Labels") -> dict[int, float]:
    """The percentage of rows that are labelled correctly, for each class in `truth`."""
    sizes, correct = Counter(truth.tolist()), Counter(truth[predicted == truth].tolist())
    return {label: 100 * (correct[label] / size) for label, size in sizes.items()}


def balanced_accuracy(predicted: "Labels", truth: "Labels") -> float:
    return fmean(recalls(predicted, truth).values())


def f1(predicted: "Labels", truth: "Labels") -> float:
    """The mean F1 score of the classes that occur or are predicted, as scikit-learn's `macro`."""
    sizes = Counter(truth.tolist()) + Counter(predicted.tolist())
    correct = Counter(truth[predicted == truth].tolist())
    return 100 * fmean(2 * correct[label] / size for label, size in sizes.items())


def auc(probabilities: "Matrix", truth: "Labels") -> float | None:
    """The mean area under the ROC curves of each class against the rest, as scikit-learn's `ovr`.

    An area is the chance that a row of the class has a higher probability of it than another row.
    """
    areas = []
    for label, column in enumerate(probabilities.T):
        own, others = column[truth == label], column[truth != label]
        if len(own) and len(others):
            others.sort()
            below, not_above = others.searchsorted(own), others.searchsorted(own, "right")
            areas.append((below + not_above).mean() / (2 * len(others)))
    return 100 * fmean(areas) if areas else None


def wilson_interval(percentage: float, rows: int) -> tuple[float, float]:
    """The 95% interval (Wilson 1927) of an accuracy that was measured on `rows` random rows."""
    from scipy.stats import binomtest

    low, high = binomtest(round(percentage * rows / 100), rows).proportion_ci(method="wilson")
    return 100 * float(low), 100 * float(high)


def known_accuracy(predicted: "Labels", truth: "Labels", unknown: int) -> float | None:
    """The mean recall of the target's known classes, which papers call OS*."""
    known = [recall for label, recall in recalls(predicted, truth).items() if label != unknown]
    return fmean(known) if known else None


def unknown_accuracy(predicted: "Labels", truth: "Labels", unknown: int) -> float | None:
    return recalls(predicted, truth).get(unknown)


def hos(predicted: "Labels", truth: "Labels", unknown: int) -> float | None:
    """The harmonic mean of the known and unknown accuracies, if the target has both kinds."""
    on_known = known_accuracy(predicted, truth, unknown)
    on_unknown = unknown_accuracy(predicted, truth, unknown)
    if on_known is None or on_unknown is None:
        return None
    return float(harmonic_mean([on_known, on_unknown]))


class Metric(NamedTuple):
    heading: str
    compute: Callable[..., float | None]  # of the predictions and the true labels
    open_set: bool = False  # It is only for an open set, and takes the number of `unknown` too.
    of_probabilities: bool = False  # It takes those in place of the predicted labels.


METRICS = {
    "accuracy": Metric("Accuracy (%)", accuracy),
    "balanced_accuracy": Metric("Balanced accuracy (%)", balanced_accuracy),
    "hos": Metric("HOS (%)", hos, open_set=True),
    "known_accuracy": Metric("Known accuracy (%)", known_accuracy, open_set=True),
    "unknown_accuracy": Metric("Unknown accuracy (%)", unknown_accuracy, open_set=True),
    "f1": Metric("Macro F1 (%)", f1),
    "auc": Metric("AUC (%)", auc, of_probabilities=True),
}
OPEN_SET_METRICS = tuple(name for name, metric in METRICS.items() if metric.open_set)


class Scores(msgspec.Struct, frozen=True, kw_only=True):
    """The metrics as fields of a record. They are None if the target has no labels."""

    accuracy: float | None = None
    balanced_accuracy: float | None = None
    hos: float | None = None
    known_accuracy: float | None = None
    unknown_accuracy: float | None = None
    f1: float | None = None
    auc: float | None = None
