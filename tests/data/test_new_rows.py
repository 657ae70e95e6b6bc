"""Rows for a fitted model, read as its target was."""

import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import dasuite
from dasuite import InputError
from dasuite.data import new_rows
from dasuite.data.new_rows import as_new_rows, read_new_rows
from dasuite.data.schema import Schema
from dasuite.spec import FileOptions
from own_files import CLASSES, ROWS, frames, measures, prepare
from support import ROOT, invoke, refusal, save_mat, write

IDS = [f"{i:03}" for i in range(ROWS)]
SEX = np.repeat(["male", "female"], ROWS // 2)
SOURCE, TARGET = frames({"id": IDS, "sex": SEX}, {"label": CLASSES})


def read(path, columns, **names):
    parts = list(read_new_rows(Path(path), columns, FileOptions(**names)))
    ids = None if parts[0][1] is None else np.concatenate([ids for _, ids in parts]).tolist()
    return np.vstack([rows for rows, _ in parts]), ids


@pytest.mark.parametrize(
    ("table", "header"),
    [
        (TARGET, True),
        (TARGET, False),
        (TARGET.drop(columns="label"), False),
        (TARGET.drop(columns="label").assign(cost=0.5).iloc[:, ::-1], True),
        (TARGET[:1], True),
    ],
    ids=["as it was", "no header", "no header or labels", "reordered", "one row"],
)
def test_a_table_in_parts_gives_the_targets_rows(table, header, monkeypatch):
    monkeypatch.setattr(new_rows, "PART_CELLS", 100)
    pair = prepare(SOURCE, TARGET)
    table.to_csv("new.csv", index=False, header=header)
    rows, ids = read("new.csv", pair.columns)
    np.testing.assert_array_equal(rows, pair.features[1][: len(table)])
    assert ids == IDS[: len(table)]


def test_a_bad_cell_in_a_later_part_is_refused_with_its_line(monkeypatch):
    monkeypatch.setattr(new_rows, "PART_CELLS", 100)
    columns = prepare(SOURCE, TARGET).columns
    TARGET.assign(mass=TARGET.mass.astype(object).where(TARGET.index != 50, "oops")).to_csv(
        "new.csv", index=False
    )
    with pytest.raises(InputError, match="line 52, column 5"):
        read("new.csv", columns)


def test_memory_follows_the_part_and_not_the_file(monkeypatch):
    monkeypatch.setattr(new_rows, "PART_CELLS", 15_000)
    path = Path(write("new.csv", "1.5,2.5,3.5\n" * 200_000))
    tracemalloc.start()
    count = sum(len(rows) for rows, _ in read_new_rows(path, Schema(3), FileOptions()))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 200_000 and peak < 3 * 8 * count / 2


def test_other_formats():
    rows, columns = measures(1).to_numpy(), Schema(3)
    assert np.array_equal(read(save_mat("f.mat", X=rows.T, y=CLASSES), columns)[0], rows)
    assert np.array_equal(read(save_mat("f.mat", X=rows[:1]), columns)[0], rows[:1])
    assert read(write("f.libsvm", "0 2:5\n0 1:1 9:4\n"), columns)[0].tolist() == [
        [0, 5, 0],
        [1, 0, 0],
    ]


@pytest.fixture
def model():
    rating = {"rating": np.resize(["poor", "average", "good"], ROWS)}
    source, target = SOURCE.assign(**rating), TARGET.assign(**rating)
    dasuite.run("nn", source, "label", target, save_model="m.npz")
    return target.drop(columns="label")


def predicted(table, *options):
    table.to_csv("new.csv", index=False)
    result = invoke("predict", "m.npz", "new.csv", *options)
    return [line.split(",")[2] for line in result.stdout.splitlines()[1:]], result.stderr


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x: x.assign(mass=x.mass / 10), "60 of 60 values of 'mass' are well outside"),
        (lambda x: x.assign(sex="M"), "'sex' are none of the fitted categories"),
        (lambda x: x.assign(mass=np.nan), "'mass' are missing"),
        (lambda x: x[:3].assign(mass=[10, -999, 10]), "'mass' holds -999"),
    ],
    ids=["units", "categories", "emptied", "mark"],
)
def test_a_column_that_has_drifted_is_refused_unless_accepted(model, change, words):
    table = change(model)
    labels, notes = predicted(table, "--accept-drift")
    assert len(labels) == len(table) and "note: new.csv" in notes
    message = refusal("predict", "m.npz", "new.csv")
    assert words in message and "--accept-drift" in message
    with pytest.raises(InputError, match="accept-drift"):
        dasuite.load_model("m.npz").predict(table)


def test_a_few_odd_cells_are_counted_and_change_no_other_row(model):
    expected, notes = predicted(model)
    assert not notes
    model.loc[0, "mass"], model.loc[1, "sex"], model.loc[2, "girth"] = 500, "other", np.nan
    labels, notes = predicted(model)
    assert labels[3:] == expected[3:] and predicted(model[2:3])[0] == labels[2:3]
    assert "2 values are outside" in notes and "1 missing value was filled, in 'girth'" in notes


def test_a_last_row_of_a_known_category_is_no_total(model):
    assert len(predicted(model[model.index.isin([0, 2, 4])])[0]) == 3


def test_a_model_of_format_1_checks_what_it_can():
    stored = ROOT / "tests/stored/model-1"
    table = pd.read_csv(stored / "new.csv")
    for changed in (table.assign(site="z"), table.assign(a=-999), table.assign(a=np.nan)):
        with pytest.raises(InputError, match=r"'site'|'a'"):
            dasuite.load_model(stored / "logistic.npz").predict(changed)


def test_a_model_whose_parts_do_not_fit_is_refused(model):
    loaded = dasuite.load_model("m.npz")
    replace(loaded, classes=loaded.classes[:2]).save("cut.npz")
    assert "damaged" in refusal("predict", "cut.npz", "new.csv")


def test_objects():
    pair = prepare(SOURCE, TARGET)
    np.testing.assert_array_equal(
        as_new_rows(TARGET.iloc[:, ::-1], pair.columns)[0], pair.features[1]
    )
    square = np.arange(9.0).reshape(3, 3)
    for rows in (square, csr_array(square), square.tolist()):
        np.testing.assert_array_equal(as_new_rows(rows, Schema(3))[0], square)
    with pytest.raises(InputError, match="expecting 3 features"):
        as_new_rows(square[:, :1], Schema(3))
    with pytest.raises(InputError, match=r"lacks the column.*'mass'"):
        as_new_rows(TARGET.drop(columns="mass"), pair.columns)
