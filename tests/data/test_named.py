"""Finding, recognising and downloading the benchmarks' domains."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.io import loadmat

import dasuite
from dasuite.data import named
from dasuite.data.benchmarks import NAMES, feature_benchmarks, find_benchmark, find_domain
from dasuite.data.domain import make_domain
from dasuite.declarations import configure
from dasuite.methods.registry import find_method
from mirror import serving
from support import invoke, records, redeclare, refusal, save_mat, standardised

CACHED = Path("cache/dasuite/dslr_SURF_L10.mat")


def dslr(path, fill=0, width=800):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    counts = np.random.default_rng(0).integers(9, size=(157, width), dtype=np.uint8) + fill
    save_mat(path, fts=counts, labels=np.arange(157) % 10)
    return counts


@pytest.mark.parametrize("name", NAMES)
def test_a_benchmarks_file_is_consistent(name):
    benchmark = find_benchmark(name)
    count = len(benchmark.domains)
    assert len(set(benchmark.pairs)) == count * (count - 1) and benchmark.credit
    assert all(len(row.cells) == len(benchmark.tasks) for row in benchmark.published)
    for member in benchmark.members if benchmark.files else ():
        assert member.file.mirrors and (member.file.sha256 or member.file.git_blob)
        assert bool(member.file.sha256) == bool(member.entry.checksum)
    for method, settings in benchmark.settings.items():
        configure(find_method(method), settings)
    if not all(entry.checksum for entry in benchmark.domains):
        assert all(row.tolerance is None for row in benchmark.published)


def test_each_domain_has_one_name_of_its_own():
    members = [member for each in feature_benchmarks() for member in each.members]
    assert all(find_domain(member.name.upper()) == member for member in members)
    assert [find_domain(word).name for word in ("A", "amazon_decaf6", "USPS", "pie2")] == [
        *("amazon", "amazon-decaf6", "usps", "pie07")
    ]
    assert find_domain("amazon", find_benchmark("office31")).name == "amazon-office31"
    assert find_domain("U") is None


def test_the_first_use_downloads_and_a_damaged_cache_is_replaced(monkeypatch):
    counts, surf = dslr("served.mat"), find_benchmark("surf")
    content = Path("served.mat").read_bytes()
    known = {"sha256": hashlib.sha256(content).hexdigest(), "bytes": len(content)}
    redeclare(monkeypatch, "surf", files=tuple(replace(file, **known) for file in surf.files))
    with serving(content, monkeypatch) as server:
        monkeypatch.setenv("DASUITE_MIRROR", f"{server.url}/absent")
        message = refusal("run", "nn", "--src", "dslr", "--tgt", "demo-noisy")
        assert all(word in message for word in ("404", CACHED.name, "--data"))
        monkeypatch.setenv("DASUITE_MIRROR", f"{server.url}/good")
        requests = server.requests
        requests.clear()
        assert CACHED.name in invoke("data", "fetch", "D").stdout
        assert np.array_equal(dasuite.load("dslr")[0], counts) and len(requests) == 1
        CACHED.write_bytes(b"damaged")
        assert np.array_equal(dasuite.load("dslr")[0], counts) and len(requests) == 2


def test_offline_never_substitutes_the_demo():
    assert "DASUITE_OFFLINE" in refusal("sweep", "all12")


def test_the_list_marks_what_has_not_been_run():
    lines = {
        line.split()[1]: line
        for line in invoke("data", "list").stdout.split("\n\n")[0].splitlines()
    }
    assert lines["usps"].endswith("not downloaded")
    assert all("not yet run" in lines[name] for name in ("pie05", "art", "amazon-decaf6"))
    assert "not yet run" not in lines["dslr-decaf6"]


def test_the_order_of_folders_and_the_names_that_files_go_by(monkeypatch):
    assert np.array_equal(dslr("data/surf/DSLR.mat", 1), dasuite.load("D")[0])
    monkeypatch.setenv("DASUITE_DATA", "variable")
    assert np.array_equal(dslr("variable/dslr_surf_10.mat", 2), dasuite.load("d")[0])
    assert np.array_equal(dslr("option/dslr_SURF_L10.mat", 3), dasuite.load("DSLR", "option")[0])


def test_a_file_of_another_shape_does_not_stand_for_the_domain():
    dslr("data/dslr.mat", width=50)
    assert "dslr.mat is not 157 x 800" in refusal("data", "fetch", "dslr")


def test_prepare_writes_the_normalised_features():
    counts = dslr("data/dslr.mat").astype(float)
    written = loadmat(invoke("data", "prepare", "dslr").stdout.strip())
    np.testing.assert_allclose(
        written["fts"], standardised(counts / counts.sum(axis=1, keepdims=True)), atol=1e-12
    )
    assert written["labels"].shape == (157, 1)


def test_a_named_domains_file_is_never_overwritten():
    counts = dslr("data/dslr_SURF_L10.mat")
    task = "--src", "dslr", "--tgt", "demo-noisy"
    assert "overwritten" in refusal("run", "pa", *task, "--save", "data/../data/dslr_SURF_L10.mat")
    assert np.array_equal(dasuite.load("dslr")[0], counts)


# How each file that cannot be had for testing is laid out, by the programs that load it.
LAYOUTS = {
    "pie": lambda x, y: {"fea": x, "gnd": y[:, None] + 1},
    "decaf6": lambda x, y: {"feas": x, "labels": y[:, None] + 1},
    "office31": lambda x, y: {"resnet50_features": x[:, :, None, None], "labels": y[None]},
    "office-home": lambda x, y: {"resnet50_features": x[:, :, None, None], "labels": y[None]},
}


@pytest.fixture
def generated(monkeypatch):
    """Small files in a benchmark's layout, which its declaration is changed to expect."""

    def generate(name, folder="data"):
        benchmark, rng, files = find_benchmark(name), np.random.default_rng(0), []
        labels, centres = np.arange(12) % 3, rng.random((3, benchmark.width))
        Path(folder).mkdir()
        for file in benchmark.files:
            rows = (centres[labels] + rng.random((12, benchmark.width))).astype(np.float32)
            content = Path(
                save_mat(f"{folder}/{file.name}", **LAYOUTS[name](rows, labels))
            ).read_bytes()
            blob = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
            files.append(replace(file, git_blob=blob, sha256="", bytes=None))
        domains = tuple(replace(entry, rows=12, checksum="") for entry in benchmark.domains)
        redeclare(monkeypatch, name, domains=domains, files=tuple(files))
        return benchmark

    return generate


