"""What a plug-in builds on: the exported solvers, and the classes of other methods."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import dasuite
from dasuite.methods.registry import find_method
from support import records, write

PIXELS = np.random.default_rng(0).integers(0, 256, (30, 6), dtype=np.uint8)


def test_the_neighbours_of_bytes_do_not_overflow():
    squares = cdist(PIXELS[:10], PIXELS[10:], "sqeuclidean")
    found = dasuite.k_nearest(PIXELS[:10], PIXELS[10:], 3)
    assert np.array_equal(found.indices, squares.argsort()[:, :3])
    np.testing.assert_allclose(found.squared_distances, np.sort(squares)[:, :3])


def test_the_laplacian_sums_the_squared_differences_between_neighbours():
    joined = np.eye(30)[cdist(PIXELS, PIXELS, "cosine").argsort()[:, 1:4]].sum(axis=1)
    graph, x = dasuite.neighbour_graph(PIXELS, 3, "binary"), np.arange(30.0)
    expected = np.sum(np.maximum(joined, joined.T) * (x[:, None] - x) ** 2) / 2
    assert x @ dasuite.laplacian(graph) @ x == pytest.approx(expected)
    with pytest.raises(KeyError, match="normalised"):
        dasuite.laplacian(graph, "normalised")


def test_the_components_and_the_mmd_factor_are_as_documented():
    mean, scatter, axes = dasuite.principal_components(2, PIXELS[:10], PIXELS[10:])
    np.testing.assert_allclose(np.sum(((PIXELS - mean) @ axes) ** 2, axis=0), scatter)
    np.testing.assert_allclose(scatter, 29 * np.linalg.eigvalsh(np.cov(PIXELS.T))[:-3:-1])
    E = dasuite.mmd_factor(np.arange(10) % 2, None, 20, 2)
    e = np.r_[np.full(10, 1 / 10), np.full(20, -1 / 20)]
    np.testing.assert_allclose(E @ E.T, np.outer(e, e) / (e @ e))


def test_only_a_classes_own_author_can_say_that_it_is_tuned():
    code = """
        from dasuite.methods.baselines.logistic import Logistic
        class Derived(Logistic): pass
        class Declared(Logistic): tuned = True
        """
    write("own.py", code)
    domains = "--src", "demo-thick", "--tgt", "demo-slanted"
    for name, tuned in {"Derived": False, "Declared": True, "Logistic": True}.items():
        assert records("run", f"own.py:{name}", *domains)[0]["tuned"] is tuned


@pytest.mark.parametrize(
    "name",
    [
        "em",
        "iw",
        "adaboost",
        "covboost",
        "mstradaboost",
        "mlp",
        "dann",
        "cdan",
        "mcc",
        "shot",
        "tpn",
    ],
)
def test_built_in_methods_that_share_tuned_defaults_say_so(name):
    assert find_method(name).tuned
