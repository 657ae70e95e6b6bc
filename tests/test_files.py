import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from dasuite.files import replacing
from support import invoke, write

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


def test_another_thread_can_discard_a_partial_file_before_the_process_exits():
    write("out/file", "old")
    script = """
        import os, pathlib, threading
        from dasuite.files import discard_partial_files, replacing

        with replacing(pathlib.Path("out/file")) as stream:
            stream.write(b"new")
            threading.Thread(target=lambda: (discard_partial_files(), os._exit(143))).start()
            threading.Event().wait(60)
    """
    assert subprocess.run([sys.executable, write("script.py", script)]).returncode == 143
    assert [each.read_text() for each in Path("out").iterdir()] == ["old"]
