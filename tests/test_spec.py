"""Every interface gets its options from one declaration."""

import inspect
import re

import numpy as np
import pytest

import dasuite
from dasuite import InputError, Method, Model, Needs, spec
from dasuite.api import RUN_KEYS
from dasuite.experiment.config.loading import TOP_KEYS, load_config
from support import TWO_FILES, blobs, invoke, records, write


def listed_options(*command):
    """Each option in a command's help, with the heading that it stands under."""
    found, heading = {}, None
    for line in invoke(*command, "--help").stdout.splitlines():
        if re.fullmatch(r"\S.*:", line):
            heading = line.removesuffix(":")
        elif option := re.match(r"  --([\w-]+)", line):
            found[option[1].replace("-", "_")] = heading
    return found


@pytest.mark.parametrize("group", spec.SWEEP_GROUPS, ids=lambda group: group.__name__)
def test_each_option_is_on_the_command_line_in_yaml_and_in_python(group):
    in_run, in_sweep = listed_options("run", "jda"), listed_options("sweep")
    for key in spec.keys_of(group):
        assert in_sweep[key] == group.heading and key in TOP_KEYS
        if group in spec.RUN_GROUPS:
            assert in_run[key] in (group.heading, "Most used")
            assert key in {*RUN_KEYS, *spec.Protocol.names(), "src", "tgt"}


def test_the_help_of_run_begins_with_an_example_and_the_options_of_a_first_use():
    assert "dasuite run jda --src caltech --tgt amazon\n" in invoke("run", "--help").stdout
    first = list(listed_options("run", "jda"))[:7]
    assert {"src", "tgt", "src_labels", "predictions", "save_model"} <= set(first)


def test_a_methods_parameters_have_their_own_heading():
    assert listed_options("run", "jda")["lambda"] == "Parameters of jda"


@pytest.mark.parametrize(
    "function", [dasuite.load, dasuite.run, dasuite.suggest, dasuite.sweep, dasuite.Estimator.fit]
)
def test_public_functions_document_each_parameter(function):
    for name in inspect.signature(function).parameters.keys() - {"self"}:
        assert re.search(rf"^ +\**{name}: \w", function.__doc__, re.M)


def test_paths_in_a_config_are_relative_to_it_and_typed_ones_are_not(tmp_path):
    config = write("sub/c.yaml", "methods: [nn]\nout: kept\npredictions: p.csv\njobs: 3")
    loaded = load_config(config, predictions="q.csv")
    assert loaded.execution == spec.Execution(
        jobs=3, out=(tmp_path / "sub/kept").relative_to(tmp_path)
    )
    assert str(loaded.outputs.predictions) == "q.csv"


def test_a_list_of_columns_may_be_repeated_and_python_may_name_one_with_a_comma():
    assert spec.FileOptions.of({"drop": "a, b"}).drop == ("a", "b")
    assert spec.FileOptions.of({"drop": ["a, b", 3]}).drop == ("a, b", "3")
    assert spec.FileOptions.for_side({"src_labels": 3, "tgt_labels": "y"}, "source") == {
        "labels": "3"
    }


GUESSES = """
    import numpy as np
    from dasuite import Method, Model

    class Guesses(Method):
        wrong: int = 0

        def fit(self, task):
            # The target has 10 rows of class 0 and then 2 of class 1.
            labels = np.repeat([0, 1], [7, 5] if self.wrong else [12, 0])
            yield Model(labels, None)
"""


@pytest.mark.parametrize(("metric", "chosen"), [("accuracy", 0), ("balanced-accuracy", 1)])
def test_oracle_chooses_by_the_metric(metric, chosen):
    rng = np.random.default_rng(0)
    for name in "st":
        np.savez(f"{name}.npz", X=rng.normal(size=(12, 3)), y=np.repeat([0, 1], [10, 2]))
    write("guesses.py", GUESSES)
    methods = "methods: [guesses.py:Guesses: {wrong: [0, 1]}]"
    config = write("c.yaml", TWO_FILES.replace(".mat", ".npz") + "tasks: [s->t]\n" + methods)
    found = records("sweep", config, "--select", "oracle", "--metric", metric, "--out", "out")
    for each in (found, records("report", "out", "--metric", metric)):
        assert [record["params"]["wrong"] for record in each if record["selected"]] == [chosen]


class Pixels(Method):
    needs = Needs(pixels=True)

    def fit(self, task):
        finding = f"{task.image_shape} on {task.device}, up to {task.source.max():.0f}"
        yield Model(np.zeros(len(task.target), int), None, finding=finding)


def test_a_method_that_takes_pixels_gets_them_raw_with_their_shape():
    record = dasuite.run(Pixels, "demo-thick", None, "demo-noisy").records[0]
    assert record.finding == "(8, 8, 1) on cpu, up to 16"
    found = [
        dasuite.run(Pixels, *blobs(), image_shape=s, device="mps").records[0]
        for s in ("4x3", (2, 2, 3))
    ]
    assert [each.finding[:16] for each in found] == ["(4, 3, 1) on mps", "(2, 2, 3) on mps"]
    assert found[0].key != found[1].key


@pytest.mark.parametrize("shape", [None, "5x5", "3x2x2", "12"])
def test_pixels_of_no_shape_or_of_the_wrong_one_are_refused(shape):
    with pytest.raises(InputError, match="28x28"):
        dasuite.run(Pixels, *blobs(), image_shape=shape)
