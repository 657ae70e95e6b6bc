"""The methods that train a network. Most of these tests need the extra `networks`."""

import csv
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, log_softmax, softmax
from scipy.stats import entropy

import dasuite
from dasuite import InputError
from dasuite.methods.networks import METHODS
from dasuite.methods.networks.cdan import CDAN, multilinear_map
from dasuite.methods.networks.dann import DANN
from dasuite.methods.networks.losses import cross_entropy
from dasuite.methods.networks.mcc import MCC
from dasuite.methods.networks.mlp import MLP
from dasuite.methods.networks.network_method import Batch
from dasuite.methods.networks.shot import SHOT, centroid_labels, information_loss
from dasuite.methods.registry import find_method
from pictures import save_image
from support import (
    blob_task,
    blobs,
    calls,
    install_plugin,
    invoke,
    last,
    make_task,
    outcomes,
    records,
    refusal,
    write,
)

TRAINER = "dasuite.methods.networks.trainer"
DEMO = "--src", "demo-thick", "--tgt", "demo-slanted"
BRIEF = {"epochs": 2, "steps": 10}
LOGITS = 2 * np.random.default_rng(0).normal(size=(8, 3))
FEATURES = np.random.default_rng(1).normal(size=(8, 5))


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="the extra `networks` is not installed")


@pytest.fixture
def new_trainer(torch):
    from dasuite.methods.networks.trainer import Trainer

    return Trainer


@pytest.fixture
def passes(torch, monkeypatch):
    """The inputs of each pass through a network, and PyTorch's number of threads at the time."""
    from dasuite.methods.networks.network import Network

    seen, features = [], Network.features

    def watched(network, inputs):
        seen.append((inputs.numpy(), torch.get_num_threads()))
        return features(network, inputs)

    monkeypatch.setattr(Network, "features", watched)
    return seen


def step_of(features, logits, parts=None, progress=0.0):
    """The first four rows are the source's."""
    source, target = (Batch(None, features[rows], logits[rows]) for rows in np.s_[:4, 4:])
    return dasuite.Step(source, target, None, parts, progress)


def stripes(seed, shape, count=20):
    """Noisy images with a bright band along the top (class 0) or down the left side (class 1)."""
    images, labels = np.random.default_rng(seed).random((count, *shape)), np.arange(count) % 2
    images[labels == 0, :2] += 2
    images[labels == 1, :, :2] += 2
    return images.reshape(count, -1) / 5, labels


def image_task(shape=(7, 10, 3)):
    return replace(make_task(*stripes(0, shape), stripes(1, shape)[0]), image_shape=shape)


def test_without_pytorch_they_are_listed_and_a_run_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, TRAINER, raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert set(METHODS) <= set(invoke("methods").stdout.split())
    for method in (*([name] for name in METHODS), ["tpn", "--network", "cnn"]):
        assert "pip install '.[networks]'" in refusal("run", *method, *DEMO)
    assert "[networks]" in refusal("sweep", "networks", "--benchmark", "demo")
    monkeypatch.delitem(sys.modules, "torch")
    assert records("run", "tpn", *DEMO, "--epochs", 2)[0]["status"] == "ok"
    assert "torch" not in sys.modules


