import os

# Set before NumPy loads: the tests run side by side, on small matrices.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

from pathlib import Path

import pytest

from dasuite.data.catalogue import DATASETS, SURF_NAMES
from dasuite.data.named import find
from support import blobs, save_mat

# Found once, as a user's command would find them, before any test hides them.
REAL_FILES = {
    name: found[0].resolve() for name in DATASETS if (found := find(DATASETS[name], None))
}
DATA_FOLDER = Path(os.environ.get("DASUITE_DATA", "data")).resolve()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """An empty folder and an empty cache, with no data and no network."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DASUITE_OFFLINE", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache" / name)
    for name in ("DASUITE_DATA", "DASUITE_MIRROR"):
        monkeypatch.delenv(name, raising=False)


def provide(names):
    if missing := [name for name in names if name not in REAL_FILES]:
        pytest.skip(f"no real data for {missing[0]}; run `dasuite data fetch {' '.join(names)}`")
    Path("data").mkdir(exist_ok=True)
    for name in names:
        Path("data", DATASETS[name].file).symlink_to(REAL_FILES[name])


@pytest.fixture
def surf(isolated):
    provide(SURF_NAMES)


@pytest.fixture
def decaf(surf):
    provide(("webcam-decaf6", "dslr-decaf6"))


@pytest.fixture
def public_file():
    """Looks in the data folder for a public feature file that is not a named domain."""

    def path(name):
        return next(DATA_FOLDER.glob(f"**/{name}"), None) or pytest.skip(f"no real data: {name}")

    return path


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
