"""One method on one task, in this process, with the fitted model kept."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from dasuite.arrays import Indices
from dasuite.data.domain import Domain
from dasuite.experiment.config.entries import Entry, single_entry
from dasuite.experiment.execution.plan import plan
from dasuite.experiment.execution.runner import Outcome, Runner
from dasuite.experiment.protocols.transfers import Transfer, aligned
from dasuite.experiment.results.records import Record
from dasuite.methods.registry import find_method


@dataclass(frozen=True)
class Trials:
    first: Outcome  # the other trials' models are not kept
    records: list[Record]
    predictions: list[tuple[Indices, list[Any]]]  # each trial's scored rows, and their labels
    baseline: list[Record]


def run_trials(
    transfer: Transfer[Domain],
    entry: Entry,
    with_baseline: bool = False,
    on_iteration: Callable[[], object] = lambda: None,
) -> Trials:
    """Whatever the method raises is raised."""
    baselines = [_baseline(transfer, entry)] if with_baseline else []
    runs = plan([transfer], [entry, *(each for each in baselines if each.method != entry.method)])
    max(runs, key=lambda run: run.memory).require_memory()
    runner, trials = Runner(on_iteration), entry.options.trials
    first, records, predictions = runner.outcome(runs[0]), [], []
    for run in runs[:trials]:
        outcome = first if run is runs[0] else runner.outcome(run)
        records.append(outcome.record)
        predictions.append((outcome.split.rows, outcome.predictions))
    return Trials(
        first, records, predictions, [runner.outcome(run).record for run in runs[trials:]]
    )


def _baseline(transfer: Transfer[Domain], entry: Entry) -> Entry:
    """No adaptation on the same splits: 1-NN, or across widths an SVM on the shots alone."""
    protocol, source = entry.protocol, transfer.sources[0]
    if aligned(transfer.target, source).width == source.width:
        baseline = single_entry(find_method("nn"), {})
    elif protocol.shots:
        baseline = single_entry(find_method("svm"), {"train_on": "target"})
    else:
        return entry
    return replace(
        baseline, options=replace(entry.options, shots=protocol.shots, blind=protocol.blind)
    )
