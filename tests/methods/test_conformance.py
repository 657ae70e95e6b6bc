"""What a plug-in that breaks the contract is told."""

import pytest

import dasuite
from support import blobs, invoke, records, write

PLUGIN = """
import numpy as np
from dasuite import Method, Model

class Mine(Method):
    def fit(self, task):
        labels = np.zeros(len(task.target), int)
        model = Model(labels, lambda rows: np.zeros(len(rows) + 1, int))
        {}
"""
FAULTS = {
    "return model": "fit returned a Model; write `yield` in place of `return`",
    "yield model; return model": "fit returned a Model; write `yield` in place of `return`",
    "pass": "fit returned None and yielded no model",
    "return labels": "fit returned an array of shape (36,) and yielded no model",
    "return model, labels": "fit returned a tuple of 2 items and yielded no model",
    "yield from ()": "fit yielded no model",
    "yield labels": "fit yielded an array of shape (36,) and not a Model",
    "yield Model(labels + 3, len)": "the model gave the label 3, which is out of range",
    "yield Model(labels - 1, len)": "the model gave the label -1, which is out of range",
    "yield Model(labels + 0.5, len)": "the model gave the label 0.5, which is not a whole number",
    "yield Model(labels * np.nan, len)": "the model gave the label nan, which is not a whole",
    "yield Model(['0'] * 36, len)": "the model gave the label '0', which is not a whole number",
    "yield Model(labels[1:], len)": "the model gave 35 labels for 36 rows",
    "yield Model(labels[:, None], len)": "the model gave an array of shape (36, 1) for 36 rows",
    "yield Model(None, len)": "the model gave None for 36 rows",
}


def plugin(ending):
    return write("mine.py", PLUGIN.format(ending)) + ":Mine"


@pytest.mark.parametrize(("ending", "told"), FAULTS.items())
def test_a_fault_is_told_in_the_same_sentence_everywhere(pair, ending, told):
    with pytest.raises(ValueError) as caught:
        dasuite.run(plugin(ending), *blobs())
    sentence = str(caught.value)
    assert sentence.startswith(told)
    ran = invoke("run", "mine.py:Mine", *pair, status=1)
    assert ran.stderr == f"error: Mine failed: {sentence}\n"
    (record,) = records("sweep", "all12", "--method", "mine.py:Mine", *pair, status=1)
    assert record["error"] == sentence


@pytest.mark.parametrize("ending", ["return [model]", "yield Model([0.0] * 36, len)"])
def test_a_list_of_models_and_whole_floats_are_accepted(ending):
    assert dasuite.run(plugin(ending), *blobs()).accuracy == pytest.approx(100 / 3)


def test_predict_is_checked_where_it_gives_the_labels(pair):
    write("mine.py", PLUGIN.format("yield model") + "    size: int = 1\n")
    config = write("c.yaml", "methods: [{mine.py:Mine: {size: [1, 2]}}]\nselect: source-cv")
    errors = {each["error"] for each in records("sweep", config, *pair, status=1)}
    assert errors == {"the model gave 16 labels for 15 rows; give one label for each row"}


def test_arrays_that_are_not_a_function_are_named_when_they_are_wanted(pair):
    method = plugin("yield Model(labels, len, arrays={})")
    assert (
        "arrays must be a function" in invoke("run", method, *pair, "--save=x.npz", status=1).stderr
    )
