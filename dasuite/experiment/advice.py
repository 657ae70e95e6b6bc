"""What a user should know before relying on a run's predictions."""

from collections.abc import Callable
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from dasuite.experiment.outcome import Outcome
from dasuite.experiment.records import Record
from dasuite.experiment.selection import SIGNIFICANCE, sign_test
from dasuite.experiment.validation import Candidate, hits_on_source
from dasuite.methods.contract import Task
from dasuite.methods.registry import find_method
from dasuite.models.classifiers import Classifier

MOST_ROWS = 5000  # of either domain, so that the time does not grow with them
MOST_OF, FAR_FEWER = 2 / 3, 1 / 2
FEWEST_EXPECTED = 10  # rows, below which a shortfall may be chance


class SourceCheck(NamedTuple):
    accuracy: float | None  # of logistic regression, cross-validated; None if no class has two rows
    verdict: str = ""  # It is empty if the features tell the label.


def check_source(task: Task, classes: list[str]) -> SourceCheck:
    """Whether any plain classifier beats the commonest class on held-out source rows."""
    no_rows = task.source[:0]
    alone = replace(task, target=no_rows, shots=no_rows, shot_labels=task.shot_labels[:0])
    alone = replace(alone, open_set=False).sampled(MOST_ROWS)
    logistic = Candidate(find_method("logistic")(), alone)
    if not (hits := hits_on_source(logistic)):
        return SourceCheck(None)
    commonest = np.bincount(task.source_labels).argmax()
    guesses = [hit for _, at in logistic.folds for hit in alone.source_labels[at] == commonest]

    def is_better(own: list[bool]) -> bool:
        return all(own) or sign_test(own, guesses) < SIGNIFICANCE

    # Trees find what is not linear, and are fitted only if they are needed.
    if is_better(hits) or is_better(hits_on_source(Candidate(find_method("forest")(), alone))):
        return SourceCheck(100 * fmean(hits))
    return SourceCheck(
        100 * fmean(hits),
        f"even within the source, the features cannot beat always answering the commonest class, "
        f"{classes[commonest]!r} ({fmean(hits):.0%} right, against {fmean(guesses):.0%})",
    )


def notes_on_rare_classes(record: Record, task: Task, fit: Callable[[], Outcome]) -> list[str]:
    """Offer equal priors where a class is predicted far less often than it is expected."""
    rows, classes = len(record.labels), task.classes
    predicted = np.bincount(record.labels, minlength=classes)[:classes]
    # Probabilities take time, and a class that keeps most of its share of the source is not short.
    is_short = predicted / rows < MOST_OF * np.bincount(task.labels) / len(task.labels)
    if record.protocol.equal_priors or not is_short.any():
        return []
    split, predict = fit().split, fit().model.predict
    if not isinstance(predict, Classifier):
        return []
    sample = split.features[split.order[:MOST_ROWS]]
    expected = rows * predict.probabilities(sample).mean(axis=0)[:classes]
    rarest = int(np.argmin(np.where(expected >= FEWEST_EXPECTED, predicted / expected.clip(1), 1)))
    if expected[rarest] < FEWEST_EXPECTED or predicted[rarest] > FAR_FEWER * expected[rarest]:
        return []
    return [
        f"{record.classes[rarest]!r} is predicted for {predicted[rarest]:,} rows, though "
        f"the probabilities expect about {expected[rarest]:,.0f}; to find more of a rare class, at "
        "the price of more false alarms, add --equal-priors"
    ]