def test_listing_the_methods_does_not_import_pytorch():
    program = (
        "import sys, dasuite; dasuite.NetworkMethod\n"
        "from dasuite.methods.registry import BUILT_IN, find_method\n"
        "[find_method(name)().needs for name in BUILT_IN]\n"
        "find_method('tpn')().check_device('cpu')\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_tables_say_what_is_source_free_and_what_is_augmented():
    assert (MLP().traits, SHOT().traits) == ((), ("source-free",))
    assert SHOT(network="cnn").traits == ("source-free", "augmented")
    assert find_method("tpn")(network="cnn", augment=False).traits == ("not augmented",)


def test_the_source_loss_is_the_cross_entropy_of_smoothed_labels(torch):
    labels = np.arange(8) % 3
    smoothed = 0.8 * np.eye(3)[labels] + 0.2 / 3
    found = cross_entropy(torch.tensor(LOGITS), torch.tensor(labels), 0.2)
    assert found.item() == pytest.approx(-np.sum(smoothed * log_softmax(LOGITS, axis=1)) / 8)


def literal_domain_loss(method, discriminator, features):
    """The first four rows are the source's."""
    seen, weights = features, np.ones((2, 4))
    if isinstance(method, CDAN):
        g = softmax(LOGITS, axis=1)
        seen = np.array([np.outer(*pair).ravel() for pair in zip(features, g, strict=True)])
        weights = (1 + np.exp(-entropy(g, axis=1))).reshape(2, 4)
    W, b, v, c = (each.detach().numpy().astype(float) for each in discriminator.parameters())
    from_source = expit(np.maximum(seen @ W.T + b, 0) @ v[0] + c)
    source = np.average(-np.log(from_source[:4]), weights=weights[0])
    target = np.average(-np.log(1 - from_source[4:]), weights=weights[1])
    return (source + target) / 2


@pytest.mark.parametrize("cls", [DANN, CDAN])
def test_the_discriminator_descends_the_domain_loss_and_the_network_climbs_it(
    torch, new_trainer, cls
):
    method = cls(hidden=5, batch=4, weight=0.7)
    trainer = new_trainer(method, blob_task(), 5, 3)
    features, logits = (trainer.tensor(each).requires_grad_() for each in (FEATURES, LOGITS))
    parts = method.parts(blob_task(), trainer.network)
    loss = method.loss(step_of(features, logits, parts, progress=0.2))
    loss.backward()
    (discriminator,) = parts.values()

    def literal(features):
        return literal_domain_loss(method, discriminator, features)

    before = literal(FEATURES)
    assert loss.item() == pytest.approx(before, rel=1e-5) and logits.grad is None
    slopes = [
        (literal(FEATURES + each) - before) / 1e-6 for each in 1e-6 * np.eye(40).reshape(40, 8, 5)
    ]
    w = 0.7 * (2 / (1 + np.exp(-2)) - 1)
    np.testing.assert_allclose(features.grad.ravel(), -w * np.array(slopes), atol=1e-6)
    with torch.no_grad():
        for weights in discriminator.parameters():
            weights -= 0.01 * weights.grad
    assert literal(FEATURES) < before


def test_the_random_multilinear_map_keeps_the_outer_products_inner_products(new_trainer):
    trainer, rng = new_trainer(CDAN(), blob_task(), 100, 50), np.random.default_rng(0)
    f, g = rng.random((6, 100)), softmax(rng.normal(size=(6, 50)), axis=1)
    trainer.parts.update(CDAN(hidden=100).parts(blob_task(classes=50), trainer.network))
    mapped = multilinear_map(trainer.tensor(f), trainer.tensor(g), trainer.parts.float()).numpy()
    assert mapped.shape == (6, 1024)
    np.testing.assert_allclose(mapped @ mapped.T, (f @ f.T) * (g @ g.T), rtol=0.35)


def domain_gap(model, task):
    """The distance between the domains' mean features, relative to the features' spread."""
    source, target = model.embed(task.source), model.embed(task.target)
    return np.linalg.norm(source.mean(0) - target.mean(0)) / np.linalg.norm(source.std(0))


@pytest.mark.parametrize("cls", [DANN, CDAN])
def test_an_adversary_brings_the_domains_together(torch, cls):
    task = blob_task(noise=0.5)
    task = replace(task, target=task.target + 2 * np.eye(12)[0])
    gaps = [domain_gap(last(cls(weight=w, hidden=32, epochs=4), task), task) for w in (0, 2)]
    assert gaps[1] < gaps[0] / 2


def test_class_confusion_follows_its_equations_on_the_targets_rows(torch):
    Y = softmax(LOGITS[4:] / 2.5, axis=1)
    weights = 1 + np.exp(-entropy(Y, axis=1))
    W = np.diag(4 * weights / weights.sum())
    C = np.array([[Y[:, j] @ W @ Y[:, k] for k in range(3)] for j in range(3)])
    C /= C.sum(axis=1, keepdims=True)
    found = MCC(batch=4, weight=3).loss(step_of(FEATURES, torch.tensor(LOGITS)))
    assert found.item() == pytest.approx(3 * (C.sum() - np.trace(C)) / 3)


def test_class_confusion_is_least_when_no_row_hesitates(torch):
    confusion = MCC().class_confusion
    assert confusion(100 * torch.eye(3)).item() == pytest.approx(0, abs=1e-6)
    assert confusion(torch.zeros(5, 3)).item() == pytest.approx(2 / 3)
    assert torch.isfinite(confusion(1e4 * torch.eye(3)[:2]))


def test_the_information_loss_is_least_for_certain_and_diverse_predictions(torch):
    p = softmax(LOGITS, axis=1)
    expected = entropy(p, axis=1).mean() - entropy(p.mean(axis=0))
    assert information_loss(torch.tensor(LOGITS)).item() == pytest.approx(expected)
    certain = 100 * torch.eye(3)
    assert information_loss(certain).item() == pytest.approx(-np.log(3))
    for useless in (certain[[0, 0, 0]], torch.zeros(3, 3)):
        assert information_loss(useless).item() == pytest.approx(0, abs=1e-6)


def test_pseudo_labels_follow_the_clusters_and_not_each_rows_own_prediction():
    features = np.repeat([[1.0, 0.1], [-1, 0.1]], 4, axis=0) * np.arange(1, 9)[:, None]
    first_class = np.array([0.9, 0.9, 0.9, 0.4, 0.6, 0.1, 0.1, 0.1])
    probabilities = np.c_[first_class, 1 - first_class, np.zeros(8)]
    assert centroid_labels(features, probabilities).tolist() == [0] * 4 + [1] * 4


@pytest.mark.parametrize(("cls", "loss"), [(MCC, MCC().class_confusion), (SHOT, information_loss)])
def test_training_lowers_the_methods_own_loss_on_the_target(torch, cls, loss):
    task = blob_task(noise=2)
    models = (last(each(hidden=32, epochs=3), task) for each in (MLP, cls))
    plain, adapted = (loss(torch.tensor(each.predict.scores(task.target))) for each in models)
    assert adapted < plain - 0.05


def test_shot_adapts_the_sources_model_with_no_source_row_and_a_frozen_head(passes):
    task = blob_task()
    baseline = last(MLP(**BRIEF), task).predict
    rescale = baseline.embed.steps[0]

    def are_from(rows):
        seen = np.vstack([inputs for inputs, _ in passes])
        return np.isclose(seen[:, None], rescale(rows), atol=1e-4).all(axis=2).any(axis=1)

    passes.clear()
    models = SHOT(**BRIEF).fit(task)
    _, from_source = next(models), next(models).predict
    assert np.array_equal(from_source.scores(task.target), baseline.scores(task.target))
    assert are_from(task.source).any()
    passes.clear()
    task.source[:], task.source_labels[:] = np.nan, -1
    _, adapted = (model.predict for model in models)
    assert are_from(task.target).all()
    assert np.array_equal(adapted.classify.weights, from_source.classify.weights)
    assert not np.allclose(adapted.embed(task.target), from_source.embed(task.target))


def test_mlp_learns_nothing_from_the_target(torch):
    task = blob_task()
    models = [last(MLP(**BRIEF), replace(task, target=x)) for x in (task.target, task.target[:0])]
    assert np.array_equal(*(model.predict.scores(task.target) for model in models))


@pytest.mark.parametrize("shape", [None, (7, 10, 3), (8, 8, 1), (1, 5, 2)], ids=str)
def test_the_fitted_arrays_compute_what_pytorch_does(new_trainer, shape):
    task = image_task(shape) if shape else blob_task()
    method = MLP(network="cnn" if shape else "dense", **BRIEF)
    trainer = new_trainer(method, task, 16, task.classes)
    *_, model = method.train(trainer, task)
    expected = trainer.evaluate(trainer.inputs(task.target))
    np.testing.assert_allclose(model.embed(task.target), expected, atol=1e-4)
    logits = trainer.network.head(trainer.tensor(expected)).detach()
    np.testing.assert_allclose(model.predict.scores(task.target), logits, atol=1e-4)


def test_the_steps_are_those_of_pytorchs_adam_though_a_layer_misses_some(torch):
    from dasuite.methods.networks.trainer import adam_for

    ours = torch.nn.ModuleList(torch.nn.Linear(5, 2) for _ in range(2))
    theirs, rows = deepcopy(ours), torch.tensor(FEATURES, dtype=torch.float32)
    step, optimiser = adam_for(ours), torch.optim.Adam(theirs.parameters(), 0.1, (0.5, 0.999))
    for layers in (2, 1, 0, 2, 2):
        for layer in (*ours[:layers], *theirs[:layers]):
            layer(rows).square().mean().backward()
        step(0.1)
        optimiser.step()
        optimiser.zero_grad()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_a_layer_may_learn_its_width_in_the_first_step(torch):
    from dasuite.methods.networks.trainer import adam_for

    step = adam_for(layer := torch.nn.LazyLinear(2))
    layer(torch.ones(3, 5)).sum().backward()
    before = layer.weight.detach().clone()
    step(0.1)
    torch.testing.assert_close(layer.weight.detach(), before - 0.1)


def test_training_does_not_import_pytorchs_compiler(torch):
    program = (
        "import sys, dasuite\n"
        "dasuite.run('dann', 'demo-thick', None, 'demo-noisy', epochs=1, steps=2)\n"
        "assert 'torch._dynamo' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_loss_in_numpy_passes_its_value_and_gradient_to_pytorch(new_trainer):
    trainer = new_trainer(MLP(), blob_task(), 5, 3)
    x = trainer.tensor(FEATURES).requires_grad_()
    loss = trainer.numpy_loss(lambda z: (np.sum(z**2), 2 * z), 3 * x)
    loss.backward()
    assert loss.item() == pytest.approx(np.sum(9 * FEATURES**2))
    np.testing.assert_allclose(x.grad, 18 * FEATURES, rtol=1e-5)


@pytest.mark.parametrize("name", [*METHODS, "tpn"])
def test_each_cnn_learns_and_repeats_with_its_seed(torch, name):
    method, task = find_method(name)(network="cnn", **BRIEF), image_task()
    global_state = torch.get_rng_state()
    model = last(method, task)
    assert model.labels.tolist() == model.predict(task.target).tolist() == [0, 1] * 10
    assert torch.equal(torch.get_rng_state(), global_state)
    torch.rand(1)
    assert last(method, task).objective == model.objective
    assert last(method, replace(task, seed=1)).objective != model.objective
    assert last(replace(method, augment=False), task).objective != model.objective


def test_tpn_with_a_cnn_draws_each_class_together_across_the_domains(torch):
    task = image_task()
    task = replace(task, target=task.target + 0.2 * stripes(0, (7, 10, 3), 2)[0][:, ::-1].mean(0))

    def gap(weight):
        method = find_method("tpn")(network="cnn", alpha=weight, beta=weight, epochs=4)
        Z = last(method, task).arrays()
        return np.linalg.norm((Z["Zs"] - Z["Zt"]).reshape(10, 2, -1).mean(axis=0))

    assert gap(1) < gap(0) / 2


def test_the_pixels_units_do_not_matter(torch):
    method, task = MLP(network="cnn", **BRIEF), image_task()
    as_bytes = replace(task, source=255 * task.source + 3, target=255 * task.target + 3)
    assert last(method, as_bytes).objective == pytest.approx(last(method, task).objective, rel=1e-3)


def test_a_folder_of_images_is_resized_and_its_model_predicts_without_pytorch(torch, monkeypatch):
    for seed, domain in enumerate(("lab", "field")):
        for number, (row, label) in enumerate(zip(*stripes(seed, (8, 8, 3)), strict=True)):
            pixels = (255 * row).astype(np.uint8).reshape(8, 8, 3)
            save_image(f"{domain}/{('top', 'left')[label]}/{number}.png", pixels)
    options = "--network cnn --image-shape 12x10x3 --epochs 2 --save-model model.npz"
    (record,) = records("run", "tpn", "--src", "lab/", "--tgt", "field/", *options.split())
    assert record["accuracy"] == 100 and record["backbone"]["name"] == "pixels-12x10x3"
    monkeypatch.delitem(sys.modules, TRAINER)
    monkeypatch.setitem(sys.modules, "torch", None)
    found = list(csv.DictReader(invoke("predict", "model.npz", "field/").stdout.splitlines()))
    assert [row["prediction"] for row in found] == ["left"] * 10 + ["top"] * 10


def test_a_sweep_gives_the_same_results_in_workers_after_pytorch_has_run_here(torch):
    methods = "[dann: {epochs: 1}, shot: {epochs: 1}, tpn: {network: cnn, epochs: 1}]"
    write("c.yaml", f"benchmark: demo\ntasks: [T->S, B->N]\nmethods: {methods}")
    alone, in_workers = (records("sweep", "c.yaml", "--jobs", jobs) for jobs in (1, 2))
    assert outcomes(alone) == outcomes(in_workers) and len(alone) == 6


def test_training_takes_one_thread_whatever_the_caller_allows(torch, passes, monkeypatch):
    monkeypatch.setattr(f"{TRAINER}.THREADS_OUTSIDE_RUNS", 2)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    last(SHOT(**BRIEF), blob_task())
    after = torch.get_num_threads()
    torch.set_num_threads(1)
    assert ({threads for _, threads in passes}, after) == ({1}, 2)


@pytest.mark.parametrize("channels", [1, 3])
def test_in_the_layout_for_apples_gpus_batch_normalisation_never_has_channels_last(
    torch, new_trainer, monkeypatch, channels
):
    from dasuite.methods.networks import network, trainer

    method, task = MLP(network="cnn", augment=False, **BRIEF), image_task((7, 10, channels))
    expected, layout = last(method, task).objective, network.memory_layout(torch.device("mps"))
    for module in (network, trainer):
        monkeypatch.setattr(module, "memory_layout", lambda device: layout)
    in_training, seen = new_trainer(method, task, method.hidden, 2, method.dropout), []

    def watch(layer, inputs, output):
        seen.append(inputs[0].is_contiguous())
        if output.requires_grad:
            output.register_hook(lambda gradient: seen.append(gradient.is_contiguous()))

    for _, _, normalisation, _ in in_training.network.convolutions:
        normalisation.register_forward_hook(watch)
    *_, model = method.train(in_training, task)
    assert set(seen) == {True} and model.objective == pytest.approx(expected, rel=0.01)


def test_a_bad_device_is_refused_before_any_run(torch):
    install_plugin()
    write("c.yaml", "benchmark: demo\ntasks: [T->S]\nmethods: [mine.py:Mine, dann]")
    assert "device 'abacus'" in refusal("sweep", "c.yaml", "--device", "abacus", "--jobs", 1)
    assert calls() == []
    assert "device 'abacus'" in refusal("run", "dann", *DEMO, "--device", "abacus")


def test_bad_settings_and_rows_get_a_remedy(torch):
    for name, network in [("mcc", "dense"), ("tpn", "cnn")]:
        with pytest.raises(InputError, match="lower the rate"):
            last(find_method(name)(network=network, rate=1e30, **BRIEF), image_task())
    with pytest.raises(InputError, match=r"image.shape"):
        dasuite.run("mlp", *blobs(), network="cnn")
    with pytest.raises(InputError, match="all alike"):
        last(MLP(), make_task(np.ones((4, 3)), np.arange(4) % 2, np.ones((4, 3))))
