import numpy as np
import pytest
from scipy.special import softmax

import dasuite
import literal
from dasuite.methods.learned.aelm import AELM
from support import blobs, last, make_task, standardised


@pytest.mark.parametrize(("hidden", "width"), [(10, 12), (80, 12), (20, 70), (200, 70)])
@pytest.mark.parametrize("augment", ["concatenate", "average"])
def test_equals_its_equations(augment, hidden, width):
    xs, ys, xt, _ = blobs(noise=2, width=width)
    order = np.random.default_rng(0).permutation(45)[:40]  # mixed classes of unequal size
    xs[order[0]] = xs[order[ys[order] == ys[order[0]]][1]]  # a duplicate lowers a class's rank
    task = make_task(standardised(xs)[order], ys[order], standardised(xt))
    rng = task.rng()
    w, b = rng.standard_normal((width, hidden)), rng.standard_normal(hidden)

    def units(x):
        return 1 / (1 + np.exp(-(x @ np.tile(w, (x.shape[1] // width, 1)) + b)))

    def autoencoder(x):
        return np.linalg.inv(units(x).T @ units(x) + np.eye(hidden) / 2) @ units(x).T @ x

    def augmented(x):
        both = [x, units(x) @ autoencoder(literal.unit(task.source))]
        return np.hstack(both) if augment == "concatenate" else np.mean(both, axis=0)

    source, target = augmented(literal.unit(task.source)), augmented(literal.unit(task.target))
    rebuilt = [units(target) @ autoencoder(source[task.labels == c]) for c in range(3)]
    model = last(AELM(hidden=hidden, c=2, augment=augment), task)
    np.testing.assert_allclose(model.embed(task.target), target, atol=1e-9)
    errors = np.sum((rebuilt - target) ** 2, axis=2).T
    assert np.array_equal(model.labels, errors.argmin(axis=1))
    expected = softmax(-model.predict.classify.factor * errors, axis=1)
    np.testing.assert_allclose(model.predict.probabilities(task.target), expected, atol=1e-8)


@pytest.mark.parametrize("method", ["aelm", "nn", "svm"])
def test_a_blind_prediction_is_the_same_whatever_other_target_rows_exist(method):
    xs, ys, xt, _ = blobs(noise=2)
    together = dasuite.run(method, xs, ys, xt, blind=True).predictions
    among_others = dasuite.run(method, xs, ys, np.vstack([xt[:9], xt[9:] ** 6]), blind=True)
    assert np.array_equal(among_others.predictions[:9], together[:9])
    for row in range(0, 36, 7):
        assert dasuite.run(method, xs, ys, xt[[row]], blind=True).predictions == together[row]