@pytest.mark.parametrize("name", LAYOUTS)
def test_benchmarks_that_have_not_been_run_work_on_files_of_their_layout(generated, name):
    benchmark = generated(name)
    found = records("sweep", "all12", "--benchmark", name, "--method", "nn", "--jobs", 1)
    assert [each["accuracy"] for each in found] == [100] * len(benchmark.tasks)
    assert {(each["benchmark"], *each["protocol"]["preprocess"]) for each in found} == {
        (name, *benchmark.preprocess)
    }


def test_a_file_known_only_by_its_git_id_is_recognised_under_any_name(generated):
    generated("pie", "elsewhere")
    files = [Path("elsewhere", f"PIE0{n}.mat").rename(f"{n}.mat") for n in (5, 7)]
    (record,) = records("run", "jda", "--src", files[0], "--tgt", files[1])
    assert (record["benchmark"], record["params"]["kernel"]) == ("pie", "primal")
    assert record["known_as"] == {"5.mat": "pie05", "7.mat": "pie07"}


def test_what_was_loaded_before_does_not_decide_the_benchmark_of_arrays(generated):
    generated("pie")
    arrays = *dasuite.load("pie05"), dasuite.load("pie07")[0]
    assert dasuite.run("nn", *arrays).records[0].benchmark == ""
    (record,) = dasuite.run("jda", *arrays, benchmark="pie").records
    assert (record.protocol.preprocess, record.params["lambda"], record.label) == (
        ("l2",),
        0.1,
        "jda",
    )
    assert named.identify(make_domain("other", dasuite.load("pie05")[0] + 1)) is None


def test_without_a_benchmarks_files_the_paper_says_how_to_leave_it_out():
    message = refusal("sweep", "jda_paper")
    assert "USPS_vs_MNIST.mat" in message and "https://" in message
    assert "--benchmark" in message
