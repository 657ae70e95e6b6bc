"""The rules that select without labels, against skada's scorers on the same probabilities."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline

import dasuite
from dasuite import Candidate
from dasuite.experiment import rules
from dasuite.methods.baselines.iw import importance_weights
from dasuite.methods.baselines.logistic import Logistic
from support import TWO_FILES, blob_task, invoke, records, refusal, write


@pytest.fixture
def scorers():
    with config_context(enable_metadata_routing=True):
        yield pytest.importorskip("skada.metrics")


@pytest.fixture(params=range(3))
def candidate(request):
    return Candidate(Logistic(c=1), replace(blob_task(seed=request.param, noise=2), seed=7))


class Fitted(ClassifierMixin, BaseEstimator):
    """Answers as a fitted classifier of ours does."""

    __metadata_request__score = dict.fromkeys(
        ["sample_weight", "sample_domain", "allow_source"], True
    )
    __metadata_request__predict_proba = dict.fromkeys(["sample_domain", "allow_source"], True)

    def __init__(self, classifier):
        self.classifier, self.classes_ = classifier, np.arange(3)

    def fit(self, X, y):
        return self

    def predict(self, X, sample_domain=None):
        return self.classifier(X)

    def predict_proba(self, X, sample_domain=None, allow_source=None):
        return self.classifier.probabilities(X)

    def score(self, X, y, sample_weight=None, sample_domain=None, allow_source=None):
        return super().score(X, y, sample_weight)


def by_skada(scorer, estimator, task, source=slice(None)):
    rows, labels = task.source[source], task.source_labels[source]
    domains = np.repeat([1, -1], [len(rows), len(task.target)])
    y = np.r_[labels, np.full(len(task.target), -1)]
    return scorer(estimator, np.vstack([rows, task.target]), y, sample_domain=domains)


@pytest.mark.parametrize(
    ("rule", "name"), [("entropy", "PredictionEntropyScorer"), ("snd", "SoftNeighborhoodDensity")]
)
def test_the_rules_on_probabilities(scorers, candidate, rule, name):
    expected = by_skada(getattr(scorers, name)(), Fitted(candidate.model.predict), candidate.task)
    assert rules.SCORERS[rule](candidate) == pytest.approx(expected, rel=1e-4)


def test_mixval(scorers, candidate):
    class SamePairs(np.random.RandomState):
        def permutation(self, count):
            return candidate.task.rng().permutation(count)

    scorer = scorers.MixValScorer(random_state=SamePairs())
    expected = by_skada(scorer, Fitted(candidate.model.predict), candidate.task)
    assert rules.mixval(candidate) == pytest.approx(expected) and 0.3 < expected < 1


def test_importance_weighted_cv(scorers, candidate):
    task = candidate.task
    weights = importance_weights(task)
    log_weight = dict(zip(map(bytes, task.source), np.log(weights), strict=True))

    class Density(BaseEstimator):
        """The ratio of its two fits is our weight."""

        def fit(self, X):
            self.is_target_ = bytes(X[0]) not in log_weight
            return self

        def score_samples(self, X):
            return self.is_target_ * np.array([log_weight[bytes(row)] for row in X])

    scorer = scorers.ImportanceWeightedScorer(weight_estimator=Density())
    folds = list(candidate.folds)
    scores = [by_skada(scorer, Fitted(fold.model.predict), task, at) for fold, at in folds]
    expected = np.average(scores, weights=[weights[at].sum() for _, at in folds])
    assert rules.importance_weighted_cv(candidate) == pytest.approx(100 * expected)
    assert rules.source_cv(candidate) != pytest.approx(100 * expected)


def test_deep_embedded_validation(scorers, candidate, monkeypatch):
    task, expected = candidate.task, []
    weight_of = dict(zip(map(bytes, task.source), importance_weights(task), strict=True))

    class Domains(BaseEstimator):
        """Its odds are our weights."""

        def fit(self, X, y):
            self.ratio_ = y.sum() / (1 - y).sum()
            return self

        def predict_proba(self, X):
            odds = np.array([weight_of[bytes(row)] for row in X]) / self.ratio_
            return np.c_[odds, np.ones(len(X))] / (1 + odds[:, None])

    # skada weighs each row's loss by every row's weight, unless the losses are a column.
    def losses(labels, probabilities):
        return -np.log(probabilities[np.arange(len(labels)), labels])[:, None]

    for fold, unseen in candidate.folds:
        parts = fold.task.source, task.source[unseen], None, task.source_labels[unseen], None
        monkeypatch.setattr(
            scorers, "train_test_split", lambda *_, p=parts, **__: (*p, np.ones(len(p[1])))
        )
        scorer = scorers.DeepEmbeddedValidation(Domains(), losses)
        expected.append(by_skada(scorer, Pipeline([("ours", Fitted(fold.model.predict))]), task))
    assert rules.deep_embedded_validation(candidate) == pytest.approx(np.mean(expected))


RULE = """
def confidence(candidate):
    return {sign} candidate.probabilities().max(axis=1).mean()
"""


def test_a_users_rule_is_a_function_in_a_file_and_an_edit_to_it_counts(pair):
    text = "tasks: [s->t]\nselect: rule.py:confidence\nmethods: [logistic: {c: [0.1, 100]}]"
    config = write(
        "project/c.yaml", TWO_FILES.replace(": s.", ": ../s.").replace(": t.", ": ../t.") + text
    )
    for sign, chosen in (("+", [False, True]), ("-", [True, False])):
        write("project/rule.py", RULE.format(sign=sign))
        found = records("sweep", config, "--out", "out")
        assert [each["selected"] for each in found] == chosen
    assert "rule.py:confidence (no target labels)" in " ".join(
        invoke("report", "out").stdout.split()
    )
    assert records("report", "out", "--select", "rule.py:confidence") == found
    assert "no function 'other'" in refusal("sweep", config, "--select", "project/rule.py:other")


def test_from_python_a_rule_may_be_a_function_and_must_give_a_finite_score(pair):
    keys = {"src": "s.mat", "tgt": "t.mat", "methods": [{"pca": {"dim": [2, 3]}}]}
    found = dasuite.sweep(keys, select=lambda candidate: candidate.method.dim)
    assert [(each.selection_score, each.selected) for each in found] == [(2, False), (3, True)]
    assert "finite" in dasuite.sweep(keys, select=lambda candidate: np.nan)[0].error


def test_a_rule_that_looks_at_the_target_is_refused_under_blind(pair):
    config = write("c.yaml", "methods: [logistic: {c: [1, 2]}]\nblind: yes")
    assert "blind hides" in refusal("sweep", config, *pair, "--select", "entropy")
