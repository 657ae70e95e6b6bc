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

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Method, Model, Needs, Size, Task
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.models.calibrated import calibrated
from dasuite.models.classifiers import Classifier, Embedded
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.ridge import ridge, solve_shifted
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

    def extra_floats(self, size: Size) -> int:
        return self.hidden * (4 * size.rows + 2 * size.width)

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


def fit_autoencoders(
    rows: Matrix, y: Labels, units: int, c: float, concatenate: bool, seed: int
) -> Embedded:
    X, rng = unit_rows(rows), np.random.default_rng(seed)
    W = rng.standard_normal((X.shape[1], units))
    b = rng.standard_normal(units)
    hidden = SigmoidLayer(W, b)

    augment = WithReconstruction(hidden, fit_decoder(hidden(X), X, 1 / c), concatenate)
    A = augment(X)
    classes = (A[y == label] for label in range(y.max() + 1))
    by_class = ClassDecoders(hidden, tuple(fit_decoder(hidden(own), own, 1 / c) for own in classes))
    return Embedded(Chain((UnitRows(), augment)), calibrated(by_class, A, y))


class SigmoidLayer(Map, tag="SigmoidLayer"):
    """sigmoid(xW + b). For a row beside its reconstruction, W multiplies both halves."""

    weights: Annotated[Matrix, "inputs x hidden"]
    bias: Annotated[Vector, "hidden"]

    def __call__(self, rows: Matrix) -> Matrix:
        width = len(self.weights)
        if rows.shape[1] > width:
            rows = rows[:, :width] + rows[:, width:]
        return (1 + np.tanh((rows @ self.weights + self.bias) / 2)) / 2


class WithReconstruction(Map, tag="WithReconstruction"):
    """Each row beside its reconstruction, or else the mean of the two."""

    hidden: SigmoidLayer
    decoder: Map
    concatenate: bool

    def __call__(self, rows: Matrix) -> Matrix:
        rebuilt = self.decoder(self.hidden(rows))
        return np.hstack([rows, rebuilt]) if self.concatenate else np.mean([rows, rebuilt], axis=0)


class ClassDecoders(Classifier, tag="ClassDecoders"):
    """Scores a class by -|hB - x|^2, where B is its decoder and h the hidden layer's output."""

    hidden: SigmoidLayer
    decoders: Annotated[tuple[Map, ...], "classes"]

    def scores(self, rows: Matrix) -> Matrix:
        # Reshaping fails if a damaged decoder has one column, which NumPy would stretch.
        H = self.hidden(rows)
        errors = [
            squared_lengths(decoder(H).reshape(rows.shape) - rows) for decoder in self.decoders
        ]
        return -np.transpose(errors)


def fit_decoder(H: Matrix, X: Matrix, penalty: float) -> Map:
    """The B that minimises |HB - X|^2 + penalty |B|^2, as two thin factors if that is smaller."""
    if X.size + H.size < H.shape[1] * X.shape[1]:
        return Chain((Linear(solve_shifted(H @ H.T, H, penalty).T), Linear(X)))
    return Linear(ridge(H, X, penalty))
