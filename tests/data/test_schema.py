"""Which column is the label, which identifies the row, and which are features."""

import numpy as np
import pandas as pd
import pytest

import dasuite
from dasuite import InputError
from own_files import (
    CLASSES,
    MEASURES,
    ROWS,
    SPECIES,
    assert_plain,
    frames,
    load,
    measures,
    prepare,
    refused,
)
from support import invoke, refusal

RNG = np.random.default_rng(5)
COUNT = np.arange(ROWS)
LABEL = {"label": CLASSES}
SEX = np.resize(["male", "female", "female"], ROWS)
FLAG = np.resize([0, 1, 1, 0, 1], ROWS)
WHOLE = RNG.poisson(30, ROWS)
DAYS = pd.date_range("2024-01-01", periods=ROWS)

IDENTIFIERS = {
    "patient_id": RNG.integers(0, 10**5, ROWS),
    "PatientID": COUNT // 4,
    "Serial No.": RNG.integers(0, 10**5, ROWS),
    "subject": CLASSES * 2 + COUNT % 2,
    "Unnamed: 0": COUNT // 2,
    "counted": COUNT + 1001,
    "counted down": -COUNT,
    "restarted": COUNT % 20,
    "with gaps": np.cumsum(RNG.integers(1, 6, ROWS)),
    "with wide gaps": np.cumsum(RNG.integers(1, 900, ROWS)),
    "shuffled": RNG.permutation(ROWS) + 500,
    "per owner": 101 + COUNT // 4,
    "per owner, scattered": np.repeat(RNG.permutation(900)[:15], 4),
    "seven digits": RNG.integers(10**6, 10**7, ROWS),
    "code": [f"S{i:04}" for i in COUNT],
    "code per owner": [f"P{i // 4}" for i in COUNT],
    "photo": [f"{i}.jpg" for i in COUNT],
    "when": DAYS.strftime("%Y-%m-%d %H:%M:%S"),
    "on": DAYS[COUNT // 10].strftime("%d/%m/%Y"),
    "taken": DAYS[COUNT // 10].strftime("%Y%m%d").astype(int),
    "logged": 1.7e9 + np.cumsum(RNG.random(ROWS) * 50),
    "time_s": np.cumsum(RNG.random(ROWS)),
    "timestamp": RNG.random(ROWS),
    "year": 2000 + COUNT // 5,
    "unordered": RNG.integers(1.6e9, 1.7e9, ROWS),
    "long": [str(10**18 + 7 * i) for i in COUNT],
    "fold": COUNT % 5,
    "every quarter": COUNT / 4,
}


@pytest.mark.parametrize("heading", IDENTIFIERS)
def test_identifiers_are_left_out_and_named(heading):
    pair = prepare(*frames({heading: IDENTIFIERS[heading]}, LABEL))
    assert_plain(pair)
    for line in pair.roles.values():
        assert f"id '{heading}'" in line or f"left out '{heading}'" in line


@pytest.mark.parametrize("heading", ["counted", "shuffled", "code", "when"])
def test_identifiers_are_known_by_their_values_alone(heading):
    assert_plain(prepare(*frames({heading: IDENTIFIERS[heading]}, LABEL), header=False))


def test_ascending_numbers_that_repeat_unevenly_in_a_sorted_file_are_groups():
    numbers = 5000 + 400 * CLASSES + 3 * (COUNT - COUNT % 2 * (COUNT % 5 > 1))
    pair = prepare(*frames({"vx": numbers}, LABEL))
    assert_plain(pair)
    assert all("left out 'vx'" in line or "id 'vx'" in line for line in pair.roles.values())


MEASUREMENTS = {
    "sorted": np.sort(RNG.normal(size=ROWS)),
    "sorted counts": np.sort(RNG.poisson(40, ROWS)),
    "age": 20 + COUNT // 3,
    "revenue": RNG.lognormal(12, 1, ROWS).round(),
    "time": RNG.integers(4, 300, ROWS),
    "refractive_index": RNG.random(ROWS),
    "number_of_visits": WHOLE,
    "acid": WHOLE,
    "flag": FLAG,
    "has acorns": (CLASSES == 2).astype(int),
    "category": FLAG,
    "pressure": 1e9 + RNG.normal(size=ROWS),
}


@pytest.mark.parametrize("heading", MEASUREMENTS)
def test_measurements_stay_features(heading):
    pair = prepare(*frames({heading: MEASUREMENTS[heading]}, LABEL))
    np.testing.assert_array_equal(pair.features[0], np.c_[MEASUREMENTS[heading], measures(0)])


def test_id_and_drop_apply_wherever_they_are_found():
    source, target = frames({"ticket": WHOLE}, LABEL)
    target["extra"] = RNG.random(ROWS)
    pair = prepare(source, target, id="Ticket", drop=("extra",))
    assert_plain(pair)
    assert pair.ids.tolist() == list(map(str, WHOLE))
    assert "did you mean 'extra'" in refused(target, source, drop=("extar",))
    assert prepare(*frames({"counted": COUNT}, LABEL), id="none").widths == [4, 4]


def test_ids_stay_as_written_and_a_headed_one_is_preferred():
    codes = [f"{i:05}" for i in COUNT]
    assert prepare(*frames({"": COUNT, "id": codes}, LABEL)).ids.tolist() == codes


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"Class": CLASSES}, {}),
        ({"y": SPECIES}, {"id": COUNT}),
        ({"target": CLASSES}, {}),
        ({}, {"grade": CLASSES}),
        ({}, {"tree": SPECIES}),
        ({"tree": SPECIES}, {}),
        ({}, {"label": CLASSES, "label_name": SPECIES}),
        ({}, {"species": SPECIES, "species_id": CLASSES}),
        ({}, {f"label_{c}": (c == CLASSES).astype(int) for c in range(3)}),
        ({}, LABEL | {f"label_{c}": (c == CLASSES).astype(int) for c in range(3)}),
        ({"site": ["Leeds"] * ROWS}, LABEL | {"notes": np.where(FLAG, "", "check"), "spare": None}),
    ],
    ids=lambda columns: ",".join(columns),
)
def test_the_label_is_found(before, after):
    assert_plain(prepare(*frames(before, after)))


