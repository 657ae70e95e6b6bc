"""Selective pseudo-labelling (Wang and Breckon, AAAI 2020).

X (n x components) holds the labelled rows and the selected target rows. W (n x n) is 1 between
rows of one label, D holds its row sums, and L = D - W. The projection P (components x dim) holds
the leading eigenvectors of

    X'DX p = w (X'LX + I) p

with P'(X'LX + I)P = I. Each iteration selects a larger part of every predicted class.
"""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.linalg import eigh

from dasuite.arrays import Indices, Labels, Matrix, Vector
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Method, Model, Task
from dasuite.methods.embedding import components
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Dim, Iterations
from dasuite.models.calibrated import calibrated
from dasuite.models.classifiers import Classifier, Embedded
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.kernels import squared_distances
from dasuite.numerics.rows import class_means, class_sums, softmax, squared_lengths, unit_rows
from dasuite.numerics.spectra import fix_signs

K_MEANS_STEPS = 100


class SPL(Method):
    """Selective pseudo-labelling (Wang and Breckon 2020)."""

    components: Annotated[int, Meta(ge=1, description="Principal components to start from.")] = 128
    dim: Dim = 128
    iterations: Iterations = 11

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        Xs, Xt, reduce, dim = reduce_to_principal_axes(task, self.components, self.dim)

        X, y = Xs, task.labels
        for t in range(1, self.iterations + 1):
            project, Zs, Zt, means = projected(
                task, Xs, Xt, locality_preserving_projection(X, y, dim)
            )
            classify = NearestPrototype((means, unit_rows(k_means(Zt, means))))
            confidence = classify.confidence(Zt)
            labels = confidence.argmax(axis=1)
            embed = Chain((reduce, project))
            predict = Embedded(embed, calibrated(classify, Zs, task.labels))
            yield Model(labels, predict, embed, partial(dict, Zs=Zs, Zt=Zt))

            left_out = max(1 - t / max(self.iterations - 1, 1), 0)
            selected = most_confident(confidence.max(axis=1), labels, left_out)
            X, y = np.vstack([Xs, Xt[selected]]), np.r_[task.labels, labels[selected]]


def reduce_to_principal_axes(task: Task, count: int, dim: int) -> tuple[Matrix, Matrix, Map, int]:
    """Each domain's unit rows on the principal axes of both, that map, and a `dim` that fits."""
    unit = unit_rows(task.labelled), unit_rows(task.target)
    axes = components(task, count, *unit, parameter="components").matrix
    reduce = Chain((UnitRows(), Linear(axes), UnitRows()))
    return reduce(task.labelled), reduce(task.target), reduce, task.limit("dim", dim, axes.shape[1])


def locality_preserving_projection(X: Matrix, y: Labels, dim: int) -> Matrix:
    """Solve for P. A row's entry in D is its class's size, and X'WX = S'S for the class sums S."""
    S = class_sums(X, y, y.max() + 1)
    rooted = X * np.sqrt(np.bincount(y))[y, None]
    XDX = rooted.T @ rooted
    XLX = XDX - S.T @ S
    return fix_signs(eigh(XDX, XLX + np.eye(len(XLX)))[1][:, ::-1][:, :dim])


def projected(task: Task, Xs: Matrix, Xt: Matrix, P: Matrix) -> tuple[Map, Matrix, Matrix, Matrix]:
    """The map to centred unit rows in P's space, each domain there, and the unit class means."""
    project = Chain((Linear(P, -np.vstack([Xs, Xt]).mean(axis=0) @ P), UnitRows()))
    Zs = project(Xs)
    return project, Zs, project(Xt), unit_rows(class_means(Zs, task.labels, task.classes))


def k_means(rows: Matrix, centres: Matrix) -> Matrix:
    """Lloyd's algorithm from `centres`. A centre that has no row stays where it is."""
    for _ in range(K_MEANS_STEPS):
        members = np.argmin(squared_lengths(centres) / 2 - rows @ centres.T, axis=1)
        occupied = np.bincount(members, minlength=len(centres))[:, None] > 0
        moved = np.where(occupied, class_means(rows, members, len(centres)), centres)
        if np.array_equal(moved, centres):
            break
        centres = moved
    return centres


def most_confident(confidence: Vector, labels: Labels, left_out: float) -> Indices:
    """The rows that remain when each class loses its least confident fraction `left_out`.

    Of m rows in rising order, a row must be more confident than the one at floor(m left_out).
    """
    sizes = np.bincount(labels)
    places = np.cumsum(sizes) - sizes + (sizes * left_out).astype(int)
    ascending = confidence[np.lexsort((confidence, labels))]
    return np.flatnonzero(confidence > ascending[places[labels]])


class NearestPrototype(Classifier, tag="NearestPrototype"):
    """Each set of prototypes gives the softmax of minus the distances; a class takes its best."""

    prototypes: tuple[Annotated[Matrix, "classes x width"], ...]

    def confidence(self, rows: Matrix) -> Matrix:
        """Rows x classes. With several sets, a row's sum exceeds 1."""
        each = [softmax(-np.sqrt(squared_distances(rows, points))) for points in self.prototypes]
        return np.max(each, axis=0)

    def scores(self, rows: Matrix) -> Matrix:
        return np.log(self.confidence(rows))
