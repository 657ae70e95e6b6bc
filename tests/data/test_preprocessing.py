import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

import dasuite
from dasuite import InputError
from dasuite.data import demo
from dasuite.data.benchmarks import find_benchmark
from dasuite.data.class_names import NO_NAMES
from dasuite.data.domain import make_domain
from dasuite.data.preprocessing import preprocess
from dasuite.experiment.class_choice import ClassChoice
from dasuite.experiment.pairs import Preparer
from dasuite.experiment.tasks import LoadedTask
from support import blobs, standardised

XS, YS, XT, YT = blobs()


def prepared(parts, steps, blind=False):
    domains = [make_domain(f"d{index}", rows) for index, rows in enumerate(parts)]
    return [each.features for each in preprocess(domains, steps.split(), blind)]


def prepared_pair(domains, steps, blind=False, usual=None, preparer=None):
    task = LoadedTask(tuple(domains), {}, "", "", {}, usual, {}, None, {}, NO_NAMES)
    return (preparer or Preparer(False)).pair(task, steps, blind, ClassChoice())


def pair_of(xs, xt, asked=None, blind=False, usual=None):
    source = make_domain("source", xs, np.arange(xs.shape[0]) % 3)
    return prepared_pair([source, make_domain("target", xt)], asked, blind, usual)


def words(rows, seed, width=6000, density=0.1):
    counts = random_array((rows, width), density=density, rng=seed, format="csr")
    return csr_array((np.ceil(5 * counts.data), counts.indices, counts.indptr), shape=counts.shape)


def test_each_step_in_order():
    roots = standardised(np.sqrt(XS / XS.sum(axis=1, keepdims=True)))
    (found,) = prepared([XS], "sum sqrt zscore l2")
    np.testing.assert_allclose(found, roots / np.linalg.norm(roots, axis=1, keepdims=True))


def test_counts_do_not_overflow_and_a_constant_column_becomes_zero():
    counts = np.array([[200, 100, 100], [100, 200, 100], [150, 150, 100]], dtype=np.uint8)
    (found,) = prepared([counts], "sum zscore")
    np.testing.assert_allclose(
        found, np.sqrt(1.5) * np.array([[1, -1, 0], [-1, 1, 0], [0, 0, 0]]), atol=1e-12
    )


def literal_joint(rows, damped):
    columns = []
    for x in rows.T:
        t = np.arcsinh(x / np.exp(np.mean(np.log(np.abs(x[x != 0])))))
        columns.append(t / np.sqrt(np.sum((t - t.mean()) ** 2) / np.count_nonzero(x)))
    scaled = np.transpose(columns)
    if damped:
        lengths = np.linalg.norm(scaled, axis=1, keepdims=True)
        scaled *= (np.sqrt(np.mean(lengths**2)) / lengths) ** 0.9
    return scaled - scaled.mean(axis=0)


@pytest.mark.parametrize("counts", [False, True])
def test_the_default_is_its_formula_over_both_domains(counts):
    rows = words(80, 0, 120, 0.3).toarray() if counts else np.where(XS > 1.3, 0, XS - 0.8)
    found = np.vstack(pair_of(rows[:30], rows[30:]).features)
    np.testing.assert_allclose(found, literal_joint(rows, counts), atol=1e-5)


def test_the_default_ignores_units_and_keeps_what_a_large_offset_hides():
    units = 10.0 ** np.arange(-6, 6)
    np.testing.assert_allclose(
        pair_of(XS * units, XT * units).features[1], pair_of(XS, XT).features[1], atol=1e-5
    )
    expected = standardised(np.vstack([XS, XT]))[len(XS) :]
    np.testing.assert_allclose(pair_of(XS + 1e8, XT + 1e8).features[1], expected, atol=1e-4)


@pytest.mark.parametrize("kept", [slice(None), slice(1), slice(20), slice(15, 45)], ids=str)
def test_a_signal_in_magnitude_survives_whatever_the_targets_classes(kept):
    labels = np.repeat([0, 1, 2], 20)
    source, target = 60 + 10 * labels[:, None] + np.random.default_rng(0).normal(size=(2, 60, 4))
    target[-1, 0] = -0.01
    assert dasuite.run("nn", source, labels, target[kept], labels[kept]).accuracy >= 98


