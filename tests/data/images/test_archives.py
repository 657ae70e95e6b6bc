"""Finding, unpacking and verifying a benchmark's images."""

import io
import shutil
import tarfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from dasuite.data.benchmarks import (
    Archive,
    Benchmark,
    DomainEntry,
    feature_benchmarks,
    find_benchmark,
)
from dasuite.data.images import archives, benchmark_folder, find_folder
from dasuite.data.images.listing import list_images
from dasuite.errors import InputError
from mirror import serving
from pictures import noise, save_image, save_images
from support import write

NAMES = ["images/bike/a.png", "images/bike/b.png", "images/mug/a.png"]


def declare(*urls, checksums=True):
    """The `lab` domain of a benchmark whose files are in ./repo-1a2b."""
    write("repo-1a2b/README.md", "Read me")
    entries = []
    for seed, name in enumerate(("Lab", "field")):
        listing = list_images(save_images(f"repo-1a2b/pictures/{name}", *NAMES, seed=seed))
        known = {"file": name, "rows": 3, "checksum": listing.checksum if checksums else ""}
        entries.append(DomainEntry(name=name.lower(), short=name[0], **known))
    sources = (Archive(url=url, folder="repo-1a2b/pictures") for url in urls or ["nowhere"])
    about = {"title": "", "credit": "", "preprocess": (), "tasks": ()}
    benchmark = Benchmark(name="mine", domains=tuple(entries), archives=tuple(sources), **about)
    return benchmark.members[0]


