"""How far each method's probabilities can be believed."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import dasuite
from benchmarking.bench import Bench, Line

TASKS = {
    "SURF C->A": ("caltech", "amazon"),
    "DeCAF6 W->D": ("webcam-decaf6", "dslr-decaf6"),
    "USPS->MNIST": ("usps", "mnist"),
    "books->kitchen": ("books", "kitchen"),
}
BINS = 10
LEAST_PROBABILITY = 1e-15  # keeps the log loss finite


def calibration(bench: Bench) -> Iterator[Line]:
    """Means over four real tasks, then each task's expected calibration error, in ten bins."""
    for method in bench.methods():
        by_task = {name: _scores(method, *pair) for name, pair in TASKS.items()}
        means = np.mean(list(by_task.values()), axis=0)
        header = ("Accuracy (%)", "Confidence (%)", "Log loss", "ECE (%)")
        errors = {name: scores[-1] for name, scores in by_task.items()}
        yield {"Method": method} | dict(zip(header, means, strict=True)) | errors


def calibration_error(confidence: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The gap between confidence and accuracy in bins of equal width, averaged over the rows."""
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _scores(method: str, source: str, target: str) -> tuple[float, float, float, float]:
    result = dasuite.run(method, source, None, target)
    truth = dasuite.load(target, side="target")[1][result.rows]
    right, confidence = result.predictions == truth, result.probabilities.max(axis=1)
    of_truth = np.sum(result.probabilities, axis=1, where=result.classes == truth[:, None])
    log_loss = -np.log(np.maximum(of_truth, LEAST_PROBABILITY)).mean()
    error = calibration_error(confidence, right)
    return 100 * right.mean(), 100 * confidence.mean(), log_loss, 100 * error
