"""Folders as people keep them, the cache of their features, and the choice of backbone."""

import os
import subprocess
import sys
import threading
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import dasuite
from dasuite.data.images import backbone_of, check_folder, choose_backbone, load_folder, lookup
from dasuite.data.images.listing import list_images
from dasuite.errors import InputError
from pictures import NETWORK, noise, save_image, save_images, use_stand_in
from support import invoke, write

TWENTY = [f"{label}/{number}.png" for label in ("cat", "dog") for number in range(10)]


@pytest.fixture(autouse=True)
def network(isolated, monkeypatch):
    return use_stand_in(monkeypatch)


def load(folder, backbone=None):
    return load_folder("pets", Path(folder), backbone or choose_backbone(None))


def test_each_row_has_its_own_image_label_and_name():
    domain = load(save_images("pets", *TWENTY[::-1]))
    assert domain.ids.tolist() == TWENTY
    assert domain.labels.tolist() == ["cat"] * 10 + ["dog"] * 10
    images = (Image.open(f"pets/{name}").resize((8, 8)).crop((1, 1, 7, 7)) for name in TWENTY)
    expected = [np.ravel(image) for image in images]
    assert np.array_equal(domain.features, expected)
    assert list(domain.backbone) == ["name", "weights", "transform", "precision"]


def test_strays_are_left_out_and_any_extension_in_any_case_is_kept():
    kept = ["cat/a.JPG", "cat/b.jpeg", "cat/old/c.Png", "dog/d.webp", "dog/e.TIF"]
    save_images("pets", *kept, ".thumbnails/a.png", "cat/.ipynb_checkpoints/a.png")
    for name in ("README.txt", "cat/Thumbs.db", "dog/._d.jpg", "__MACOSX/cat/a.jpg", ".DS_Store"):
        write(f"pets/{name}", "not an image")
    Path("pets/empty").mkdir()
    domain = load("pets")
    assert domain.ids.tolist() == kept
    assert domain.notes == ("pets: files left out as not images: 'README.txt', 'cat/Thumbs.db'",)


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ("a.png b.png", None),
        ("Images/a.png Images/b.png", None),
        ("unlabeled/a.png", None),
        ("cat/a.png cat/b.png", ["cat", "cat"]),
        ("images/cat/a.png images/dog/a.png", ["cat", "dog"]),
        ("pets/images/cat/a.png pets/images/dog/a.png", ["cat", "dog"]),
        ("cat/images/a.png dog/images/a.png", ["cat", "dog"]),
        ("cat/images/a.png", ["cat"]),
        ("a.png cat/b.png dog/c.png", ["", "cat", "dog"]),
        ("cat/a.png cat/old/b.png", ["cat", "cat"]),
    ],
)
def test_the_level_that_holds_the_classes(names, classes):
    listing = list_images(save_images("pets", *names.split()))
    assert (listing.names, listing.classes) == (names.split(), classes)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("", "No such file"),
        (".hidden/a.png", "holds no images"),
        ("lab/cat/a.png field/cat/a.png", "splits or domains"),
        ("train/a.png test/a.png", "splits or domains"),
        ("train/cat/a.png train/dog/a.png extra/a.png", "splits or domains"),
        ("images/cat/a.png images/dog/a.png plots/a.png", "splits or domains"),
    ],
)
def test_a_layout_that_could_be_misread_is_refused(names, cause):
    with pytest.raises(InputError, match=cause):
        list_images(save_images("pets", *names.split()))


def test_links_are_followed():
    save_images("pets", "cat/a.png")
    Path("pets/dog").symlink_to(save_images("elsewhere", "b.png").absolute())
    assert load("pets").ids.tolist() == ["cat/a.png", "dog/b.png"]
    Path("pets/cat/gone.png").symlink_to("nowhere")
    with pytest.raises(InputError, match=r"gone\.png cannot be read"):
        load("pets")


