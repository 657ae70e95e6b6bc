"""Which option wins, what a sweep refuses, and what it keeps."""

import pytest

import dasuite
from dasuite import InputError, memory
from dasuite.experiment.config.loading import load_config
from dasuite.experiment.execution import runner, threads, workers
from dasuite.experiment.pipeline import run_experiment
from dasuite.methods.registry import find_method
from support import redeclare

TASK = {"src": "s.mat", "tgt": "t.mat"}
GRID = {"dim": [2, 3]}


def test_the_command_overrides_the_benchmark_which_overrides_the_config():
    config = {
        "benchmark": {"demo": {"seed": 2, "trials": 2}},
        "methods": [{"pca": GRID | {"select": "oracle"}}],
        **{"seed": 1, "trials": 1, "shots": 1},
    }
    entry = load_config(config, seed=3, select="source-cv").plans[0].entries[0]
    assert entry.options == {"seed": 3, "trials": 2, "shots": 1}
    assert entry.select.name == "source-cv"


def test_a_benchmark_lends_its_defaults_only_to_a_task_within_it(monkeypatch):
    redeclare(monkeypatch, "demo", preprocess=("l2",))
    (xs, ys), (xt, yt) = dasuite.load("demo-thick"), dasuite.load("demo-slanted")
    within, beside = (dasuite.run("nn", xs, ys, xt[cut:], yt[cut:]).records[0] for cut in (0, 1))
    assert within.protocol.preprocess == ("l2",) != beside.protocol.preprocess


def test_one_run_is_validated_by_every_rule_that_lists_it(pair):
    rules = ["source-cv", "reverse-validation"]
    found = dasuite.sweep(TASK | {"methods": [{"pca": GRID | {"select": r}} for r in rules]})
    assert [each.select for each in found if each.selected] == rules


def test_a_stored_outcome_survives_a_failure_to_validate_it(pair, monkeypatch):
    config = TASK | {"methods": [{"pca": GRID}]}
    first = dasuite.sweep(config, out="out")
    monkeypatch.setattr(runner, "Candidate", None)
    monkeypatch.setattr(workers, "run_locally", run_here)
    assert dasuite.sweep(config, out="out", select="source-cv")[0].status == "failed"
    assert dasuite.sweep(config, out="out") == first


def run_here(runs, jobs, finish):
    for run in runs:
        finish(runner.Runner().record(run))


def test_the_chosen_candidates_are_in_the_order_of_their_trials(pair):
    keys = {"source_per_class": 2, "trials": 6, "select": "oracle"}
    done = run_experiment(load_config(TASK | keys | {"methods": [{"pca": {"dim": [1, 2]}}]}))
    assert [each.trial for each in done.records if each.selected] != [*range(6)]
    assert [each.trial for each in done.chosen().records] == [*range(6)]


def test_a_sweep_with_one_run_too_large_is_refused_whole(pair, monkeypatch):
    monkeypatch.setattr(
        find_method("nn"), "memory", lambda self, size: 10**15 * (size.target == 45)
    )
    config = {"domains": ["s.mat", "t.mat"], "methods": ["nn"]}
    with pytest.raises(InputError, match="GB of memory"):
        dasuite.sweep(config)


@pytest.mark.parametrize(
    ("free", "large_rows", "side_by_side"), [(10**10, 99, 3), (10**10, 9, 1), (7 * 10**8, 99, 2)]
)
def test_runs_share_the_machine_unless_memory_is_short_or_each_takes_every_core(
    pair, monkeypatch, free, large_rows, side_by_side
):
    monkeypatch.setattr(memory, "available", lambda: free)
    monkeypatch.setattr(threads, "cores", lambda: 2)
    monkeypatch.setattr(threads, "LARGE_ROWS", large_rows)
    used, start = set(), workers.Worker.start
    monkeypatch.setattr(workers.Worker, "start", lambda worker: used.add(worker) or start(worker))
    dasuite.sweep(TASK | {"methods": ["nn"], "trials": 5}, jobs=3)
    assert len(used) == side_by_side


def test_no_more_workers_start_than_the_system_can_wait_on(pair, monkeypatch):
    monkeypatch.setattr(workers, "MOST_WORKERS", 2)
    used, start = set(), workers.Worker.start
    monkeypatch.setattr(workers.Worker, "start", lambda worker: used.add(worker) or start(worker))
    dasuite.sweep(TASK | {"methods": ["nn"], "trials": 5}, jobs=4)
    assert len(used) == 2
