"""A whole experiment: plan it, reuse what is stored, and run the rest."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, groupby

from dasuite.data.named import NotFoundError
from dasuite.errors import InputError, RunError
from dasuite.experiment.config.sweep_config import Config, Part
from dasuite.experiment.execution.threads import cores
from dasuite.experiment.execution.workers import run_locally
from dasuite.experiment.identity import Identity, identity
from dasuite.experiment.plan import Run, limit_runs, plan
from dasuite.experiment.records import Record, group
from dasuite.experiment.selection import contest, mark_selected
from dasuite.experiment.store import Store
from dasuite.experiment.tasks import BenchmarkTask, load_tasks
from dasuite.experiment.trials import Trials
from dasuite.progress import activity

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sweep:
    runs: list[Run]
    records: list[Record]  # one for each method, setting, task and trial, failed ones included

    def chosen(self) -> Trials:
        """Each trial's selected candidate, or its only one."""
        pairs = zip(self.runs, self.records, strict=True)
        found = [(run, record) for run, record in pairs if record.selected or not record.select]
        found.sort(key=lambda each: each[1].trial)
        if [record.status for _, record in found] != ["ok"] * self.records[0].protocol.trials:
            raise RunError("a run failed, so no candidate was selected and no file was written")
        return Trials([run for run, _ in found], [record for _, record in found])


def run_sweep(config: Config) -> Sweep:
    execution, scheduler = config.execution, config.execution.scheduler
    by_part = [_plan_part(config, part) for part in config.parts]
    runs = _without_repeats(chain.from_iterable(by_part))
    limit_runs(len(runs))
    if execution.embeddings:
        runs = [replace(run, with_views=True) for run in runs]
    if config.outputs.files:
        _check_one_answer([run.record for run in runs])
    store = Store(execution.out) if execution.out else None
    stored = (store.lookup(run.record) for run in runs) if store and not execution.fresh else ()
    finished = {record.key: record for record in stored if record.status == "ok"}
    pending = _left_to_do(runs, finished)
    if pending and not scheduler:
        max(pending, key=lambda run: run.memory).require_memory()
    if store:
        from dasuite.experiment.results.provenance import provenance_of

        planned = [run.record for run in runs]
        store.begin(planned, provenance_of(config, by_part, store.folder, store.earlier_sweeps()))
        if execution.fresh:  # If this sweep is interrupted, no old outcome may pass for a new one.
            store.set_aside(planned)
        fits = sum(run.needs_fitting for run in pending)
        reused = len({record.key for record in planned}) - fits
        scoring = f", {len(pending) - fits} to validate" if fits < len(pending) else ""
        log.info("%s: %d runs reused, %d to do%s", store.folder, reused, fits, scoring)

    with activity("Running", "run", len(pending)) as progress:

        def finish(record: Record) -> None:
            # If adding to a stored outcome failed, the stored outcome is kept.
            if store and (record.status == "ok" or record.key not in finished):
                store.save(record)
            finished[record.key] = record
            progress.update()

        if pending and scheduler:
            from dasuite.experiment.execution.cluster import run_on_cluster

            run_on_cluster(pending, scheduler, finish)
        elif pending:
            run_locally(pending, execution.jobs or cores(), finish)
    records = [run.record.with_outcome_of(finished[run.record.key]) for run in runs]
    return Sweep(runs, mark_selected(records))


def _plan_part(config: Config, part: Part) -> list[Run]:
    tasks = cache(lambda pixels: _load_part(config, part, pixels))
    return [
        run
        for pixels, entries in groupby(part.entries, lambda entry: entry.method.needs.pixels)
        for run in plan(tasks(pixels), list(entries), config.loading, config.outputs.metric)
    ]


def _load_part(config: Config, part: Part, pixels: bool) -> list[BenchmarkTask]:
    try:
        return load_tasks(part.transfers, part.scope, config.loading, pixels)
    except NotFoundError as error:
        others = [each.scope.name for each in config.parts if each is not part]
        if not others:
            raise
        rest = " ".join(f"--benchmark {name}" for name in others)
        raise InputError(f"{error}, or leave {part.scope.name} out with {rest}") from None


def _without_repeats(runs: Iterable[Run]) -> list[Run]:
    """Drop repeats, as when one entry names the preprocessing that another gets by default."""
    distinct: dict[Identity, Run] = {}
    for run in runs:
        if distinct.setdefault(identity(run.record), run).record.key != run.record.key:
            raise InputError(
                f"two different runs of {run.record.name} on {run.record.task} would share a cell; "
                "give each method its own `label`, and each domain once"
            )
    return list(distinct.values())


def _left_to_do(runs: Sequence[Run], finished: dict[str, Record]) -> list[Run]:
    """The distinct runs that lack an outcome, views or a validation score, with what is stored."""
    wanted: dict[str, Run] = {}
    for run in runs:
        same = wanted.setdefault(run.record.key, run)
        if not set(run.rules) <= set(same.rules):
            wanted[run.record.key] = replace(same, rules=same.rules + run.rules)
    resumed = (
        replace(run, record=finished[key]) if key in finished else run
        for key, run in wanted.items()
    )
    return [
        run
        for run in resumed
        if run.needs_fitting or not set(run.rules) <= run.record.validation_scores.keys()
    ]


def _check_one_answer(records: list[Record]) -> None:
    """Predictions and a saved model are those of one candidate on one task."""
    if len({(record.benchmark, record.task) for record in records}) > 1:
        raise InputError("predictions and a saved model are for one task; give --src and --tgt")
    if varied := [name for record in records for name in record.varied]:
        raise InputError(
            f"predictions and a saved model are for one value of {varied[0]}; give one"
        )
    first = [record for record in records if record.trial == 0]
    if len(first) > 1 and (len(group(first, contest)) > 1 or not first[0].select):
        raise InputError(
            "predictions and a saved model are one candidate's, and this sweep selects no single "
            "one; give --select consensus with one protocol for all, or one --method"
        )
