"""One method on one task, over its trials, with a fitted model at hand."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from dasuite.data.sources import Loading
from dasuite.errors import RunError
from dasuite.experiment.config.entries import Entry, single_entry
from dasuite.experiment.execution.runner import Outcome, Runner
from dasuite.experiment.pairs import Pair
from dasuite.experiment.plan import Run, plan
from dasuite.experiment.records import Record
from dasuite.experiment.splits import Predicted
from dasuite.experiment.tasks import BenchmarkTask
from dasuite.methods.cache import Cache
from dasuite.methods.registry import find_method
from dasuite.numerics.parallel import spare_cores
from dasuite.progress import activity


@dataclass
class Trials:
    runs: list[Run]
    records: list[Record]
    baseline: list[Record] = field(default_factory=list)
    kept: Outcome | None = None  # the first trial's, if it ran in this process

    @property
    def pair(self) -> Pair:
        return self.runs[0].pair

    @cached_property
    def first(self) -> Outcome:
        """The first trial. If it ran in a worker it is fitted again, to the same result."""
        return self.kept or Runner().outcome(self.runs[0])

    def predictions(self, with_probabilities: bool) -> Iterator[Predicted]:
        runner = Runner()
        for trial, (run, record) in enumerate(zip(self.runs, self.records, strict=True)):
            if with_probabilities:
                outcome = runner.outcome(run) if trial else self.first
                yield outcome.split.predicted(outcome.labels, outcome.probabilities())
            else:
                yield run.split(Cache()).predicted(record.labels)


def run_trials(
    task: BenchmarkTask,
    entry: Entry,
    loading: Loading,
    metric: str = "accuracy",
    with_baseline: bool = False,
    jobs: int = 1,
    keep_model: bool = True,
) -> Trials:
    """An exception in this process passes through. One in a worker becomes a `RunError`."""
    baseline = _baseline(task, entry) if with_baseline else None
    runs = plan([task], [entry, baseline] if baseline else [entry], loading, metric)
    max(runs, key=lambda run: run.memory).require_memory()
    count = runs[0].record.protocol.trials
    # Workers return no model, so the first trial runs here if its model is wanted.
    first_here = int(keep_model)
    divide_at = first_here if jobs > 1 and count > first_here + 1 else len(runs)
    here, elsewhere = runs[:divide_at], runs[divide_at:]
    with activity(entry.name, entry.method.step) as steps, spare_cores(jobs):
        runner = Runner(steps.update)
        kept = runner.outcome(here[0]) if here else None
        records = [kept.record] if kept else []
        records += [runner.outcome(run).record for run in here[1:]]
    records += _in_workers(elsewhere, jobs) if elsewhere else []
    return Trials(runs[:count], records[:count], records[count:], kept)


def _in_workers(runs: list[Run], jobs: int) -> list[Record]:
    from dasuite.experiment.execution.workers import run_locally

    finished = {}
    with activity(runs[0].record.method, "run", len(runs)) as progress:

        def finish(record: Record) -> None:
            if record.status != "ok":
                raise RunError(f"{record.method} failed: {record.error}")
            finished[record.key] = record
            progress.update()

        run_locally(runs, jobs, finish)
    return [finished[run.record.key] for run in runs]


def _baseline(task: BenchmarkTask, entry: Entry) -> Entry | None:
    """No adaptation on the same splits: 1-NN, or across widths an SVM on the shots alone.

    With no labels to score it by, the baseline is logistic regression, which is the better guide.
    """
    protocol, (source, *_, target) = entry.protocol, task.transfer.domains
    if entry.method.needs.equal_widths or source.width == target.width:
        baseline = single_entry(find_method("logistic" if target.labels is None else "nn"), {})
    elif protocol.shots or protocol.known_labels:
        baseline = single_entry(find_method("svm"), {"train_on": "target"})
    else:
        return None
    options = entry.options | {"shots": protocol.shots, "blind": protocol.blind}
    if entry.steps is not None:
        options["preprocess"] = entry.steps
    return None if baseline.method == entry.method else replace(baseline, options=options)
