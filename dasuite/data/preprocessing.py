"""The steps that each domain goes through before any method sees it."""

from collections.abc import Iterable, Sequence

import numpy as np

from dasuite.arrays import Matrix, read_only
from dasuite.data.domain import Domain
from dasuite.errors import InputError, unknown
from dasuite.numerics.rows import squared_lengths, unit_rows

STEPS = ("sum", "zscore", "l2", "sqrt")
DEFAULT_STEPS = ("sum", "zscore")
CONSTANT_TOLERANCE = 1e-12  # a spread this small beside the mean is rounding error


def parse_steps(steps: str | Iterable[str]) -> tuple[str, ...]:
    """Step names from `sum,zscore` or a list; `none` gives no step."""
    text = steps if isinstance(steps, str) else ",".join(steps)
    names = tuple(text.lower().replace(",", " ").split())
    if names == ("none",):
        return ()
    for name in names:
        if name not in STEPS:
            raise unknown("preprocess step", name, [*STEPS, "none (on its own)"])
    return names


def steps_for(domains: Sequence[Domain], asked: tuple[str, ...] | None) -> tuple[str, ...]:
    """The steps asked for, or else the default: features with negative values are no histogram."""
    if asked is not None:
        return asked
    negative = any(domain.features.min() < 0 for domain in domains)
    return tuple(step for step in DEFAULT_STEPS if not (negative and step == "sum"))


def preprocess(
    fitted_on: Sequence[Domain], steps: Sequence[str], also: Sequence[Domain] = ()
) -> list[Matrix]:
    """The features of `fitted_on`, then of `also`, with statistics from `fitted_on` alone."""
    domains = [*fitted_on, *also]
    parts = [domain.features for domain in domains]
    for step in steps:
        if step == "zscore":
            parts = _standardise(parts, len(fitted_on))
        else:
            parts = [_by_row(step, d.name, rows) for d, rows in zip(domains, parts, strict=True)]
    return [read_only(rows) for rows in parts]


def is_standardised(rows: Matrix) -> bool:
    """Whether every column has mean 0 and, unless it is constant, a deviation of about 1."""
    spread = rows.std(axis=0)
    unit = np.abs(spread - 1) < 1e-3 + 1 / len(rows)  # with either convention for the divisor
    return bool(
        np.abs(rows.mean(axis=0)).max() < 1e-3 and unit.any() and (unit | (spread < 1e-6)).all()
    )


def _standardise(parts: Sequence[Matrix], fitted: int) -> list[Matrix]:
    """By the mean and population deviation of the first `fitted` parts. Constants become 0."""
    count = sum(map(len, parts[:fitted]))
    mean = np.sum([rows.sum(axis=0) for rows in parts[:fitted]], axis=0) / count
    centred = [rows - mean for rows in parts]
    spread = np.sqrt(np.sum([squared_lengths(rows.T) for rows in centred[:fitted]], axis=0) / count)
    for rows in centred:
        rows /= np.where(spread > CONSTANT_TOLERANCE * np.abs(mean), spread, np.inf)
    return centred


def _by_row(step: str, name: str, rows: Matrix) -> Matrix:
    if step == "l2":
        return unit_rows(rows)
    if rows.min() < 0:
        raise InputError(
            f"{name} has negative values at the preprocess step '{step}', "
            "which is for histograms; leave that step out"
        )
    if step == "sqrt":
        return np.sqrt(rows)
    totals = rows.sum(axis=1, keepdims=True)
    return rows / np.where(totals > 0, totals, 1)