def pack(*extras, path="data/repo-1a2b.tar.gz"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        archive.add("repo-1a2b")
        for name, kind, link in extras:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, link
            archive.addfile(member, io.BytesIO())
    return Path(path)


def files(folder):
    return sorted(path for path in Path(folder).rglob("*") if path.is_file())


@pytest.mark.parametrize("name", ["images/repo-1a2b.tar.gz", "1a2b.tar.gz"])
def test_an_archive_is_unpacked_into_the_cache_and_only_when_needed(name):
    lab, archive = declare(), pack(path=f"given/{name}")
    assert find_folder(lab, None) is None
    assert find_folder(lab, Path("given")) == archive and not files("cache")
    folder = benchmark_folder(lab, Path("given"))
    assert list_images(folder).names == NAMES and find_folder(lab, None) == folder
    assert files("given") == [archive] and len(files("cache")) == 6


def test_a_damaged_image_in_the_cache_is_replaced():
    lab, _ = declare(), pack()
    image = benchmark_folder(lab, None) / NAMES[0]
    before = image.read_bytes()
    save_image(image, noise(99))
    benchmark_folder(lab, None)
    assert image.read_bytes() == before


def test_an_unpacked_copy_is_used_where_it_is_whatever_its_files_are_called():
    lab = declare()
    shutil.copytree("repo-1a2b/pictures/Lab/images", "data/office/LAB")
    Path("data/office/LAB/bike").rename("data/office/LAB/pushbike")
    assert benchmark_folder(lab, None) == Path("data/office/LAB") and not files("cache")
    Path("data/office/LAB/pushbike/b.png").rename("data/office/LAB/mug/b.png")
    with pytest.raises(InputError, match=r"LAB holds other images.*DASUITE_OFFLINE.*--data"):
        benchmark_folder(lab, None)


def test_without_a_checksum_the_number_of_images_is_verified():
    lab = declare(checksums=False)
    shutil.copytree("repo-1a2b", "data/repo-1a2b")
    (benchmark_folder(lab, None) / NAMES[0]).unlink()
    with pytest.raises(InputError, match="holds 2 images, not 3"):
        benchmark_folder(lab, None)


@pytest.mark.parametrize("fault", ["absent", "corrupt", "cut"])
def test_a_download_gives_way_to_the_next_address(monkeypatch, fault):
    with serving(b"", monkeypatch) as server:
        lab = declare(f"{server.url}/{fault}/a.tar.gz", f"{server.url}/good/b.tar.gz")
        server.content = pack(path="served/a").read_bytes()
        assert list_images(benchmark_folder(lab, None)).names == NAMES
    assert server.requests == [(fault, "a.tar.gz"), ("good", "b.tar.gz")]
    assert len(files("cache")) == 6


def test_nothing_is_kept_of_an_archive_with_one_wrong_image():
    lab = declare()
    save_image(f"repo-1a2b/pictures/field/{NAMES[2]}", noise(99))
    pack()
    with pytest.raises(InputError, match="field holds other images"):
        benchmark_folder(lab, None)
    assert not files("cache")


def test_a_name_that_leads_outside_is_refused():
    lab = declare()
    pack(("repo-1a2b/pictures/../../../../../escaped", tarfile.REGTYPE, ""))
    with pytest.raises(InputError, match="outside"):
        benchmark_folder(lab, None)
    assert not list(Path().rglob("escaped"))


def test_an_absolute_name_is_not_written():
    lab = declare()
    pack((f"{Path.cwd()}/escaped", tarfile.REGTYPE, ""))
    assert list_images(benchmark_folder(lab, None)).names == NAMES
    assert not list(Path().rglob("escaped"))


def test_a_python_without_the_data_filter_asks_for_an_unpacked_copy(monkeypatch):
    lab, _ = declare(), pack()
    monkeypatch.delattr(tarfile, "data_filter")
    with pytest.raises(InputError, match=r"3\.11\.4.*unpack"):
        benchmark_folder(lab, None)
    shutil.copytree("repo-1a2b", "data/repo-1a2b")
    assert list_images(benchmark_folder(lab, None)).names == NAMES


# Where each repository keeps the class folders of its domains, in the benchmark's order.
LAYOUTS = {
    "Office_Caltech_DA_Dataset": ["Caltech", "amazon", "webcam", "dslr"],
    "OfficeCaltechDomainAdaptation": [
        f"images/{name}" for name in ("caltech10", "amazon", "webcam", "dslr")
    ],
    "DDC-transfer-learning": [
        f"data/Office31/{name}/images" for name in ("amazon", "dslr", "webcam")
    ],
}
DECLARED = [
    (benchmark, archive)
    for benchmark in map(find_benchmark, ("oc10-images", "office31-images"))
    for archive in benchmark.archives
]


@pytest.mark.parametrize(("benchmark", "archive"), DECLARED)
def test_each_declared_archive_installs_from_its_own_layout(benchmark, archive):
    *_, repository, _, file = archive.url.split("/")
    top, entries = f"{repository}-{file.removesuffix('.tar.gz')}", []
    for seed, (entry, folder) in enumerate(
        zip(benchmark.domains, LAYOUTS[repository], strict=True)
    ):
        images = list_images(save_images(f"{top}/{folder}", "bike/a.png", "mug/a.png", seed=seed))
        entries.append(replace(entry, rows=2, checksum=images.checksum))
    shutil.make_archive(f"data/{top}", "gztar", base_dir=top)
    for member in replace(benchmark, domains=tuple(entries)).members:
        assert list_images(benchmark_folder(member, None)).checksum == member.entry.checksum


def test_every_benchmark_declares_its_rows_and_the_checksums_of_its_images():
    assert all(entry.checksum for benchmark, _ in DECLARED for entry in benchmark.domains)
    assert sum(entry.rows or 0 for entry in find_benchmark("office-home").domains) == 15_588


def test_no_link_is_made_to_write_through():
    lab, link = declare(), "repo-1a2b/pictures/Lab/out"
    pack((link, tarfile.SYMTYPE, str(Path.cwd())), (f"{link}/escaped", tarfile.REGTYPE, ""))
    assert not (benchmark_folder(lab, None) / "out").is_symlink()
    assert not Path("escaped").exists()


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_MEMBERS"])
def test_an_archive_that_unpacks_to_too_much_is_refused(monkeypatch, limit):
    lab, _ = declare(), pack()
    monkeypatch.setattr(archives, limit, 5)
    with pytest.raises(InputError, match="more than"):
        benchmark_folder(lab, None)


def test_the_images_have_the_domains_and_tasks_of_their_features():
    def outline(benchmark):
        return benchmark.tasks, {(each.name, each.short, each.rows) for each in benchmark.domains}

    with_images = [each for each in feature_benchmarks() if each.images]
    assert {each.images for each in with_images} == {"oc10-images", "office31-images"}
    for benchmark in with_images:
        assert outline(benchmark) == outline(find_benchmark(benchmark.images))
