"""Carrying out one run: fit, score each iteration, and record whatever happens."""

import dataclasses
import platform
import re
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg  # Its BLAS must be loaded for the thread limit to reach it.
from msgspec.structs import replace

from dasuite.errors import describe
from dasuite.experiment.execution.randomness import seeded
from dasuite.experiment.execution.threads import limited_to, threads_for
from dasuite.experiment.outcome import Outcome, answer, final_scores
from dasuite.experiment.plan import Run
from dasuite.experiment.records import COUNT_TYPE, NO_OUTCOME, FittedRows, Record, pack
from dasuite.experiment.rules import Rule
from dasuite.experiment.splits import Split
from dasuite.experiment.validation import Candidate, hits_on_shots
from dasuite.methods.cache import Cache
from dasuite.methods.conformance import ContractError, models_of
from dasuite.methods.contract import Model, RankWarning
from dasuite.methods.own_modules import is_own
from dasuite.methods.registry import may_use_torch, plugin_of
from dasuite.metrics import OPEN_SET_METRICS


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
            record, model = run.record, None
            if run.needs_fitting:
                outcome = self.outcome(run)
                record = self._with_views(outcome, run) if run.with_views else outcome.record
                model = outcome.unadjusted
            for rule in run.rules_left:
                record = self._validated(record, run, rule, model)
        except (Exception, SystemExit) as error:
            return failed(run, explain(error))
        plugin = plugin_of(run.method)
        return replace(record, modules=record.modules | plugin.versions) if plugin else record

    def _validated(self, record: Record, run: Run, rule: Rule, model: Model | None) -> Record:
        """A rule hides only rows of known classes, so it sees the task as a closed set."""
        with self._working_on(run) as (split, _):
            candidate = Candidate(run.method, dataclasses.replace(split.task, open_set=False))
            if model and not split.task.open_set:
                candidate.model = model
            if rule.score:
                score = float(rule.score(candidate))
            else:
                hits = hits_on_shots(candidate)
                record, score = replace(record, known_hits=hits), 100 * sum(hits) / (len(hits) or 1)
        if not np.isfinite(score):
            raise ContractError(f"the rule {rule} gave the score {score}; give a finite number")
        return replace(record, validation_scores=record.validation_scores | {rule.name: score})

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
        start = time.perf_counter()
        scores, objectives, changed, previous = [], [], [], None
        with self._working_on(run) as (split, caught):
            for fitted in models_of(run.method, split.task):
                model, labels = answer(fitted, run, split)
                scores.append(split.scores(labels, ["accuracy", *OPEN_SET_METRICS]))
                # JSON cannot hold infinity or NaN.
                is_finite = model.objective is not None and np.isfinite(model.objective)
                objectives.append(float(model.objective or 0) if is_finite else None)
                if previous is not None:
                    changed.append(100 * float(np.mean(labels != previous)))
                previous = labels
                self.on_iteration()
            seconds = time.perf_counter() - start
            final, fitted_rows = final_scores(model, labels, run, split), None
            if split.fitted:
                seen_model, seen = answer(fitted, run, split.fitted)
                scored = final_scores(seen_model, seen, run, split.fitted)
                fitted_rows = FittedRows(**scored, packed_labels=pack(seen))
        raised, names = [each.message for each in caught], run.pair.encoding.names
        said = (" ".join(str(each).split()) for each in raised if not isinstance(each, RankWarning))
        record = replace(
            run.record,
            status="ok",
            **final,
            fitted_rows=fitted_rows,
            iterations=[each.pop("accuracy") for each in scores],
            open_set_iterations=scores if split.task.open_set else [],
            objectives=objectives if any(each is not None for each in objectives) else [],
            changed=changed,
            packed_labels=pack(labels),
            limited={each.parameter: each.rank for each in raised if isinstance(each, RankWarning)},
            warnings=list(dict.fromkeys(said)),
            finding=_with_class_names(model.finding, run.record.classes),
            seconds=seconds,
            standalone_seconds=seconds + self.cache.reused_seconds,
            libraries=_libraries(may_use_torch(run.method) and bool(sys.modules.get("torch"))),
        )
        if split.truth is None:
            predictions = [names[label] for label in split.predicted(labels).labels]
            record = replace(record, predictions=predictions)
        else:
            is_scored = split.truth >= 0
            confusion = np.zeros((len(names), len(names)), int)
            np.add.at(confusion, (split.truth[is_scored], labels[is_scored]), 1)
            rows = None if is_scored.all() else int(is_scored.sum())
            record = replace(
                record, packed_confusion=pack(confusion, COUNT_TYPE), labelled_rows=rows
            )
        return Outcome(record, run.pair, split, model, labels, fitted)

    @contextmanager
    def _working_on(self, run: Run) -> Iterator[tuple[Split, list[warnings.WarningMessage]]]:
        """The run's split, and the warnings that the block raises."""
        if run.group != self.group:
            self.group, self.cache, self.views = run.group, Cache(), Cache()
        self.cache.begin_run()
        split, plugin = run.split(self.cache), plugin_of(run.method)
        # All of these belong to the whole process, and `limited_to` makes other threads wait.
        with (
            limited_to(threads_for(run.size)),
            plugin.active() if plugin else nullcontext(),
            seeded(split.task.seed),
            warnings.catch_warnings(record=True) as caught,
        ):
            warnings.simplefilter("always", RankWarning)
            yield split, caught


def failed(run: Run, reason: str) -> Record:
    return replace(run.record.with_outcome_of(NO_OUTCOME), status="failed", error=reason)


def explain(error: BaseException) -> str:
    """The error on one line, with its place if it came from a user's own method."""
    if isinstance(error, ContractError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if is_own(Path(frame.filename))]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return describe(error) + place


def _with_class_names(finding: str, classes: list[str]) -> str:
    """A method knows only class numbers, so it writes a class as {0}."""
    names = {f"{{{number}}}": name for number, name in enumerate(classes)}
    return re.sub(r"\{\d+\}", lambda match: names.get(match[0], match[0]), finding)


@cache
def _libraries(with_torch: bool) -> dict[str, Any]:
    found = {
        "python": platform.python_version(),
        "numpy": np.__version__,
        "scipy": scipy.__version__,
        "scikit-learn": version("scikit-learn"),  # Importing it would outlast most runs.
    }
    return found | {"torch": str(sys.modules["torch"].__version__)} if with_torch else found
