import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from dasuite.methods.boosting.covboost import CovBoost
from dasuite.methods.learned.aelm import AELM
from dasuite.models.calibrated import Calibrated
from support import blobs, last, make_task, standardised


def factor(scores, labels, spread):
    return Calibrated(None, scores, labels, spread).factor


def test_the_factor_is_the_likeliest_one_up_to_the_spread():
    rng = np.random.default_rng(0)
    scores = 7 * rng.normal(size=(100, 4))
    most = factor(scores, None, 2)
    assert np.sqrt((most * scores).var(axis=1).mean()) == pytest.approx(1.5)
    assert factor(scores, scores.argmax(axis=1), 2) == most
    assert 0 < factor(scores, scores.argmin(axis=1), 2) < most / 40

    labels = (scores + 14 * rng.gumbel(size=scores.shape)).argmax(axis=1)
    best = minimize_scalar(lambda t: -log_softmax(t * scores, axis=1)[range(100), labels].sum())
    assert factor(scores, labels, 2) == pytest.approx(best.x, rel=0.1)


@pytest.mark.parametrize("method", [AELM(hidden=99), AELM(c=1e-5), CovBoost(), CovBoost(ridge=99)])
def test_confidence_falls_with_noise_whatever_the_penalty(method):
    def confidence(noise):
        xs, ys, xt, yt = blobs(classes=5, rows=(30, 30), width=30, noise=noise)
        xt = standardised(xt)
        shots = (xt[::6], yt[::6]) if method.needs.shots else ()
        model = last(method, make_task(standardised(xs), ys, xt[1::2], *shots))
        return model.predict.probabilities(xt[1::2]).max(axis=1).mean()

    assert confidence(0.5) > 0.8 and confidence(4) < 0.7
