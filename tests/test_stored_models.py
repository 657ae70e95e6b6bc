"""Models that a released version saved give the answers that they gave then."""

import json

import numpy as np
import pytest

import dasuite
from support import ROOT

STORED = ROOT / "tests/stored/model-1"


@pytest.mark.parametrize("file", sorted(STORED.glob("*.npz")), ids=lambda path: path.stem)
def test_models_saved_in_format_1_still_predict(file):
    expected = json.loads((STORED / "expected.json").read_text())[file.stem]
    loaded = dasuite.load_model(file)
    assert loaded.predict(STORED / expected["file"]).tolist() == expected["labels"]
    found = loaded.predict_proba(STORED / expected["file"])
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-4)


def test_every_method_of_that_release_has_a_stored_model():
    methods = {dasuite.load_model(file).about["method"] for file in STORED.glob("*.npz")}
    assert len(methods) == 26
