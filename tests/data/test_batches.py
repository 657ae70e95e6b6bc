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
from dasuite.data import batches
from dasuite.data.batches import read_batches
from dasuite.data.tables.schema import Schema
from dasuite.spec import FileOptions
from own_files import CLASSES, ROWS, frames, measures, prepare
from support import ROOT, invoke, refusal, save_mat, write

IDS = [f"{i:03}" for i in range(ROWS)]
SEX = np.repeat(["male", "female"], ROWS // 2)
SOURCE, TARGET = frames({"id": IDS, "sex": SEX}, {"label": CLASSES})


def read(path, columns, **names):
    parts = list(read_batches(Path(path), columns, FileOptions(**names)))
    ids = None if parts[0][1] is None else np.concatenate([part.ids for part in parts]).tolist()
    return np.vstack([rows for rows, *_ in parts]), ids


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
    monkeypatch.setattr(batches, "PART_CELLS", 100)
    pair = prepare(SOURCE, TARGET)
    table.to_csv("new.csv", index=False, header=header)
    rows, ids = read("new.csv", pair.columns)
    np.testing.assert_array_equal(rows, pair.features[1][: len(table)])
    assert ids == IDS[: len(table)]


def test_a_bad_cell_in_a_later_part_is_refused_with_its_line(monkeypatch):
    monkeypatch.setattr(batches, "PART_CELLS", 100)
    columns = prepare(SOURCE, TARGET).columns
    TARGET.assign(mass=TARGET.mass.astype(object).where(TARGET.index != 50, "oops")).to_csv(
        "new.csv", index=False
    )
    with pytest.raises(InputError, match="line 52 of 'mass'"):
        read("new.csv", columns)


def test_memory_follows_the_part_and_not_the_file(monkeypatch):
    monkeypatch.setattr(batches, "PART_CELLS", 15_000)
    path = Path(write("new.csv", "1.5,2.5,3.5\n" * 200_000))
    tracemalloc.start()
    count = sum(len(rows) for rows, *_ in read_batches(path, Schema(3), FileOptions()))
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
        (lambda x: x.assign(mass=x.mass / 10), "'mass' has 60 of 60 values outside"),
        (lambda x: x.assign(sex="M"), "'sex' has 60 of 60"),
        (lambda x: x.assign(mass=np.nan), "'mass' barely varies"),
        (lambda x: x.assign(mass=11 + x.mass / 100), "'mass' barely varies"),
        (lambda x: x.assign(mass=x.mass.where(x.index > 12, 50)), "13 of 60"),
        (lambda x: x[:3].assign(mass=[10, -999, 10]), "'mass' holds -999"),
    ],
    ids=["units", "categories", "emptied", "stuck", "a fifth", "mark"],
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
    assert "2 value(s) well outside" in notes and "1 missing value(s) filled, in 'girth'" in notes


def test_a_last_row_of_a_known_category_is_no_total(model):
    assert len(predicted(model[model.index.isin([0, 2, 4])])[0]) == 3


def test_a_fifth_of_a_column_may_be_outside_and_so_may_four_values(model):
    assert predicted(model.assign(mass=model.mass.where(model.index > 11, 50)))[0]
    assert predicted(model[:4].assign(mass=50))[0]


@pytest.mark.parametrize("seed", range(5))
def test_rows_that_the_model_was_fitted_on_are_never_refused(seed):
    target = TARGET.assign(sex=np.where(np.arange(ROWS) < 9, "other", SEX))
    model = dasuite.run("nn", SOURCE, "label", target).predictor
    for batch in (target[:9], target.sample(5 + 10 * seed, random_state=seed)):
        assert len(model.predict(batch)) == len(batch)


def test_a_row_that_has_lost_most_of_its_values_gets_no_prediction(model):
    expected, _ = predicted(model)
    model.loc[1, ["length", "girth", "mass"]] = np.nan
    labels, notes = predicted(model)
    assert labels == [expected[0], "", *expected[2:]] and "1 row(s) have lost" in notes
    assert invoke("predict", "m.npz", "new.csv", "--probabilities").stdout.count("0,1,,001,,,\n")
    loaded = dasuite.load_model("m.npz")
    with pytest.warns(UserWarning):
        assert loaded.predict(model)[1] is None and np.isnan(loaded.predict_proba(model)[1]).all()
        assert loaded.predict(model, accept_drift=True)[1] in loaded.classes


def test_a_model_of_format_1_is_not_checked_and_cannot_fill_numbers():
    stored = ROOT / "tests/stored/model-1"
    table, model = pd.read_csv(stored / "new.csv"), dasuite.load_model(stored / "logistic.npz")
    assert len(model.predict(table.assign(site="z", a=1000))) == len(table)
    with pytest.raises(InputError, match="'a' has missing values"):
        model.predict(table.assign(a=np.nan))


@pytest.mark.parametrize("name", ["headings", "categories", "places", "fills", "spreads"])
def test_a_model_whose_columns_are_cut_short_is_refused(model, name):
    loaded = dasuite.load_model("m.npz")
    columns = replace(loaded.columns, **{name: getattr(loaded.columns, name)[:-1]})
    replace(loaded, columns=columns).save("cut.npz")
    assert "damaged" in refusal("predict", "cut.npz", "new.csv")


def test_a_model_whose_parts_do_not_fit_is_refused(model):
    loaded = dasuite.load_model("m.npz")
    replace(loaded, classes=loaded.classes[:2]).save("cut.npz")
    assert "damaged" in refusal("predict", "cut.npz", "new.csv")


def as_new_rows(rows, schema):
    return next(read_batches(rows, schema, FileOptions()))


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
