"""Random choices of rows that respect the classes, whatever the classes are called."""

import numpy as np

from dasuite.arrays import Indices, Labels


def ranks_in_class(labels: Labels, rng: np.random.Generator) -> Indices:
    """Each row's place, from 0, in a random order of its class."""
    order = np.lexsort((rng.random(len(labels)), labels))
    ranks = np.empty(len(labels), dtype=np.intp)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks


def stratified_folds(
    labels: Labels, count: int, rng: np.random.Generator
) -> list[tuple[Indices, Indices]]:
    """Pairs of training and held-out rows. A class's only row is never held out.

    So every fold trains on every class, which scikit-learn's splitters do not promise.
    """
    fold = np.where(np.bincount(labels)[labels] > 1, ranks_in_class(labels, rng) % count, -1)
    used = np.unique(fold[fold >= 0])
    return [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in used]
