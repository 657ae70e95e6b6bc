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

from msgspec import Meta

from dasuite.fitted import Chain
from dasuite.methods.contract import Method, Model, Needs, Size, Task
from dasuite.models.autoencoders import (
    SigmoidLayer,
    WithReconstruction,
    fit_class_decoders,
    fit_decoder,
)
from dasuite.models.classifiers import EMBEDDED_ROWS, Embedded
from dasuite.models.maps import UnitRows
from dasuite.models.sharpness import SAMPLE_ROWS, Sharpened
from dasuite.numerics.calibration import evenly_spaced
from dasuite.numerics.rows import unit_rows

SPREAD = 3.2  # of a source row's log-probabilities over the classes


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
        X, y, rng = unit_rows(task.labelled), task.labels, task.rng()
        W = rng.standard_normal((X.shape[1], self.hidden))
        b = rng.standard_normal(self.hidden)
        hidden = SigmoidLayer(W, b)

        H = hidden(X)
        decoder = fit_decoder(H, X, 1 / self.c)
        augment = WithReconstruction(hidden, decoder, self.augment == "concatenate")
        A = augment.join(X, decoder(H))
        by_class = fit_class_decoders(hidden, A, y, 1 / self.c)

        sample = evenly_spaced(len(A), SAMPLE_ROWS)
        classifier = Sharpened(by_class, by_class.scores(A[sample]), y[sample], SPREAD)
        embed = Chain((UnitRows(), augment))
        predict = Embedded(embed, classifier)
        del X, H, A
        yield Model(predict(task.target), predict, embed)

    def extra_floats(self, size: Size) -> int:
        # The source's rows are held with their reconstructions. The target's are taken in blocks.
        n, d, h = size.labelled + size.shots, size.width, self.hidden
        fitting = n * (3 * d + 3 * h) + 2 * h * d + 2 * min(n, h) ** 2
        # Small classes are scored all at once, a thousand rows against every source row.
        stacked = 3 * 1024 * n if n < size.classes * min(h, 2 * d) / 2 else 0
        labelling = min(size.target, EMBEDDED_ROWS) * (4 * d + h) + stacked
        return fitting + labelling
