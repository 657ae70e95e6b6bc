"""Autoencoders whose hidden layer is random, and classification by reconstruction error.

H is the hidden layer's output (rows x hidden). A decoder B (hidden x width) rebuilds rows as HB.
"""

import numpy as np

from dasuite.arrays import Indices, Labels, Matrix, Vector
from dasuite.fitted import Chain, Map
from dasuite.models.classifiers import Classifier
from dasuite.models.maps import Linear
from dasuite.numerics.ridge import add_to_diagonal, ridge, solve_shifted
from dasuite.numerics.rows import squared_lengths


class SigmoidLayer(Map, tag="SigmoidLayer"):
    """sigmoid(xW + b). A row of twice W's height is two rows side by side, and W serves both."""

    weights: Matrix
    bias: Vector

    def __call__(self, rows: Matrix) -> Matrix:
        width = len(self.weights)
        if rows.shape[1] > width:
            rows = rows[:, :width] + rows[:, width:]
        units = rows @ self.weights
        np.subtract(-self.bias, units, out=units)
        with np.errstate(over="ignore"):  # an infinite denominator gives the right limit
            np.exp(units, out=units)
        units += 1
        np.reciprocal(units, out=units)
        return units


class WithReconstruction(Map, tag="WithReconstruction"):
    """Each row beside its reconstruction, or else the mean of the two."""

    hidden: SigmoidLayer
    decoder: Map
    concatenate: bool

    def __call__(self, rows: Matrix) -> Matrix:
        return self.join(rows, self.decoder(self.hidden(rows)))

    def join(self, rows: Matrix, rebuilt: Matrix) -> Matrix:
        return np.hstack([rows, rebuilt]) if self.concatenate else (rows + rebuilt) / 2


class ClassDecoders(Classifier, tag="ClassDecoders"):
    """Minus |hB - x|^2, for each class's decoder B."""

    hidden: SigmoidLayer
    decoders: tuple[Map, ...]

    def scores(self, rows: Matrix) -> Matrix:
        H = self.hidden(rows)
        errors = [squared_lengths(decoder(H) - rows) for decoder in self.decoders]
        return -np.transpose(errors)


class StackedDecoders(Classifier, tag="StackedDecoders"):
    """`ClassDecoders`' scores for small classes, in two products and with no row rebuilt.

    A class's decoder is EV, where VV' = diag(s). With z = hE, |zV - x|^2 = |x|^2 + z.(sz - 2xV').
    """

    hidden: SigmoidLayer
    encoders: Matrix  # each class's E, side by side
    axes: Matrix  # its V, one above another
    scatter: Vector  # its s
    starts: Indices  # each class's first column

    def scores(self, rows: Matrix) -> Matrix:
        codes = self.hidden(rows) @ self.encoders
        terms = rows @ self.axes.T
        terms *= -2
        terms += self.scatter * codes
        terms *= codes
        scores: Matrix = -np.add.reduceat(terms, self.starts, axis=1)
        return scores


def fit_decoder(H: Matrix, X: Matrix, penalty: float) -> Map:
    """The B that minimises |HB - X|^2 + penalty |B|^2, as two thin factors if that is smaller."""
    if X.size + H.size < H.shape[1] * X.shape[1]:
        return Chain((Linear(solve_shifted(H @ H.T, H, penalty).T), Linear(X)))
    return Linear(ridge(H, X, penalty))


def fit_class_decoders(
    hidden: SigmoidLayer, rows: Matrix, labels: Labels, penalty: float
) -> ClassDecoders | StackedDecoders:
    """`fit_decoder` for each class's rows. Every class must occur."""
    sizes = np.bincount(labels)
    if 2 * sizes.max() > min(len(hidden.bias), rows.shape[1]):
        classes = (rows[labels == label] for label in range(len(sizes)))
        return ClassDecoders(hidden, tuple(fit_decoder(hidden(X), X, penalty) for X in classes))
    ends, axes = np.cumsum(sizes), rows[np.argsort(labels, kind="stable")]
    units, scatter = hidden(axes), np.empty(len(axes))
    for part in map(slice, ends - sizes, ends):  # each class's H and X give way to its E' and V
        H, X = units[part], axes[part]
        scatter[part], U = np.linalg.eigh(X @ X.T)
        solved = np.linalg.solve(add_to_diagonal(H @ H.T, penalty), U)
        units[part], axes[part] = solved.T @ H, U.T @ X
    return StackedDecoders(hidden, units.T, axes, scatter, ends - sizes)
