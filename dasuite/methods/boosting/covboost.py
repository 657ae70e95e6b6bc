"""Covariate-shift multi-source boosting (Yang, Wu, Sun and Xie, J. Electron. Inf. Technol. 2015).

A source row is weighted by pt(y|x) / ps(y|x), from a target-only and a source-only classifier. A
source's transferability is the target-only error minus that of its own candidate. Sources are
drawn by transferability, and the least target error plus weighted source error wins.

Reconstruction: the paper's equations were not available, so this follows its prose. It is binary
there, and defines the weight as a ratio of joint densities, pt(x, y) / ps(x, y), which it then
approximates from the same two classifiers. The target-only candidate also competes here, its own
error standing in for a source's.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Vector
from dasuite.methods.boosting.rounds import LEAST_WEIGHT, NO_SOURCE, Boosting, Candidate, Pool
from dasuite.methods.contract import Task
from dasuite.numerics.ridge import ridge
from dasuite.numerics.rows import softmax

SHARPNESS = 5.0  # turns least-squares scores into probabilities


class CovBoost(Boosting):
    """Covariate-shift multi-source boosting (Yang et al. 2015)."""

    tuned = True

    draws: Annotated[int, Meta(ge=1, le=1000, description="Sources drawn at each round.")] = 2
    clip: Annotated[
        float, Meta(ge=1, description="Bound on a source row's weight ratio, and on its inverse.")
    ] = 5.0

    def pools(self, task: Task) -> list[Pool]:
        sources = self.source_pools(task)
        for pool in sources:
            ratios = self.conditional_ratios(pool)
            pool.weights *= ratios / ratios.mean()
        return [Pool(task, NO_SOURCE, self.ridge), *sources]

    def conditional_ratios(self, pool: Pool) -> Vector:
        """pt(y|x) / ps(y|x) for each source row x and its own label y."""
        rows, labels = pool.rows[pool.source], pool.labels[pool.source]
        by_target = rows @ ridge(pool.rows[pool.shots], pool.targets[pool.shots], self.ridge)
        source_only = np.r_[np.full(pool.shots.stop, LEAST_WEIGHT), np.ones(len(rows))]
        by_source = pool.fit_with(source_only).held_out[pool.source]
        ratios = softmax(SHARPNESS * by_target) / softmax(SHARPNESS * by_source)
        own: Vector = ratios[np.arange(len(rows)), labels]
        return own.clip(1 / self.clip, self.clip)

    def choose(self, candidates: list[Candidate], rng: np.random.Generator) -> Candidate:
        alone, *transfers = candidates
        gains = np.array([alone.target_error - each.target_error for each in transfers])
        # A source that does as well as the shots alone keeps a chance; a worse one has none.
        odds = np.where(gains >= 0, gains + 1e-9, 0)
        if not odds.any():
            return alone
        drawn = rng.choice(len(transfers), size=self.draws, p=odds / odds.sum())
        return min([alone, *(transfers[index] for index in drawn)], key=_loss)


def _loss(candidate: Candidate) -> float:
    if candidate.pool.origin == NO_SOURCE:
        return 2 * candidate.target_error
    source_error = np.average(candidate.missed_source, weights=candidate.pool.weights)
    return candidate.target_error + float(source_error)
