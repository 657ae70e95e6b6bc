"""Carrying out one run: fit, score each iteration, and record whatever happens."""

import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS must be loaded for the thread limit to reach it)
from msgspec.structs import replace
from threadpoolctl import ThreadpoolController

from dasuite.arrays import AnyArray, Labels
from dasuite.errors import describe
from dasuite.experiment.execution.plan import Run
from dasuite.experiment.execution.threads import threads_for
from dasuite.experiment.protocols.splits import Split, make_split
from dasuite.experiment.results.records import LABEL_FREE_RULES, Record
from dasuite.experiment.selection.validation import label_free_score
from dasuite.methods.cache import Cache
from dasuite.methods.contract import PLUGIN_PREFIX, Model, RankWarning


@dataclass(frozen=True)
class Outcome:
    """A finished run, with what its record does not keep."""

    record: Record
    split: Split
    model: Model
    labels: Labels  # of the scored rows
    class_names: list[Any]

    @property
    def predictions(self) -> list[Any]:
        """In the user's own labels."""
        return [self.class_names[label] for label in self.labels]

    def arrays(self) -> dict[str, AnyArray]:
        """The model's own. A blind model never had the target, so that is embedded here."""
        arrays = dict(self.model.arrays())
        if self.record.protocol.blind and self.model.embed:
            arrays["Zs"] = self.model.embed(self.split.task.labelled)
            arrays["Zt"] = self.model.embed(self.split.features)
        return arrays


class Runner:
    """Runs one thing at a time, and keeps shared work while the runs stay on the same domains."""

    def __init__(self, on_iteration: Callable[[], object] = lambda: None) -> None:
        self.on_iteration = on_iteration
        self.blas = ThreadpoolController()
        self.group: frozenset[str] = frozenset()
        self.cache = Cache()

    def record(self, run: Run) -> Record:
        """The run's record, which says so if it failed."""
        try:
            return self.outcome(run).record
        except (Exception, SystemExit) as error:
            return failed(run, explain(error))

    def outcome(self, run: Run) -> Outcome:
        if run.group != self.group:
            self.group, self.cache = run.group, Cache()
        with (
            self.blas.limit(limits=threads_for(run.size)),
            warnings.catch_warnings(record=True) as caught,
        ):
            warnings.simplefilter("always", RankWarning)
            outcome = self._fit(run)
        raised = [each.message for each in caught]
        outcome.record.limited.update(
            {w.parameter: w.rank for w in raised if isinstance(w, RankWarning)}
        )
        said = dict.fromkeys(
            " ".join(str(w).split()) for w in raised if not isinstance(w, RankWarning)
        )
        outcome.record.warnings.extend(said)
        return outcome

    def _fit(self, run: Run) -> Outcome:
        start, planned = time.perf_counter(), run.record
        split = make_split(run.pair, planned.protocol, planned.trial, self.cache)
        model, accuracies = None, []
        for model in run.method.fit(split.task):
            labels = _labels_of(model, split, planned.protocol.blind)
            accuracies.append(
                None if split.truth is None else 100 * float(np.mean(labels == split.truth))
            )
            self.on_iteration()
        if model is None:
            raise ValueError("fit yielded no model")
        rule, names = planned.select, run.pair.encoding.names
        score = label_free_score(rule, run.method, split.task) if rule in LABEL_FREE_RULES else None
        record = replace(
            planned,
            status="ok",
            accuracy=accuracies[-1],
            iterations=accuracies,
            balanced_accuracy=None if split.truth is None else _balanced(labels, split.truth),
            predictions=[names[label] for label in labels] if split.truth is None else None,
            selection_score=score,
            limited={},
            warnings=[],
            seconds=time.perf_counter() - start,
        )
        return Outcome(record, split, model, labels, names)


def failed(run: Run, reason: str) -> Record:
    return replace(run.record, status="failed", error=reason)


def explain(error: BaseException) -> str:
    """The error on one line, with its place if it came from a user's own method."""
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(PLUGIN_PREFIX)
    ]
    return describe(error) + (places[-1] if places else "")


def _labels_of(model: object, split: Split, blind: bool) -> Labels:
    if not isinstance(model, Model):
        raise TypeError(f"fit must yield dasuite.Model objects, not {type(model).__name__}")
    labels = np.asarray(model.predict(split.features) if blind else model.labels)
    if labels.shape != split.rows.shape or not set(labels.tolist()) <= {*range(split.task.classes)}:
        raise ValueError(
            f"the model must give {len(split.rows)} labels, each a class number from 0 to "
            f"{split.task.classes - 1}; it gave {labels.dtype} of shape {labels.shape}"
        )
    return labels.astype(np.intp)


def _balanced(labels: Labels, truth: Labels) -> float:
    """The mean recall of the target's classes, without the wait for scikit-learn's import."""
    counts, hits = np.bincount(truth), np.bincount(truth, weights=labels == truth)
    return 100 * float(np.mean(hits[counts > 0] / counts[counts > 0]))
