import os
import stat
import sys
from pathlib import Path

import pytest

import dasuite
from dasuite.files import replacing
from support import calls, install_plugin, invoke, refusal, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions and links")


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize("permissions", [0o600, 0o664])
def test_a_replaced_model_keeps_its_permissions(pair, permissions):
    Path(write("model.npz", "old")).chmod(permissions)
    invoke("run", "nn", *pair, "--save-model", "model.npz", "--predictions", "new.csv")
    assert Path("model.npz").read_bytes().startswith(b"PK") and mode("model.npz") == permissions
    assert mode("new.csv") == mode(write("plain.txt", ""))


def test_a_private_file_is_private_while_it_is_written():
    Path(write("secret", "old")).chmod(0o600)
    with replacing(Path("secret")):
        assert [mode(each) for each in Path().glob(".*.partial")] == [0o600]


@pytest.mark.parametrize("exists", [True, False])
def test_an_output_is_written_through_a_link(exists):
    write("kept/real.csv" if exists else "kept/other.csv", "old")
    Path("link.csv").symlink_to("kept/real.csv")
    with replacing(Path("link.csv")) as stream:
        stream.write(b"new")
    assert Path("link.csv").is_symlink() and Path("kept/real.csv").read_text() == "new"


def test_a_link_to_a_pipe_leaves_the_pipe_in_place():
    os.mkfifo("pipe")
    Path("link.csv").symlink_to("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    with replacing(Path("link.csv")) as stream:
        stream.write(b"new")
    assert os.read(reader, 9) == b"new" and Path("pipe").is_fifo()
    os.close(reader)


def test_an_error_leaves_the_old_file_and_nothing_else():
    write("out/file", "old")
    with pytest.raises(ZeroDivisionError), replacing(Path("out/file")) as stream:
        stream.write(b"new" * (1 // 0))
    assert [each.read_text() for each in Path("out").iterdir()] == ["old"]


@pytest.mark.parametrize("path", ["file/model.npz", "folder.npz", "/proc/model.npz"])
def test_an_output_that_cannot_be_written_is_refused_before_the_fit(pair, path):
    write("file", "")
    Path("folder.npz").mkdir()
    mine = install_plugin() + ":Mine"
    write("mine.py", Path("mine.py").read_text() + "\n    savable = True\n")
    assert path in refusal("run", mine, *pair, "--save-model", path)
    with pytest.raises(dasuite.InputError, match=path):
        dasuite.run(mine, "s.mat", None, "t.mat", save_model=path)
    assert not calls()
