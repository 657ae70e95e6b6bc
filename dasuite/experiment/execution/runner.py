"""Carrying out one run: fit, score each iteration, and record whatever happens."""

import platform
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg  # Its BLAS must be loaded for the thread limit to reach it.
from msgspec.structs import replace

from dasuite.arrays import AnyArray, Labels, Matrix
from dasuite.data.labels import UNLABELLED
from dasuite.errors import InputError, describe
from dasuite.experiment.execution.threads import limited_to, threads_for
from dasuite.experiment.pairs import Pair
from dasuite.experiment.plan import Run
from dasuite.experiment.records import COUNT_TYPE, NO_OUTCOME, Record, View, pack
from dasuite.experiment.selection import validation_score
from dasuite.experiment.splits import Split
from dasuite.experiment.views import embedded_domains, make_view
from dasuite.methods.cache import Cache
from dasuite.methods.conformance import ContractError, checked_labels, models_of
from dasuite.methods.contract import PLUGIN_PREFIX, Model, RankWarning
from dasuite.methods.rejection import thresholded
from dasuite.metrics import METRICS, OPEN_SET_METRICS, accuracy
from dasuite.models.classifiers import Classifier, led_by
from dasuite.predictor import NO_PROBABILITIES, Predictor


@dataclass(frozen=True)
class Outcome:
    """A finished run with its fitted model, which its record does not keep."""

    record: Record
    pair: Pair
    split: Split
    model: Model
    labels: Labels  # of the predicted rows

    @property
    def class_names(self) -> list[Any]:
        """The user's label for each class number, those that only the target has included."""
        return self.pair.encoding.names

    def probabilities(self) -> Matrix:
        """Predicted rows x classes, with a last column for `unknown` in an open set."""
        found = _probabilities_of(self.model, self.split, self.record, self.split.task.answers)
        return led_by(found, self.labels)

    def arrays(self) -> dict[str, AnyArray]:
        """The model's own, and the embeddings if it has `embed` and does not give them."""
        if not callable(self.model.arrays):
            raise ContractError("the model's arrays must be a function; write `lambda: {...}`")
        arrays, embed, task = dict(self.model.arrays()), self.model.embed, self.split.task
        if embed and ("Zs" not in arrays and len(set(self.pair.widths)) == 1):
            arrays["Zs"] = embed(task.labelled)
        # A blind method's own arrays cannot hold the target, which it never saw.
        if embed and ("Zt" not in arrays or self.record.protocol.blind):
            arrays["Zt"] = embed(self.split.features)
        elif np.shape(arrays.get("Zt"))[:1] == self.labels.shape:
            arrays["Zt"] = self.split.in_file_order(np.asarray(arrays["Zt"]))
        return arrays

    def before(self, classes: Labels | None = None, cache: Cache | None = None) -> View:
        """The view of the preprocessed features. `classes` replace the target's true ones."""
        return self._view(self.split.task.source, self.split.features, classes, cache)

    def after(self, classes: Labels | None = None, cache: Cache | None = None) -> View | None:
        """The view of the same rows in the method's embedding, unless it leaves them unmoved."""
        domains = embedded_domains(self.split, self.arrays())
        return self._view(*domains, classes, cache) if domains else None

    def _view(
        self, source: Matrix, target: Matrix, classes: Labels | None, cache: Cache | None
    ) -> View:
        if classes is None:
            truth = self.split.truth
            classes = np.full(len(target), UNLABELLED) if truth is None else truth
        labels, with_points = self.split.task.source_labels, self.record.trial == 0
        return (cache or Cache())(make_view, source, labels, target, classes, with_points)

    def predictor(self) -> Predictor:
        record = self.record
        return Predictor(
            columns=self.pair.columns,
            preprocessing=self.pair.target_map,
            classifier=self.model.predict,
            classes=np.array(self.class_names[: self.split.task.classes]),
            open_set=record.protocol.open_set,
            about={
                "method": record.method,
                "params": record.params,
                "sources": record.sources,
                "target": record.target,
                "preprocess": list(record.protocol.preprocess),
                "backbone": record.backbone,
                "version": record.version,
            },
        )


