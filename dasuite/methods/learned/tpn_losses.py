"""TPN's three losses and their gradients.

Z (n x dim) embeds a batch. The prototypes mu (3 x classes x dim) are the class means of its source
rows, of its target rows, and of both. With u_k = -scale |z - mu_k|^2 and p_k = softmax(u_k):

    Ls = the mean over source rows of -log p_source(y)
    Lg = the mean over classes, summed over the three pairs, of the squared RKHS distance
    Lt = the mean over rows, summed over the three pairs, of (KL(p_k, p_l) + KL(p_l, p_k)) / 2
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dasuite.arrays import Labels, Matrix
from dasuite.numerics.kernels import rbf
from dasuite.numerics.rows import blocks

SOURCE, TARGET, POOLED = range(3)


class Loss(NamedTuple):
    value: float
    gradient: Matrix  # with respect to Z


class Batch:
    """The labels of the source's rows, then of the target rows that have a pseudo-label."""

    def __init__(self, labels: Labels, source_rows: int) -> None:
        self.labels, self.source_rows, self.classes = labels, source_rows, int(labels.max()) + 1
        in_source = np.arange(len(labels)) < source_rows
        # A class with no target row takes the source's prototype as the target's.
        in_target = np.where(np.isin(labels, labels[source_rows:]), ~in_source, in_source)
        members = np.array([in_source, in_target, np.ones_like(in_source)], dtype=float)
        # 3 x n: each row's weight in its class's three means.
        self.weights = members / [np.bincount(labels, each)[labels] for each in members]
        places = labels[:, None] + self.classes * np.arange(3)
        self._spread = csr_array(
            (self.weights.T.ravel(), places.ravel(), 3 * np.arange(len(labels) + 1)),
            shape=(len(labels), 3 * self.classes),
        )

    def prototypes(self, Z: Matrix) -> Matrix:
        mu: Matrix = (self._spread.T @ Z).reshape(3, self.classes, -1)
        return mu

    def to_rows(self, by_prototypes: Matrix) -> Matrix:
        """A gradient with respect to mu, as one with respect to Z."""
        gradient: Matrix = self._spread @ by_prototypes.reshape(3 * self.classes, -1)
        return gradient


def prediction_loss(Z: Matrix, batch: Batch, scale: float, beta: float) -> Loss:
    """Ls + beta Lt. Arrays are 3 x classes x rows, which makes sums over the classes quick."""
    mu = batch.prototypes(Z).reshape(3 * batch.classes, -1)
    # A row's own squared length is the same for every class, and cancels: u = M [z, 1].
    M, Z1 = scale * np.c_[2 * mu, -np.sum(mu**2, axis=1)], np.c_[Z, np.ones(len(Z))]
    value, by_M, by_Z = 0.0, np.zeros_like(M), np.empty_like(Z)
    weight = beta / len(Z) / 2
    for block in blocks(len(Z), 4 * len(M)):
        u = (M @ Z1[block].T).reshape(3, batch.classes, -1)
        u -= u.max(axis=1, keepdims=True)
        p = np.exp(u)
        totals = p.sum(axis=1, keepdims=True)
        p /= totals

        y = batch.labels[: batch.source_rows][block]
        labelled = np.arange(len(y))
        value += (
            np.sum(np.log(totals[SOURCE, 0, labelled]) - u[SOURCE, y, labelled]) / batch.source_rows
        )

        # Summed over the pairs, (p_k - p_l).(u_k - u_l) is the sum of p_k.D_k.
        D = 3 * u
        D -= u.sum(axis=0)
        mean_D = np.einsum("kci,kci->ki", p, D)[:, None]
        value += weight * mean_D.sum()
        by_u = D
        by_u += 3 - mean_D
        by_u *= p
        by_u -= p.sum(axis=0)
        by_u *= weight
        by_u[SOURCE, :, : len(y)] += p[SOURCE, :, : len(y)] / batch.source_rows
        by_u[SOURCE, y, labelled] -= 1 / batch.source_rows

        by_u = by_u.reshape(len(M), -1)
        by_M += by_u @ Z1[block]
        by_Z[block] = by_u.T @ M[:, :-1]
    by_mu = 2 * scale * (by_M[:, :-1] - by_M[:, -1:] * mu)
    return Loss(float(value), by_Z + batch.to_rows(by_mu))


def linear_class_loss(Z: Matrix, batch: Batch) -> Loss:
    """Lg for the linear kernel, where it is the squared distance between two prototypes."""
    mu = batch.prototypes(Z)
    D = (3 * mu - mu.sum(axis=0)) / batch.classes
    return Loss(float(np.vdot(mu, D)), batch.to_rows(2 * D))


def gaussian_class_loss(Z: Matrix, batch: Batch, gamma: float) -> Loss:
    """Lg for K = exp(-gamma |z - z'|^2): e'Ke, e being the difference of two means' weights."""
    E = np.transpose([first - second for first, second in combinations(batch.weights, 2)])
    value, gradient = 0.0, np.empty_like(Z)
    for label in range(batch.classes):
        members = np.flatnonzero(batch.labels == label)
        Zc, Ec = Z[members], E[members]
        for block in blocks(len(Zc), len(Zc)):
            terms = rbf(Zc[block], Zc, gamma) * (Ec[block] @ Ec.T)
            value += terms.sum()
            gradient[members[block]] = terms @ Zc - terms.sum(axis=1)[:, None] * Zc[block]
    return Loss(value / batch.classes, 4 * gamma / batch.classes * gradient)