@pytest.mark.parametrize("step", ["zscore", "joint"])
def test_blind_statistics_are_the_sources(step):
    (alone,), (source, target) = prepared([XS], step), prepared([XS, XS[:3]], step, blind=True)
    assert np.array_equal(source, alone) and np.array_equal(target, alone[:3])


@pytest.mark.parametrize("blind", [False, True])
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("steps", [None, (), ("sum", "sqrt", "zscore", "l2")], ids=str)
def test_the_targets_map_gives_its_rows(steps, sparse, blind):
    xs, xt = (words(20, 0), words(15, 1)) if sparse else (XS, XT)
    pair = pair_of(xs, xt, steps, blind)
    np.testing.assert_array_equal(pair.target_map(xt), pair.features[1])
    np.testing.assert_allclose(pair.target_map(xt[[4]]), pair.features[1][[4]], atol=1e-9)


@pytest.mark.parametrize("steps", ["", "joint", "l2", "sum zscore", "sqrt zscore l2"])
def test_wide_sparse_rows_are_reduced_with_every_distance_kept(steps):
    parts = [words(20, 0)[[0, *range(20)]], words(15, 1)]  # with a duplicate
    reduced = np.vstack(prepared(parts, steps))
    dense = np.vstack(prepared([rows.toarray() for rows in parts], steps))
    assert reduced.shape == (36, 35)
    np.testing.assert_allclose(cdist(reduced, reduced), cdist(dense, dense), atol=1e-6)


def test_wide_sparse_rows_are_never_made_dense():
    xs, xt = (words(200, seed, 200_000, 0.0005) for seed in (0, 1))
    tracemalloc.start()
    pair = pair_of(xs, xt)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert pair.widths == [200_000] * 2 and peak < 20e6  # one dense side is 320 MB


def test_both_directions_of_a_pair_share_their_rows():
    one, other, preparer = make_domain("a", XS, YS), make_domain("b", XT, YT), Preparer(False)
    there = prepared_pair([one, other], None, preparer=preparer)
    assert prepared_pair([other, one], None, preparer=preparer).features[0] is there.features[1]


def test_a_checksum_is_the_same_for_sparse_and_dense_and_for_any_type():
    domain = make_domain("d", np.eye(3, dtype=np.uint8), [1.0, 2.0, 2.0])
    assert domain.checksum == make_domain("d", csr_array(np.eye(3)), [1, 2, 2]).checksum
    assert domain.checksum != replace(domain, labels=None).checksum


def test_both_sides_get_the_same_steps_when_one_has_negative_values():
    assert pair_of(XS - 1, XT).preprocess == ("joint",)
    assert pair_of(XS - 1, XT, usual=("sum", "zscore")).preprocess == ("zscore",)
    with pytest.raises(InputError, match=r"source: .*negative values.*'sum'"):
        pair_of(XS - 1, XT, ("sum", "zscore"))


def test_standardised_domains_are_left_as_they_are():
    zs, zt = standardised(XS), standardised(XT)
    by_source = (XT[:12] - XS.mean(axis=0)) / XS.std(axis=0)
    for target in (zt, by_source):
        pair = pair_of(zs, target)
        assert np.array_equal(pair.features[0], zs) and np.array_equal(pair.features[1], target)
    np.testing.assert_allclose(np.vstack(pair_of(zs, XT).features), np.vstack([zs, zt]), atol=1e-12)


def test_a_standardised_file_beside_a_benchmarks_domain_gives_the_raw_result():
    (xs, ys), (xt, yt) = dasuite.load("demo-thick"), dasuite.load("demo-noisy")
    (done,) = prepared([xt], "sum zscore")
    assert (
        dasuite.run("nn", xs, ys, done, yt).accuracy == dasuite.run("nn", xs, ys, xt, yt).accuracy
    )


@pytest.mark.parametrize("arrays", [(standardised(XS), YS, XT), (XS, YS, standardised(XT))])
def test_blind_refuses_a_pair_with_one_side_standardised(arrays):
    with pytest.raises(InputError, match="already standardised"):
        dasuite.run("nn", *arrays, blind=True)


def test_the_demo_domains_divide_scikit_learns_digits():
    images, labels = demo.digits()
    digits = load_digits()
    assert np.array_equal(images, digits.images) and np.array_equal(labels, digits.target)
    rows = [demo.demo_rows(member.name) for member in find_benchmark("demo").members]
    assert sorted(np.concatenate(rows)) == list(range(1797))
