"""The space in which `loop` works, and how it is learned again from soft labels."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.methods.contract import Task, require_variation
from dasuite.numerics.neighbours import nearest
from dasuite.numerics.ridge import add_to_diagonal
from dasuite.numerics.rows import class_means, squared_lengths, unit_rows
from dasuite.numerics.spectra import gram_spectrum

TINY = 1e-12
LIFT = 1.5  # a constant column lets unit rows keep their length, which few dimensions need


@dataclass(frozen=True)
class Standardiser:
    """Gives a domain a mean of 0 and a mean row length of 1."""

    mean: Vector
    length: float

    @classmethod
    def of(cls, rows: Matrix) -> "Standardiser":
        mean = rows.mean(axis=0)
        length = float(np.sqrt(squared_lengths(rows - mean)).mean())
        return cls(mean, length if length > TINY * np.abs(mean).max() else 1.0)

    def __call__(self, rows: Matrix) -> Matrix:
        return (rows - self.mean) / self.length


@dataclass(frozen=True)
class Space:
    """Joint principal coordinates, with each domain's origin at the same mix of classes."""

    standardise: Standardiser  # the target's
    axes: Matrix
    variances: Vector
    source: Matrix
    target: Matrix
    first_component: Vector  # of every row, before any shift
    shift: Vector  # what has been subtracted from the target's coordinates
    nuisance: Matrix  # the scatter of what varies within a class, or between its two domains

    @classmethod
    def of(cls, task: Task, target: Matrix, width: int, shares: Vector) -> "Space":
        source, standardise = np.empty_like(task.source), Standardiser.of(target)
        for origin in np.unique(task.origins):
            own = task.source[task.origins == origin]
            source[task.origins == origin] = Standardiser.of(own)(own)
        target = standardise(target)
        variances, axes = gram_spectrum(unit_rows(source), unit_rows(target), count=width)
        require_variation(len(variances))
        source, target = source @ axes, target @ axes
        means = class_means(source, task.source_labels, task.classes)
        shift = means.mean(axis=0) - shares @ means
        return cls(
            standardise,
            axes,
            variances,
            source=source - means.mean(axis=0),
            target=target - shift,
            first_component=np.r_[source[:, 0], target[:, 0]],
            shift=shift,
            nuisance=np.zeros((len(variances), len(variances))),
        )

    def relearned(self, source_labels: Matrix, target_labels: Matrix) -> "Space":
        """From labels that are rows of class probabilities."""
        source_means = _soft_means(self.source, source_labels)
        target_means = _soft_means(self.target, target_labels)
        in_source, in_target = source_labels.sum(axis=0), target_labels.sum(axis=0)
        # A class counts as far as both domains have enough of it to locate its mean.
        mix = np.sqrt(in_source * in_target / (in_source + in_target)) + TINY
        mix /= mix.sum()
        source, target = self.source - mix @ source_means, self.target - mix @ target_means
        rows, labels = np.vstack([source, target]), np.vstack([source_labels, target_labels])
        within = rows - labels @ _soft_means(rows, labels)
        gaps = source_means - target_means
        gaps -= mix @ gaps
        nuisance = within.T @ within / len(rows) + (gaps.T * mix) @ gaps
        return replace(
            self,
            source=source,
            target=target,
            shift=self.shift + mix @ target_means,
            nuisance=nuisance,
        )

    def place(self, rows: Matrix) -> Matrix:
        """The coordinates of new target rows."""
        return self.standardise(rows) @ self.axes - self.shift


class Views:
    """Maps coordinates to unit rows that join one view for each cut-off dimension."""

    def __init__(self, space: Space, cuts: list[int], whiten: float, damping: float) -> None:
        rows = np.vstack([space.source, space.target])
        self.views = []
        for cut in cuts:
            variances = space.variances[: 2 * cut]
            edge = space.variances[cut] if cut < len(space.variances) else 0
            scale = variances**-whiten / (1 + (edge / variances) ** 4)  # fades out around the cut
            kept, cells = slice(len(scale)), len(rows) * min(cut, len(scale))
            typical = np.sum((rows[:, kept] * scale) ** 2) / cells + TINY
            cost = damping * space.nuisance[kept, kept] * np.outer(scale, scale) / typical
            matrix = scale[:, None] * np.linalg.inv(cholesky(add_to_diagonal(cost, 1)))
            self.views.append(
                (matrix, LIFT * np.sqrt(np.sum((rows[:, kept] @ matrix) ** 2) / cells))
            )

    def __call__(self, rows: Matrix) -> Matrix:
        parts = [np.c_[rows[:, : len(m)] @ m, np.full(len(rows), lift)] for m, lift in self.views]
        return unit_rows(np.hstack([unit_rows(part) for part in parts]))


def estimate_shares(source: Matrix, labels: Labels, target: Matrix, trust: float) -> Vector:
    """The target's class shares, counted at the nearest source class mean.

    The count is believed as far as it explains the gap between the domains' means. The rest of
    the estimate is equal shares.
    """
    centre, classes = source.mean(axis=0), int(labels.max()) + 1
    means, rows = class_means(source, labels, classes) - centre, target - centre
    counted = np.bincount(nearest(rows, means), minlength=classes) / len(target)
    gap = rows.mean(axis=0)
    noise = source.var(axis=0).sum() * (1 / len(source) + 1 / len(target))
    explained = (gap @ gap - np.sum((gap - counted @ means) ** 2)) / ((gap @ gap + noise) or 1)
    belief = np.clip(trust * explained, 0, 1) ** 2
    shares: Vector = belief * counted + (1 - belief) / classes
    return shares


def _soft_means(rows: Matrix, labels: Matrix) -> Matrix:
    means: Matrix = labels.T @ rows / np.maximum(labels.sum(axis=0), TINY)[:, None]
    return means