@pytest.mark.parametrize(
    "links",
    [
        {"cat/up": "../.."},
        {"cat/again": ".."},
        {"cat/self": "."},
        {"cat/other": "../dog"},
        {"cat/other": "../dog", "dog/other": "../cat"},
    ],
    ids=str,
)
def test_a_link_that_leads_above_the_folder_or_back_into_it_is_refused(links):
    save_images("all/pets", "cat/a.png", "dog/a.png"), save_images("all/target", "b.png")
    for link, destination in links.items():
        Path("all/pets", link).symlink_to(destination)
    with pytest.raises(InputError, match="remove the link"):
        load("all/pets")


def test_an_image_replaced_during_extraction_does_not_enter_the_cache(network):
    path = save_images("pets", "a.png") / "a.png"
    original, load_network = path.read_bytes(), network.load_network

    def replace_the_image(backbone):
        save_image(path, np.zeros((8, 8, 3), np.uint8))
        return load_network(backbone)

    network.load_network = replace_the_image
    with pytest.raises(InputError, match=r"a\.png changed"):
        load("pets")
    network.load_network = load_network
    path.write_bytes(original)
    assert load("pets").features.any()


def test_off_the_cpu_one_thread_calls_the_network(network):
    features, callers, second_caller = network.load_network(None), set(), threading.Event()

    def watched(pixels):
        callers.add(threading.get_ident())
        if len(callers) > 1:
            second_caller.set()
        second_caller.wait(0.1)
        return features(pixels)

    network.load_network, network.one_core_per_batch = lambda _: watched, lambda: nullcontext(3)
    load(save_images("pets", *TWENTY), choose_backbone(None, device="cuda"))
    assert len(callers) == 1 and network.images == 20


@pytest.mark.parametrize(("channels", "mode"), [(3, "RGB"), (1, "L")])
def test_plain_pixels_are_the_resized_images_and_need_no_network(monkeypatch, channels, mode):
    monkeypatch.setitem(sys.modules, NETWORK, None)
    backbone = choose_backbone(f"pixels-4x6x{channels}")
    save_images("pets", *TWENTY)
    domain = load("pets", backbone)
    images = (Image.open(f"pets/{name}").resize((6, 4)).convert(mode) for name in TWENTY)
    assert np.array_equal(domain.features, [np.ravel(image) / 255 for image in images])
    assert backbone_of(domain.backbone) == backbone


@pytest.mark.parametrize("name", ["pixels", "pixels-0x8x1", "pixels-8x8x2", "pixels-5000x8x3"])
def test_plain_pixels_of_an_impossible_shape_are_refused(name):
    with pytest.raises(InputError, match="as in pixels-32x32x3"):
        choose_backbone(name)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid such names")
def test_a_name_that_is_not_utf8_can_be_written():
    assert load(save_images("pets", os.fsdecode(b"caf\xe9.png"))).ids.tolist() == [r"caf\xe9.png"]


def test_a_bad_image_is_named_and_extraction_resumes_without_it(network):
    folder = save_images("pets", *TWENTY)
    write("pets/dog/y.jpg", "<html>")
    with pytest.raises(InputError, match=r"y\.jpg is not an image"):
        load(folder)
    Path("pets/dog/y.jpg").unlink()
    assert load(folder).rows == network.images == 20


def test_a_bad_layout_is_refused_before_any_extraction(network):
    with pytest.raises(InputError, match="splits or domains"):
        check_folder(save_images("pets", "train/a.png", "test/a.png"))


def test_loose_images_beside_class_folders_are_a_partly_labelled_target():
    save_images("lab", "cat/a.png", "cat/b.png", "dog/a.png", "dog/b.png")
    save_images("field", "a.png", "cat/a.png", "dog/a.png", "z.png", seed=9)
    result = dasuite.run("nn", "lab", None, "field", backbone="pixels-4x4x1")
    assert len(result.predictions) == 4
    assert result.accuracy == 100 * np.mean(result.predictions[1:3] == ["cat", "dog"])


def test_the_cache_follows_content_and_not_names(network):
    before = load(save_images("pets", *TWENTY)).features
    Path("pets").rename("moved")
    assert np.array_equal(load("moved").features, before) and network.images == 20
    save_image("moved/cat/3.png", noise(99))
    changed = (load("moved").features != before).any(axis=1)
    assert np.flatnonzero(changed).tolist() == [3] and network.images == 21


