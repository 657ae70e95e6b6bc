import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import dasuite
from dasuite import Estimator, InputError
from support import blobs

XS, YS, XT, YT = blobs(noise=1.5)


def test_parameters_are_the_methods_own():
    estimator = clone(Estimator("jda", dim=3)).set_params(lambda_=0.5)
    assert estimator.get_params().items() >= {
        ("method", "jda"),
        ("dim", 3),
        ("lambda_", 0.5),
        ("kernel", "linear"),
    }
    with pytest.raises(InputError, match="did you mean 'dim'"):
        estimator.set_params(dimm=2)


def test_it_agrees_with_run():
    estimator = Estimator("jda", dim=3).fit(XS, YS, target=XT)
    expected = dasuite.run("jda", XS, YS, XT, YT, dim=3, preprocess="none")
    assert 100 * estimator.score(XT, YT) == pytest.approx(expected.accuracy)
    assert estimator.transform(XT[:2]).shape == (2, 3)


def test_in_a_pipeline_the_target_takes_the_same_steps():
    scaler = StandardScaler().fit(XS)
    by_hand = Estimator("tca", dim=3).fit(scaler.transform(XS), YS, target=scaler.transform(XT))
    steps = [("scale", StandardScaler()), ("adapt", Estimator("tca", dim=3))]
    with config_context(enable_metadata_routing=True):
        pipeline = Pipeline(steps, transform_input=["target"]).fit(XS, YS, target=XT)
        np.testing.assert_allclose(pipeline.transform(XT), by_hand.transform(scaler.transform(XT)))


def test_in_a_grid_search():
    search = GridSearchCV(Estimator("sa"), {"dim": np.array([1, 4])}, cv=3).fit(XS, YS, target=XT)
    for dim, score in zip([1, 4], search.cv_results_["mean_test_score"], strict=True):
        folds = cross_val_score(Estimator("sa", dim=dim), XS, YS, cv=3, params={"target": XT})
        assert score == pytest.approx(folds.mean())
    assert search.best_estimator_.transform(XT).shape == (36, search.best_params_["dim"])


def test_misuse():
    with pytest.raises(NotFittedError):
        Estimator("nn").predict(XT)
    with pytest.raises(InputError, match="target="):
        Estimator("jda").fit(XS, YS)
    with pytest.raises(InputError, match="shot_labels="):
        Estimator("pa").fit(XS, YS, target=XT)
    with pytest.raises(InputError, match="equal widths"):
        Estimator("jda").fit(XS, YS, target=XT[:, :4])
    with pytest.raises(ValueError, match="4 features"):
        Estimator("nn").fit(XS, YS).predict(XT[:, :4])
