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
    from dasuite.arrays import Labels


def accuracy(predicted: "Labels", truth: "Labels") -> float:
    return 100 * float((predicted == truth).mean())


def recalls(predicted: "Labels", truth: "Labels") -> dict[int, float]:
    """The percentage of rows that are labelled correctly, for each class in `truth`."""
    sizes, correct = Counter(truth.tolist()), Counter(truth[predicted == truth].tolist())
    return {label: 100 * (correct[label] / size) for label, size in sizes.items()}


def balanced_accuracy(predicted: "Labels", truth: "Labels") -> float:
    return fmean(recalls(predicted, truth).values())


def wilson_interval(percentage: float, rows: int) -> tuple[float, float]:
    """The 95% interval (Wilson 1927) of an accuracy that was measured on `rows` random rows."""
    from scipy.stats import binomtest

    low, high = binomtest(round(percentage * rows / 100), rows).proportion_ci(method="wilson")
    return 100 * low, 100 * high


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
    compute: Callable[..., float | None]  # of the predicted labels and the true ones
    open_set: bool = False  # It is only for an open set, and takes the number of `unknown` too.


METRICS = {
    "accuracy": Metric("Accuracy (%)", accuracy),
    "balanced_accuracy": Metric("Balanced accuracy (%)", balanced_accuracy),
    "hos": Metric("HOS (%)", hos, open_set=True),
    "known_accuracy": Metric("Known accuracy (%)", known_accuracy, open_set=True),
    "unknown_accuracy": Metric("Unknown accuracy (%)", unknown_accuracy, open_set=True),
}
OPEN_SET_METRICS = tuple(name for name, metric in METRICS.items() if metric.open_set)


class Scores(msgspec.Struct, frozen=True, kw_only=True):
    """The metrics as fields of a record. They are None if the target has no labels."""

    accuracy: float | None = None
    balanced_accuracy: float | None = None
    hos: float | None = None
    known_accuracy: float | None = None
    unknown_accuracy: float | None = None