@pytest.mark.parametrize(
    ("before", "after", "label"),
    [
        ({"sex": SEX}, {"diagnosis": CLASSES}, "diagnosis"),
        ({"diagnosis": CLASSES}, {"sex": SEX}, "diagnosis"),
        ({"category": FLAG}, {"species": SPECIES}, "species"),
        ({"visits": WHOLE}, {"label": CLASSES, "flag": FLAG}, "label"),
        ({"x": WHOLE, "y": WHOLE[::-1]}, {"tree": SPECIES}, "tree"),
    ],
)
def test_the_label_is_found_among_rivals(before, after, label):
    pair = prepare(*frames(before, after))
    assert pair.columns.label_heading == label and pair.encoding.classes == 3


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ({"wmc": WHOLE}, {"defects": CLASSES}, ["'wmc' or 'defects'", "--src-labels"]),
        ({"colour": SEX}, {"ill": CLASSES}, ["'colour' or 'ill'"]),
        ({"ill": CLASSES}, {"colour": SEX}, ["'ill' or 'colour'"]),
        ({}, {"grade": CLASSES, "visits": WHOLE}, ["'grade' or 'visits'"]),
        ({"class": FLAG}, {"survived": CLASSES}, ["'class' or 'survived'"]),
        ({}, {"label": CLASSES, "target": FLAG}, ["'label' or 'target'"]),
        ({"sex": SEX}, {}, ["'sex'", "nothing shows"]),
        ({}, {name: (name == SPECIES) * 1 for name in ("ash", "elm", "oak")}, ["'oak'"]),
        ({"leak": 7 - CLASSES}, LABEL, ["gives the label away", "--drop leak"]),
        ({"flag": FLAG}, {"target": RNG.normal(size=ROWS)}, ["continuous"]),
        ({"cost": [f"{1000 + 37 * i:,}.5" for i in COUNT]}, LABEL, ["line 2", "thousands"]),
        ({"load": [f"{w} kg" for w in WHOLE]}, LABEL, ["line 2", "units"]),
        ({"depth": np.where(COUNT == 7, -999, WHOLE)}, LABEL, ["line 9", "-999", "missing"]),
        ({"depth": np.where(COUNT == 7, "?", WHOLE)}, LABEL, ["line 9", "'?'", "--drop depth"]),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_what_could_go_unnoticed_is_refused(before, after, words):
    message = refused(*frames(before, after))
    assert all(word in message for word in words), message


