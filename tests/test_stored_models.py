"""Models that a released version saved give the answers that they gave then."""

import json
import re

import numpy as np
import pytest

import dasuite
from support import ROOT

STORED = ROOT / "tests/stored"
each_stored_model = pytest.mark.parametrize(
    "file", sorted(STORED.glob("model-*/*.npz")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)


@each_stored_model
@pytest.mark.filterwarnings("ignore:.*outside the fitted range")
def test_saved_models_still_predict(file):
    expected = json.loads((file.parent / "expected.json").read_text())[file.stem]
    loaded = dasuite.load_model(file)
    assert loaded.predict(file.parent / expected["file"]).tolist() == expected["labels"]
    found = loaded.predict_proba(file.parent / expected["file"])
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-4)


def field_of_each_array(index):
    fields = {}

    def note(node):
        for name, value in node.get("fields", {}).items():
            for array in re.findall(r'"array": "(\w+)"', json.dumps(value)):
                fields.setdefault(array, f"{node['kind']}.{name}")
        return node

    json.loads(index, object_hook=note)
    return fields


@each_stored_model
def test_a_model_with_a_truncated_array_is_refused(file):
    """One entry is a case of its own, since NumPy stretches it to any length."""
    arrays = dict(np.load(file))
    for name, field in field_of_each_array(arrays["dasuite_model"].item()).items():
        for axis, length in enumerate(arrays[name].shape):
            if (field, axis) == ("Remoteness.source", 0):
                continue  # Nothing else in a file says how many rows the source had.
            for kept in {1, length - 1} & {*range(length)}:
                np.savez("cut.npz", **arrays | {name: arrays[name].take(range(kept), axis)})
                with pytest.raises(dasuite.InputError, match="is damaged"):
                    dasuite.load_model("cut.npz")
                    pytest.fail(f"{field} loads with {kept} of {length} along axis {axis}")


def test_every_method_of_the_first_release_has_a_stored_model():
    methods = {dasuite.load_model(file).about["method"] for file in STORED.glob("model-1/*.npz")}
    assert len(methods) == 26
