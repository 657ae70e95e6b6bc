"""An experiment's runs with their records, and the fitted model of the first."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from dasuite.errors import RunError
from dasuite.experiment.advice import SourceCheck, check_source, notes_on_rare_classes
from dasuite.experiment.execution.runner import Runner
from dasuite.experiment.execution.threads import limited_to, threads_for
from dasuite.experiment.outcome import Outcome, final_scores
from dasuite.experiment.pairs import Pair
from dasuite.experiment.plan import Run
from dasuite.experiment.records import Record, notes_of
from dasuite.experiment.splits import Predicted, Split
from dasuite.methods.cache import Cache


@dataclass
class Trials:
    runs: list[Run]
    records: list[Record]  # one for each run, failed ones included
    baseline: list[Record] = field(default_factory=list)
    kept: Outcome | None = None  # the first run's, if it ran in this process

    def require_success(self) -> None:
        if failed := [record for record in self.records if record.status != "ok"]:
            first = f"{failed[0].name} on {failed[0].task}: {failed[0].error}"
            raise RunError(f"{len(failed)} of {len(self.records)} runs failed, first {first}")

    def chosen(self) -> "Trials":
        """Each trial's selected candidate, or its only one, where a sweep has one task."""
        self.require_success()
        pairs = zip(self.runs, self.records, strict=True)
        found = [(run, record) for run, record in pairs if record.selected or not record.select]
        found.sort(key=lambda each: each[1].trial)
        if len(found) < self.records[0].protocol.trials:
            raise RunError("a trial has no score to select by, so no file was written")
        return Trials([run for run, _ in found], [record for _, record in found])

    @property
    def pair(self) -> Pair:
        return self.runs[0].pair

    @cached_property
    def first(self) -> Outcome:
        """The first run. If it ran in a worker it is fitted again, to the same result."""
        return self.kept or Runner().outcome(self.runs[0])

    @cached_property
    def split(self) -> Split:
        return self.kept.split if self.kept else self.runs[0].split(Cache())

    @cached_property
    def source_check(self) -> SourceCheck:
        with limited_to(1):  # The figure would depend on the number of threads.
            return check_source(self.split.task, self.records[0].classes)

    @cached_property
    def records_with_auc(self) -> list[Record]:
        """A single fit from Python gets its AUC here. Any other records are as they were."""
        run, kept = self.runs[0], self.kept
        if run.with_auc or not kept:
            return self.records
        run = dataclasses.replace(run, with_auc=True)
        with limited_to(threads_for(run.size)):  # The fit had this many, and they affect rounding.
            return [replace(kept.record, **final_scores(kept.model, kept.labels, run, kept.split))]

    def with_all_notes(self) -> list[Record]:
        """The records, with any AUC and notes that were deferred."""
        pairs = zip(self.runs, self.records_with_auc, strict=True)
        return [replace(record, notes=run.pair.notes) for run, record in pairs]

    def notes(self, with_verdict: bool = True) -> list[str]:
        """What to tell the user of one method's run. Any verdict on the features comes first."""
        verdict = self.source_check.verdict if with_verdict else ""
        notes = [*filter(None, [verdict]), *notes_of(self.with_all_notes())]
        # Advice is for a user who wants labels, and not for trials or a benchmark's figures.
        if len(self.records) == 1 and not self.records[0].known_as:
            notes += notes_on_rare_classes(self.records[0], self.split.task, lambda: self.first)
        return notes

    def predictions(self, with_probabilities: bool) -> Iterator[Predicted]:
        runner = Runner()
        for trial, (run, record) in enumerate(zip(self.runs, self.records, strict=True)):
            if with_probabilities:
                outcome = runner.outcome(run) if trial else self.first
                yield outcome.split.predicted(outcome.labels, outcome.probabilities())
            else:
                yield (run.split(Cache()) if trial else self.split).predicted(record.labels)