class Runner:
    """Runs one thing at a time, and keeps shared work while the runs stay on the same domains."""

    def __init__(self, on_iteration: Callable[[], object] = lambda: None) -> None:
        self.on_iteration = on_iteration
        self.group: frozenset[str] | None = None
        self.cache = Cache()
        self.views = Cache()  # apart from the methods' cache, so that views evict none of theirs

    def record(self, run: Run) -> Record:
        """Fit the run unless it has a stored outcome, and validate it. A failure is recorded."""
        try:
            record = run.record
            if run.needs_fitting:
                outcome = self.outcome(run)
                record = self._with_views(outcome, run) if run.with_views else outcome.record
            scores = dict(record.validation_scores)
            for rule in (rule for rule in run.rules if rule not in scores):
                with self._working_on(run):
                    scores[rule] = validation_score(rule, run.method, run.split(self.cache).task)
        except (Exception, SystemExit) as error:
            return failed(run, explain(error))
        return replace(record, validation_scores=scores)

    def _with_views(self, outcome: Outcome, run: Run) -> Record:
        """An embedding that cannot be viewed costs a warning, and never the result."""
        with self._working_on(run):
            record = replace(outcome.record, before=outcome.before(cache=self.views))
            try:
                return replace(record, after=outcome.after(cache=self.views))
            except Exception as error:
                warning = f"its embedding is not stored: {explain(error)}"
                return replace(record, warnings=[*record.warnings, warning])

    def outcome(self, run: Run) -> Outcome:
        start, open_set = time.perf_counter(), run.record.protocol.open_set
        open_set_scores = []
        accuracies, objectives = [], []
        changed: list[float] = []
        labels: Labels | None = None
        with self._working_on(run) as caught:
            split = run.split(self.cache)
            for fitted in models_of(run.method, split.task):
                before, (model, labels) = labels, _answer(fitted, run, split)
                if open_set:
                    open_set_scores.append(split.scores(labels, OPEN_SET_METRICS))
                accuracies.append(split.score(accuracy, labels))
                objectives.append(_objective_of(model))
                if before is not None:
                    changed.append(100 * float(np.mean(labels != before)))
                self.on_iteration()
        assert labels is not None
        seconds = time.perf_counter() - start
        raised, names = [each.message for each in caught], run.pair.encoding.names
        said = (" ".join(str(each).split()) for each in raised if not isinstance(each, RankWarning))
        answer = split.predicted(labels).labels
        confusion = split.confusion(labels, len(names))
        record = replace(
            run.record,
            status="ok",
            **split.scores(labels, METRICS),
            iterations=accuracies,
            open_set_iterations=open_set_scores,
            objectives=objectives if any(each is not None for each in objectives) else [],
            changed=changed,
            predictions=[names[label] for label in answer] if split.truth is None else None,
            labelled_rows=split.labelled_rows,
            packed_labels=pack(labels),
            packed_confusion=b"" if confusion is None else pack(confusion, COUNT_TYPE),
            limited={each.parameter: each.rank for each in raised if isinstance(each, RankWarning)},
            warnings=list(dict.fromkeys(said)),
            finding=model.finding,
            seconds=seconds,
            standalone_seconds=seconds + self.cache.reused_seconds,
            libraries=_libraries(),
        )
        return Outcome(record, run.pair, split, model, labels)

    @contextmanager
    def _working_on(self, run: Run) -> Iterator[list[warnings.WarningMessage]]:
        if run.group != self.group:
            self.group, self.cache, self.views = run.group, Cache(), Cache()
        self.cache.begin_run()
        with (
            limited_to(threads_for(run.size)),
            warnings.catch_warnings(record=True) as caught,
        ):
            warnings.simplefilter("always", RankWarning)
            yield caught


def failed(run: Run, reason: str) -> Record:
    return replace(run.record.with_outcome_of(NO_OUTCOME), status="failed", error=reason)


def explain(error: BaseException) -> str:
    """The error on one line, with its place if it came from a user's own method."""
    if isinstance(error, ContractError):
        return str(error)
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(PLUGIN_PREFIX)
    ]
    return describe(error) + (places[-1] if places else "")


def _answer(model: Model, run: Run, split: Split) -> tuple[Model, Labels]:
    """The model and its labels, with a threshold if it has no rejection and the set is open."""
    task, blind = split.task, run.record.protocol.blind
    if not task.open_set or run.method.answers_unknown:
        return model, _labels_of(model, split, blind, task.answers)
    labels = _labels_of(model, split, blind, task.classes)
    found = _probabilities_of(model, split, run.record, task.classes)
    model = thresholded(model, labels[split.order], found[split.order])
    return model, split.in_file_order(model.labels)


def _probabilities_of(model: Model, split: Split, record: Record, classes: int) -> Matrix:
    if model.probabilities and not record.protocol.blind:
        found = np.array(model.probabilities(), dtype=float)
    elif isinstance(model.predict, Classifier):
        found = model.predict.probabilities(split.features[split.order])
    else:
        raise InputError(f"{record.method} {NO_PROBABILITIES}")
    wanted = len(split.rows), classes
    if found.shape != wanted:
        raise InputError(
            f"{record.method} gave probabilities of shape {found.shape}; give {wanted}"
        )
    return split.in_file_order(found)


def _labels_of(model: Model, split: Split, blind: bool, classes: int) -> Labels:
    given = model.predict(split.features[split.order]) if blind else model.labels
    unknown = split.task.unknown if split.task.open_set else None
    return split.in_file_order(checked_labels(given, len(split.rows), classes, unknown))


def _objective_of(model: Model) -> float | None:
    """None unless it is finite, since JSON cannot hold infinity or NaN."""
    finite = model.objective is not None and np.isfinite(model.objective)
    return float(model.objective or 0) if finite else None


@cache
def _libraries() -> dict[str, str]:
    return {
        "python": platform.python_version(),
        "numpy": np.__version__,
        "scipy": scipy.__version__,
        "scikit-learn": version("scikit-learn"),  # Importing it would outlast most runs.
    }
