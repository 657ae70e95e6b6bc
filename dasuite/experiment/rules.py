"""Rules that score a candidate without target labels. Each is a function, and higher is better."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import TypeAlias

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.declarations import normalise
from dasuite.errors import InputError, unknown
from dasuite.experiment.records import RULES_ON_RECORDS
from dasuite.experiment.validation import Candidate, hits_on_source
from dasuite.methods.contract import Task
from dasuite.methods.plugins import run_file
from dasuite.numerics.rows import softmax

Scorer: TypeAlias = Callable[[Candidate], float]

LEAST_PROBABILITY = 1e-15  # that a logarithm is taken of
SND_TEMPERATURE = 0.05
SND_ROWS = 4000  # Its time is quadratic. The target is shuffled, so its first rows are a sample.
MIXED_SHARE = 0.55


def source_cv(candidate: Candidate) -> float:
    """The accuracy on held-out source rows."""
    return 100 * fmean(hits_on_source(candidate))


def reverse_validation(candidate: Candidate) -> float:
    """The same for a model adapted back from the target's pseudo-labels (Zhong et al. 2010)."""
    task, hits = candidate.task, []
    for fold, unseen in candidate.folds:
        guesses = np.r_[fold.model.labels, task.shot_labels].astype(np.intp)
        present, labels = np.unique(guesses, return_inverse=True)
        reverse = replace(
            task,
            source=np.vstack([task.target, task.shots]),
            source_labels=labels,
            origins=np.zeros_like(labels),
            target=task.rng().permutation(fold.task.source),
            shots=task.shots[:0],
            shot_labels=labels[:0],
        )
        found = np.zeros_like(unseen)  # With one class there is nothing to fit.
        if len(present) > 1:
            found = Candidate(candidate.method, reverse).model.predict(task.source[unseen])
        hits += (present[found] == task.source_labels[unseen]).tolist()
    return 100 * fmean(hits)


def entropy(candidate: Candidate) -> float:
    """Minus the entropy of the target's probabilities, for each class (Morerio et al. 2018)."""
    return -float(_entropy_terms(candidate.probabilities()).mean())


def soft_neighbourhood_density(candidate: Candidate) -> float:
    """The entropy of how alike a row's probabilities are to each other's (Saito et al. 2021)."""
    found = candidate.probabilities()[:SND_ROWS]
    unit = found / np.linalg.norm(found, axis=1, keepdims=True)
    similarities = unit @ unit.T
    np.fill_diagonal(similarities, -1)  # A row is no neighbour of its own.
    return float(_entropy_terms(softmax(similarities / SND_TEMPERATURE)).sum(axis=1).mean())


def mixval(candidate: Candidate) -> float:
    """How often a row keeps its label when another is mixed into it (Hu et al. 2023).

    Pairs with one label and pairs with two count equally.
    """
    rows, predict = candidate.task.target, candidate.model.predict
    labels, others = np.asarray(predict(rows)), candidate.task.rng().permutation(len(rows))
    is_kept = predict(MIXED_SHARE * rows + (1 - MIXED_SHARE) * rows[others]) == labels
    is_alike = labels == labels[others]
    return fmean(is_kept[pairs].mean() for pairs in (is_alike, ~is_alike) if pairs.any())


def importance_weighted_cv(candidate: Candidate) -> float:
    """`source_cv`, with more weight on rows like the target's (Sugiyama et al. 2007)."""
    from dasuite.methods.baselines.iw import importance_weights

    held_out = np.concatenate([unseen for _, unseen in candidate.folds])
    weights = importance_weights(candidate.task)[held_out]
    return 100 * float(np.average(hits_on_source(candidate), weights=weights))


def deep_embedded_validation(candidate: Candidate) -> float:
    """Minus the weighted loss on held-out source rows, with a control variate (You et al. 2019).

    The weights come from the method's embedding, if it has one.
    """
    from dasuite.methods.baselines.iw import importance_weights

    task, risks = candidate.task, []
    for fold, unseen in candidate.folds:
        embedded = _embedded(task, fold.model.embed) if fold.model.embed else task
        found = fold.probabilities(task.source[unseen])
        chances = found[np.arange(len(unseen)), task.source_labels[unseen]]
        losses = -np.log(chances.clip(LEAST_PROBABILITY))
        risks.append(controlled_risk(losses, importance_weights(embedded)[unseen]))
    return -fmean(risks)


def controlled_risk(losses: Vector, weights: Vector) -> float:
    """The mean weighted loss, less the part of its error that the weights' own mean shows."""
    weighted, spread = weights * losses, weights - weights.mean()
    slope = spread @ weighted / (spread @ spread) if spread.any() else 0
    return float(weighted.mean() - slope * (weights.mean() - 1))


def _embedded(task: Task, embed: Callable[[Matrix], Matrix]) -> Task:
    target = embed(task.target)
    return replace(task, source=embed(task.source), target=target, shots=target[:0])


def _entropy_terms(probabilities: Matrix) -> Matrix:
    return np.asarray(-probabilities * np.log(probabilities.clip(LEAST_PROBABILITY)))


SCORERS: dict[str, Scorer] = {
    "source-cv": source_cv,
    "reverse-validation": reverse_validation,
    "entropy": entropy,
    "snd": soft_neighbourhood_density,
    "mixval": mixval,
    "iw-cv": importance_weighted_cv,
    "dev": deep_embedded_validation,
}
RULES_ON_THE_SOURCE = ("source-cv", "reverse-validation", "iw-cv", "dev")


@dataclass(frozen=True)
class Rule:
    name: str
    score: Scorer | None  # None for a rule that chooses by the candidates' records

    def __str__(self) -> str:
        return self.name


def find_rule(value: object, folder: Path = Path()) -> Rule | None:
    """The rule for a name, a function or `file.py:function`. It is None for `none`."""
    if isinstance(value, Rule | None):
        return value
    if callable(value):
        return Rule(f"{getattr(value, '__name__', 'rule')}()", value)
    file, _, function = str(value).rpartition(":")
    if file.lower().endswith(".py"):
        if not callable(score := getattr(run_file(file, folder).module, function, None)):
            raise InputError(f"{file} has no function '{function}'; check the rule's name")
        return Rule(f"{Path(file).name}:{function}", score)
    name, known = normalise(value).replace("_", "-"), [*RULES_ON_RECORDS, *SCORERS]
    if name not in (*known, "none"):
        raise unknown("select rule", value, known)
    return None if name == "none" else Rule(name, SCORERS.get(name))
