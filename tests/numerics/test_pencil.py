import numpy as np
import pytest
from scipy.linalg import eigh

from dasuite.numerics import pencil
from dasuite.numerics.pencil import Pencil

SPECTRA = {
    "power law": lambda size: np.arange(1, size + 1) ** -2.0,
    "flat": lambda size: np.linspace(1.01, 1, size),
    "steps": lambda size: 2.0 ** -(np.arange(size) // 40),
    "steep": lambda size: np.geomspace(1, 1e-10, size),
}


def random_pencil(seed, spectrum, size=300):
    rng = np.random.default_rng(seed)
    diagonal = SPECTRA[spectrum](size)
    root = np.sqrt(diagonal)[:, None]
    direction = rng.normal(size=(size, 1))
    update = root * rng.normal(size=(size, rng.integers(1, 8)))
    return Pencil(
        diagonal,
        0.9 * root * direction / np.linalg.norm(direction),
        10 ** rng.uniform(-3, 1),
        update,
    )


def dense(problem):
    gain = np.diag(problem.diagonal) - problem.downdate @ problem.downdate.T
    return gain, problem.ridge * np.eye(len(gain)) + problem.update @ problem.update.T


@pytest.mark.parametrize("spectrum", SPECTRA)
@pytest.mark.parametrize("seed", range(5))
def test_finds_the_largest_eigenpairs(seed, spectrum):
    problem, count = random_pencil(seed, spectrum), 1 + 17 * seed
    gain, cost = dense(problem)
    values, vectors = problem.leading(count)
    np.testing.assert_allclose(values, eigh(gain, cost)[0][::-1][:count], rtol=1e-8)
    np.testing.assert_allclose(vectors.T @ cost @ vectors / problem.ridge, np.eye(count), atol=1e-6)
    residual = np.linalg.norm(gain @ vectors - cost @ vectors * values, axis=0)
    assert np.all(residual <= 2e-8 * np.linalg.norm(gain @ vectors, axis=0))


def test_the_residual_makes_a_poor_first_subspace_grow(monkeypatch):
    sizes, solve = [], pencil._dense
    monkeypatch.setattr(pencil, "FIRST_SHIFTS", 2)
    monkeypatch.setattr(pencil, "_dense", lambda m, *rest: sizes.append(len(m)) or solve(m, *rest))
    problem = random_pencil(0, "power law", size=600)
    values, _ = problem.leading(40)
    assert len(sizes) > 1 and sizes == sorted(sizes) and sizes[-1] < 300
    np.testing.assert_allclose(values, eigh(*dense(problem))[0][::-1][:40], rtol=1e-10)
