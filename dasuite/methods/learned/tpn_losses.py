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

from dasuite.arrays import Labels, Matrix
from dasuite.numerics.kernels import rbf
from dasuite.numerics.rows import blocks, class_sums, one_hot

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

    def prototypes(self, Z: Matrix) -> Matrix:
        return np.array(
            [class_sums(w[:, None] * Z, self.labels, self.classes) for w in self.weights]
        )

    def to_rows(self, by_prototypes: Matrix) -> Matrix:
        """A gradient with respect to mu, as one with respect to Z."""
        return np.einsum("ki,kij->ij", self.weights, by_prototypes[:, self.labels])


def prediction_loss(Z: Matrix, batch: Batch, scale: float, beta: float) -> Loss:
    """Ls + beta Lt. Arrays are 3 x classes x rows, which makes sums over the classes quick."""
    mu, ns = batch.prototypes(Z), batch.source_rows
    # A row's own squared length is the same for every class, and cancels.
    u = scale * (2 * mu @ Z.T - np.sum(mu**2, axis=2, keepdims=True))
    u -= u.max(axis=1, keepdims=True)
    p = np.exp(u)
    totals = p.sum(axis=1, keepdims=True)
    p /= totals
    Y = one_hot(batch.labels[:ns], batch.classes).T
    Ls = (np.log(totals[SOURCE, 0, :ns]).sum() - np.vdot(Y, u[SOURCE, :, :ns])) / ns

    # Summed over the pairs, (p_k - p_l).(u_k - u_l) is the sum of p_k.D_k.
    D, weight = 3 * u - u.sum(axis=0), beta / len(Z) / 2
    mean_D = np.sum(p * D, axis=1, keepdims=True)
    by_u = weight * (p * (D + 3 - mean_D) - p.sum(axis=0))
    by_u[SOURCE, :, :ns] += (p[SOURCE, :, :ns] - Y) / ns
    by_Z = np.tensordot(by_u, mu, axes=([0, 1], [0, 1]))
    by_mu = by_u @ Z - by_u.sum(axis=2, keepdims=True) * mu
    return Loss(float(Ls + weight * mean_D.sum()), 2 * scale * (by_Z + batch.to_rows(by_mu)))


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
