"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006), with no adaptation.

Each tree is grown on all the labelled rows until its leaves are pure. A node draws one threshold at
random for each of sqrt(width) columns, and keeps the best. A class's probability is its share of
the trees' votes.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from scipy.sparse import csr_array, vstack

from dasuite.arrays import AnyArray, Indices, Labels, Matrix, Vector
from dasuite.methods.contract import Method, Model, Needs, Size, Task
from dasuite.models.classifiers import Classifier
from dasuite.models.svm import allow_tiny_classes
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.rows import in_blocks

STEPS_BETWEEN_CHECKS = 4  # Setting aside the rows that have reached a leaf costs about one step.
LEAF = -1  # scikit-learn gives this as the child of a node that has none


class Forest(Method):
    """Extremely randomised trees, with no adaptation."""

    needs = Needs(target="optional")

    trees: Annotated[int, Meta(ge=1, le=10_000, description="Number of trees.")] = 100

    def extra_floats(self, size: Size) -> int:
        return 16 * self.trees * (size.labelled + size.shots)  # Each row can need two nodes.

    def fit(self, task: Task) -> Iterator[Model]:
        classifier = task.shared(grow_trees, task.labelled, task.labels, self.trees, task.seed)
        yield Model(labels=classifier(task.target), predict=classifier)


class Trees(Classifier, tag="Trees"):
    """Decision trees whose nodes are numbered in one sequence, each parent before its children."""

    roots: Indices  # each tree's first node
    columns: Annotated[Indices, "nodes"]  # the column that each node tests
    thresholds: Annotated[Vector, "nodes"]
    children: Annotated[AnyArray, "nodes x branches"]  # for values up to the threshold, and above
    votes: Annotated[csr_array, "nodes x classes"]  # each class's share of a leaf's training rows

    def check(self) -> None:
        nodes = len(self.children)
        later = (np.arange(nodes)[:, None] < self.children) & (self.children < nodes)
        if not np.all(later | (self.children == LEAF).all(axis=1, keepdims=True)):
            raise ValueError("a tree's branches must lead to later nodes")
        if len(self.roots) + np.sum(self.children != LEAF) != nodes:
            raise ValueError("every node must be a root or a branch")

    def scores(self, rows: Matrix) -> Matrix:
        leaves = self._leaves(rows).T
        starts, shape = len(self.roots) * np.arange(len(rows) + 1), (len(rows), len(self.children))
        reached = csr_array((np.ones(leaves.size), leaves.ravel(), starts), shape)
        # One more vote is shared among the classes, so that none is ruled out.
        return np.log((reached @ self.votes).toarray() + 1 / self.votes.shape[1])

    def _leaves(self, rows: Matrix) -> AnyArray:
        """Trees x rows: the leaf that each row reaches."""
        values, is_branch, following = rows.ravel(), *self._steps
        leaves = nodes = np.repeat(self.roots, len(rows))
        starts = np.tile(np.arange(len(rows)) * rows.shape[1], len(self.roots))
        moving = np.arange(len(nodes))
        while len(nodes):
            for _ in range(STEPS_BETWEEN_CHECKS):
                above = values.take(starts + self.columns.take(nodes)) > self.thresholds.take(nodes)
                nodes = following.take(2 * nodes + above)
            leaves[moving] = nodes
            left = np.flatnonzero(is_branch.take(nodes))
            nodes, starts, moving = nodes.take(left), starts.take(left), moving.take(left)
        return leaves.reshape(len(self.roots), len(rows))

    @cached_property
    def _steps(self) -> tuple[AnyArray, Indices]:
        """Which nodes are branches, and each node's two next ones. A leaf leads to itself."""
        is_branch, own = self.children != LEAF, np.arange(len(self.children))[:, None]
        return is_branch[:, 0].copy(), np.where(is_branch, self.children, own).ravel()


def grow_trees(rows: Matrix, labels: Labels, count: int, seed: int) -> Trees:
    """Grow the trees one at a time, since scikit-learn holds nodes x classes for each of them.

    Every class must occur.
    """
    from sklearn import config_context
    from sklearn.tree import ExtraTreeClassifier

    # scikit-learn works in single precision and takes a range below 1e-7 for none at all.
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    spread[spread == 0] = 1
    standardised = rows - centre
    standardised /= spread
    standardised = np.asfortranarray(standardised, dtype=np.float32)

    def grow(grower: Any, tree_seed: int) -> tuple[Indices, Vector, AnyArray, csr_array]:
        grower.random_state.seed(tree_seed)
        tree = grower.fit(standardised, labels, check_input=False).tree_
        column = np.maximum(tree.feature, 0).astype(np.int32)  # A leaf has a negative one.
        children = np.c_[tree.children_left, tree.children_right].astype(np.int32)
        votes = csr_array((children[:, :1] == LEAF) * tree.value[:, 0])
        return column, centre[column] + spread[column] * tree.threshold, children, votes

    def grow_several(seeds: Indices) -> list[Any]:
        """On a small table, making a generator or checking settings outlasts growing a tree."""
        grower = ExtraTreeClassifier(random_state=np.random.RandomState())
        with config_context(skip_parameter_validation=True):
            return [grow(grower, each) for each in seeds]

    allow_tiny_classes()
    seeds = np.random.default_rng(seed).integers(2**31, size=count)
    grown = in_parallel(grow_several, in_blocks(seeds, rows.size, least=1))
    columns, thresholds, children, votes = zip(*chain(*grown), strict=True)
    roots = np.cumsum([0, *map(len, columns)])[:-1]
    for branches, root in zip(children, roots, strict=True):
        branches[branches != LEAF] += root
    return Trees(
        roots,
        np.concatenate(columns),
        np.concatenate(thresholds),
        np.vstack(children),
        csr_array(vstack(votes)),
    )
