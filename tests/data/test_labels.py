"""Labels of a source and a target, taken together."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dasuite
from dasuite.data.known_labels import encode_known_labels, read_known_labels
from dasuite.data.labels import encode
from dasuite.data.sources import DomainSource, LoadOptions, load_domains, split_by_column
from dasuite.spec import FileOptions
from own_files import CLASSES, ROWS, SPECIES, assert_plain, frames, load, measures, prepare, refused
from support import save_mat

ODD = np.arange(ROWS) % 2 == 1


def labelled(source, target):
    return measures(0).assign(label=source), measures(1).assign(label=target)


@pytest.mark.parametrize(
    "names",
    [
        ["1_11", "11_1", "1_1_1"],
        ["1.1", "1.10", "2"],
        ["007", "08", "9"],
        ["a", "A", "b"],
        [-1, 0, 1],
        ["Na", "K", "Ca"],
    ],
    ids=str,
)
def test_labels_stay_distinct_and_as_written(names):
    pair = prepare(*frames({}, {"label": np.array(names)[CLASSES]}))
    assert_plain(pair)
    assert pair.encoding.names == names


def test_true_in_a_table_is_a_logical_in_a_matrix():
    target = save_mat("t.mat", X=measures(1).to_numpy(), y=ODD)
    pair = prepare(measures(0).assign(label=np.where(ODD, "True", "False")), target)
    assert pair.encoding.target.tolist() == ODD.tolist()


def test_labels_from_python_are_returned_as_given():
    names = np.array(["Cat", "cat", " NA"])[CLASSES]
    rows = measures(0).to_numpy()
    assert dasuite.run("nn", rows, names, rows).predictions.tolist() == names.tolist()
    assert dasuite.run("nn", rows, CLASSES * 1.0, rows).predictions.dtype == float


@pytest.mark.parametrize("mark", ["", "?", "NaN", -1, "Unlabeled", "Unknown"])
def test_a_partly_labelled_target_is_scored_on_its_labelled_rows(mark):
    load(*labelled(CLASSES, [mark if odd else c for odd, c in zip(ODD, CLASSES, strict=True)]))
    result = dasuite.run("nn", "s.csv", None, "t.csv")
    assert len(result.predictions) == ROWS and len(result.classes) == 3
    assert result.accuracy == pytest.approx(100 * np.mean((result.predictions == CLASSES)[~ODD]))


def test_a_target_of_minus_ones_is_unlabelled():
    assert_plain(prepare(*labelled(CLASSES, -1)), labelled=False)


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        (CLASSES, CLASSES + 1, "shifted by one"),
        (CLASSES + 1, CLASSES, "--target-classes 0,1,2"),
        (np.where(ODD, -1, CLASSES), CLASSES, "marks rows with no label"),
        (np.where(ODD, -1, CLASSES), None, "marks rows with no label"),
        (ODD * 1, ODD * 2 - 1, "in the same way"),
        (measures(2).mass, measures(3).mass, "continuous"),
        ((1000 * measures(2).mass).round(), None, "continuous"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_labels_that_cannot_be_meant(source, target, cause):
    assert cause in refused(*labelled(source, target))


def test_rounded_measurements_are_no_classes_however_many_rows_share_them():
    rows, prices = np.random.default_rng(0).normal(size=(2, 900, 1))
    with pytest.raises(dasuite.InputError, match="continuous"):
        dasuite.run("nn", rows, (200 + 40 * prices).round(), rows + 1)


def test_labels_that_only_look_mistaken():
    assert prepare(*labelled(ODD * 2 - 1, ODD * 2 - 1)).encoding.names == [-1, 1]
    assert prepare(*labelled(CLASSES / 2, CLASSES / 2)).encoding.classes == 3
    gallery = np.arange(ROWS)
    assert prepare(*labelled(gallery, gallery // 2)).encoding.classes == ROWS
    pair = prepare(*labelled(CLASSES, CLASSES + 1), confirmed=True)
    assert "20 rows count as wrong" in pair.notes[0]


def test_the_same_content_under_two_names():
    source = frames({}, {"label": CLASSES})[0]
    assert "both source and target" in refused(source, source.sample(frac=1, random_state=0))
    with pytest.raises(dasuite.InputError, match="both source and target"):
        dasuite.run("nn", source, None, source, target_classes="0,2")
    assert "also in s.csv" in prepare(source, source[::2]).notes[0]
    assert prepare(source, source.drop(columns="label")).encoding.target is None


@pytest.mark.parametrize("form", ["y.npy", "y.txt", "headed.csv", "row.csv", "hot.csv", "y.mat"])
def test_labels_in_their_own_file(form):
    np.save("y.npy", CLASSES)
    np.savetxt("y.txt", CLASSES)
    np.savetxt("row.csv", [CLASSES], "%d", ",")
    np.savetxt("hot.csv", np.eye(3)[CLASSES], "%d", ",")
    pd.DataFrame({"tree": [f"{name} tree" for name in SPECIES]}).to_csv("headed.csv")
    save_mat("y.mat", Ys=CLASSES, Yt=CLASSES, other=ODD)
    np.save("s.npy", measures(0).T)
    assert_plain(prepare("s.npy", measures(1), labels=form))


def test_a_labels_file_is_joined_by_id():
    ids = {"id": [f"r{i}" for i in range(ROWS)]}
    pd.DataFrame(ids | {"label": SPECIES}).sample(frac=1, random_state=0).to_csv(
        "y.csv", index=False
    )
    assert_plain(prepare(*frames(ids), labels="y.csv"))


def test_source_rows_without_a_label_are_left_out():
    pair = prepare(*labelled(np.where(ODD, "", SPECIES), SPECIES))
    np.testing.assert_array_equal(pair.features[0], measures(0)[~ODD])
    assert "s.csv: left out 30 of 60 rows with no label" in pair.notes


@pytest.mark.parametrize("ids", [None, {"id": [f"-r{i}" for i in range(ROWS)]}])
def test_predictions_can_be_given_back_as_labels(ids):
    names = np.array(["+ve", "-1", "two\rlines"])
    source, target = frames(ids)
    source.assign(label=names[CLASSES]).to_csv("source.csv", index=False, lineterminator="\r\n")
    load("source.csv", target)
    first = dasuite.run("nn", "source.csv", None, "t.csv", predictions="p.csv")
    written = Path("p.csv").read_bytes().decode()
    assert ",'+ve" in written and ",-1" in written and "'-1" not in written
    again = dasuite.run("nn", "source.csv", None, "t.csv", "p.csv")
    assert again.accuracy == 100 and set(first.predictions) == set(names)
    assert dasuite.run("nn", "t.csv", "p.csv", "source.csv", "none").classes[0] == "+ve"


IDS = [f"{'ab' if i % 2 else 'AB'}{i // 2}" for i in range(ROWS)]
ASK = pd.DataFrame({"row": range(ROWS), "id": IDS, "label": SPECIES}).iloc[[41, 2, 23]]


@pytest.mark.parametrize("columns", ["row label", "id label", "row id label", "id actual"])
def test_some_labels_are_joined_by_exact_id_or_by_row(columns):
    ASK.assign(actual=ASK.label)[columns.split()].to_csv("y.csv", index=False)
    source, target = frames({"id": IDS})
    _, target = load(source.assign(label=SPECIES), target, tgt={"labels": "y.csv"})
    expected = {2: "ash", 23: "elm", 41: "oak"}
    assert target.labels.tolist() == [expected.get(row) for row in range(ROWS)]
    assert read_known_labels(Path("y.csv"), target) == {str(k): x for k, x in expected.items()}


def test_predictions_are_not_the_labels_beside_a_column_of_the_users_own():
    ASK.rename(columns={"label": "actual"}).assign(prediction="ash").to_csv("y.csv", index=False)
    source, target = frames({"id": IDS})
    assert "'actual'" in refused(source.assign(label=SPECIES), target, tgt={"labels": "y.csv"})


def test_under_one_file_a_row_is_a_row_of_that_file():
    source, target = frames({}, {"label": SPECIES})
    pd.concat([source.assign(site=0.0), target.assign(site=1.0)]).to_csv("all.csv", index=False)
    ASK.assign(row=ASK.row + ROWS)[["row", "label"]].to_csv("y.csv", index=False)
    lab, field = split_by_column(DomainSource("all.csv", Path("all.csv")), "site")
    field = replace(field, options=FileOptions(labels="y.csv"))
    ((_, target),) = load_domains([[lab, field]], LoadOptions())
    assert np.flatnonzero(target.labels).tolist() == [2, 23, 41] and target.width == 3
    assert list(read_known_labels(Path("y.csv"), target)) == ["62", "83", "101"]


def test_in_an_open_set_a_known_label_may_be_of_no_known_class():
    known, encoding = {"1": "oak", "2": "Unknown", "3": "yew"}, encode([SPECIES], None)
    assert encode_known_labels(known, encoding, np.arange(9), True)[1].tolist() == [2, 3, 3]
    with pytest.raises(dasuite.InputError, match="no class 'Unknown', 'yew'"):
        encode_known_labels(known, encoding, np.arange(9))
