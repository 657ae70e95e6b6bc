"""The benchmark's yardstick: JDA on the 12 tasks in plain SciPy, on one thread.

It is a fair opponent: it holds no n x n matrix and asks LAPACK for the wanted eigenpairs only.
Usage: python plain_jda.py CALTECH.mat AMAZON.mat WEBCAM.mat DSLR.mat
"""

import sys
from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy import io, linalg

DIM, LAMBDA, ITERATIONS = 100, 1.0, 10

Array = NDArray[np.float64]


def read(path: str) -> tuple[Array, Array]:
    file = io.loadmat(path)
    histograms = file["fts"] / file["fts"].sum(axis=1, dtype=float)[:, None]
    histograms -= histograms.mean(axis=0)
    return histograms / histograms.std(axis=0), file["labels"][:, 0]


def accuracy(source: tuple[Array, Array], target: tuple[Array, Array]) -> float:
    (xs, ys), (xt, yt) = source, target
    x = np.concatenate([xs, xt])
    x /= linalg.norm(x, axis=1)[:, None]
    variances, directions = linalg.eigh(x.T @ x)
    k = x @ (directions * np.sqrt(np.maximum(variances, 0)))
    ks, kt, width = k[: len(xs)], k[len(xs) :], k.shape[1]
    gain = np.cov(k, rowvar=False) * (len(k) - 1)
    classes, guess = np.unique(ys), None
    for _ in range(ITERATIONS):
        es, et = (
            np.full((len(xs), 1), len(classes) ** 0.5),
            np.full((len(xt), 1), len(classes) ** 0.5),
        )
        es, et = es / len(xs), et / len(xt)
        if guess is not None:
            in_source, in_target = ys[:, None] == classes, guess[:, None] == classes
            es = np.c_[es, in_source / in_source.sum(axis=0)]
            et = np.c_[et, in_target / in_target.sum(axis=0).clip(1)]
        g = ks.T @ es - kt.T @ et
        cost = g @ g.T / linalg.norm(es.T @ es + et.T @ et) + LAMBDA * np.identity(width)
        a = linalg.eigh(gain, cost, subset_by_index=(width - DIM, width - 1))[1]
        z = k @ (a / linalg.norm(a, axis=0))
        z /= linalg.norm(z, axis=1)[:, None]
        guess = ys[np.argmax(z[len(xs) :] @ z[: len(xs)].T, axis=1)]
    return 100 * float(np.mean(guess == yt))


if __name__ == "__main__":
    print(*(f"{accuracy(*task):.2f}" for task in permutations(map(read, sys.argv[1:]), 2)))
