"""The methods' equations with dense n x n matrices, sharing no code with the product."""

import numpy as np
from scipy.linalg import eigh, eigvalsh
from scipy.spatial.distance import cdist


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def nn(source, labels, target):
    return labels[cdist(target, source).argmin(axis=1)]


def centring(n):
    return np.eye(n) - 1 / n


def kernel_matrix(x, kernel, gamma):
    return {
        "primal": lambda: x,
        "linear": lambda: x @ x.T,
        "rbf": lambda: np.exp(-gamma * cdist(x, x, "sqeuclidean")),
        "sam": lambda: np.exp(-gamma * np.arccos(np.clip(x @ x.T, -1, 1)) ** 2),
    }[kernel]()


def raw_mmd(ys, pseudo, nt, mu=0.5):
    e = np.r_[np.ones(len(ys)) / len(ys), -np.ones(nt) / nt]
    matrix = np.outer(e, e) * len(set(ys))
    if pseudo is not None:
        matrix *= 1 - mu
        for c in set(ys):
            e = np.r_[(ys == c) / np.sum(ys == c), (pseudo == c) / -max(np.sum(pseudo == c), 1)]
            matrix += mu * np.outer(e, e)
    return matrix


def mmd(*arguments):
    return raw_mmd(*arguments) / np.linalg.norm(raw_mmd(*arguments))


def largest(gain, cost, dim):
    return unit(eigh(gain, cost)[1][:, ::-1][:, :dim].T).T


def jda_step(xs, ys, xt, pseudo, kernel, dim, lambda_, gamma=1.0, scaling="unit", mu=0.5):
    """KA, before its rows are scaled."""
    k = kernel_matrix(unit(np.vstack([xs, xt])), kernel, gamma)
    gain = k.T @ centring(len(k)) @ k
    cost = k.T @ mmd(ys, pseudo, len(xt), mu) @ k + lambda_ * np.eye(k.shape[1])
    spectrum = eigvalsh(gain)
    a = largest(gain, cost, min(dim, np.sum(spectrum > 1e-13 * spectrum[-1])))
    if scaling == "variance":
        a = a / np.sqrt(np.diag(a.T @ gain @ a))
    return k @ a


def graph(rows, neighbours):
    cosines = unit(rows) @ unit(rows).T
    weights = np.zeros_like(cosines)
    for i, row in enumerate(cosines):
        for j in [j for j in np.argsort(-row) if j != i][:neighbours]:
            weights[i, j] = weights[j, i] = max(row[j], 0)
    return weights


def assert_same_geometry(found, expected, tolerance=1e-6):
    """Equal up to the signs of the columns, or a rotation among tied ones."""
    scale = np.abs(expected @ expected.T).max()
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=tolerance * scale)


def embedding(model):
    return np.vstack([model.arrays()["Zs"], model.arrays()["Zt"]])


def normalised_laplacian(weights):
    degrees = weights.sum(axis=1)
    return np.eye(len(weights)) - weights / np.sqrt(np.outer(degrees, degrees))
