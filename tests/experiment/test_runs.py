"""What a run is given and what its record says, checked with methods whose answers are known."""

from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

import dasuite
from dasuite import InputError, Method, Model
from dasuite.experiment.config.loading import single_config
from dasuite.experiment.pipeline import run_experiment
from dasuite.experiment.plan import plan
from dasuite.experiment.rules import SCORERS
from dasuite.experiment.splits import GivenRows
from dasuite.experiment.validation import Candidate
from dasuite.methods import cache
from dasuite.methods.cache import Cache
from dasuite.spec import Protocol
from support import blobs, make_task

XS, YS, XT, YT = blobs()


def config_of(method="nn", sources=1, target_labels=YT, **options):
    domains = {"src": [XS] * sources, "src_labels": [YS] * sources, "tgt_labels": target_labels}
    return single_config(method, {}, tgt=XT, **domains, **options)


def runs_of(**options):
    return plan(config_of(**options))


def test_a_record_holds_the_last_iterations_own_labels_and_how_they_came_about():
    class Scripted(Method):
        def fit(self, task):
            for labels in (task.target[:, 0].astype(int), np.zeros(30, int)):
                yield Model(labels, lambda rows: np.ones(len(rows), int), finding="{1} of {7}")

    names, target = np.array(["a", "b", "c"]), np.c_[YT, XT[:, 1:]][:30]
    result = dasuite.run(Scripted, XS, names[YS], target, names[YT[:30]], preprocess="none")
    (record,) = result.records
    assert record.iterations == [100, 40] and record.accuracy == 40 and record.changed == [60]
    assert record.balanced_accuracy == pytest.approx(100 / 3) and record.finding == "b of {7}"


def test_each_trial_is_charged_the_shared_work_that_it_reused(monkeypatch):
    monkeypatch.setattr(cache, "time", SimpleNamespace(perf_counter=count().__next__))

    class Shares(Method):
        def fit(self, task):
            task.shared(np.sum, task.source)  # takes one tick of that clock
            yield Model(YT, None)

    found = dasuite.run(Shares, XS, YS, XT, YT, trials=3).records
    assert [round(each.standalone_seconds - each.seconds) for each in found] == [0, 1, 1]


def test_each_source_and_each_trial_draws_for_itself():
    runs = runs_of(sources=2, source_per_class=4, trials=2)
    first, second = (run.split(Cache()).task for run in runs)
    assert not np.array_equal(first.source[:12], first.source[12:])
    assert first.seed != second.seed and runs[0].record.key != runs[1].record.key
    assert runs[0].size.labelled == len(first.source) == 24
    assert replace(runs[0], rules=("source-cv",)).memory > runs[0].memory


def test_a_files_limit_applies_to_the_source_in_it():
    assert Protocol(source_per_class={"both.mat": 5}).source_limit("both.mat:source") == 5


def test_shots_are_of_the_sources_classes_and_leave_a_row_to_score():
    (run,) = runs_of(target_labels=np.r_[YT[:-6], [7] * 6], shots=5)
    assert np.bincount(run.split(Cache()).task.shot_labels).tolist() == [5, 5, 5]
    with pytest.raises(InputError, match="leave none to score"):
        runs_of(shots=12)


def test_a_row_without_a_label_is_neither_a_shot_nor_scored():
    (run,) = runs_of(shots=2)
    encoding = run.pair.encoding
    partly = encoding._replace(target=np.where(np.arange(36) % 2, -1, encoding.target))
    split = replace(run, pair=replace(run.pair, encoding=partly)).split(Cache())
    assert len(split.task.shots) == 6 and (split.truth >= 0).sum() == 12
    assert split.scores(split.truth.clip(min=0), ["accuracy"]) == {"accuracy": 100}


def test_given_shots_are_places_in_the_file_when_classes_are_cut():
    (run,) = runs_of(shots=1, target_classes=[1, 2], preprocess="none")
    run = replace(run, given=GivenRows(None, np.array([0, 13, 26])))
    assert np.array_equal(run.split(Cache()).task.shots, XT[[13, 26]])


def test_trials_in_workers_keep_their_order_their_own_rows_and_the_baselines_protocol():
    trials = run_experiment(replace(config_of("adaboost", trials=3, jobs=2), with_baseline=True))
    assert [each.trial for each in trials.records + trials.baseline] == [0, 1, 2] * 2
    assert {each.protocol for each in trials.baseline} == {trials.records[0].protocol}
    for refitted, stored in zip(trials.predictions(True), trials.predictions(False), strict=True):
        assert np.array_equal(refitted.rows, stored.rows)


@pytest.mark.parametrize("rule", ["source-cv", "reverse-validation"])
def test_validation_scores_the_last_model_in_the_original_classes(rule):
    class FirstColumn(Method):
        """Ends by labelling a row as the labelled row whose first column is nearest."""

        def fit(self, task):
            def predict(rows):
                return task.labels[np.abs(rows[:, :1] - task.labelled[:, 0]).argmin(axis=1)]

            yield Model(np.zeros(len(task.target), int), lambda rows: np.zeros(len(rows), int))
            yield Model(predict(task.target), predict)

    source, target = np.c_[YS * 1.0], np.c_[YT[YT > 0] * 1.0]  # the target lacks class 0
    expected = 100 if rule == "source-cv" else 200 / 3
    score = SCORERS[rule](Candidate(FirstColumn(), make_task(source, YS, target)))
    assert score == pytest.approx(expected)
