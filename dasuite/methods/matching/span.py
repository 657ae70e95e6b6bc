"""Coordinates in the span of the rows, for data that has more columns than rows.

A projection that is fitted to the rows lies in their span, so it can be solved for there.
"""

from typing import NamedTuple

import numpy as np

from dasuite.arrays import Matrix
from dasuite.methods.contract import Task, require_variation
from dasuite.numerics.basis import kernel_basis
from dasuite.numerics.rows import unit_rows

ROUNDING = 1e-13  # the rounding error in an entry of a unit row


class Span(NamedTuple):
    """Both domains' unit rows, in no more columns than there are rows."""

    source: Matrix
    target: Matrix
    axes: Matrix | None  # orthonormal; none if the columns are the data's own

    def lift(self, projection: Matrix) -> Matrix:
        """Express a projection of these columns as one of the data's own columns."""
        return projection if self.axes is None else self.axes @ projection


def unit_span(task: Task) -> Span:
    if len(task.labels) + len(task.target) >= task.target.shape[1]:
        span = Span(unit_rows(task.labelled), unit_rows(task.target), None)
    else:
        domains = task.labelled, task.target
        basis, places = task.shared.in_any_order(kernel_basis, domains, "primal", 1.0)
        source, target = np.split(basis.coordinates[places], [len(task.labels)])
        span = Span(source, target, basis.to_basis)
    require_directions(np.vstack([span.source, span.target]))
    return span


def require_directions(rows: Matrix) -> None:
    """Refuse unit rows that are all alike, since centring them leaves only rounding error."""
    require_variation(np.ptp(rows, axis=0).max() > ROUNDING)
