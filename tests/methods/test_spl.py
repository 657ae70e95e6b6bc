import numpy as np
import pytest
from scipy.cluster.vq import kmeans2
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from scipy.special import softmax

from dasuite.methods.self_training.spl import SPL, k_means
from support import blob_task


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def literal_spl(Xs, ys, Xt, components, dim):
    """Each round's scores, from the paper's n x n matrices."""
    X = unit(np.vstack([Xs, Xt]))
    X = unit(X @ np.linalg.svd(X - X.mean(axis=0))[2][:components].T)
    y = np.r_[ys, np.full(len(Xt), -1)]
    for t in range(1, 12):
        W = np.equal.outer(y, y) * (y >= 0)
        D = np.diag(W.sum(axis=1))
        P = eigh(X.T @ D @ X, X.T @ (D - W) @ X + np.eye(components))[1][:, -dim:]
        Zs, Zt = np.split(unit(X @ P - (X @ P).mean(axis=0)), [len(Xs)])
        means = unit(np.array([Zs[ys == c].mean(axis=0) for c in np.unique(ys)]))
        centres = unit(kmeans2(Zt, means, iter=30, minit="matrix")[0])
        scores = np.maximum(*(softmax(-cdist(Zt, each), axis=1) for each in (means, centres)))
        yield scores
        labels, best = scores.argmax(axis=1), scores.max(axis=1)
        for row, label in enumerate(labels):
            rivals = np.sort(best[labels == label])
            bar = rivals[int(len(rivals) * max(1 - t / 10, 0))]
            y[len(Xs) + row] = label if best[row] > bar else -1


@pytest.mark.parametrize("seed", range(3))
def test_every_round_equals_the_papers_equations(seed):
    task = blob_task(seed=seed, classes=4, noise=1.5)
    expected = literal_spl(task.source, task.labels, task.target, 9, 6)
    for model, scores in zip(SPL(components=9, dim=6).fit(task), expected, strict=True):
        assert np.array_equal(model.labels, scores.argmax(axis=1))
        prototypes = model.predict.classify.classify
        np.testing.assert_allclose(prototypes.confidence(model.embed(task.target)), scores)
        assert model.predict.probabilities(task.target).max(axis=1).mean() > 0.6


def test_a_centre_with_no_row_stays_where_it_is():
    centres = k_means(np.array([[0.0], [1], [4], [5]]), np.array([[0.0], [1], [99]]))
    assert centres.ravel().tolist() == [0.5, 4.5, 99]
