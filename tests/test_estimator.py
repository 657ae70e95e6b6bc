import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import dasuite
from dasuite import Estimator, InputError
from dasuite.declarations import settings
from dasuite.methods.baselines.forest import Forest
from dasuite.methods.registry import BUILT_IN, find_method
from support import blobs, quick_method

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


class OnItself(Estimator):
    """scikit-learn's checks pass no target, so the source serves as its own, and as the shots."""

    def fit(self, X, y):
        needs_shots = find_method(self.method)().needs.shots
        shots = {"shots": (X,), "shot_labels": (y,)} if needs_shots else {}
        return super().fit(X, y, target=(X,), **shots)


@pytest.mark.parametrize("names", [["Cat", "cat", "1_1"], [2.0, -1.0, 7.0], [True, False, False]])
def test_labels_come_back_as_given_and_probabilities_follow_classes(names):
    names = np.array(names)
    estimator = Estimator("jda", dim=3).fit(XS, names[YS], target=XT)
    labels, probabilities = estimator.predict(XT), estimator.predict_proba(XT)
    assert labels.dtype == names.dtype and estimator.classes_.tolist() == sorted(
        set(names.tolist())
    )
    assert np.array_equal(estimator.classes_[probabilities.argmax(axis=1)], labels)
    numbers = np.unique(names, return_inverse=True)[1][YS]
    expected = dasuite.run("jda", XS, numbers, XT, dim=3).predictions
    assert np.array_equal(labels, estimator.classes_[expected])


def test_origins_reach_the_method_as_several_sources():
    origins, shots = np.arange(45) % 2, {"shots": XT[::6], "shot_labels": YT[::6]}
    estimator = Estimator("mstradaboost", rounds=3)
    apart = estimator.fit(XS, YS, target=XT, origins=origins, **shots).predict_proba(XT)
    assert np.mean(estimator.transduction_ == YT) > 0.6
    assert not np.allclose(apart, estimator.fit(XS, YS, target=XT, **shots).predict_proba(XT))


@pytest.mark.parametrize("routing", [False, True])
def test_cross_validation_never_slices_the_target_unnoticed(routing):
    def lengths(estimator, target):
        options = {"params": {"target": target}, "return_estimator": True, "error_score": "raise"}
        fits = cross_validate(estimator, XS[:36], YS[:36], cv=2, **options)["estimator"]
        inner = (getattr(each, "best_estimator_", each) for each in fits)
        return [
            len((each[-1] if isinstance(each, Pipeline) else each).transduction_) for each in inner
        ]

    adapt = Estimator("sa", dim=2)
    with config_context(enable_metadata_routing=routing):
        wrapped = [adapt, GridSearchCV(adapt, {"dim": [2]}, cv=2, error_score="raise")]
        if routing:
            steps = [("scale", StandardScaler()), ("adapt", adapt)]
            wrapped.append(Pipeline(steps, transform_input=["target"]))
        for estimator in wrapped:
            assert lengths(estimator, (XT,)) == [36, 36]
            assert lengths(estimator, XT[:30]) == [30, 30]
            with pytest.raises(InputError, match="inside a tuple"):
                lengths(estimator, XT)


def test_calibration_never_slices_the_target_unnoticed():
    calibrated = CalibratedClassifierCV(Estimator("sa", dim=2), cv=2)
    with config_context(enable_metadata_routing=True):
        with pytest.raises(InputError, match="inside a tuple"):
            calibrated.fit(XS[:36], YS[:36], target=XT)
        fits = calibrated.fit(XS[:36], YS[:36], target=(XT,)).calibrated_classifiers_
    assert [len(each.estimator.transduction_) for each in fits] == [36, 36]


def test_a_plain_fit_takes_a_target_as_long_as_the_source():
    assert len(Estimator("sa", dim=2).fit(XS[:36], YS[:36], target=XT).transduction_) == 36


def test_dataframes_are_matched_by_heading():
    pandas = pytest.importorskip("pandas")
    source, target = (pandas.DataFrame(x, columns=list("abcdefghijkl")) for x in (XS, XT))
    turned, expected = target.iloc[:, ::-1], Estimator("sa", dim=3).fit(XS, YS, target=XT)
    estimator = Estimator("sa", dim=3).fit(source, pandas.Series(YS), target=turned)
    assert np.array_equal(estimator.transduction_, expected.transduction_)
    assert np.array_equal(estimator.predict(turned), expected.predict(XT))


