"""Choosing the target rows that are most worth labelling by hand.

This is CLUE (Prabhu et al. 2021): k-means on the target, with each row weighted by the entropy of
its predicted probabilities. The row nearest to each centre is uncertain, and unlike the others.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr

from dasuite.arrays import AnyArray, Indices, Matrix, Vector
from dasuite.errors import InputError
from dasuite.experiment.config.loading import single_config
from dasuite.experiment.pipeline import run_experiment
from dasuite.numerics.kernels import squared_distances
from dasuite.numerics.spectra import principal_components

COMPONENTS = 32  # Wider rows are clustered in this many principal components.
LEAST_WEIGHT = 1e-9  # k-means needs some weight even if every row is certain.


class Suggestions(NamedTuple):
    rows: Indices  # their places in the target, from 0
    ids: AnyArray | None
    predictions: AnyArray  # in the source's own labels
    notes: list[str]


def suggest_rows(keys: Mapping[str, Any], count: int, at_random: bool) -> Suggestions:
    """Rows that have no known label yet. Labels in the target's own file play no part."""
    outcome = run_experiment(single_config("loop", {}, jobs=1, **keys)).first
    split, pair = outcome.split, outcome.pair
    if not 1 <= count <= len(split.rows):
        raise InputError(f"rows cannot be {count}; the target has {len(split.rows)} to choose from")
    if at_random:
        chosen = split.task.rng().choice(len(split.rows), count, replace=False)
    else:
        uncertainty = entr(outcome.probabilities()).sum(axis=1)
        chosen = varied_rows(split.features, uncertainty, count, split.task.seed)
    chosen = np.sort(chosen)
    rows, classes = split.rows[chosen], np.array(outcome.class_names[: split.task.classes])
    return Suggestions(rows, pair.ids_at(rows), classes[outcome.labels[chosen]], pair.report.notes)


def varied_rows(rows: Matrix, weights: Vector, count: int, seed: int) -> Indices:
    """The indices of `count` different rows, one near each centre of a weighted k-means."""
    from sklearn.cluster import KMeans

    if rows.shape[1] > COMPONENTS:
        rows = rows @ principal_components(COMPONENTS, rows).axes
    clusters = min(count, len(np.unique(rows, axis=0)))
    means = KMeans(clusters, n_init=3, random_state=seed)
    centres = means.fit(rows, sample_weight=weights + LEAST_WEIGHT).cluster_centers_
    chosen: list[int] = []
    for turn in range(count):
        distances = squared_distances(centres[[turn % clusters]], rows)[0]
        distances[chosen] = np.inf
        chosen.append(int(distances.argmin()))
    return np.array(chosen)
