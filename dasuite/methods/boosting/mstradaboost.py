"""MultiSourceTrAdaBoost (Yao and Doretto, CVPR 2010).

Each round fits one candidate for each source together with the shots, and keeps the one with the
least error on the shots. It is `covboost` without the ratio of conditionals and without the draw.
"""

from dasuite.methods.boosting.rounds import Boosting, Pool
from dasuite.methods.contract import Task


class MsTrAdaBoost(Boosting):
    """Boosting that takes each round's best source (Yao and Doretto 2010)."""

    tuned = True

    def pools(self, task: Task) -> list[Pool]:
        return self.source_pools(task)
