import numpy as np
import pytest
from sklearn.datasets import load_digits

import dasuite
from dasuite import InputError
from dasuite.data import demo
from dasuite.data.catalogue import DEMO_NAMES
from dasuite.data.domain import make_domain
from dasuite.data.preprocessing import preprocess
from support import blobs, standardised

XS, YS, XT, YT = blobs()


def test_each_step_in_order():
    shares = np.sqrt(XS / XS.sum(axis=1, keepdims=True))
    expected = standardised(shares) / np.linalg.norm(standardised(shares), axis=1, keepdims=True)
    (found,) = preprocess([make_domain("d", XS)], ["sum", "sqrt", "zscore", "l2"])
    np.testing.assert_allclose(found, expected)


def test_counts_do_not_overflow_and_a_constant_column_becomes_zero():
    counts = np.array([[200, 100, 100], [100, 200, 100], [150, 150, 100]], dtype=np.uint8)
    (found,) = preprocess([make_domain("d", counts)], ["sum", "zscore"])
    np.testing.assert_allclose(
        found, np.sqrt(1.5) * np.array([[1, -1, 0], [-1, 1, 0], [0, 0, 0]]), atol=1e-12
    )


def test_blind_statistics_are_the_sources():
    _, found = preprocess([make_domain("s", XS)], ["zscore"], also=[make_domain("t", XT)])
    np.testing.assert_allclose(found, (XT - XS.mean(axis=0)) / XS.std(axis=0))


def test_negative_values_skip_sum_by_default_and_refuse_it_when_asked():
    (record,) = dasuite.run("nn", XS - 1, YS, XT, YT).records
    assert record.preprocessing == {"source": ("zscore",), "target": ("sum", "zscore")}
    with pytest.raises(InputError, match=r"source has negative values.*'sum'"):
        dasuite.run("nn", XS - 1, YS, XT, YT, preprocess="sum,zscore")


@pytest.mark.parametrize("arrays", [(standardised(XS), YS, XT), (XS, YS, standardised(XT))])
def test_blind_refuses_a_pair_with_one_side_standardised(arrays):
    with pytest.raises(InputError, match="already standardised"):
        dasuite.run("nn", *arrays, blind=True)


def test_the_demo_domains_divide_scikit_learns_digits():
    images, labels = demo.digits()
    assert np.array_equal(images, load_digits().images) and np.array_equal(
        labels, load_digits().target
    )
    assert sorted(np.concatenate([demo.demo_rows(name) for name in DEMO_NAMES])) == list(
        range(1797)
    )
