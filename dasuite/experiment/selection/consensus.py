"""Scoring candidates by their agreement with the majority vote of them all."""

from collections.abc import Sequence

import numpy as np

from dasuite.arrays import Labels


def agreement_with_vote(candidates: Sequence[Labels]) -> list[float]:
    """For each candidate, the percentage of rows where no label has more votes than its own."""
    rows = np.arange(len(candidates[0]))
    votes = np.zeros((len(rows), 1 + max(labels.max() for labels in candidates)), dtype=np.int32)
    for labels in candidates:
        votes[rows, labels] += 1
    most = votes.max(axis=1)
    return [100 * float(np.mean(votes[rows, labels] == most)) for labels in candidates]
