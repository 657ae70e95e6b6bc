"""`dasuite data extract`, `inspect` and `fetch`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from own_files import SPECIES, frames
from pictures import save_images, use_stand_in
from support import invoke, records, refusal, write

NAMES = [f"{label}/{number}.png" for label in ("cat", "dog") for number in range(6)]


@pytest.fixture
def folders(isolated, monkeypatch):
    use_stand_in(monkeypatch)
    return [save_images(name, *NAMES, seed=seed) for seed, name in enumerate(("lab", "field"))]


def extract(folder, *options):
    invoke("data", "extract", folder, "--out", f"{folder}.npz", *options)
    return f"{folder}.npz"


def test_extracted_files_give_what_their_folders_do(folders):
    found = []
    for source, target in (folders, map(extract, folders)):
        outputs = "--predictions", "p.csv", "--probabilities"
        (record,) = records("run", "logistic", "--src", source, "--tgt", target, *outputs)
        found.append((record["backbone"], record["protocol"], Path("p.csv").read_text()))
    assert found[0] == found[1] and "dog/5.png" in found[0][2]


def test_features_of_two_backbones_are_never_mixed(folders):
    source, target = extract("lab"), extract("field", "--backbone", "resnet50")
    assert "different backbones" in refusal("run", "nn", "--src", source, "--tgt", target)
    invoke("run", "nn", "--src", source, "--tgt", "field/", "--save-model", "m.npz")
    assert "different backbones" in invoke("predict", "m.npz", target, status=2).stderr


def test_only_images_are_extracted_and_never_over_an_input(folders):
    assert "not a folder" in refusal("data", "extract", write("a.csv", "1,2"), "--out", "a.npz")
    assert "no images" in refusal("data", "extract", "usps", "--out", "a.npz")
    weights = write("weights.npz", "weights")
    assert "input" in refusal("data", "extract", "lab", "--weights", weights, "--out", weights)
    assert Path(weights).read_text() == "weights" and not Path("a.npz").exists()


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("--file all.csv", {"north", "south", "west"}),
        ("all.csv", {"north", "south", "west"}),
        ("north west --file all.csv", {"north", "west"}),
        ("south --file all.csv", {"south"}),
    ],
)
def test_the_domains_of_one_table_are_inspected(arguments, shown):
    table = pd.concat(frames({}, {"label": SPECIES}))
    table["site"] = np.resize(["north", "south", "west"], len(table))
    table.to_csv("all.csv", index=False)
    printed = invoke("data", "inspect", *arguments.split(), "--domain-column", "site").stdout
    assert {site for site in set(table["site"]) if f"{site} (40 rows)" in printed} == shown
    assert printed.endswith("No questions.\n")


def test_inspect_needs_a_file_and_fetch_a_benchmarks_domain():
    assert "nothing to inspect" in refusal("data", "inspect")
    assert "not a benchmark's domain" in refusal("data", "fetch", write("a.csv", "1,2"))
    assert invoke("data", "fetch", "demo-thick").stdout == "demo-thick: built in\n"
