"""Each format, as its own library or program writes it."""

import gzip
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csc_array, csr_array, save_npz
from sklearn.datasets import dump_svmlight_file

import dasuite
from own_files import (
    CLASSES,
    MEASURES,
    ROWS,
    SPECIES,
    assert_plain,
    frames,
    measures,
    prepare,
    refused,
)
from support import save_mat, write

XS, XT = measures(0).to_numpy(), measures(1).to_numpy()
SOURCE, TARGET = frames({}, {"label": CLASSES})


def cell(*items):
    cells = np.empty((1, len(items)), dtype=object)
    for place, item in enumerate(items):
        cells[0, place] = item
    return cells


def test_sparse_labels():
    assert_plain(prepare(save_mat("s.mat", X=csc_array(XS), y=csc_array(CLASSES[:, None])), TARGET))


def test_structs():
    assert_plain(prepare(save_mat("one.mat", data={"X": XS, "y": CLASSES}), TARGET))
    both = save_mat("both.mat", source={"X": XS, "y": CLASSES}, target={"X": XT, "y": CLASSES})
    assert_plain(prepare(both, both))
    two = save_mat("two.mat", a={"X": XT, "y": CLASSES[::-1] // 2}, b={"X": XS, "y": CLASSES})
    assert "a.X (60, 3), b.X (60, 3)" in refused(two, TARGET)
    assert_plain(prepare(two, TARGET, src={"features": "b.X"}))


def test_a_cell_for_each_domain():
    path = save_mat(
        "f.mat", feature=cell(XT[::-1], XS, XT), label=cell(CLASSES // 2, CLASSES, CLASSES)
    )
    assert "feature{2} (60, 3)" in refused(path, path)
    assert_plain(
        prepare(path, path, src={"features": "feature{2}"}, tgt={"features": "feature{3}"})
    )


def append_object(path, name, kind):
    """A variable of MATLAB's opaque class, 17: three names, and then a matrix of references."""

    def element(code, data):
        return struct.pack("<II", code, len(data)) + data + bytes(-len(data) % 8)

    def flags(matrix_class):
        return element(6, struct.pack("<II", matrix_class, 0))

    references = (
        flags(13) + element(5, struct.pack("<ii", 1, 1)) + element(1, b"") + element(6, bytes(4))
    )
    names = b"".join(element(1, text.encode()) for text in (name, "MCOS", kind))
    with Path(path).open("ab") as stream:
        stream.write(element(14, flags(17) + names + element(14, references)))


@pytest.mark.parametrize("kind", ["string", "table", "categorical"])
def test_matlab_objects(kind):
    padding = np.zeros(30_000)  # so that the file is looked into before it is read
    path = save_mat("s.mat", X=XS, y=CLASSES, padding=padding)
    append_object(path, "notes", kind)
    assert_plain(prepare(path, TARGET))
    path = save_mat("t.mat", X=XT, padding=padding)
    append_object(path, "labels", kind)
    append_object(path, "notes", "string")
    assert f"'labels' is a MATLAB {kind}" in refused(SOURCE, path) and "(labels)" in refused(
        SOURCE, path
    )


def test_a_matrix_that_holds_its_labels():
    np.save("s.npy", SOURCE)
    assert "has no labels" in refused("s.npy", TARGET)
    assert_plain(prepare("s.npy", TARGET, src={"labels": "last"}))
    np.savez("s.npz", X=SOURCE, y=CLASSES)
    assert "--drop 4" in refused("s.npz", TARGET)
    assert_plain(prepare("s.npz", TARGET, src={"drop": ("4",)}))


def test_subject_numbers_beside_a_matrix_are_not_its_labels():
    np.savez("t.npz", X=XT, subject_id=CLASSES, id=np.arange(ROWS))
    pair = prepare(SOURCE, "t.npz")
    assert_plain(pair, labelled=False)
    assert pair.ids[-1] == "59"
    np.savez("t.npz", X=XT, plots=CLASSES)
    assert "'plots' may hold its labels" in refused(SOURCE, "t.npz")
    np.savez("s.npz", X=XS, plots=CLASSES)
    assert_plain(prepare("s.npz", "t.npz"))


def test_a_named_matrix_takes_the_labels_that_share_its_name():
    np.savez("f.npz", X=XS, y=CLASSES[::-1] // 2, X_test=XT, y_test=CLASSES)
    assert_plain(prepare(SOURCE, "f.npz", tgt={"features": "X_test"}))


def test_scipys_sparse_file():
    save_npz("t.npz", csr_array(XT))
    assert_plain(prepare(SOURCE, "t.npz"), labelled=False)


def test_compressed_text_and_savetxts_header():
    SOURCE.to_csv("s.csv.gz", index=False)
    np.savetxt("t.txt", TARGET.iloc[:, ::-1], header="From the field\nlabel mass girth length")
    assert_plain(prepare("s.csv.gz", "t.txt"))
    Path("cut.csv.gz").write_bytes(Path("s.csv.gz").read_bytes()[:-20])
    assert "truncated" in refused("cut.csv.gz", TARGET)


def test_wavelengths_head_their_columns():
    spectra = pd.DataFrame(np.tile(XS, 2), columns=range(400, 412, 2))
    spectra.to_csv("f.csv", index=False)
    np.testing.assert_array_equal(dasuite.load("f.csv")[0], spectra)


def test_a_table_of_words_alone():
    rows = {"cap": np.resize(["flat", "bell"], ROWS), "class": SPECIES}
    pair = prepare(pd.DataFrame(rows), pd.DataFrame(rows)[["cap"]][:7])
    assert pair.features[1].tolist() == [[0, 1], [1, 0]] * 3 + [[0, 1]]


def workbook(**sheets):
    with pd.ExcelWriter("f.xlsx") as book:
        pd.DataFrame({"About": ["Trees of 2026"]}).to_excel(book, sheet_name="Read me", index=False)
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
    return "f.xlsx"


def test_workbooks():
    assert_plain(prepare(workbook(Data=SOURCE), TARGET))
    assert_plain(prepare(workbook(Target=TARGET, Source=SOURCE), "f.xlsx"))
    assert "'lab', 'field'" in refused(workbook(lab=SOURCE, field=TARGET), TARGET)
    assert_plain(prepare("f.xlsx", "f.xlsx", src={"features": "LAB"}, tgt={"features": "field"}))


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_files_need_not_use_their_first_or_last_index(first):
    target = XT * [0, 1, 0]
    dump_svmlight_file(XS, CLASSES, "source", zero_based=not first)
    with gzip.open("target.txt.gz", "wb") as stream:
        dump_svmlight_file(target, CLASSES, stream, zero_based=not first, comment="sensors")
    pair = prepare("source", "target.txt.gz")
    np.testing.assert_allclose(np.vstack(pair.features), np.vstack([XS, target]))


def test_a_libsvm_label_may_be_followed_by_a_quantity():
    features, labels = dasuite.load(write("f.dat", "1;10.0 1:2.5 3:1\n2;50.0 2:-1\n"))
    assert features.tolist() == [[2.5, 0, 1], [0, -1, 0]] and labels.tolist() == [1, 2]


def arff(path, attributes, rows):
    declared = "".join(f"@attribute {each}\n" for each in attributes)
    return write(path, f"% trees\n@relation trees\n{declared}@DATA\n" + "\n".join(rows))


def test_dense_and_sparse_arff():
    kinds = ["length integer", "'girth' REAL", "mass numeric", "tree {ash, elm, oak}"]
    dense = [
        f"'2024-01-02',{a},{b},{c},{name}" for (a, b, c), name in zip(XS, SPECIES, strict=True)
    ]
    sparse = [
        f"{{0 {a}, 1 {b}, 2 {c}{'' if name == 'ash' else f', 3 {name}'}}}"
        for (a, b, c), name in zip(XT, SPECIES, strict=True)
    ]
    source = arff("s.arff", ["seen date 'yyyy-MM-dd'", *kinds], dense)
    pair = prepare(source, arff("t.arff", kinds, sparse))
    assert_plain(pair)
    assert pair.columns.headings == tuple(MEASURES)
    assert prepare(source, arff("gap.arff", kinds, ["1,2,?,ash"])).filled == {"mass": 1}


@pytest.mark.parametrize(
    "declared",
    ["tree{ash,elm,oak}", '"tree" {"ash" , "elm" , "oak"}', "tree\t{ash, elm, oak}  % the class"],
)
def test_arff_as_weka_reads_it(declared):
    kinds = [*(f"{name}\tnumeric % in metres" for name in MEASURES), declared]
    rows = [f"{a},{b},{c},{name}" for (a, b, c), name in zip(XS, SPECIES, strict=True)]
    assert_plain(prepare(arff("s.arff", kinds, rows), measures(1).assign(tree=SPECIES)))


def test_hidden_sheets_are_passed_over_and_failed_formulas_are_named():
    with pd.ExcelWriter("f.xlsx") as book:
        SOURCE.to_excel(book, sheet_name="data", index=False)
        TARGET.to_excel(book, sheet_name="lookup", index=False)
        book.sheets["lookup"].sheet_state = "hidden"
    assert_plain(prepare("f.xlsx", TARGET))
    SOURCE.assign(mass="#DIV/0!").to_excel("f.xlsx", index=False)
    assert "'mass' holds '#DIV/0!'" in refused("f.xlsx", TARGET.assign(mass="#DIV/0!"))


def test_any_other_suffix_is_text_in_the_encoding_that_is_named():
    SOURCE.assign(note=SPECIES[::-1].tolist()[5:] + ["é"] * 5).to_csv(
        "s.test", index=False, encoding="cp1252"
    )
    assert "--encoding" in refused("s.test", TARGET)
    assert_plain(prepare("s.test", TARGET, src={"encoding": "cp1252", "drop": ("note",)}))


def test_wide_sparse_arff_stays_sparse():
    words = [f"w{i} numeric" for i in range(5000)]
    features, labels = dasuite.load(
        arff("f.arff", ["topic {a,b}", *words], ["{1 2}", "{0 b,5000 3}"])
    )
    assert features.nnz == 2 and features[1, 4999] == 3 and labels.tolist() == ["a", "b"]


def test_wide_sparse_arff_files_are_matched_by_their_words():
    words, rows = [f"w{i} numeric" for i in range(5000)], ["{1 2}", "{0 b,5000 3}"]
    source = arff("s.arff", ["topic {a,b}", *words], rows)
    target = arff("t.arff", ["topic {a,b}", *words[::-1]], ["{1 5}", "{0 b,5000 7}"])
    _, features = prepare(source, target).features
    assert (features.nnz, features[0, 4999], features[1, 0]) == (2, 5, 7)
    renamed = arff("t.arff", ["topic {a,b}", "other numeric", *words[1:]], rows)
    assert "lacks the column(s) 'w0'" in refused(source, renamed)


@pytest.mark.parametrize(
    "form", ["{}\t{}\t{}\t{}", "{},\t{}, {},{} % felled", "{},{},{},'{}', {{2.5}}"]
)
def test_arff_rows_may_have_tabs_comments_and_weights(form):
    kinds = [*(f"{name} numeric" for name in MEASURES), "tree {ash,elm,oak}"]
    rows = [form.format(*row, name) for row, name in zip(XS, SPECIES, strict=True)]
    assert_plain(prepare(arff("s.arff", kinds, rows), measures(1).assign(tree=SPECIES)))


def test_parquet():
    pytest.importorskip("pyarrow")
    SOURCE.to_parquet("s.parquet")
    assert_plain(prepare("s.parquet", TARGET))


def test_a_binary_file_is_called_that_and_text_in_utf_16_is_not():
    SOURCE.to_pickle("s.pkl")
    message = refused("s.pkl", TARGET)
    assert "binary" in message and "--encoding" not in message
    for encoding in ("utf-16", "utf-16-le"):
        SOURCE.to_csv("s.txt", index=False, encoding=encoding)
        assert "--encoding" in refused("s.txt", TARGET)
        assert_plain(prepare("s.txt", TARGET, src={"encoding": encoding}))


def test_a_time_of_day_does_not_make_a_table_libsvm():
    assert_plain(prepare(*frames({"at": ["2024/01/31 09:00"] * ROWS}, {"label": CLASSES})))
