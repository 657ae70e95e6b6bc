"""Choosing the target rows that are most worth labelling by hand.

This is CLUE (Prabhu et al. 2021): k-means on the target, with each row weighted by the entropy of
its predicted probabilities. The row nearest to each centre is uncertain, and unlike the others.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr

from dasuite.arrays import AnyArray, Indices, Matrix, Vector
from dasuite.errors import InputError
from dasuite.experiment.advice import check_source
from dasuite.experiment.config.loading import single_config
from dasuite.experiment.execution.runner import Runner
from dasuite.experiment.plan import plan
from dasuite.methods.cache import Cache
from dasuite.numerics.kernels import squared_distances
from dasuite.numerics.spectra import principal_components

POOL_ROWS = 20_000
COMPONENTS = 32  # Wider rows are clustered in this many principal components.
LEAST_WEIGHT = 1e-9  # k-means needs some weight even if every row is certain.


class Suggestions(NamedTuple):
    rows: Indices  # their places in the target, from 0
    ids: AnyArray | None
    predictions: AnyArray  # in the source's own labels
    texts: AnyArray | None
    notes: list[str]


def suggest_rows(keys: Mapping[str, Any], count: int, at_random: bool) -> Suggestions:
    """Rows that have no known label yet. Labels in the target's own file play no part."""
    (run,) = plan(single_config("loop", {}, **keys))
    texts, file_rows = run.pair.texts, run.pair.target_rows
    known = run.given.shots if run.given else np.empty(0, np.intp)
    rows, rng = np.setdiff1d(run.pair.target_rows, known), run.split(Cache()).task.rng()
    if not 1 <= count <= len(rows):
        raise InputError(f"rows cannot be {count}; the target has {len(rows)} to choose from")
    chosen = rng.choice(rows, count, replace=False)
    # Only a pool of a large target is labelled. It holds the rows that were picked at random.
    pair = run.pair.on_target_rows(np.r_[known, chosen, rng.permutation(rows)[:POOL_ROWS]])
    run = replace(run, pair=pair, size=run.size._replace(target=len(pair.target_rows)))
    run.require_memory()
    outcome = Runner().outcome(run)
    split, classes = outcome.split, np.array(outcome.class_names[: run.size.classes])
    if not at_random:
        uncertainty = entr(outcome.probabilities()).sum(axis=1)
        chosen = split.rows[varied_rows(split.features, uncertainty, count, split.task.seed)]
    chosen = np.sort(chosen)
    labels = outcome.labels[np.searchsorted(split.rows, chosen)]
    verdict = check_source(split.task, outcome.record.classes).verdict
    notes = [*filter(None, [verdict]), *run.record.notes]
    shown = texts.strings[np.searchsorted(file_rows, chosen)] if texts else None
    return Suggestions(chosen, pair.ids_at(chosen), classes[labels], shown, notes)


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
