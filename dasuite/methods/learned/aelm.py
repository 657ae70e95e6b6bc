"""Blind adaptation with augmented ELM features (Uzair and Mian, IEEE Trans. Cybernetics 2017).

    B = argmin |HB - X|^2 + |B|^2 / c,    H = sigmoid(XW + b) with W and b random and fixed

One such autoencoder is fitted to the whole source, and every row is augmented with its
reconstruction. Then one is fitted to each class's augmented rows, with the same W and b. A row
goes to the class that reconstructs it best. No target row is seen.

Reconstruction: the description followed leaves open whether augmenting concatenates or averages,
so both are offered. Rows are scaled to unit length first.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix
from dasuite.methods.contract import Method, Model, Needs, Size, Task
from dasuite.models.training import in_blocks
from dasuite.numerics.ridge import ridge_factors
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

    def fit(self, task: Task) -> Iterator[Model]:
        rng, width = task.rng(), task.labelled.shape[1]
        weights = rng.standard_normal((width, self.hidden))
        bias = rng.standard_normal(self.hidden)

        def hidden(rows: Matrix) -> Matrix:
            if rows.shape[1] > width:  # W serves both halves
                rows = rows[:, :width] + rows[:, width:]
            units: Matrix = (1 + np.tanh((rows @ weights + bias) / 2)) / 2  # cannot overflow
            return units

        def autoencoder(rows: Matrix) -> Callable[[Matrix], Matrix]:
            """The map from hidden units back to rows."""
            return partial(reduce, np.matmul, ridge_factors(hidden(rows), rows, 1 / self.c))

        decode = autoencoder(unit_rows(task.labelled))

        def augment(rows: Matrix) -> Matrix:
            rows = unit_rows(rows)
            rebuilt = decode(hidden(rows))
            if self.augment == "average":
                return (rows + rebuilt) / 2
            return np.hstack([rows, rebuilt])

        classes = (task.labelled[task.labels == label] for label in range(task.classes))
        decoders = [autoencoder(augment(rows)) for rows in classes]

        @in_blocks
        def classify(rows: Matrix) -> Labels:
            rows = augment(rows)
            units = hidden(rows)
            best: Labels = np.argmin([squared_lengths(d(units) - rows) for d in decoders], axis=0)
            return best

        yield Model(labels=classify(task.target), predict=classify, embed=augment)

    def extra_floats(self, size: Size) -> int:
        decoders = 2 * size.width * min(size.labelled, self.hidden * size.classes)
        return decoders + self.hidden * (size.width + 5 * (size.labelled + 1024))
