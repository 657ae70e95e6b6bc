"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006), with no adaptation.

Each tree is grown on all the labelled rows until its leaves are pure. A node draws one threshold at
random for each of sqrt(width) columns, and keeps the best. A class's probability is its share of
the trees' votes.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.sparse import csr_array, vstack

from dasuite.arrays import AnyArray, Indices, Labels, Matrix, Vector
from dasuite.methods.contract import Method, Model, Needs, Size, Task
from dasuite.models.classifiers import Classifier
from dasuite.models.svm import allow_tiny_classes
from dasuite.numerics.rows import in_blocks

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
        trees, classes = len(self.roots), self.votes.shape[1]
        votes = [
            self.votes[self._leaves(part)].toarray().reshape(len(part), trees, classes).sum(axis=1)
            for part in in_blocks(rows, trees * classes)
        ]
        # One more vote is shared among the classes, so that none is ruled out.
        return np.log(np.vstack(votes) + 1 / classes)

    def _leaves(self, rows: Matrix) -> AnyArray:
        """The leaf that the first row reaches in each tree, then the second row's, and so on."""
        nodes = np.tile(self.roots, len(rows))
        moving = np.arange(len(nodes))
        while len(moving := moving[self.children[nodes[moving], 0] != LEAF]):
            at = nodes[moving]
            above = rows[moving // len(self.roots), self.columns[at]] > self.thresholds[at]
            nodes[moving] = self.children[at, above.astype(np.intp)]
        return nodes


def grow_trees(rows: Matrix, labels: Labels, count: int, seed: int) -> Trees:
    """Grow the trees one at a time, since scikit-learn holds nodes x classes for each of them.

    Every class must occur.
    """
    from sklearn.tree import ExtraTreeClassifier

    # scikit-learn works in single precision and takes a range below 1e-7 for none at all.
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    spread[spread == 0] = 1
    standardised = rows - centre
    standardised /= spread
    standardised = np.asfortranarray(standardised, dtype=np.float32)

    allow_tiny_classes()
    roots, columns, thresholds, children, votes = [0], [], [], [], []
    for tree_seed in np.random.default_rng(seed).integers(2**31, size=count):
        tree = (
            ExtraTreeClassifier(random_state=tree_seed)
            .fit(standardised, labels, check_input=False)
            .tree_
        )
        is_leaf = tree.children_left[:, None] == LEAF
        column = np.maximum(tree.feature, 0).astype(np.int32)  # A leaf has a negative one.
        branches = np.c_[tree.children_left, tree.children_right] + roots[-1]
        columns.append(column)
        thresholds.append(centre[column] + spread[column] * tree.threshold)
        children.append(np.where(is_leaf, LEAF, branches).astype(np.int32))
        votes.append(csr_array(is_leaf * tree.value[:, 0]))
        roots.append(roots[-1] + tree.node_count)
    return Trees(
        np.array(roots[:-1]),
        np.concatenate(columns),
        np.concatenate(thresholds),
        np.vstack(children),
        csr_array(vstack(votes)),
    )