@pytest.mark.parametrize(
    "change",
    [
        {"name": "other"},
        {"weights": "other"},
        {"resize": 9},
        {"crop": 4},
        {"interpolation": "bilinear"},
        {"mean": (0, 0, 0)},
        {"std": (1, 1, 1)},
        {"precision": "other"},
    ],
    ids=str,
)
def test_whatever_decides_the_features_is_in_the_key(network, change):
    load(save_images("pets", "a.png"))
    load("pets", replace(choose_backbone(None), **change))
    assert network.images == 2


def test_an_interrupted_extraction_resumes(network):
    network.fails_after = 16
    with pytest.raises(KeyboardInterrupt):
        load(save_images("pets", *TWENTY))
    network.images = 0
    assert len(load("pets").features) == 20 and network.images == 4


def test_a_damaged_cache_is_made_again(network):
    before = load(save_images("pets", "a.png", "b.png")).features
    stored = next(Path("cache").glob("dasuite/features/*/*"))
    stored.write_bytes(stored.read_bytes()[:-4] + b"\1\2\3\4")
    for note in Path("cache").glob("dasuite/backbones/*"):
        note.write_text("{")
    assert np.array_equal(load("pets").features, before) and network.images == 3


def test_a_second_run_imports_none_of_the_heavy_libraries(monkeypatch):
    load(save_images("pets", "a.png"))
    program = f"""
import sys, pathlib, platformdirs
platformdirs.user_cache_path = lambda name: pathlib.Path("cache", name)
from dasuite.data.images import choose_backbone, load_folder
assert load_folder("pets", pathlib.Path("pets"), choose_backbone(None)).features.shape == (1, 108)
assert not {{"torch", "timm", "PIL", "huggingface_hub", "{NETWORK}"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.delitem(sys.modules, NETWORK)
    monkeypatch.setitem(sys.modules, "timm", None)
    with pytest.raises(InputError, match=r"pip install .*\[images\]"):
        choose_backbone(None)


def test_changed_weights_are_noticed(network):
    first = choose_backbone("hf-hub:timm/ResNet18")
    assert choose_backbone("resnet18").weights == first.weights and network.look_ups == 1
    Path("hub.safetensors").write_text("newer")
    assert choose_backbone("resnet18").weights != first.weights
    with pytest.raises(InputError, match="other weights"):
        backbone_of(first.description)


def test_a_saved_description_finds_its_own_weights_again():
    description = choose_backbone("resnet18", Path(write("mine.pth", "tuned"))).description
    assert backbone_of(description).description == description
    Path("mine.pth").rename("moved.pth")
    with pytest.raises(InputError, match="--weights"):
        backbone_of(description)
    assert backbone_of(description, weights=Path("moved.pth")).description == description
    with pytest.raises(InputError, match="prepared by 'another'"):
        backbone_of(description | {"transform": "another"})


def test_the_precision_follows_the_processor(monkeypatch):
    monkeypatch.setattr(lookup, "PROCESSOR", Path(write("cpuinfo", "flags : avx2 avx512f")))
    exact = choose_backbone(None)
    write("cpuinfo", "flags : avx2 avx512_bf16 amx_tile")
    assert (exact.precision, choose_backbone(None).precision) == ("float32", "bfloat16")
    assert choose_backbone(None, device="cuda").precision == "float32"
    assert backbone_of(exact.description).precision == "float32"


def test_predict_takes_a_single_image(monkeypatch):
    use_stand_in(monkeypatch)
    save_images("lab", "a/1.png", "a/2.png", "b/3.png", "b/4.png")
    save_images("field", "5.png", "6.png", seed=1)
    invoke("run", "nn", "--src", "lab", "--tgt", "field", "--save-model", "m.npz")
    header, _, second = invoke("predict", "m.npz", "field").stdout.splitlines()
    alone = invoke("predict", "m.npz", "field/6.png").stdout.splitlines()
    assert alone == [header, second.replace("0,1,", "0,0,", 1)]
