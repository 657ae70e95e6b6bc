"""Random choices of rows that respect the classes, whatever the classes are called."""

import numpy as np

from dasuite.arrays import Indices, Labels
from dasuite.numerics.rows import earlier_equals


def ranks_in_class(labels: Labels, rng: np.random.Generator) -> Indices:
    """Each row's place, from 0, in a random order of its class."""
    return earlier_equals(labels, np.argsort(rng.random(len(labels))))


def stratified_folds(
    labels: Labels, count: int, rng: np.random.Generator
) -> list[tuple[Indices, Indices]]:
    """Pairs of training and held-out rows. The folds' sizes differ by at most 1, as do a class's.

    A class's only row is never held out. So every fold trains on every class, which
    scikit-learn's splitters do not promise.
    """
    _, first_rows, classes, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    # The rows are dealt out in turn, each class going on from where the one before it stopped.
    order, dealt = np.argsort(first_rows), np.where(sizes > 1, sizes, 0)
    starts = (np.cumsum(dealt[order]) - dealt[order])[np.argsort(order)]
    fold = np.where(dealt[classes], (starts[classes] + ranks_in_class(labels, rng)) % count, -1)
    used = np.unique(fold[fold >= 0])
    return [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in used]
