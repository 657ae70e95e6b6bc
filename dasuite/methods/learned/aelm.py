"""Blind adaptation with augmented ELM features (Uzair and Mian, IEEE Trans. Cybernetics 2017).

    B = argmin |HB - X|^2 + |B|^2 / c,    H = sigmoid(XW + b) with W and b random and fixed

X is n x d, W is d x hidden and B is hidden x d. One such autoencoder is fitted to the whole source,
and every row is augmented with its reconstruction: A = [X, HB]. Then one is fitted to each class's
rows of A, with the same W and b. A row goes to the class that reconstructs it best. No target row
is seen.

Reconstruction: the description followed leaves open whether augmenting concatenates or averages,
so both are offered. Rows are scaled to unit length first.
"""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from dasuite.arrays import Indices, Labels, Matrix, Vector
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Method, Model, Needs, Size, Task
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.models.calibrated import SAMPLE_ROWS, Calibrated
from dasuite.models.classifiers import EMBEDDED_ROWS, Classifier, Embedded
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.calibration import evenly_spaced
from dasuite.numerics.ridge import add_to_diagonal, ridge, solve_shifted
from dasuite.numerics.rows import squared_lengths, unit_rows


class AELM(Method):
    """Augmented ELM features, for an unseen target (Uzair and Mian 2017)."""

    needs = Needs(target="hidden")
    tuned = True

    hidden: Annotated[int, Meta(ge=1, description="Number of random hidden units.")] = 1000
    c: Annotated[float, Meta(gt=0, description="Inverse of the ridge penalty.")] = 0.001
    augment: Annotated[
        Literal["concatenate", "average"],
        Meta(description="How a row and its reconstruction are combined."),
    ] = "concatenate"

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        concatenate = self.augment == "concatenate"
        predict = task.shared(
            fit_autoencoders,
            task.labelled,
            task.labels,
            self.hidden,
            self.c,
            concatenate,
            task.seed,
        )
        yield Model(predict(task.target), predict, predict.embed)

    def extra_floats(self, size: Size) -> int:
        # The source's rows are held with their reconstructions. The target's are taken in blocks.
        n, d, h = size.labelled + size.shots, size.width, self.hidden
        fitting = n * (3 * d + 3 * h) + 2 * h * d + 2 * min(n, h) ** 2
        # Small classes are scored all at once, a thousand rows against every source row.
        stacked = 3 * 1024 * n if n < size.classes * min(h, 2 * d) / 2 else 0
        labelling = min(size.target, EMBEDDED_ROWS) * (4 * d + h) + stacked
        return fitting + labelling


def fit_autoencoders(
    rows: Matrix, y: Labels, units: int, c: float, concatenate: bool, seed: int
) -> Embedded:
    X, rng = unit_rows(rows), np.random.default_rng(seed)
    W = rng.standard_normal((X.shape[1], units))
    b = rng.standard_normal(units)
    hidden = SigmoidLayer(W, b)

    H = hidden(X)
    decoder = fit_decoder(H, X, 1 / c)
    augment = WithReconstruction(hidden, decoder, concatenate)
    A = augment.join(X, decoder(H))
    by_class = fit_class_decoders(hidden, A, y, 1 / c)

    sample = evenly_spaced(len(A), SAMPLE_ROWS)
    classifier = Calibrated(by_class, by_class.scores(A[sample]), y[sample])
    return Embedded(Chain((UnitRows(), augment)), classifier)


class SigmoidLayer(Map, tag="SigmoidLayer"):
    """sigmoid(xW + b). For a row beside its reconstruction, W multiplies both halves."""

    weights: Annotated[Matrix, "width x hidden"]
    bias: Annotated[Vector, "hidden"]

    def __call__(self, rows: Matrix) -> Matrix:
        width = len(self.weights)
        if rows.shape[1] > width:
            rows = rows[:, :width] + rows[:, width:]
        units = rows @ self.weights
        np.subtract(-self.bias, units, out=units)
        with np.errstate(over="ignore"):  # An infinite denominator gives the right limit.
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
    """Scores a class by -|hB - x|^2, where B is its decoder and h the hidden layer's output."""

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
    encoders: Annotated[Matrix, "hidden x codes"]  # each class's E, side by side
    axes: Annotated[Matrix, "codes x width"]  # each class's V, one above another
    scatter: Annotated[Vector, "codes"]  # each class's s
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
    # Each class's rows of H and X are overwritten by its E' and V.
    for part in map(slice, ends - sizes, ends):
        H, X = units[part], axes[part]
        scatter[part], U = np.linalg.eigh(X @ X.T)
        solved = np.linalg.solve(add_to_diagonal(H @ H.T, penalty), U)
        units[part], axes[part] = solved.T @ H, U.T @ X
    return StackedDecoders(hidden, units.T, axes, scatter, ends - sizes)
