from itertools import combinations

import numpy as np
import pytest
from autograd import grad
from scipy.spatial.distance import cdist
from scipy.special import rel_entr, softmax

from dasuite.methods.learned.tpn import TPN, Batch, embed
from support import blob_task

LABELS = np.array([0, 0, 0, 1, 1, 2, 2, 2, 0, 0, 1])  # no target row is in class 2
SOURCE_ROWS = 8


@pytest.fixture(params=[(0, "linear"), (0, "gaussian"), (6, "linear"), (6, "gaussian")], ids=str)
def case(request):
    hidden, kernel = request.param
    rng = np.random.default_rng(0)
    method = TPN(dim=3, hidden=hidden, kernel=kernel, scale=3, gamma=0.7)
    layers = [w + rng.normal(size=w.shape) / 5 for w in method.initial_layers(4, rng)]
    return method, layers, Batch(rng.normal(size=(len(LABELS), 4)), LABELS, SOURCE_ROWS)


def test_the_losses_equal_their_definitions(case):
    method, layers, batch = case
    z, in_source = embed(layers, batch.rows), np.arange(len(LABELS)) < SOURCE_ROWS
    sets = []
    for c in range(3):
        source, target = z[(c == LABELS) & in_source], z[(c == LABELS) & ~in_source]
        sets.append((source, target if len(target) else source, z[c == LABELS]))

    def kernel(a, b):
        return (
            a @ b.T if method.kernel == "linear" else np.exp(-0.7 * cdist(a, b, "sqeuclidean"))
        ).mean()

    pairs = [pair for three in sets for pair in combinations(three, 2)]
    prototypes = [[three[kind].mean(axis=0) for three in sets] for kind in range(3)]
    p = [softmax(-3 * cdist(z, each, "sqeuclidean"), axis=1) for each in prototypes]
    expected = [
        -np.log(p[0][range(SOURCE_ROWS), LABELS[:SOURCE_ROWS]]).mean(),
        sum(kernel(a, a) + kernel(b, b) - 2 * kernel(a, b) for a, b in pairs) / 3,
        sum(
            (rel_entr(a, b) + rel_entr(b, a)).sum(axis=1).mean() / 2 for a, b in combinations(p, 2)
        ),
    ]
    np.testing.assert_allclose(method.losses(layers, batch), expected)


@pytest.mark.parametrize("loss", range(3))
def test_gradients_agree_with_finite_differences(case, loss):
    method, layers, batch = case

    def value(weights):
        return method.losses(weights, batch)[loss]

    for layer, gradient in zip(layers, grad(value)(layers), strict=True):
        assert np.abs(gradient).max() > 1e-3
        for index in np.ndindex(layer.shape):
            layer[index] += 1e-6
            above = value(layers)
            layer[index] -= 2e-6
            below = value(layers)
            layer[index] += 1e-6
            assert gradient[index] == pytest.approx((above - below) / 2e-6, abs=1e-6)


def test_only_rows_above_the_threshold_are_labelled():
    # With prototypes at 0 and 1, class 1 has the probability sigmoid(2x - 1).
    wanted = np.array([0.5, 0.599, 0.601, 0.401, 0.399, 0.9])
    embedded = np.r_[0, 1, (np.log(wanted / (1 - wanted)) + 1) / 2][:, None]
    kept, labels = TPN(scale=1).pseudo_label(embedded, np.array([0, 1]))
    assert kept.tolist() == [0, 1, 4, 6, 7]
    assert labels.tolist() == [0, 1, 1, 0, 1]


def test_with_no_accepted_row_the_transfer_losses_do_nothing():
    task = blob_task()
    *_, full = TPN(threshold=1, epochs=5).fit(task)
    *_, source_only = TPN(threshold=1, epochs=5, alpha=0, beta=0).fit(task)
    np.testing.assert_allclose(full.arrays()["Zt"], source_only.arrays()["Zt"], atol=1e-9)
