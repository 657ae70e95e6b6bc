import os

# Set before NumPy loads: the tests run side by side, on small matrices.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import gc
import threading
from pathlib import Path

import psutil
import pytest
from platformdirs import user_cache_path
from sklearn import config_context

from dasuite.data.benchmarks import find_domain
from dasuite.data.named import search_folders
from support import blobs, save_mat

gc.set_threshold(200_000)  # As in the command, collecting garbage often would waste time.

# Where a user's command would look, noted before any test hides it.
DATA_FOLDERS = [folder.resolve() for folder in (*search_folders(None), user_cache_path("dasuite"))]


# pytest-xdist has a thread that Python does not count. A sweep would take it for OpenMP's, and
# start new interpreters where a fork would do.
HIDDEN_THREADS = max(0, psutil.Process().num_threads() - threading.active_count())


@pytest.fixture(autouse=True)
def all_threads_counted(monkeypatch):
    counted = threading.active_count
    monkeypatch.setattr(threading, "active_count", lambda: counted() + HIDDEN_THREADS)


@pytest.fixture(autouse=True)
def scikit_learn_restored():
    """Importing skada turns on metadata routing, which would last into other tests."""
    with config_context():
        yield


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """An empty folder and an empty cache, with no data and no network."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DASUITE_OFFLINE", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache" / name)
    for name in ("DASUITE_DATA", "DASUITE_MIRROR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def public_file():
    """Looks in the data folders for a real file, and skips the test if there is none."""

    def path(name):
        found = (each for folder in DATA_FOLDERS for each in folder.glob(f"**/{name}"))
        return next(found, None) or pytest.skip(f"no real data: {name}")

    return path


@pytest.fixture
def provide(isolated, public_file):
    """Puts real files in ./data, given by their names or by their domains'."""

    def link(*names):
        Path("data").mkdir(exist_ok=True)
        for name in names:
            file = find_domain(name).entry.file if find_domain(name) else name
            if not Path("data", file).exists():
                Path("data", file).symlink_to(public_file(file))

    return link


@pytest.fixture
def surf(provide):
    provide("caltech", "amazon", "webcam", "dslr")


@pytest.fixture
def decaf(surf, provide):
    provide("webcam-decaf6", "dslr-decaf6")


@pytest.fixture
def pair(isolated):
    """Two small domains on disk, as the options that name them."""
    xs, ys, xt, yt = blobs()
    return [
        "--src",
        save_mat("s.mat", fts=xs, labels=ys),
        "--tgt",
        save_mat("t.mat", fts=xt, labels=yt),
    ]
