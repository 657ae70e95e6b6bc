"""The methods that do not adapt, against reference implementations."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn import decomposition
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

import literal
from dasuite.methods.baselines.em import EM, fitted_slope_and_biases
from dasuite.methods.baselines.forest import Forest
from dasuite.methods.baselines.logistic import Logistic
from dasuite.methods.baselines.nn import NearestNeighbour
from dasuite.methods.baselines.pca import PCA
from dasuite.methods.baselines.svm import SVM
from dasuite.models import svm
from support import blob_task, last, make_task, standardised


@pytest.fixture(params=[(0, 8), (1, 120)], ids=["tall", "wide"])
def task(request):
    seed, width = request.param
    return blob_task(seed=seed, width=width, noise=1 + width / 40)


def test_nn(task):
    expected = literal.nn(task.source, task.labels, task.target)
    assert np.array_equal(last(NearestNeighbour(), task).labels, expected)


@pytest.mark.parametrize("gram_rows", [0, 5000])
@pytest.mark.parametrize("train_on", ["source", "target", "pooled"])
def test_svm_uses_the_labels_that_it_is_told_to(task, train_on, gram_rows, monkeypatch):
    monkeypatch.setattr(svm, "GRAM_ROWS", gram_rows)
    task = make_task(task.source, task.labels, task.target, -task.target[::6], np.arange(6) // 2)
    chosen = {"source": slice(45), "target": slice(45, None), "pooled": slice(None)}[train_on]
    expected = SVC(kernel="linear", C=0.5, break_ties=True)
    expected.fit(task.labelled[chosen], task.labels[chosen])
    found = last(SVM(train_on=train_on, c=0.5), task).labels
    assert np.array_equal(found, expected.predict(task.target))


@pytest.mark.parametrize("classes", [2, 7, 37])
def test_the_svms_vote_is_scikit_learns_with_ties_broken_by_margin(classes):
    task = blob_task(classes=classes, noise=3)
    expected = SVC(kernel="linear", C=8 / 12, break_ties=True).fit(task.source, task.labels)
    assert np.array_equal(last(SVM(), task).labels, expected.predict(task.target))


def test_pca(task):
    expected = decomposition.PCA(4, svd_solver="full").fit_transform(
        np.vstack([task.source, task.target])
    )
    literal.assert_same_geometry(literal.embedding(last(PCA(dim=4), task)), expected)


def test_logistic_ignores_the_units_and_origins_of_a_tables_columns():
    task = blob_task(noise=2)
    units = 10.0 ** np.arange(-6, 6)
    source, target = (
        np.c_[(X + 1e3) * units, np.full(len(X), 0.1)] for X in (task.source, task.target)
    )
    found = last(Logistic(), make_task(source, task.labels, target)).predict.probabilities(target)
    expected = last(Logistic(), task).predict.probabilities(task.target)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_logistic_does_not_magnify_pixels_that_hardly_vary_in_the_source():
    task = blob_task(width=100)
    source = np.c_[task.source, 1e-3 * np.random.default_rng(0).normal(size=(45, 20))]
    target = np.c_[task.target, np.ones((36, 20))]
    found = last(Logistic(), make_task(source, task.labels, target)).labels
    assert np.array_equal(found, np.arange(36) // 12)


def test_logistic_finds_a_rare_class():
    labels = (np.arange(600) % 30 == 0).astype(int)
    rows = np.random.default_rng(0).normal(size=(600, 3)) + 4 * labels[:, None]
    assert np.array_equal(
        last(Logistic(), make_task(rows[:300], labels[:300], rows[300:])).labels, labels[300:]
    )


def test_c_is_inactive_under_the_nearest_neighbour():
    assert PCA().inactive == {"c"}
    assert not PCA(classifier="svm").inactive


def test_a_forests_votes_are_those_of_scikit_learns_trees(task):
    source = standardised(np.vstack([task.source, task.source[:9]]))
    labels = np.r_[task.labels, np.arange(9) % 3]  # copies with other labels leave mixed leaves
    task = make_task(source, labels, standardised(task.target))
    trees = [ExtraTreeClassifier(random_state=seed) for seed in task.rng().integers(2**31, size=7)]
    votes = sum(tree.fit(source, labels).predict_proba(task.target) for tree in trees)
    found = last(Forest(trees=7), task).predict.probabilities(task.target)
    np.testing.assert_allclose(found, (votes + 1 / 3) / 8, atol=1e-8)


def test_a_forest_follows_the_seed_and_ignores_the_columns_units(task):
    def probabilities(task):
        return last(Forest(trees=10), task).predict.probabilities(task.target)

    units = np.geomspace(1e-12, 1e12, task.source.shape[1])
    rescaled = make_task((task.source + 1e4) * units, task.labels, (task.target + 1e4) * units)
    np.testing.assert_allclose(probabilities(rescaled), probabilities(task))
    assert not np.allclose(probabilities(replace(task, seed=1)), probabilities(task))


def test_a_forest_learns_a_boundary_that_is_not_linear():
    rows = np.random.default_rng(0).normal(size=(800, 2))
    labels = (rows[:, 0] * rows[:, 1] > 0).astype(int)
    found = last(Forest(), make_task(rows[:400], labels[:400], rows[400:])).labels
    assert np.mean(found == labels[400:]) > 0.9


def rare_class(rng, share, separation, rows=1000):
    labels = (rng.random(rows) < share).astype(int)
    return rng.normal(size=(rows, 50)) + np.outer(labels, separation * np.eye(50)[0]), labels


@pytest.mark.parametrize("seed", range(3))
def test_em_keeps_a_rare_class_rare_when_nothing_has_shifted(seed):
    rng = np.random.default_rng(seed)
    (xs, ys), (xt, yt) = rare_class(rng, 0.1, 1), rare_class(rng, 0.1, 1)
    em, plain = (last(method, make_task(xs, ys, xt)).labels for method in (EM(), Logistic()))
    assert np.mean(em == yt) > np.mean(plain == yt) - 0.03


def test_em_says_what_proportions_it_estimates():
    rng = np.random.default_rng(0)
    (xs, ys), (xt, yt) = rare_class(rng, 0.5, 3), rare_class(rng, 0.2, 3)
    shares = dict(re.findall(r"\{(\d)\} ([\d.]+)%", last(EM(), make_task(xs, ys, xt)).finding))
    assert shares.keys() == {"0", "1"}
    assert float(shares["1"]) == pytest.approx(100 * yt.mean(), abs=3)


def test_ems_calibration_recovers_a_known_slope_and_biases():
    rng, biases = np.random.default_rng(0), np.array([1.0, 0, -1])
    scores = rng.normal(size=(20_000, 3))
    labels = (2 * scores + biases + rng.gumbel(size=scores.shape)).argmax(axis=1)
    slope, found = fitted_slope_and_biases(scores, labels)
    np.testing.assert_allclose([slope, *found - found.mean()], [2, *biases], atol=0.06)
