"""A whole experiment: plan it, reuse what is stored, and run the rest."""

import logging
from collections.abc import Callable
from pathlib import Path

from dasuite.experiment.config.sweep_config import Config
from dasuite.experiment.execution.plan import plan
from dasuite.experiment.execution.threads import cores
from dasuite.experiment.execution.workers import run_locally
from dasuite.experiment.protocols.transfers import load_transfers
from dasuite.experiment.results.records import Record
from dasuite.experiment.results.store import Store
from dasuite.experiment.selection.validation import mark_selected

log = logging.getLogger(__name__)


def run_sweep(
    config: Config,
    data: Path | None = None,
    jobs: int | None = None,
    out: Path | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Record]:
    """One record for each method, setting, task and trial, failed ones included."""
    runs = plan(load_transfers(config.transfers, data or config.data), config.entries)
    store = Store(out) if out else None
    stored = (store.lookup(run.record) for run in runs) if store else ()
    finished = {record.key: record for record in stored if record.status == "ok"}
    reused = len(finished)
    pending = list({run.record.key: run for run in runs if run.record.key not in finished}.values())
    if pending and not scheduler:
        max(pending, key=lambda run: run.memory).require_memory()
    if store:
        store.begin([run.record for run in runs])
        log.info("%s: %d runs reused, %d to do", out, reused, len(pending))

    def finish(record: Record) -> None:
        if store:
            store.save(record)
        finished[record.key] = record
        progress(len(finished) - reused, len(pending))

    if pending:
        progress(0, len(pending))
        if scheduler:
            from dasuite.experiment.execution.cluster import run_on_cluster

            run_on_cluster(pending, scheduler, finish)
        else:
            run_locally(pending, jobs or cores(), finish)
    return mark_selected([run.record.with_outcome_of(finished[run.record.key]) for run in runs])
