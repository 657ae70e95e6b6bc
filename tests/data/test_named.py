"""Finding and downloading the named domains, against a server on loopback."""

import hashlib
import time
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from scipy.io import loadmat

import dasuite
from dasuite.data import download
from dasuite.data.catalogue import DATASETS
from support import invoke, refusal, save_mat, standardised

CACHED = Path("cache/dasuite/dslr_SURF_L10.mat")


def dslr(path, fill=0, width=800):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    counts = np.random.default_rng(0).integers(9, size=(157, width), dtype=np.uint8) + fill
    save_mat(path, fts=counts, labels=np.arange(157) % 10)
    return counts


class Mirror(BaseHTTPRequestHandler):
    """The first part of the path says how to behave."""

    def do_GET(self):
        _, behaviour, name = self.path.split("/")
        self.server.requests.append((behaviour, name))
        content = self.server.content
        if behaviour == "absent":
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        with suppress(ConnectionError):
            if behaviour == "stalls":
                time.sleep(1)
            for byte in content[:40] if behaviour == "trickles" else ():
                self.wfile.write(bytes([byte]))
                time.sleep(0.05)
            self.wfile.write(
                {"good": content, "corrupt": content[::-1]}.get(behaviour, content[:99])
            )

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirrors(monkeypatch):
    dslr("served.mat")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.content, server.requests = Path("served.mat").read_bytes(), []
    Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    checksum = hashlib.sha256(server.content).hexdigest()
    monkeypatch.setitem(DATASETS, "dslr", replace(DATASETS["dslr"], sha256=checksum))
    monkeypatch.setattr(download, "STALL_SECONDS", 0.3)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("DASUITE_OFFLINE")

    def use(*behaviours):
        urls = [f"http://127.0.0.1:{server.server_port}/{each}" for each in behaviours]
        monkeypatch.setenv("DASUITE_MIRROR", ",".join(urls))
        return server.requests

    yield use
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("fault", ["absent", "corrupt", "cut", "stalls", "trickles"])
def test_a_faulty_mirror_gives_way_to_the_next(mirrors, fault):
    requests = mirrors(fault, "good")
    invoke("data", "fetch", "D")
    assert requests == [(fault, CACHED.name), ("good", CACHED.name)]
    assert CACHED.read_bytes() == Path("served.mat").read_bytes()


def test_when_every_mirror_fails_nothing_is_cached(mirrors):
    mirrors("absent", "corrupt", "trickles")
    message = refusal("run", "nn", "--src", "dslr", "--tgt", "demo-noisy")
    assert all(word in message for word in ("404", "checksum", "stalled", CACHED.name, "--data"))
    assert not list(Path().glob("cache/**/*.*"))


def test_the_first_use_downloads_and_a_damaged_cache_is_replaced(mirrors):
    requests = mirrors("good")
    first, _ = dasuite.load("dslr")
    dasuite.load("dslr")
    assert len(requests) == 1
    CACHED.write_bytes(b"damaged")
    assert np.array_equal(dasuite.load("dslr")[0], first) and len(requests) == 2


def test_offline_asks_no_mirror_and_never_substitutes_the_demo(mirrors, monkeypatch):
    requests = mirrors("good")
    monkeypatch.setenv("DASUITE_OFFLINE", "1")
    assert "DASUITE_OFFLINE" in refusal("sweep", "all12")
    assert "not downloaded" in invoke("data", "list").stdout
    assert requests == []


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
