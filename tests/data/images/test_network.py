"""The real networks. These need the extra `images`."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dasuite.data.benchmarks import find_benchmark
from dasuite.data.images import benchmark_folder, choose_backbone, load_folder
from dasuite.errors import InputError
from pictures import save_images

timm = pytest.importorskip("timm", reason="the extra `images` is not installed")
torch = pytest.importorskip("torch")
network = pytest.importorskip("dasuite.data.images.network")
transforms = pytest.importorskip("torchvision.transforms")

REAL_IMAGES = os.environ.get("DASUITE_TEST_IMAGES")


def save_weights(name, path="weights.pth", **options):
    """A small network with every weight and statistic random, so that each of them matters."""
    torch.manual_seed(0)
    model = timm.create_model(name, **options).eval()
    for key, value in model.state_dict().items():
        if value.is_floating_point() and value.ndim == 1:
            value += (0.5 if key.endswith("running_var") else 0.1) * torch.rand_like(value)
    torch.save(model.state_dict(), path)
    model.reset_classifier(0)
    return model


def plain_features(model, paths, resize, crop):
    config = model.pretrained_cfg
    transform = transforms.Compose(
        [
            transforms.Resize([resize] * 2, transforms.InterpolationMode(config["interpolation"])),
            transforms.CenterCrop(crop),
            transforms.ToTensor(),
            transforms.Normalize(config["mean"], config["std"]),
        ]
    )
    with torch.no_grad():
        return model(torch.stack([transform(Image.open(path)) for path in paths])).numpy()


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize("name", ["test_resnet", "test_vit", "test_efficientnet"])
def test_features_are_those_of_a_plain_timm_loop(name):
    model = save_weights(name, num_classes=7)
    folder = save_images("images", *(f"{number}.png" for number in range(10)))
    backbone = replace(choose_backbone(name, Path("weights.pth")), precision="float32")
    expected = plain_features(model, sorted(folder.iterdir()), backbone.resize, backbone.crop)
    np.testing.assert_allclose(load_folder("a", folder, backbone).features, expected, atol=1e-4)


def test_a_classifier_of_several_layers_is_left_out():
    width = save_weights("repvit_m0_9").num_features
    backbone = choose_backbone("repvit_m0_9", Path("weights.pth"))
    assert load_folder("a", save_images("images", "a.png"), backbone).width == width


def test_weights_that_leave_a_layer_random_are_refused():
    state = save_weights("test_resnet").state_dict()
    del state["conv1.0.weight"]
    torch.save(state, "partial.pth")
    torch.save({}, "empty.pth")
    Path("text.pth").write_text("not weights")
    for name, file in [("test_vit", "weights.pth")] + [
        ("test_resnet", file) for file in ("partial.pth", "empty.pth", "text.pth")
    ]:
        with pytest.raises(InputError, match=f"{file} does not hold the weights of {name}"):
            choose_backbone(name, Path(file))


def test_bfloat16_is_used_only_if_it_keeps_the_features(monkeypatch):
    save_weights("test_resnet")
    assert network.look_up("test_resnet", Path("weights.pth"), "bfloat16").precision == "bfloat16"
    monkeypatch.setattr(network, "SMALLEST_COSINE", 0.9999999)
    assert network.look_up("test_resnet", Path("weights.pth"), "bfloat16").precision == "float32"


def test_an_unknown_name_or_device_or_absent_weights_get_a_remedy(monkeypatch):
    with pytest.raises(InputError, match="did you mean 'dinov2-small'"):
        choose_backbone("dinov2-smal")
    with pytest.raises(InputError, match="unknown backbone"):
        choose_backbone("resnet50.nothing")
    monkeypatch.setattr(network.hub, "try_to_load_from_cache", lambda *address: None)
    with pytest.raises(InputError, match=r"DASUITE_OFFLINE.*--weights"):
        choose_backbone("resnet50")
    save_weights("test_vit")
    with pytest.raises(InputError, match="device 'abacus'"):
        backbone = choose_backbone("test_vit", Path("weights.pth"), "abacus")
        load_folder("a", save_images("images", "a.png"), backbone)


@pytest.mark.skipif(not REAL_IMAGES, reason="DASUITE_TEST_IMAGES names no folder of real images")
def test_a_pretrained_network_on_real_images(monkeypatch):
    """Its weights come from the model hub, so this alone may use the network."""
    dslr = find_benchmark("oc10-images").member("dslr")
    folder = benchmark_folder(dslr, Path(REAL_IMAGES))
    monkeypatch.delenv("DASUITE_OFFLINE")
    domain = load_folder("dslr", folder, choose_backbone("dinov2-small"))

    name = "vit_small_patch14_dinov2.lvd142m"
    model = timm.create_model(name, pretrained=True, img_size=224).eval()
    expected = plain_features(model, [folder / name for name in domain.ids[::20]], 256, 224)
    rows = unit(domain.features)
    assert (rows[::20] * unit(expected)).sum(axis=1).min() >= 0.999
    nearest = (rows[1::2] @ rows[::2].T).argmax(axis=1)
    assert np.mean(domain.labels[::2][nearest] == domain.labels[1::2]) > 0.97
