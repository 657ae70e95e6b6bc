"""From a run to a saved model, and from that to labels for new rows."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dasuite
from dasuite import predictor
from dasuite.methods.registry import BUILT_IN
from support import blobs, install_plugin, invoke, needs_networks, quick_method, refusal, write

XS, YS, XT, YT = blobs(noise=0.5)
NAMES = np.array(["worn", "=fine", "Cracked"])
HEADINGS = [f"sensor {letter}" for letter in "abcdefghijkl"]


def table(path, rows, labels=None, order=slice(None)):
    columns = {"id": [f"{path[0]}-{7 * i:03}" for i in range(len(rows))]}
    columns |= dict(zip(HEADINGS, rows.T.tolist(), strict=True))
    columns |= {} if labels is None else {"label": NAMES[labels]}
    lines = [list(columns), *zip(*columns.values(), strict=True)]
    with Path(path).open("w", newline="") as stream:
        csv.writer(stream).writerows(line[order] for line in lines)
    return path


def parsed(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def model():
    task = "--src", table("lab.csv", XS, YS), "--tgt", table("field.csv", XT)
    files = "--save-model", "m.npz", "--predictions", "p.csv", "--probabilities"
    invoke("run", "jda", *task, "--dim", 3, *files)
    return "m.npz"


def test_predict_writes_what_run_wrote(model):
    written = Path("p.csv").read_text()
    assert written.startswith("trial,row,prediction,id,p_worn,p_=fine,p_Cracked\n0,0,worn,f-000,")
    again = parsed(invoke("predict", model, "field.csv", "--probabilities").stdout)
    for ours, theirs in zip(again, parsed(written), strict=True):
        assert list(ours.items())[:4] == list(theirs.items())[:4]
        assert float(ours["p_worn"]) == pytest.approx(float(theirs["p_worn"]), abs=1e-9)
    assert {line["prediction"] for line in again} == {"worn", "'=fine", "Cracked"}


def test_columns_are_matched_by_heading_and_rows_stand_alone(model, monkeypatch):
    expected = [line["prediction"] for line in parsed(Path("p.csv").read_text())]
    monkeypatch.setattr(predictor, "BLOCK_ROWS", 5)
    for rows in (slice(20, 21), slice(12), slice(None, None, -1)):
        file = table("new.csv", XT[rows], YT[rows], order=slice(None, None, -1))
        invoke("predict", model, file, "--predictions", "q.csv")
        found = parsed(Path("q.csv").read_text())
        assert [line["prediction"] for line in found] == expected[rows]
        assert [(line["row"], line["id"]) for line in found] == [
            (str(i), f"n-{7 * i:03}") for i in range(len(found))
        ]


def test_a_fault_in_the_new_file_leaves_no_part_of_an_answer(model):
    text = Path("field.csv").read_text()
    write("renamed.csv", text.replace("sensor c", "sensor z"))
    assert "sensor c" in refusal("predict", model, "renamed.csv")
    write("late.csv", text + "f-999" + ",oops" * 12 + "\n")
    assert "oops" in refusal("predict", model, "late.csv")
    assert "overwritten" in refusal("predict", model, "field.csv", "--predictions", "field.csv")


def test_files_that_are_not_models(model):
    Path("cut.npz").write_bytes(Path(model).read_bytes()[:900])
    np.savez("features.npz", X=XS)
    index = json.loads(np.load(model)["dasuite_model"].item())
    np.savez("newer.npz", dasuite_model=json.dumps(index | {"format": 99}).encode())
    for file, cause in [
        ("absent.npz", "not a file"),
        ("cut.npz", "damaged"),
        ("features.npz", "not a saved model"),
        ("newer.npz", "upgrade dasuite"),
    ]:
        assert cause in refusal("predict", file, "field.csv")


def test_every_method_predicts_the_same_in_another_process():
    new, expected = blobs(rows=(1, 20), noise=2)[2], {}
    np.save("new.npy", new)
    for name in (name for name in BUILT_IN if not needs_networks(name)):
        result = dasuite.run(quick_method(name), *blobs(noise=2), save_model=f"{name}.npz")
        expected[name] = result.predict(new).tolist(), result.predict_proba(new)
    script = (
        "import dasuite, json, sys\n"
        "models = {name: dasuite.load_model(name + '.npz') for name in sys.argv[1:]}\n"
        "print(json.dumps({name: [m.predict('new.npy').tolist(),"
        " m.predict_proba('new.npy').tolist()] for name, m in models.items()}))"
    )
    found = json.loads(subprocess.check_output([sys.executable, "-c", script, *expected]))
    for name, (labels, probabilities) in expected.items():
        assert found[name][0] == labels
        np.testing.assert_allclose(found[name][1], probabilities, atol=1e-12)


@pytest.mark.parametrize("steps", [None, "sum,zscore", "l2"])
def test_raw_rows_go_through_the_fitted_preprocessing(steps):
    result = dasuite.run("jda", XS, YS, XT * 3, dim=3, preprocess=steps)
    assert np.array_equal(result.predict(XT * 3), result.predictions)
    assert len(set(result.predictions)) == 3


@pytest.mark.parametrize("method", ["nn", "svm", "jda", "coral", "meda", "loop"])
def test_a_model_does_as_well_on_rows_that_it_was_not_fitted_on(method):
    """Sensors of unlike scales on mostly healthy machines, with a little drift."""
    rng = np.random.default_rng(0)
    labels = rng.choice(4, size=900, p=[0.85, 0.05, 0.05, 0.05])
    rows = (20 + 5 * np.eye(4, 6)[labels] + rng.normal(size=(900, 6))) * [1, 1e3, 1e-2, 1, 50, 1]
    (xs, xt, new), (ys, yt, truth) = np.split(rows, 3), np.split(labels, 3)
    result = dasuite.run(method, xs, ys, 1.01 * xt, yt)
    assert 100 * np.mean(result.predict(1.01 * new) == truth) > result.accuracy - 4


def test_a_plugin_of_functions_is_refused_before_it_runs(pair):
    message = refusal("run", install_plugin() + ":Mine", *pair, "--save-model", "m.npz")
    assert "LinearScores" in message and "savable = True" in message
    assert not list(Path("calls").iterdir())


PLUGIN = """
import numpy as np
from dasuite import LinearScores, Method, Model

