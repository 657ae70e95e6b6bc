"""In a table of a few columns, a row's distance from the centre can be all that tells its class."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dasuite.methods.matching.jda import JDA
from dasuite.methods.narrow_tables import NARROW_BELOW, OntoSphere
from dasuite.methods.registry import find_method
from support import blob_task, last, make_task

TAKE_UNIT_ROWS = [
    *("tca", "jda", "bda", "tjm", "jgsa", "artl", "meda", "dice", "agecs", "spl", "aelm", "pa"),
    *("adaboost", "mstradaboost", "covboost", "tpn"),
]
LABELS = np.arange(150) % 5


def along_a_line(width, seed):
    return LABELS[:, None] - 2 + np.random.default_rng(seed).normal(size=(150, width)) / 10


def test_the_sphere_holds_unit_rows_and_keeps_their_distances_up_to_a_factor_for_each():
    rows = np.random.default_rng(0).normal(size=(20, 3))
    mapped, factors = OntoSphere(2.0)(rows), np.sqrt(1 + np.sum((rows / 2) ** 2, axis=1))
    np.testing.assert_allclose(np.linalg.norm(mapped, axis=1), 1)
    np.testing.assert_allclose(
        cdist(mapped, mapped) * np.outer(factors, factors), cdist(rows, rows)
    )


@pytest.mark.filterwarnings("ignore::dasuite.methods.contract.RankWarning")
@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("name", TAKE_UNIT_ROWS)
def test_five_classes_along_a_line_are_told_apart(name, width):
    method, target = find_method(name)(), along_a_line(width, 1)
    shots = (along_a_line(width, 2)[:15], LABELS[:15]) if method.needs.shots else ()
    task = make_task(along_a_line(width, 0), LABELS, target, *shots)
    model = last(method, replace(task, preprocessing=("joint",)))
    assert np.mean(model.labels == LABELS) > 0.9
    assert np.mean(model.predict(along_a_line(width, 3)) == LABELS) > 0.9


def test_domains_of_different_widths_each_get_their_own_sphere():
    shots = along_a_line(2, 2)[:15], LABELS[:15]
    task = make_task(100 * along_a_line(4, 0), LABELS, along_a_line(2, 1), *shots)
    model = last(find_method("pa")(components=3, dim=3), replace(task, preprocessing=("joint",)))
    assert np.mean(model.labels == LABELS) > 0.9


@pytest.mark.parametrize(("width", "steps"), [(NARROW_BELOW, ("joint",)), (5, ("zscore",))])
def test_wide_rows_and_other_preprocessing_get_the_papers_method(width, steps):
    task = blob_task(width=width)
    found = last(JDA(dim=3), replace(task, preprocessing=steps)).arrays()["Zt"]
    assert np.array_equal(found, last(JDA(dim=3), task).arrays()["Zt"])


@pytest.mark.parametrize("name", ["mstradaboost", "covboost"])
def test_boosting_finds_rare_classes_around_a_common_one_at_the_centre(name):
    angles = np.arange(4) * np.pi / 2
    centres = np.vstack([[0, 0], np.c_[np.cos(angles), np.sin(angles)]])
    labels = np.r_[np.arange(50) % 5, np.zeros(150, int)]
    source, target = centres[labels] + np.random.default_rng(0).normal(size=(2, 200, 2)) / 20
    task = make_task(source, labels, target[15:], target[:15], labels[:15])
    model = last(find_method(name)(), replace(task, preprocessing=("joint",)))
    assert np.array_equal(model.labels, labels[15:])
