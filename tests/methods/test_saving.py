"""Tags of fitted state, and the refusal of files whose contents do not fit together."""

import json
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest

import dasuite
from dasuite import InputError
from dasuite.models import saving
from support import ROOT, blobs, write

STORED = ROOT / "tests/stored/model-1"
PLUGIN = """
    from typing import Annotated

    import numpy as np

    from dasuite import Classifier, Method, Model


    class NearestMean(Classifier, tag="{tag}"):
        means: Annotated[np.ndarray, "classes x width"]

        def scores(self, rows):
            return -np.square(rows[:, None] - self.means).sum(axis=2)


    class Mine(Method):
        savable = True

        def fit(self, task):
            means = [task.labelled[task.labels == c].mean(axis=0) for c in range(task.classes)]
            classifier = NearestMean(np.array(means))
            yield Model(classifier(task.target), classifier)
"""


def python(code):
    """Run in a new interpreter, in which no tag has been claimed yet."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    return done.stdout + done.stderr


def altered(source, change):
    """Copy a model after `change(arrays, nodes)`, the nodes being its tagged values' fields."""
    arrays, nodes = dict(np.load(source)), {}

    def remember(node):
        nodes[node.get("kind")] = node.get("fields")
        return node

    index = json.loads(arrays.pop(saving.INDEX).item(), object_hook=remember)
    change(arrays, nodes)
    np.savez("altered.npz", **arrays, **{saving.INDEX: json.dumps(index).encode()})
    return "altered.npz"


def change_array(tag, field, function):
    def change(arrays, nodes):
        name = nodes[tag][field]["array"]
        arrays[name] = function(arrays[name])

    return change


def test_a_plugins_own_state_is_saved_and_loads_only_after_the_plugin():
    write("own.py", PLUGIN.format(tag="own.NearestMean"))
    xs, ys, xt, _ = blobs()
    result = dasuite.run("own.py:Mine", xs, ys, xt, save_model="model.npz")
    assert np.array_equal(dasuite.load_model("model.npz").predict(xt), result.predictions)
    assert json.loads(np.load("model.npz")[saving.INDEX].item())["format"] == 2

    load = "import dasuite; dasuite.load_model('model.npz'); print('loaded')"
    assert "tagged 'own.NearestMean', which is not loaded; load the plug-in" in python(load)
    assert python("import own; " + load) == "loaded\n"


def test_a_file_may_claim_its_tag_again_and_another_file_may_not():
    source = PLUGIN.format(tag="twice.NearestMean")
    for comment in ("", "# edited\n"):
        dasuite.run(write("first.py", dedent(source) + comment) + ":Mine", *blobs())
    with pytest.raises(InputError, match=r"belongs to NearestMean in .*first\.py; give .*second"):
        dasuite.run(write("second.py", source) + ":Mine", *blobs())


def test_a_built_in_tag_cannot_be_claimed_even_before_its_module_is_imported():
    write("own.py", PLUGIN.format(tag="Trees"))
    assert "the tag 'Trees' belongs to Trees in" in python("import own")


def test_loading_imports_only_the_methods_whose_state_the_model_holds():
    loaded = python(
        f"import sys, dasuite; dasuite.load_model({str(STORED / 'aelm.npz')!r}); "
        "print(*sys.modules)"
    ).split()
    assert "dasuite.models.saving" in loaded
    assert not {"sklearn", "dasuite.methods.matching.jda", "dasuite.methods.learned.pa"} & {*loaded}


def test_a_tag_cannot_name_a_module_to_import():
    write("trap.py", "open('sprung', 'w')")
    index = {"format": 2, "model": {"kind": "trap.Trap", "fields": {}}}
    np.savez("model.npz", **{saving.INDEX: json.dumps(index).encode()})
    assert "not loaded" in python("import dasuite; dasuite.load_model('model.npz')")
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("model", "change"),
    [
        ("logistic", change_array("LinearScores", "weights", lambda w: np.nan * w)),
        ("logistic", change_array("LinearScores", "weights", lambda w: w.astype(str))),
        ("logistic", change_array("LinearScores", "weights", lambda w: w[0])),
        ("logistic", change_array("LinearScores", "intercepts", lambda b: b[:1])),
        ("nn", change_array("NearestRow", "labels", lambda labels: labels[:-1])),
        ("nn", change_array("NearestRow", "labels", lambda labels: labels - 1)),
        ("nn", change_array("NearestRow", "labels", lambda labels: labels + 0.5)),
        ("nn", lambda _, nodes: nodes["NearestRow"].update(classes="three")),
        ("nn", lambda _, nodes: nodes["Embedded"].update(embed=None)),
        ("nn", lambda _, nodes: nodes["Chain"].update(steps=[1])),
        ("svm", change_array("Margins", "starts", lambda starts: starts[:-1])),
        ("artl", lambda _, nodes: nodes["KernelScores"].update(gamma=float("nan"))),
    ],
)
def test_a_model_whose_parts_do_not_fit_together_is_refused(model, change):
    with pytest.raises(InputError, match="is damaged"):
        dasuite.load_model(altered(STORED / f"{model}.npz", change))


def test_a_forest_whose_branches_go_round_in_a_circle_is_refused():
    dasuite.run("forest", *blobs(), trees=2, save_model="model.npz")
    with pytest.raises(InputError, match="must lead to later nodes"):
        dasuite.load_model(altered("model.npz", change_array("Trees", "children", np.zeros_like)))
