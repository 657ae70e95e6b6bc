"""Multi-class AdaBoost (SAMME; Zhu, Zou, Rosset and Hastie 2009) on the labelled target rows.

The no-transfer baseline of `covboost`, with the same base learner and step.
"""

from dasuite.methods.boosting.rounds import NO_SOURCE, Boosting, Pool
from dasuite.methods.contract import Task


class AdaBoost(Boosting):
    """Boosting on the labelled target rows alone."""

    tuned = True

    def pools(self, task: Task) -> list[Pool]:
        return [Pool(task, NO_SOURCE, self.ridge)]