def test_a_column_that_only_the_source_has_is_its_label():
    source, target = frames({"wmc": WHOLE}, {"defects": CLASSES})
    pair = prepare(source, target.drop(columns="defects"))
    assert pair.columns.headings == ("wmc", *MEASURES) and pair.encoding.target is None


def test_naming_the_sources_label_serves_for_the_target():
    pair = prepare(*frames({"wmc": WHOLE}, {"defects": CLASSES}), src={"labels": "defects"})
    np.testing.assert_array_equal(pair.encoding.target, CLASSES)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("label_first", [False, True])
def test_tables_of_counts_and_pixels(header, label_first):
    rng = np.random.default_rng(0)
    counts = [pd.DataFrame(rng.poisson(20, (ROWS, 9))).add_prefix("pixel") for _ in range(2)]
    tables = [each.copy() for each in counts]
    for table in tables:
        table.insert(0 if label_first else 9, "drawn", CLASSES)
    pair = prepare(*tables, header=header)
    np.testing.assert_array_equal(pair.features[1], counts[1])
    np.testing.assert_array_equal(pair.encoding.target, CLASSES)


def test_a_column_that_is_empty_at_first_is_refused_with_the_line():
    tables = [pd.concat([each] * 5) for each in frames({}, {"late": 1.5} | LABEL)]
    for table in tables:
        table["late"] = np.where(np.arange(5 * ROWS) < 250, np.nan, RNG.random(5 * ROWS))
    assert "line 2, column 4 is empty" in refused(*tables)


def test_text_features_are_encoded_alike_in_both():
    source, target = frames({"sex": SEX, "smokes": FLAG == 1}, LABEL)
    target["sex"], target["smokes"] = ["other", *np.char.upper(SEX[1:])], FLAG
    pair = prepare(source, target)
    expected = np.c_[SEX == "female", SEX == "male", FLAG]
    np.testing.assert_array_equal(pair.features[0][:, :3], expected)
    expected[0, :2] = 0
    np.testing.assert_array_equal(pair.features[1][:, :3], expected)
    assert "categories in 'sex'" in pair.roles["s.csv"]


def test_categories_that_the_domains_do_not_share():
    source, target = frames({"sex": SEX}, LABEL)
    assert "write its categories alike" in refused(source, target.assign(sex=FLAG))
    assert_plain(prepare(source.assign(sex=np.where(FLAG, "A1", "A2")), target.assign(sex="B1")))


@pytest.mark.parametrize(
    "extra",
    [{"subject": CLASSES}, {"target_index": SPECIES}, {"bench": SEX}, {"n": COUNT}],
    ids=str,
)
def test_an_unlabelled_targets_own_columns_are_not_scored(extra):
    assert_plain(prepare(frames({}, {"label": SPECIES})[0], frames(extra)[1]), labelled=False)


def test_a_target_column_that_may_be_labels():
    source, target = frames({}, LABEL)[0], frames({"bench": CLASSES})[1]
    assert "--tgt-labels" in refused(source, target)
    assert_plain(prepare(source, target, tgt={"labels": "bench"}))
    assert_plain(prepare(source, target, tgt={"labels": "none"}), labelled=False)
    assert_plain(prepare(source, target.rename(columns={"bench": "outcome"})))