def test_raw_domains_in_other_units_are_not_taken_for_a_pipelines():
    assert len(Estimator("sa", dim=2).fit(XS, YS, target=50 * XT).transduction_) == 36


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", BUILT_IN)
def test_scikit_learns_own_checks(name, monkeypatch):
    # The checks fit 100 times, and `loop` grows four forests in each fit.
    monkeypatch.setattr(Forest, "trees", 3)
    method = Forest(trees=10) if name == "forest" else quick_method(name)
    cls = OnItself if method.needs.shots or method.needs.target == "required" else Estimator
    results = check_estimator(cls(name).set_params(**settings(method)), on_fail=None)
    assert len(results) > 50
    failed = [each for each in results if each["status"] == "failed"]
    assert {each["check_name"]: str(each["exception"])[:200] for each in failed} == {}


def test_a_hyperparameter_is_an_attribute():
    estimator = Estimator("jda", lambda_=2.0)
    assert (estimator.dim, estimator.lambda_) == (100, 2) and not hasattr(estimator, "alpha")
    estimator.dim = 3
    assert clone(estimator).get_params()["dim"] == 3
    copy = pickle.loads(pickle.dumps(estimator.fit(XS, YS, target=XT)))
    assert copy.dim == 3 and copy.transform(XT).shape == (36, 3)


def test_a_method_without_an_embedding_transforms_by_its_preprocessing():
    estimator = Estimator("logistic", preprocess="l2").fit(XS, YS)
    np.testing.assert_allclose(estimator.transform(XT), XT / np.linalg.norm(XT, axis=1)[:, None])


@pytest.mark.parametrize("step", [StandardScaler(), FunctionTransformer(np.sqrt)])
def test_a_target_that_would_skip_a_pipelines_steps_is_refused(step):
    steps = [("first", step), ("adapt", Estimator("sa", dim=2))]
    with pytest.raises(InputError, match="transform_input"):
        Pipeline(steps).fit(XS, YS, adapt__target=XT)
    Pipeline(steps[1:]).fit(XS, YS, adapt__target=XT)
    with config_context(enable_metadata_routing=True):
        Pipeline(steps, transform_input=["target"]).fit(XS, YS, target=50 * XT)
        Pipeline(steps).fit(XS, YS, target=XT, accept_drift=True)
        with pytest.raises(InputError, match="transform_input"):
            Pipeline(steps).fit(XS, YS, target=XT)


PACKED, DOMAINS = np.vstack([XS, XT]), np.repeat([1, -2], [45, 36])
MASKED = np.r_[YS, np.full(36, -1)]


@pytest.mark.parametrize("names", [np.array([0, 1, 2, -1]), np.array(["a", "b", "c", "-1"])])
def test_sample_domain_gives_the_target_and_its_labelled_rows(names):
    y = MASKED.copy()
    y[45::6] = YT[::6]
    estimator = Estimator("jda", dim=3).fit(PACKED, names[y], sample_domain=DOMAINS)
    known = {row: YT[row] for row in range(0, 36, 6)}
    expected = dasuite.run("jda", XS, YS, XT, dim=3, known_labels=known).predictions
    assert np.array_equal(estimator.transduction_, names[expected])


def test_sample_domain_refuses_what_would_show_a_method_the_answers():
    with pytest.raises(InputError, match="every row is labelled"):
        Estimator("nn").fit(PACKED, np.r_[YS, YT], sample_domain=DOMAINS)
    with pytest.raises(InputError, match="-1 is a class"):
        Estimator("nn").fit(PACKED, np.r_[YS, YT] - 1, sample_domain=DOMAINS)


def test_in_skadas_pipelines_and_scorers():
    with config_context(enable_metadata_routing=True):
        skada = pytest.importorskip("skada")
        from skada import metrics

        pipeline = skada.make_da_pipeline(StandardScaler(), Estimator("jda", dim=3))
        scorers = [
            metrics.PredictionEntropyScorer(),
            metrics.SoftNeighborhoodDensity(),
            metrics.ImportanceWeightedScorer(),
            metrics.MixValScorer(random_state=0),
            metrics.CircularValidation(),
        ]
        for estimator in (pipeline, Estimator("jda", dim=3)):
            estimator.fit(PACKED, MASKED.copy(), sample_domain=DOMAINS)
            assert estimator.score(XT, YT) > 0.6
            for scorer in scorers:
                assert np.isfinite(scorer(estimator, PACKED, MASKED, sample_domain=DOMAINS))