class Mine(Method):
    savable = True
    metric: str = "plain"

    def fit(self, task):
        weights = np.linalg.pinv(task.labelled) @ np.eye(task.classes)[task.labels]
        scores = LinearScores(weights, np.zeros(task.classes))
        yield Model(scores(task.target), scores if self.metric == "plain" else scores.__call__)
"""


OWN_STATE = """
import numpy as np
from dasuite import LinearScores, Method, Model

class Scores(LinearScores, tag="PredictTestScores"):
    pass

class Mine(Method):
    savable = True

    def fit(self, task):
        weights = np.linalg.pinv(task.labelled) @ np.eye(task.classes)[task.labels]
        scores = Scores(weights, np.zeros(task.classes))
        yield Model(scores(task.target), scores)
"""


def test_a_plugins_own_state_loads_once_its_file_is_named(pair):
    method = write("own.py", OWN_STATE) + ":Mine"
    invoke("run", method, *pair, "--save-model", "m.npz", "--predictions", "p.csv")
    command = [sys.executable, "-m", "dasuite", "predict", "m.npz", "t.mat"]
    assert "--plugin" in subprocess.run(command, capture_output=True, text=True).stderr
    found = subprocess.check_output([*command, "--plugin", "own.py"], text=True)
    assert found == Path("p.csv").read_text()


def test_a_plugin_that_yields_data_is_saved_and_needs_no_file_afterwards(pair):
    method = write("mine.py", PLUGIN) + ":Mine"
    failed = invoke("run", method, *pair, "--metric", "other", "--save-model", "m.npz", status=2)
    assert "cannot be saved" in failed.stderr and "Result" in failed.stdout
    invoke("run", method, *pair, "--save-model", "m.npz", "--predictions", "p.csv")
    Path("mine.py").unlink()
    assert invoke("predict", "m.npz", "t.mat").stdout == Path("p.csv").read_text()
