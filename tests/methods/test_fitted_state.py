"""Every built-in method's model is data: it gives probabilities, and it can be saved."""

import numpy as np
import pytest

import dasuite
from dasuite.fitted import Map
from dasuite.methods.registry import BUILT_IN
from dasuite.models.classifiers import Classifier
from support import blobs, quick_method, variants_of

XS, YS, XT, YT = blobs(noise=1.5, classes=4)
NEW = blobs(noise=1.5, classes=4, rows=(1, 30))[2]


@pytest.fixture(params=BUILT_IN)
def results(request):
    return [dasuite.run(each, XS, YS, XT, YT) for each in variants_of(quick_method(request.param))]


def check_probabilities(probabilities, classes, labels):
    assert probabilities.shape == (len(labels), 4) and probabilities.min() >= 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert np.array_equal(classes[probabilities.argmax(axis=1)], labels)


def test_the_model_is_data(results):
    for result in results:
        assert isinstance(result.model.predict, Classifier)
        assert isinstance(result.model.embed, Map | None)
        labels, probabilities = result.predict(NEW), result.predict_proba(NEW)
        check_probabilities(probabilities, result.classes, labels)
        check_probabilities(result.probabilities, result.classes, result.predictions)

        # The method's own probabilities lead with its labels, with no help from the runner.
        if result.model.probabilities:
            own = result.model.probabilities()
            check_probabilities(own, np.arange(4), result.model.labels)

        for part in (slice(1), slice(7, 20), slice(None, None, -3)):
            assert np.array_equal(result.predict(NEW[part]), labels[part])
            np.testing.assert_allclose(
                result.predict_proba(NEW[part]), probabilities[part], atol=1e-7
            )

        result.predictor.save("model.npz")
        loaded = dasuite.load_model("model.npz")
        assert np.array_equal(loaded.predict(NEW), labels)
        np.testing.assert_allclose(loaded.predict_proba(NEW), probabilities, atol=1e-12)
