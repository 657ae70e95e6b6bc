"""The classifiers that methods end in, and their probabilities."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from dasuite.models.training import train
from dasuite.numerics.calibration import fitted_sharpness
from dasuite.numerics.neighbours import squared_distances_to_classes

KINDS = ["nn", "svm", "logistic"]


def overlapping(count, classes=3, width=10, spread=0.6):
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=count)
    centres = spread * rng.normal(size=(classes, width))
    return centres[labels] + rng.normal(size=(count, width)), labels


@pytest.mark.parametrize("present", [[2], [1, 3], [0, 2, 3]])
@pytest.mark.parametrize("kind", KINDS)
def test_a_class_with_no_row_has_a_column_and_no_probability(kind, present):
    rows, labels = overlapping(60, len(present), spread=3)
    labels = np.array(present)[labels]
    classifier = train(kind, rows, labels, classes=5)
    probabilities = classifier.probabilities(rows)
    assert np.array_equal(classifier(rows), labels)
    assert np.array_equal(probabilities.argmax(axis=1), labels)
    assert np.flatnonzero(probabilities.sum(axis=0)).tolist() == present
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert classifier.probabilities(rows[:0]).shape == (0, 5)


@pytest.mark.parametrize("spread", [0.3, 1])
@pytest.mark.parametrize("kind", KINDS)
def test_confidence_is_close_to_accuracy_on_new_rows(kind, spread):
    rows, labels = overlapping(2400, spread=spread)
    probabilities = train(kind, rows[:400], labels[:400]).probabilities(rows[400:])
    accuracy = np.mean(probabilities.argmax(axis=1) == labels[400:])
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.07)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [np.zeros((6, 2)), np.eye(3).repeat(2, axis=0), np.eye(3)])
def test_duplicates_and_lone_rows_leave_some_doubt(kind, rows):
    labels = np.arange(len(rows)) * 3 // len(rows)
    assert train(kind, rows, labels).probabilities(rows).min() > 1e-6


def test_the_sharpness_of_known_probabilities_is_recovered():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 4))
    labels = (3 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert fitted_sharpness(scores, labels) == pytest.approx(3, rel=0.05)


def test_distances_to_classes_leave_out_the_row_that_is_named():
    rows, labels = overlapping(40)
    distances = cdist(rows, rows, "sqeuclidean") + np.diag(np.full(40, np.inf))
    expected = [distances[:, labels == c].min(axis=1, initial=np.inf) for c in range(4)]
    found = squared_distances_to_classes(rows + 1e6, rows + 1e6, labels, 4, np.arange(40))
    np.testing.assert_allclose(found.T, expected)


@pytest.mark.parametrize("classes", [2, 4])
def test_logistic_regression_is_scikit_learns(classes):
    rows, labels = overlapping(100, classes)
    expected = LogisticRegression().fit(rows / 2, labels).predict_proba(rows / 2)
    found = train("logistic", rows, labels, 1 / 4).probabilities(rows)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_the_svms_scores_are_its_worst_margins_and_its_vote_leads():
    rows, labels = overlapping(400, classes=20)
    reference = SVC(kernel="linear", C=1, decision_function_shape="ovo").fit(rows, labels)
    margins = np.zeros((400, 20, 20))
    margins[:, *np.triu_indices(20, 1)] = reference.decision_function(rows)
    worst = (margins - margins.transpose(0, 2, 1)).min(axis=2)
    classifier = train("svm", rows, labels, 1)
    scores = classifier.scores(rows)
    np.testing.assert_allclose(scores / scores.min(), worst / worst.min(), atol=1e-3)
    voted = reference.set_params(decision_function_shape="ovr", break_ties=True).predict(rows)
    assert np.any(scores.argmax(axis=1) != voted)
    assert np.array_equal(classifier.probabilities(rows).argmax(axis=1), voted)


def test_the_svm_never_holds_a_hyperplane_for_each_pair_of_classes():
    rows, labels = np.random.default_rng(0).normal(size=(300, 200)), np.arange(300) // 2
    tracemalloc.start()
    found = train("svm", rows, labels)(rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.array_equal(found, labels)
    assert peak < 8 * 200 * 150**2 / 4


def test_a_tied_vote_does_not_depend_on_how_the_classes_are_numbered():
    rows, labels = overlapping(600, classes=20)
    forwards, backwards = (train("svm", rows[:200], y[:200], 1) for y in (labels, 19 - labels))
    assert np.mean(forwards(rows) != 19 - backwards(rows)) < 0.005  # libsvm stops at 1e-3


def test_a_tied_vote_in_a_model_of_format_1_still_goes_to_the_first_class():
    rows, labels = overlapping(600, classes=20)
    model = train("svm", rows[:200], labels[:200], 1)
    vote, centred = model.classify, model.embed(rows)
    stored = {name: each for name, each in vars(vote.margins).items() if name != "ties_by_margin"}
    expected = SVC(kernel="linear", C=1).fit(centred[:200], labels[:200]).predict(centred)
    assert np.array_equal(replace(vote, margins=type(vote.margins)(**stored))(centred), expected)
    assert np.any(vote(centred) != expected)


@pytest.mark.parametrize(("scale", "offset"), [(1e-8, 0), (1e-4, 0), (1e6, 0), (1, 1e4)])
@pytest.mark.parametrize("kind", KINDS)
def test_a_fit_does_not_depend_on_the_rows_scale_or_origin(kind, scale, offset):
    rows, labels = overlapping(200)
    moved = scale * rows + offset
    expected = train(kind, rows[:100], labels[:100]).probabilities(rows[100:])
    found = train(kind, moved[:100], labels[:100]).probabilities(moved[100:])
    np.testing.assert_allclose(found, expected, atol=0.01)
