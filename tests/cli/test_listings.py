import pytest

from dasuite.methods.registry import BUILT_IN, find_method
from support import invoke, save_mat


@pytest.mark.parametrize("command", ["methods", "data list"])
def test_a_listing_fits_a_hundred_columns(command):
    assert max(map(len, invoke(*command.split()).stdout.splitlines())) <= 100


def test_no_description_of_a_method_is_cut_short():
    printed = "".join(invoke("methods").stdout.split())
    assert all("".join(find_method(name).__doc__.split()) in printed for name in BUILT_IN)


def test_the_list_of_data_gives_the_whole_path_of_a_file_that_it_finds(tmp_path):
    folder = tmp_path / ("long " * 20 + "name")
    folder.mkdir()
    path = save_mat(folder / "dslr.mat", fts=[[1.0] * 800] * 157, labels=[1] * 157)
    lines = invoke("data", "list", "--benchmark", "surf", "--data", folder).stdout.splitlines()
    assert f"  {path}" in lines
    assert [line.split()[1] for line in lines if line.endswith("  found")] == ["dslr"]
