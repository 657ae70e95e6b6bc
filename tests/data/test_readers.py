"""Feature files as people really save them."""

import pickle
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.sparse import csc_array

import dasuite
from support import blobs, invoke, records, refusal, save_mat, write

XS, YS, XT, YT = blobs(noise=2)
XS, XT = XS.round(3), XT.round(3)
COUNTS = (10 * XS).astype(int)


def assert_reads(path, features=XS, labels=YS, **options):
    found, found_labels = dasuite.load(path, **options)
    assert found.dtype == float
    np.testing.assert_array_equal(found, features)
    np.testing.assert_array_equal(found_labels, labels)


def save_npz(path, **variables):
    np.savez(path, **variables)
    return path


def save_v73(path, **variables):
    """HDF5 behind MATLAB's header, in column-major order."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if isinstance(value, csc_array):
                node = file.create_group(name)
                node.update(data=value.data, ir=value.indices, jc=value.indptr)
                node.attrs["MATLAB_sparse"] = value.shape[0]
            else:
                node = file.create_dataset(name, data=np.atleast_2d(value).T)
            node.attrs["MATLAB_class"] = np.bytes_("double")
    with Path(path).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return path


SAVERS = {"v5": (save_mat, "f.mat"), "v7.3": (save_v73, "f.mat"), "npz": (save_npz, "f.npz")}


@pytest.fixture(params=SAVERS)
def save(request):
    saver, path = SAVERS[request.param]
    return lambda **variables: saver(path, **variables)


@pytest.mark.parametrize(
    "names", ["fts labels", "feas label", "FEA gnd", "X y", "Xs Ys", "X_src Y_src", "xt YT"]
)
def test_usual_names_beside_unrelated_variables(save, names):
    features, labels = names.split()
    assert_reads(save(**{features: XS, labels: YS}, index=np.arange(45), codebook=np.eye(4), k=3))


@pytest.mark.parametrize(
    "stored",
    [COUNTS.T, COUNTS.astype(np.uint8), COUNTS.astype(np.float32), COUNTS[:, :, None, None]],
    ids=["features x rows", "uint8", "float32", "trailing axes"],
)
def test_layouts_and_types(save, stored):
    assert_reads(save(fts=stored, labels=YS[:, None].astype(float)), COUNTS)


@pytest.mark.parametrize("saver", [save_mat, save_v73])
def test_sparse(saver):
    assert_reads(saver("f.mat", fts=csc_array(XS), labels=YS))


def test_text_and_one_hot_labels():
    names = np.array(["mug", "bike", "laptop"])[YS]
    assert_reads(save_mat("cell.mat", X=XS, y=names.astype(object)), labels=names)
    assert_reads(save_mat("char.mat", X=XS, y=names), labels=names)
    assert_reads(save_npz("bytes.npz", X=XS, y=names.astype(bytes)), labels=names)
    assert_reads(save_npz("hot.npz", X=XS, y=np.eye(3)[YS]))


def test_unusual_names_are_read_if_there_is_only_one_way(save):
    assert_reads(save(arr_0=XS, arr_1=YS, ids=np.arange(45)))
    assert_reads(save(X=XS, ids=np.arange(45)), labels=None)


def test_a_file_with_both_domains_gives_each_option_its_side(save):
    path = save(X_src=XS.T, Y_src=YS, X_tar=XT.T, Y_tar=YT)
    assert_reads(path, XT, YT, side="target")
    (record,) = records("run", "nn", "--src", path, "--tgt", path)
    assert record["accuracy"] == dasuite.run("nn", XS, YS, XT, YT).accuracy


def test_two_named_variables_of_one_file_are_recorded_apart(save):
    path = save(a=XS, u=YS, b=XT, v=YT)
    names = ["--src-features", "a", "--src-labels", "u", "--tgt-features", "b", "--tgt-labels", "v"]
    (record,) = records("run", "nn", "--src", path, "--tgt", path, *names)
    assert list(record["checksums"]) == [f"{path}:a", f"{path}:b"]


def test_an_unlabelled_side_takes_its_orientation_from_the_source_and_not_its_labels(save):
    path = save(Xs=XS.T, Ys=YS, Xt=XS[::-1].T)
    (record,) = records("run", "nn", "--src", path, "--tgt", path)
    assert record["accuracy"] is None and record["predictions"] == YS[::-1].tolist()


def test_ambiguous_variables_are_listed_and_can_be_named(save):
    arguments = [
        "run",
        "nn",
        "--src",
        save(a=XS, b=XS + 1, u=YS, v=YS[::-1]),
        "--tgt",
        save_mat("t.mat", X=XT, y=YT),
    ]
    message = refusal(*arguments)
    assert "a (45, 12)" in message and "b (45, 12)" in message and "--src-features" in message
    assert "--src-labels" in refusal(*arguments, "--src-features", "A")
    (record,) = records(*arguments, "--src-features", "A", "--src-labels", "u")
    assert record["accuracy"] == dasuite.run("nn", XS, YS, XT, YT).accuracy


@pytest.mark.parametrize(("value", "word"), [(-np.inf, "infinity"), (1e200, "too large")])
def test_values_that_are_not_finite_are_refused_with_the_row(save, value, word):
    broken = XS.copy()
    broken[4, 2] = value
    message = refusal("run", "nn", "--src", save(X=broken, y=YS), "--tgt", "demo-noisy")
    assert "row 5, column 3" in message and word in message


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"X": XS, "y": YS[:20]}, "20 labels"),
        ({"X": XS + 1j, "y": YS}, "real numbers"),
        ({"X": XS, "y": np.zeros(45)}, "1 distinct"),
        ({"X": XS, "y": YS + 10}, "no label in common"),
        ({"X": XS}, "has no labels"),
    ],
)
def test_unusable_sources(variables, cause):
    source, target = save_mat("s.mat", **variables), save_mat("t.mat", X=XT, y=YT)
    assert cause in refusal("run", "nn", "--src", source, "--tgt", target)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b"<!DOCTYPE html>" * 40],
    ids=["truncated", "empty", "web page"],
)
def test_damaged_files(save, damage):
    path = Path(save(X=XS, y=YS))
    path.write_bytes(damage(path.read_bytes()))
    assert f"{path} is not a readable" in refusal("run", "nn", "--src", path, "--tgt", "demo-noisy")


class Trap:
    def __reduce__(self):
        return Path("unpickled").touch, ()


def test_nothing_is_unpickled():
    assert_reads(save_npz("extra.npz", X=XS, y=YS, extra=np.array([Trap()])))
    save_npz("labels.npz", X=XS, y=np.array([Trap()] * 45))
    Path("whole.npz").write_bytes(pickle.dumps(Trap()))
    assert "nothing is unpickled" in refusal(
        "run", "nn", "--src", "labels.npz", "--tgt", "demo-noisy"
    )
    refusal("run", "nn", "--src", "whole.npz", "--tgt", "demo-noisy")
    assert not Path("unpickled").exists()


def test_a_small_file_that_stands_for_a_huge_matrix_is_refused():
    path = save_mat("f.mat", X=csc_array((2_000_000_000, 1000)), y=YS)
    assert "GB of memory" in refusal("run", "nn", "--src", path, "--tgt", "demo-noisy")


HEADER = [f"f{i}" for i in range(12)]


def table(separator=",", header=(*HEADER, "label"), features=XS, labels=YS):
    rows = [[*row, label] for row, label in zip(features.tolist(), labels, strict=True)]
    return "".join(
        separator.join(map(str, row)) + "\n" for row in ([header] if header else []) + rows
    )


def by_line(text, change):
    return "".join(change(i, line) + "\n" for i, line in enumerate(text.splitlines()))


FORMS = {
    "clean": table(),
    "tabs": table("\t"),
    "no header": table(header=None),
    "spaces": table("  ", header=None),
    "padded": table(", "),
    "semicolons and decimal commas": table(";").replace(".", ","),
    "byte-order mark and CRLF": "\ufeff" + table().replace("\n", "\r\n"),
    "blank lines": "\n" + table().replace("\n", "\n\n,,,\n"),
    "title": "Features of 2026, batch 3\n" + table(),
    "padded title, no header": "My features" + "," * 12 + "\n" + table(header=None),
    "comments": "# " + ",".join("abcdefghijklm") + "\n# more\n" + table(),
    "metadata": "Year,2026" + "," * 11 + "\n" + table(),
    "upper case": table().upper(),
    "trailing separators": table().replace("\n", ",\n"),
    "labels first": by_line(table(), lambda _, line: ",".join(np.roll(line.split(","), 1))),
    "numbered columns": table(header=[*range(12), "y"]),
    "only numbered columns": table(header=list(range(13))),
    "pandas index": by_line(table(), lambda i, line: f"{i - 1 if i else ''},{line}"),
    "R row names": by_line(table(), lambda i, line: f'"{i}",{line}' if i else line),
    "file names": by_line(table(), lambda i, line: f"{i}.jpg,{line}" if i else f"photo,{line}"),
    "a comment column": by_line(table(), lambda i, line: f"{line},{'ok' if i else 'comment'}"),
}


@pytest.mark.parametrize("form", FORMS)
def test_tables_in_their_many_forms(form):
    assert_reads(write("f.csv", FORMS[form]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(header=None, features=np.c_[YS[::-1] % 2, XS[:, 1:]]), "column 1 or column 13"),
        (table(header=None).replace(str(XS[0, 0]), "#DIV/0!", 1), "line 1 of column 1"),
        (table() + "1,2,3\n", "line 47 does not have"),
        (table(";", features=COUNTS).replace(f"\n{COUNTS[0, 0]};", "\n1,234;", 1), "thousands"),
        (table(labels=[*YS[:-1], "Total"]), "summary"),
        (",".join(HEADER), "no rows of data"),
    ],
    ids=lambda value: value if len(value) < 35 else "",
)
def test_tables_that_are_ambiguous_or_broken(text, cause):
    assert cause in refusal("run", "nn", "--src", write("f.csv", text), "--tgt", "demo-noisy")


def test_a_table_in_another_encoding():
    Path("f.csv").write_text(table(), encoding="utf-16")
    assert "UTF-8" in refusal("run", "nn", "--src", "f.csv", "--tgt", "demo-noisy")


@pytest.mark.parametrize("column", ["last", "13"])
def test_a_label_column_can_be_named_and_a_target_as_wide_as_the_source_has_none(column):
    source = write("s.csv", table(header=None, features=COUNTS))
    np.savetxt("t.tsv", COUNTS, fmt="%d", delimiter="\t")
    result = invoke(
        "run",
        "nn",
        "--src",
        source,
        "--src-labels",
        column,
        "--tgt",
        "t.tsv",
        "--predictions",
        "p.csv",
    )
    assert "accuracy is unavailable" in result.stdout
    assert np.array_equal(np.loadtxt("p.csv", delimiter=",", skiprows=1)[:, 2], YS)


def test_columns_are_matched_by_heading_and_labels_whatever_their_case():
    names = np.array(["Mug", "Bike", "Café"])
    source = write("s.csv", table(labels=names[YS]))
    lower = np.array(["mug", "BIKE", "cafe\u0301"])[YT]
    target = write(
        "t.csv", table(header=[*HEADER[::-1], "class"], features=XT[:, ::-1], labels=lower)
    )
    (record,) = records("run", "nn", "--src", source, "--tgt", target)
    assert record["accuracy"] == dasuite.run("nn", XS, YS, XT, YT).accuracy
