"""Downloads, against a server on loopback."""

import hashlib
from http.client import HTTPConnection
from pathlib import Path

import pytest

from dasuite.data import download as downloads
from dasuite.data.benchmarks import RemoteFile
from dasuite.data.download import cached, download, is_intact
from dasuite.errors import InputError
from mirror import serving

CONTENT = bytes(range(256)) * 400


@pytest.fixture
def server(monkeypatch):
    with serving(CONTENT, monkeypatch) as server:
        yield server


def remote(server, *behaviours):
    mirrors = tuple(f"{server.url}/{behaviour}/" for behaviour in behaviours)
    checksum = hashlib.sha256(server.content).hexdigest()
    return RemoteFile(name="a.mat", sha256=checksum, mirrors=mirrors)


def in_cache():
    return [path.name for path in Path("cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize("fault", ["absent", "corrupt", "cut", "stalls", "pauses"])
def test_a_faulty_mirror_gives_way_to_the_next(server, fault):
    assert download(remote(server, fault, "good")).read_bytes() == CONTENT
    assert server.requests == [(fault, "a.mat"), ("good", "a.mat")]
    assert in_cache() == ["a.mat"]


def test_when_every_mirror_fails_each_fault_is_named_and_nothing_is_cached(server, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_BYTES", 200_000)
    with pytest.raises(InputError, match=r"404.*checksum.*Timeout.*more than 200,000 bytes"):
        download(remote(server, "absent", "corrupt", "stalls", "endless"))
    assert in_cache() == []


def test_a_busy_mirror_is_asked_again_but_not_for_ever(server):
    assert download(remote(server, "busy")).read_bytes() == CONTENT
    assert server.requests == [("busy", "a.mat")] * 3
    with pytest.raises(InputError, match="503"):
        download(remote(server, "down"))
    assert server.requests.count(("down", "a.mat")) == 4


@pytest.mark.parametrize("mirror", ["a folder", "ftp://127.0.0.1", "http://", "http://[127.0.0.1"])
def test_a_mirror_that_is_no_address_is_refused(server, monkeypatch, mirror):
    monkeypatch.setenv("DASUITE_MIRROR", mirror)
    with pytest.raises(InputError, match="failed from every mirror"):
        download(remote(server))


def test_a_mirror_has_half_a_minute_for_its_first_byte(monkeypatch):
    timeouts, read_response = [], HTTPConnection.getresponse

    def spy(connection):
        timeouts.append(connection.sock.gettimeout())
        return read_response(connection)

    monkeypatch.setattr(HTTPConnection, "getresponse", spy)
    with serving(CONTENT, monkeypatch, timeout=None) as server:
        assert download(remote(server, "good")).read_bytes() == CONTENT
    assert timeouts == [30]


def test_only_an_intact_copy_counts_as_cached(server):
    file = remote(server, "good")
    assert cached(file) is None
    path = download(file)
    assert cached(file) == path
    path.write_bytes(CONTENT[::-1])
    assert cached(file) is None


def test_a_git_blob_id_verifies_a_file():
    path = Path("a")
    path.write_bytes(b"hello\n")
    file = RemoteFile(name="a", git_blob="ce013625030ba8dba906f756967f9e9ca394464a")
    assert is_intact(file, path) and not is_intact(RemoteFile(name="a"), path)
    path.write_bytes(b"hullo\n")
    assert not is_intact(file, path)


def test_a_mirror_without_a_final_slash_is_the_file_itself(server):
    checksum = remote(server).sha256
    file = RemoteFile(name="a.mat", sha256=checksum, mirrors=(f"{server.url}/good/b.mat",))
    assert download(file).name == "a.mat" and server.requests == [("good", "b.mat")]


def test_the_environment_replaces_the_mirrors_or_forbids_them(server, monkeypatch):
    monkeypatch.setenv("DASUITE_MIRROR", f"{server.url}/absent, {server.url}/good/")
    download(remote(server, "corrupt"))
    monkeypatch.setenv("DASUITE_OFFLINE", "1")
    with pytest.raises(InputError, match="DASUITE_OFFLINE"):
        download(remote(server, "good"))
    assert server.requests == [("absent", "a.mat"), ("good", "a.mat")]
