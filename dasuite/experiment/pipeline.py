"""The one path from a config to its records: plan, reuse what is stored, and run the rest."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from dasuite.experiment.config.loading import Config
from dasuite.experiment.execution.runner import Runner
from dasuite.experiment.execution.threads import cores
from dasuite.experiment.outcome import Outcome
from dasuite.experiment.outputs import check_one_answer, check_outputs
from dasuite.experiment.plan import Run, plan
from dasuite.experiment.provenance import provenance_of
from dasuite.experiment.records import Record
from dasuite.experiment.rules import SCORERS
from dasuite.experiment.selection import mark_selected
from dasuite.experiment.store import Store
from dasuite.experiment.trials import Trials
from dasuite.methods.registry import plugin_of
from dasuite.numerics.parallel import spare_cores
from dasuite.progress import activity

log = logging.getLogger(__name__)


def run_experiment(config: Config, also_written: Sequence[Path | None] = ()) -> Trials:
    """`also_written` are files besides the config's outputs, which are checked with them."""
    execution, jobs = config.execution, config.execution.jobs or cores()
    check_outputs(config, also_written)
    runs = plan(config)
    if config.outputs.files and not config.is_single:
        check_one_answer([run.record for run in runs])
    store = Store(execution.out) if execution.out else None
    finished = _reusable(store, runs) if store and not execution.fresh else {}
    pending = _left_to_do(runs, finished)
    if pending and not execution.scheduler:
        max(pending, key=lambda run: run.memory).require_memory()
    if store:
        store.begin([run.record for run in runs], provenance_of(config, runs, store.folder))
        # If this sweep is interrupted, no outdated outcome may pass for a new one.
        store.set_aside(run.record for run in pending if run.record.key not in finished)
        log.info("%s: %d runs reused, %d to do", store.folder, len(finished), len(pending))

    def finish(record: Record) -> None:
        # If adding to a stored outcome failed, the stored outcome is kept.
        if store and (record.status == "ok" or record.key not in finished):
            store.save(record)
        finished[record.key] = record

    kept = None
    processes = 1 if config.from_python and not execution.jobs else jobs
    if config.is_single and min(processes, runs[0].record.protocol.trials) == 1:
        kept = _run_here(pending, jobs, finish)
    elif pending and execution.scheduler:
        from dasuite.experiment.execution.cluster import run_on_cluster

        run_on_cluster(pending, execution.scheduler, finish)
    elif pending:
        from dasuite.experiment.execution.workers import run_locally

        run_locally(pending, jobs, finish)
    records = mark_selected([run.record.with_outcome_of(finished[run.record.key]) for run in runs])
    if not config.is_single:
        return Trials(runs, records)
    Trials(runs, records).require_success()
    count = records[0].protocol.trials  # Any other runs are the baseline's.
    return Trials(runs[:count], records[:count], records[count:], kept)


def _reusable(store: Store, runs: Sequence[Run]) -> dict[str, Record]:
    """The stored outcomes, by key, apart from those whose run used a module that has changed."""
    found = {}
    for run in runs:
        stored, plugin = store.lookup(run.record), plugin_of(run.method)
        if stored.status == "ok" and (not plugin or plugin.would_import(stored.modules)):
            found[stored.key] = stored
            # A user's own rule may have been edited, so it scores again.
            for rule in run.rules:
                if rule.score and rule.name not in SCORERS:
                    stored.validation_scores.pop(rule.name, None)
    return found


def _left_to_do(runs: Sequence[Run], finished: dict[str, Record]) -> list[Run]:
    """The distinct runs that lack an outcome, views or a validation score, with what is stored."""
    wanted: dict[str, Run] = {}
    for run in runs:
        key = run.record.key
        same = wanted.get(key, run)
        record = finished.get(key, same.record)
        wanted[key] = replace(same, record=record, rules=same.rules | run.rules)
    return [run for run in wanted.values() if run.needs_fitting or run.rules_left]


def _run_here(runs: list[Run], jobs: int, finish: Callable[[Record], None]) -> Outcome:
    """A method's exception passes through. The first run's model is kept."""
    with activity(runs[0].record.method, runs[0].record.step) as steps, spare_cores(jobs):
        runner = Runner(steps.update)
        first = runner.outcome(runs[0])
        finish(first.record)
        for run in runs[1:]:
            finish(runner.outcome(run).record)
    return first
