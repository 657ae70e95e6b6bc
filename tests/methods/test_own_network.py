"""Users' own networks, including those of the manual. These need the extra `networks`."""

import csv
import re
from dataclasses import replace

import numpy as np
import pytest

import dasuite
from dasuite.methods.registry import find_method
from support import ROOT, blob_task, blobs, invoke, last, records, write

torch = pytest.importorskip("torch", reason="the extra `networks` is not installed")

DEMO = "--src", "demo-thick", "--tgt", "demo-slanted"
BRIEF = {"epochs": 2, "steps": 10, "hidden": 16}
BRIEFLY = [word for name, value in BRIEF.items() for word in (f"--{name}", value)]


@pytest.fixture
def manual():
    page = (ROOT / "docs/networks.md").read_text(encoding="utf-8")
    for name, code in re.findall(r"^```python\n# (\w+\.py)\n(.*?)^```", page, re.M | re.S):
        write(name, code)


def with_loss(loss, **members):
    members["loss"] = lambda self, step: loss(step)
    return type("Own", (dasuite.NetworkMethod,), members)


def scores(method, task):
    return last(method, task).predict.scores(task.target)


def test_a_step_holds_each_domains_rows_and_the_sources_labels():
    task, steps = blob_task(), []
    model = last(with_loss(lambda step: steps.append(step) or 0)(batch=8, **BRIEF), task)
    rescale = model.embed.steps[0]
    assert [step.progress for step in steps] == [number / 20 for number in range(20)]
    for step in steps:
        rows, squares = dasuite.k_nearest(step.source.inputs, rescale(task.source), 1)
        assert (
            squares.max() < 1e-9 and step.source.labels.tolist() == task.labels[rows[:, 0]].tolist()
        )
        assert dasuite.k_nearest(step.target.inputs, rescale(task.target), 1)[1].max() < 1e-9
        assert step.target.features.shape == (8, 16) and not hasattr(step.target, "labels")


def test_calling_the_network_gives_its_logits_and_changes_nothing():
    def loss(step):
        network, wild = step.network, 100 + step.target.inputs
        assert torch.equal(network(wild), network.head(network.features(wild)))
        assert torch.allclose(network.head(step.target.features), step.target.logits, atol=1e-5)
        return 0 * network(wild).sum()

    called, idle = (with_loss(each)(**BRIEF) for each in (loss, lambda step: 0))
    assert np.array_equal(scores(called, blob_task()), scores(idle, blob_task()))


def test_a_network_that_is_left_in_training_mode_is_scored_without_dropout():
    task = blob_task(noise=3)
    model = last(with_loss(lambda step: step.network.train() and 0)(**BRIEF), task)
    assert np.array_equal(model.labels, model.predict(task.target))


def test_parts_are_trained_and_start_from_the_runs_seed():
    made = []

    def parts(self, task, network):
        made.append(torch.nn.Linear(self.hidden, 1))
        return {"probe": made[-1]}

    def loss(step):
        return (step.parts["probe"](step.target.features) - 5).square().mean()

    method = with_loss(loss, parts=parts)
    for seed in (0, 0, 1):
        dasuite.run(method, *blobs(), seed=seed, rate=0.1, **BRIEF)
    first, again, other = (probe.bias.item() for probe in made)
    assert first == again != other and first > 1  # It starts within 0.25 of 0.


def test_a_loss_that_needs_no_target_runs_blind():
    def loss(step):
        assert len(step.target.inputs) == 0
        return step.source.features.mean()

    method = with_loss(loss, needs=dasuite.Needs(target="optional"))
    assert dasuite.run(method, *blobs(), blind=True, epochs=1).accuracy > 60


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("def loss(self, step): pass", "one number"),
        ("def loss(self, step): return step.target.logits.sum(dim=1)", "one number"),
        ("def loss(self, step): return step.target.logits.sum().item()", "no gradient"),
        ("def loss(self, step): return step.target.logits.sum().detach()", "no gradient"),
        ("def loss(self, step): return step.target.logits[:0].mean()", "not finite"),
        ("def los(self, step): return 0", "has no loss(self, step)"),
    ],
)
def test_a_loss_that_would_train_nothing_is_an_error(body, said):
    write("own.py", f"import dasuite\nclass Own(dasuite.NetworkMethod):\n    {body}\n")
    with pytest.raises(ValueError, match=re.escape(said)):
        dasuite.run("own.py:Own", *blobs(), **BRIEF)


def test_deep_coral_brings_the_covariances_together(manual):
    task = blob_task()
    task = replace(task, target=task.target * np.linspace(0.3, 2, 12))

    def gap(weight):
        method = find_method("deep.py:DeepCoral")(weight=weight, hidden=16, dropout=0, epochs=3)
        embed = last(method, task).embed
        source, target = np.cov(embed(task.source).T), np.cov(embed(task.target).T)
        return np.linalg.norm(source - target) / np.linalg.norm(source + target)

    assert gap(100) < 0.7 * gap(0)


def test_the_consistency_loss_helps_on_a_noisy_target(manual):
    def accuracy(threshold):
        domains = "demo-blurred", None, "demo-noisy"
        return dasuite.run("deep.py:Consistency", *domains, threshold=threshold, epochs=5).accuracy

    assert accuracy(0.8) > accuracy(1) + 2  # No confidence is above 1.


@pytest.mark.parametrize(
    ("method", "network"),
    [("deep.py:DeepCoral", "dense"), ("deep.py:Consistency", "cnn"), ("rebuild.py:Rebuild", "cnn")],
)
def test_every_interface_and_the_saved_model_give_one_answer(manual, method, network):
    settings = BRIEF | {"network": network}
    result = dasuite.run(method, "demo-thick", None, "demo-slanted", **settings)
    (typed,) = records(
        "run", method, *DEMO, *BRIEFLY, "--network", network, "--save-model", "m.npz"
    )
    write("c.yaml", f"benchmark: demo\ntasks: [T->S]\nmethods: [{{'{method}': {settings}}}]")
    (configured,) = records("sweep", "c.yaml", "--jobs", 1)
    assert typed["objectives"] == configured["objectives"] and not typed["tuned"]
    assert typed["accuracy"] == result.accuracy
    printed = invoke("predict", "m.npz", "demo-slanted", "--probabilities").stdout
    _, *lines = csv.reader(printed.splitlines())
    found = np.array([line[-10:] for line in lines], float)
    np.testing.assert_allclose(found, result.probabilities, atol=1e-3)


def test_a_grid_in_an_open_set_runs_in_workers(manual):
    config = {
        "domains": ["demo-thick", "demo-slanted"],
        "open_set": True,
        "source_classes": [0, 1, 2, 3, 4],
        "select": "oracle",
        "methods": [{"deep.py:Consistency": {"epochs": 1, "noise": [0.1, 1.0]}}],
    }
    found = records("sweep", write("c.yaml", repr(config)), "--jobs", 2)
    assert sorted(each["selected"] for each in found) == [False, False, True, True]
    assert all(each["hos"] > 30 for each in found)