def test_columns_are_matched_by_heading_whatever_their_order_case_or_spacing():
    source, target = frames({}, LABEL)
    assert_plain(prepare(source, target.iloc[:, ::-1].rename(columns=lambda x: f" {x.upper()} ")))
    cased = {"length": "T", "girth": "t"}
    pair = prepare(source.rename(columns=cased), target.rename(columns=cased).iloc[:, [1, 0, 2, 3]])
    assert_plain(pair)


def test_headings_that_differ_are_named():
    source, target = frames({}, {"species": CLASSES})
    message = refused(source, target.iloc[:, ::-1].rename(columns={"girth": "girth_cm"}))
    assert "'girth'" in message and "'girth_cm'" in message
    load(source, target.drop(columns="length"))
    assert "'length'" in refusal("run", "nn", "--src", "s.csv", "--tgt", "t.csv")
    assert prepare("s.csv", "t.csv").widths == [3, 2]  # for a method that takes both
    load(source, target.assign(depth=RNG.random(ROWS)))
    assert "'depth'" in refusal("run", "nn", "--src", "s.csv", "--tgt", "t.csv")


def test_a_table_without_headings_follows_the_source():
    source, target = frames({"id": COUNT}, LABEL)
    source.to_csv("source.csv", index=False)
    assert_plain(prepare("source.csv", target, header=False))
    for columns in (["id", *MEASURES], MEASURES):
        assert_plain(prepare("source.csv", target[columns], header=False), labelled=False)
    assert_plain(
        prepare("source.csv", measures(1).assign(x=IDENTIFIERS["code"]), header=False), False
    )
    source[[*MEASURES, "label"]].to_csv("plain.csv", index=False, header=False)
    assert "column 1" in refused("plain.csv", frames({"subject": CLASSES})[1], header=False)
    assert_plain(prepare("plain.csv", frames({}, {"subject": CLASSES})[1]), labelled=False)
    assert_plain(prepare("source.csv", target.drop(columns="id"), header=False))
    short = target[["girth", "mass", "label"]]
    assert "the labels could be column 3" in refused("source.csv", short, header=False)


def test_the_header_states_the_roles_and_the_class_counts():
    load(*frames({"id": COUNT, "date": DAYS}, {"label": SPECIES}))
    shown = " ".join(invoke("run", "nn", "--src", "s.csv", "--tgt", "t.csv").stdout.split())
    assert (
        "t.csv: labels 'label'; id 'id'; 3 features 'length', 'girth', 'mass'; "
        "left out 'date' (a time); 3 classes: ash (20), elm (20), oak (20)"
    ) in shown


def test_data_frames_follow_the_same_rules():
    source, target = frames({"patient_id": COUNT, "sex": SEX}, {"label": SPECIES})
    load(source, target)
    expected = dasuite.run("nn", "s.csv", None, "t.csv")
    X, T = source.drop(columns="label"), target.drop(columns="label").iloc[:, ::-1]
    for result in (
        dasuite.run("nn", X, source.label, T, target.label),
        dasuite.run("nn", source, "label", target.astype({"sex": "category"})),
        dasuite.run("nn", source, source.label, target, target.label),
    ):
        assert result.predictions.tolist() == expected.predictions.tolist()
        assert result.accuracy == expected.accuracy
    with pytest.raises(InputError, match=r"'mass'.*'kg'"):
        dasuite.run("nn", X, SPECIES, T.rename(columns={"mass": "kg"}))


def test_numbered_columns_are_matched_unless_they_were_counted_afresh():
    source, target = (each.set_axis(range(4), axis=1) for each in frames({"label": CLASSES}))
    assert_plain(prepare(source, target[[3, 2, 1]]), labelled=False)
    assert_plain(prepare(source, target[[1, 2, 3]].set_axis(range(3), axis=1)), labelled=False)


def test_the_columns_of_plain_arrays_are_not_judged():
    rows = np.c_[COUNT, CLASSES]
    assert dasuite.run("nn", rows, CLASSES, rows + 0.1).records[0].widths == [2, 2]
