from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import rel_entr, softmax

from dasuite.methods.learned.tpn import TPN
from dasuite.methods.learned.tpn_losses import Batch
from dasuite.models.networks import UnitNetwork
from support import blob_task, last

LABELS = np.array([0, 0, 0, 1, 1, 2, 2, 2, 0, 0, 1])  # no target row is in class 2
SOURCE_ROWS = 8


@pytest.fixture(params=[(0, "linear"), (0, "gaussian"), (6, "linear"), (6, "gaussian")], ids=str)
def case(request, monkeypatch):
    monkeypatch.setattr("dasuite.numerics.rows.MIN_BLOCK_ROWS", 3)  # a block straddles the domains
    monkeypatch.setattr("dasuite.numerics.rows.BLOCK_CELLS", 1)
    hidden, kernel = request.param
    rng = np.random.default_rng(0)
    method = TPN(dim=3, hidden=hidden, kernel=kernel, scale=3, gamma=0.7)
    layers = [w + rng.normal(size=w.shape) / 5 for w in method.initial_layers(4, rng)]
    return method, UnitNetwork(tuple(layers)), rng.normal(size=(len(LABELS), 4))


def literal_losses(method, z, labels, source_rows):
    in_source, sets = np.arange(len(labels)) < source_rows, []
    for c in range(3):
        source, target = z[(c == labels) & in_source], z[(c == labels) & ~in_source]
        sets.append((source, target if len(target) else source, z[c == labels]))

    def kernel(a, b):
        gaussian = np.exp(-method.gamma * cdist(a, b, "sqeuclidean"))
        return (a @ b.T if method.kernel == "linear" else gaussian).mean()

    pairs = [pair for three in sets for pair in combinations(three, 2)]
    prototypes = [[three[kind].mean(axis=0) for three in sets] for kind in range(3)]
    p = [softmax(-method.scale * cdist(z, each, "sqeuclidean"), axis=1) for each in prototypes]
    return [
        -np.log(p[0][range(source_rows), labels[:source_rows]]).mean(),
        sum(kernel(a, a) + kernel(b, b) - 2 * kernel(a, b) for a, b in pairs) / 3,
        sum(
            (rel_entr(a, b) + rel_entr(b, a)).sum(axis=1).mean() / 2 for a, b in combinations(p, 2)
        ),
    ]


@pytest.mark.parametrize(("alpha", "beta"), [(0, 0), (2, 0), (0, 3)])
def test_the_objective_and_its_gradient_follow_from_the_definitions(case, alpha, beta):
    method, f, rows = case

    def literal_objective():
        return np.dot([1, alpha, beta], literal_losses(method, f(rows), LABELS, SOURCE_ROWS))

    loss = replace(method, alpha=alpha, beta=beta).objective(f(rows), Batch(LABELS, SOURCE_ROWS))
    assert loss.value == pytest.approx(literal_objective())
    for layer, gradient in zip(f.layers, f.gradients(rows, loss.gradient), strict=True):
        assert np.abs(gradient).max() > 1e-3
        for index in np.ndindex(layer.shape):
            layer[index] += 1e-6
            above = literal_objective()
            layer[index] -= 2e-6
            below = literal_objective()
            layer[index] += 1e-6
            assert gradient[index] == pytest.approx((above - below) / 2e-6, abs=1e-6)


def test_a_model_gives_its_pooled_prototypes_probabilities_and_its_objective():
    task, method = blob_task(noise=2), TPN(epochs=3)
    model = last(method, task)
    z = model.embed(np.vstack([task.source, task.target]))
    kept, labels = method.pseudo_label(z, task.labels)
    pooled = [z[kept][labels == c].mean(axis=0) for c in range(3)]
    expected = softmax(-6 * cdist(z[45:], pooled, "sqeuclidean"), axis=1)
    np.testing.assert_allclose(model.predict.probabilities(task.target), expected)
    assert model.objective == pytest.approx(sum(literal_losses(method, z[kept], labels, 45)))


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
