"""Open-set locality preserving projection (Wang, Meng and Breckon 2024).

Each iteration takes `spl`'s projection of the labelled rows, the selected target rows and the
rejected ones, which are one more class. A row's label and confidence come from its distances to the
source's class means. The second iteration rejects the n least confident rows. From then on, a row
that is nearer to a rejected row than to a selected one is rejected too. Rejection is final.
"""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix
from dasuite.fitted import Chain
from dasuite.methods.contract import Method, Model, Task
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import MAX_ITERATIONS, Dim
from dasuite.methods.self_training.spl import (
    NearestPrototype,
    locality_preserving_projection,
    most_confident,
    projected,
    reduce_to_principal_axes,
)
from dasuite.models.classifiers import Embedded, NearestRow
from dasuite.numerics.neighbours import nearest


class OSLPP(Method):
    """Open-set selective pseudo-labelling, which rejects unknown classes (Wang et al. 2024)."""

    answers_unknown = True

    components: Annotated[int, Meta(ge=1, description="Principal axes to start from.")] = 16
    dim: Dim = 16
    n: Annotated[
        int, Meta(ge=1, description="Rows to reject at first; at most half of the target's.")
    ] = 140
    iterations: Annotated[
        int, Meta(ge=2, le=MAX_ITERATIONS, description="Rounds of selection and rejection.")
    ] = 10

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        Xs, Xt, reduce, dim = reduce_to_principal_axes(task, self.components, self.dim)
        finding = "" if task.open_set else "no row is rejected without --open-set"

        X, y, rejected = Xs, task.labels, np.zeros(len(Xt), dtype=bool)
        for t in range(1, self.iterations + 1):
            project, Zs, Zt, means = projected(
                task, Xs, Xt, locality_preserving_projection(X, y, dim)
            )
            probabilities = NearestPrototype((means,)).confidence(Zt)
            labels, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)

            selected = np.zeros_like(rejected)
            left_out = max(1 - t / (self.iterations - 1), 0)
            selected[most_confident(confidence, labels, left_out)] = True
            if task.open_set and t == 2:
                rejected[np.argsort(confidence, kind="stable")[: min(self.n, len(Xt) // 2)]] = True
            selected &= ~rejected
            decided = selected | rejected
            if rejected.any() and not decided.all():
                rejected[~decided] = rejected[decided][nearest(Zt[~decided], Zt[decided])]

            used = selected | rejected
            is_last = task.open_set and t == self.iterations
            labels = np.where(~selected if is_last else rejected, task.unknown, labels)
            X, y = np.vstack([Xs, Xt[used]]), np.r_[task.labels, labels[used]]
            embed = Chain((reduce, project))
            predict = Embedded(embed, _nearest_row(task, Zs, Zt, labels))
            yield Model(labels, predict, embed, partial(dict, Zs=Zs, Zt=Zt), finding=finding)


def _nearest_row(task: Task, Zs: Matrix, Zt: Matrix, labels: Labels) -> NearestRow:
    """The paper labels no new rows. Here one takes the answer of the nearest row that was seen."""
    return NearestRow(np.vstack([Zt, Zs]), np.r_[labels, task.labels], task.answers)
