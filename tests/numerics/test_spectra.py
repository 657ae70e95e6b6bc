import numpy as np
import pytest
from scipy.linalg import eigvalsh

from dasuite.numerics import spectra
from dasuite.numerics.lanczos import lanczos, resolvent_pairs

SIZE = 150
SPECTRA = {
    "power law": np.arange(1, SIZE + 1) ** -1.0,
    "flat": np.linspace(1.01, 1, SIZE),
    "steep": np.geomspace(1, 1e-30, SIZE),
    "repeated": np.r_[np.full(20, 2.0), np.geomspace(1e-2, 1e-3, SIZE - 20)],
    "low rank": np.r_[3.0, 2, 1, np.zeros(SIZE - 3)],
    "indefinite": (-0.9) ** np.arange(SIZE),
    "zero": np.zeros(SIZE),
}


def with_spectrum(values, rotate=True):
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(len(values),) * 2))[0]
    return axes * values @ axes.T if rotate else np.diag(values)


@pytest.mark.parametrize("rotate", [False, True])
@pytest.mark.parametrize("count", [1, 15, 140])
@pytest.mark.parametrize("spectrum", SPECTRA)
def test_lanczos_finds_the_eigenpairs_of_greatest_magnitude(spectrum, count, rotate):
    matrix = with_spectrum(SPECTRA[spectrum], rotate)
    values, vectors = lanczos(lambda v: matrix @ v, SIZE, count)
    np.testing.assert_allclose(values, SPECTRA[spectrum][:count], rtol=1e-9, atol=1e-13)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(count), atol=1e-12)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=2e-9)


def test_lanczos_finds_more_copies_of_an_eigenvalue_than_a_block_has_columns():
    diagonal = np.r_[np.ones(11), 0.99, 0.98, 0.97, 0.5 ** np.arange(1, 500)][:, None]
    np.testing.assert_allclose(lanczos(lambda v: diagonal * v, len(diagonal), 11).values, 1)


def test_lanczos_stops_long_before_the_whole_space():
    columns, diagonal = [], np.arange(1, 3001)[:, None] ** -1.0
    lanczos(lambda v: columns.append(v.shape[1]) or diagonal * v, 3000, 10)
    assert sum(columns) < 150


@pytest.mark.parametrize("spectrum", ["power law", "indefinite", "steep"])
def test_resolvent_pairs_solve_the_shifted_systems(spectrum):
    matrix, shift = with_spectrum(SPECTRA[spectrum]), abs(SPECTRA[spectrum][5]) * 1.01
    thin = np.random.default_rng(1).normal(size=(SIZE, 3)) * [1, 0, 1e-3]
    head = lanczos(lambda v: matrix @ v, SIZE, 12)
    tail = resolvent_pairs(lambda v: matrix @ v, head.vectors, thin, shift)
    values, vectors = np.r_[head.values, tail.values], np.hstack([head.vectors, tail.vectors])
    assert len(values) < SIZE
    for s in (shift, -shift, 3 * shift):
        expected = np.linalg.solve(s * np.eye(SIZE) - matrix, thin)
        found = vectors / (s - values) @ (vectors.T @ thin)
        assert np.all(np.abs(found - expected) <= 1e-8 * np.abs(expected).max(axis=0))


@pytest.mark.parametrize("beyond_cache", [50, 1000])
@pytest.mark.parametrize("count", [2, 9, 40, 500, None])
@pytest.mark.parametrize("shape", [(120, 90), (90, 120)])
def test_every_route_gives_the_singular_vectors(monkeypatch, shape, count, beyond_cache):
    monkeypatch.setattr(spectra, "LARGE", 50)
    monkeypatch.setattr(spectra, "BEYOND_CACHE", beyond_cache)
    rows = np.random.default_rng(0).normal(size=shape)
    _, singular, axes = np.linalg.svd(rows, full_matrices=False)
    values, vectors = spectra.gram_spectrum(rows, count)
    np.testing.assert_allclose(values, singular[:count] ** 2)
    np.testing.assert_allclose(vectors, spectra.fix_signs(axes[:count].T), atol=1e-7)


@pytest.mark.parametrize("size", [400, 1200])
@pytest.mark.parametrize("rotate", [False, True])
def test_every_copy_of_a_repeated_eigenvalue_is_found(size, rotate):
    matrix = with_spectrum(np.r_[np.ones(12), np.linspace(0.8, 0.1, size - 12)], rotate)
    values, vectors = spectra.leading_eigenpairs(matrix, 12)
    np.testing.assert_allclose(values, np.ones(12))
    np.testing.assert_allclose(vectors.T @ matrix @ vectors, np.eye(12), atol=1e-8)


@pytest.mark.parametrize("size", range(400, 410))
def test_a_few_of_many_equal_eigenvalues_are_found(size):
    values, _ = spectra.leading_eigenpairs(np.eye(size) - 1 / size, 3)
    np.testing.assert_allclose(values, np.ones(3))
    assert len(spectra.leading_eigenpairs(np.zeros((size, size)), 3).values) == 0


@pytest.mark.parametrize("count", [1, 6, 15])
@pytest.mark.parametrize("spectrum", [name for name in SPECTRA if name != "indefinite"])
def test_a_few_eigenpairs_are_right_whatever_the_spectrum(monkeypatch, spectrum, count):
    monkeypatch.setattr(spectra, "LARGE", 50)
    matrix, expected = with_spectrum(SPECTRA[spectrum]), SPECTRA[spectrum][:count]
    values, vectors = spectra.leading_eigenpairs(matrix, count)
    np.testing.assert_allclose(values, expected[expected > 1e-13], rtol=1e-9)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=2e-9)


def test_an_eigenvalue_that_one_vector_sees_only_once_is_found_twice():
    values = np.r_[np.linspace(2, 1, 6), np.linspace(0.5, 0.1, 494)]
    values[4] = values[3]
    np.testing.assert_allclose(spectra.leading_eigenpairs(np.diag(values), 5).values, values[:5])


def test_the_generalised_eigenpairs_are_lapacks():
    rng = np.random.default_rng(0)
    gain, cost = np.cov(rng.normal(size=(30, 25))), np.cov(rng.normal(size=(30, 60)))
    values, vectors = spectra.leading_against(gain, cost.copy(), 4)
    np.testing.assert_allclose(values, eigvalsh(gain, cost)[::-1][:4])
    np.testing.assert_allclose(gain @ vectors, cost @ vectors * values, atol=1e-12)
