"""Models that a released version saved give the answers that they gave then."""

import json

import numpy as np
import pytest

import dasuite
from support import ROOT

STORED = ROOT / "tests/stored"


@pytest.mark.parametrize(
    "file", sorted(STORED.glob("model-*/*.npz")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_saved_models_still_predict(file):
    expected = json.loads((file.parent / "expected.json").read_text())[file.stem]
    loaded = dasuite.load_model(file)
    assert loaded.predict(file.parent / expected["file"]).tolist() == expected["labels"]
    found = loaded.predict_proba(file.parent / expected["file"])
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-4)


def test_every_method_of_the_first_release_has_a_stored_model():
    methods = {dasuite.load_model(file).about["method"] for file in STORED.glob("model-1/*.npz")}
    assert len(methods) == 26
