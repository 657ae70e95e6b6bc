"""Which column is the label, which identifies the row, and which are features."""

import shlex
from pathlib import Path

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
    asked,
    assert_plain,
    frames,
    load,
    measures,
    prepare,
    refused,
)
from support import invoke, records, refusal, write

RNG = np.random.default_rng(5)
COUNT = np.arange(ROWS)
LABEL = {"label": CLASSES}
SEX = np.resize(["male", "female", "female"], ROWS)
FLAG = np.resize([0, 1, 1, 0, 1], ROWS)
WHOLE = RNG.poisson(30, ROWS)
DAYS = pd.date_range("2024-01-01", periods=ROWS)

NEVER_FEATURES = {
    "patient_id": RNG.integers(0, 10**5, ROWS),
    "rownames": COUNT,
    "Unnamed: 0": COUNT // 2,
    "code": [f"S{i:04}" for i in COUNT],
    "photo": [f"{i}.jpg" for i in COUNT],
    "long": [str(10**19 + 7 * i) for i in range(ROWS)],
    "when": DAYS.strftime("%Y-%m-%d %H:%M:%S"),
    "on": DAYS[COUNT // 10].strftime("%d/%m/%Y"),
    "day": DAYS[COUNT // 10].strftime("%d %b %Y"),
    "taken": DAYS[COUNT // 10].strftime("%Y%m%d").astype(int),
    "site": ["Leeds"] * ROWS,
    "zero": 0 * COUNT,
    "spare": [None] * ROWS,
}
LIKE_IDENTIFIERS = {
    "counted": COUNT + 1001,
    "counted down": -COUNT,
    "with gaps": np.cumsum(RNG.integers(1, 900, ROWS)),
    "PatientID": COUNT // 4,
}
ALWAYS_ASKED = {
    "logged": ("sorted", 1.7e9 + np.cumsum(RNG.random(ROWS) * 50)),
    "dose": ("sorted", COUNT / 4),
    "batch": ("sorted", 101 + COUNT // 4),
    "remark": ("prose", [f"the tree at post {i} was leaning" for i in COUNT]),
    "review": ("prose", [f"这棵树向东倾斜{i}" for i in COUNT]),
    "status": ("leak", [f"{i % 2}/{c}" for i, c in zip(COUNT, "ab" * 30, strict=True)]),
}
ALWAYS_FEATURES = {
    "hour": COUNT % 24,
    "grade": np.resize(["10-26-26", "20-20-20", "12-12-17"], ROWS),
    "month": np.resize(["May", "June", "March"], ROWS),
    "answer": np.resize(["I agree with all of this", "I do not agree at all", "No"], ROWS),
}


@pytest.mark.parametrize("heading", NEVER_FEATURES)
def test_what_is_left_out_without_asking_is_named(heading):
    pair = prepare(*frames({heading: NEVER_FEATURES[heading]}, LABEL))
    assert_plain(pair)
    assert list(pair.left_out) == [heading] and heading in pair.notes[0]
    assert (pair.ids is None) == (
        heading in ("when", "on", "day", "taken", "site", "zero", "spare")
    )


def assert_drop_or_keep(tables, heading, kind):
    options = ("text", "drop") if kind == "prose" else ("drop", "keep")
    assert asked(*tables) == {kind: [f"--{x} {shlex.quote(heading)}" for x in options]}
    assert prepare(*tables, drop=(heading,)).columns.headings == tuple(MEASURES)
    assert prepare(*tables, keep=(heading,)).columns.headings == (heading, *MEASURES)


@pytest.mark.parametrize("heading", LIKE_IDENTIFIERS)
def test_an_identifier_that_tells_the_label_is_asked_about(heading):
    tables = frames({heading: LIKE_IDENTIFIERS[heading]}, {"label": COUNT > 29})
    assert_drop_or_keep(tables, heading, "identifier")


@pytest.mark.parametrize("heading", ALWAYS_ASKED)
def test_what_is_always_a_question(heading):
    kind, cells = ALWAYS_ASKED[heading]
    assert_drop_or_keep(frames({heading: cells}, {"label": COUNT % 2}), heading, kind)


@pytest.mark.parametrize("heading", ALWAYS_FEATURES)
def test_what_only_resembles_a_date_or_a_row_number_is_a_feature(heading):
    assert not prepare(*frames({heading: ALWAYS_FEATURES[heading]}, LABEL)).left_out


def test_a_finer_copy_of_the_label_is_neither_the_label_nor_a_feature():
    status = np.where(FLAG, np.where(COUNT % 2, "cancelled", "no show"), "stayed")
    tables = frames({}, {"is_cancelled": FLAG, "status": status})
    assert asked(*tables)["label"] == ["--src-labels is_cancelled", "--src-labels status"]
    assert list(asked(*tables, labels="is_cancelled")) == ["leak"]


@pytest.mark.parametrize("heading", LIKE_IDENTIFIERS)
def test_an_identifier_that_tells_nothing_is_left_out(heading):
    tables = frames({heading: LIKE_IDENTIFIERS[heading]}, {"label": COUNT % 2})
    assert list(prepare(*tables).left_out) == [heading]


KINDS = [
    lambda signal: signal,
    lambda signal: signal.round(),
    lambda signal: (1e7 + 1e6 * signal).round(),
    lambda signal: np.where(signal > 1, "hi", "lo"),
    lambda signal: np.where(signal > 1, "Aa", "AA"),
    lambda signal: np.where(signal > 1, "10-26-26", "20-20-20"),
    lambda signal: np.where(signal > 1, 1, np.nan),
    lambda signal: signal > 1,
    lambda signal: [f"{x:.2f} kg" for x in signal],
    lambda signal: [f"{100 + 9 * x:.0f}/{i % 50 + 50}" for i, x in enumerate(signal)],
    lambda signal: [f"it was {x > 1}, on the day {i}" for i, x in enumerate(signal)],
]


def random_task(seed):
    """Tables with one telling column, of any kind and in any order, and a row number."""
    rng, rows = np.random.default_rng(seed), 200
    tables = []
    for _ in range(2):
        labels = rng.integers(0, 2, rows)
        signal = 2 * labels + rng.normal(size=rows)
        columns = {"a": KINDS[seed % len(KINDS)](signal), "b": rng.random(rows).round(6)}
        table = pd.DataFrame(columns | {"label": labels}).round({"a": 6})
        table = table.iloc[np.argsort(signal)] if seed % 3 == 0 else table
        tables.append(table.assign(c=np.arange(rows))[["c", "a", "b", "label"]])
    return [table.reset_index(drop=True) for table in tables]


def outcome(tables):
    try:
        pair = prepare(*tables)
    except InputError as error:
        return str(error).count("--keep")
    return pair.checksums, list(pair.left_out.values())


@pytest.mark.parametrize("seed", range(12))
def test_renaming_a_column_changes_nothing(seed):
    names = [
        "device",
        "student",
        "TS",
        "spend_to_date",
        "Index",
        "status",
        "serial",
        "notes",
        "fold",
    ]
    renamed = dict(zip("abc", np.random.default_rng(seed).permutation(names), strict=False))
    tables = random_task(seed)
    assert outcome([each.rename(columns=renamed) for each in tables]) == outcome(tables)


@pytest.mark.parametrize("heading", ["a", "a_id"])
@pytest.mark.parametrize("seed", range(3 * len(KINDS)))
def test_a_column_that_helps_is_never_left_out_or_merged_without_the_users_word(seed, heading):
    tables = [table.rename(columns={"a": heading}) for table in random_task(seed)]
    if heading == "a_id" and tables[0][heading].nunique() > 100:
        tables = [pd.concat([table] * 2) for table in tables]  # Otherwise it is an id, by rule 2.
    try:
        pair = prepare(*tables, drop=("c",))
    except InputError as error:
        assert any(each.column == heading for each in error.questions)
    else:
        encoded = pair.features[0][:, :-1]
        assert len(np.unique(encoded, axis=0)) >= tables[0][heading].nunique(dropna=False) - 1
        assert encoded.std(axis=0).all()
        assert heading in pair.columns.headings


class Spy(dasuite.Method):
    def fit(self, task):
        seen = np.sort(np.vstack([task.source, task.target]), axis=0)
        Path("seen").write_bytes(seen.tobytes())
        yield dasuite.Model(np.zeros(len(task.target), int), lambda rows: np.zeros(len(rows), int))


@pytest.mark.filterwarnings("ignore:.*(left out|filled)")
@pytest.mark.parametrize("seed", range(9))
def test_files_frames_sweep_and_estimator_give_the_same_features(seed):
    source, target = (table.drop(columns="c") for table in random_task(3 * (5 * seed % 9) + 1))
    source["a"], target["a"] = (KINDS[seed](table.b * 2) for table in (source, target))
    source.loc[3, "b"], target = np.nan, target.drop(columns="label")
    source, target = source.round(6), target.round(6)
    source.to_csv("s.csv", index=False), target.to_csv("t.csv", index=False)
    options = {"preprocess": "none", "keep": "a"}
    X = source.drop(columns="label")
    seen = set()
    for fit in (
        lambda: dasuite.run(Spy, "s.csv", None, "t.csv", **options),
        lambda: dasuite.run(Spy, source, None, target, **options),
        lambda: dasuite.sweep({"methods": [Spy]}, src=source, tgt="t.csv", jobs=1, **options),
        lambda: dasuite.Estimator(Spy, preprocess="none").fit(
            X, source.label, target=target, keep="a"
        ),
    ):
        fit()
        seen.add(Path("seen").read_bytes())
        Path("seen").unlink()
    assert len(seen) == 1


def test_spellings_are_one_category_unless_each_is_common():
    genotypes = np.resize(["AA", "Aa", "aa"], ROWS)
    assert prepare(*frames({"g": genotypes}, LABEL)).columns.categories[0] == ("AA", "Aa", "aa")
    typed = np.where(COUNT == 7, "MALE ", SEX)
    assert prepare(*frames({"sex": typed}, LABEL)).columns.categories[0] == ("female", "male")


def test_numbers_may_be_named_as_categories():
    codes = np.resize([220, 430, 110, 220.0], ROWS)
    pair = prepare(*frames({"code": codes}, LABEL), categorical=("code",))
    np.testing.assert_array_equal(pair.features[1][:, :3], codes[:, None] == [110, 220, 430])


def test_a_point_that_may_separate_thousands_is_asked_about():
    prices = np.r_[4584, RNG.integers(40, 3000, ROWS - 1)]
    cells = [f"{x:,}".replace(",", ".") for x in prices]
    table = pd.DataFrame({"price": cells, "weight": WHOLE} | LABEL)
    table.to_csv("f.csv", sep=";", index=False), table[::2].to_csv("g.csv", sep=";", index=False)
    assert asked("f.csv", "f.csv") == {"decimal": ["--decimal .", "--decimal ,"]}
    np.testing.assert_array_equal(load("f.csv", "g.csv", decimal=",")[0].features[:, 0], prices)
    assert load("f.csv", "g.csv", decimal=".")[0].features[0, 0] == 4.584


def test_a_heading_that_occurs_twice_needs_the_same_order():
    source, target = (x.set_axis(["a", "a", "b", "label"], axis=1) for x in frames({}, LABEL))
    assert_plain(prepare(source, target))
    assert list(asked(source, target.iloc[:, [2, 0, 1, 3]])) == ["heading"]


def test_a_column_that_the_target_did_not_record_is_not_thereby_the_label():
    source, target = frames({"result": SPECIES, "referee": SEX})
    order = ["length", "result", "referee", "girth", "mass"]
    answers = asked(source[order], target[order].assign(referee=None))
    assert answers["label"] == ["--src-labels result", "--src-labels referee"]


def test_a_column_that_the_target_mostly_leaves_empty_is_the_label():
    source, target = frames({"died": FLAG, "diagnosis": SPECIES})
    pair = prepare(source, target.assign(died=target.died.where(COUNT < 12)))
    assert pair.columns.label_heading == "died"


def test_the_question_about_the_label_says_how_many_columns_it_leaves_out():
    flags = {f"flag{i}": RNG.integers(0, 2, ROWS) for i in range(12)}
    assert "one of 3 more" in refused(*frames(flags))


def test_a_class_called_na_is_named_in_a_note():
    tables = frames({}, {"label": np.array(["NA", "EU", "SA"])[CLASSES]})
    assert any("'NA'" in note and "--missing none" in note for note in prepare(*tables).notes)
    assert_plain(prepare(*tables, missing=("none",)))


def test_one_refusal_holds_every_question():
    odd = {"n": COUNT, "depth": np.where(COUNT == 7, -999, WHOLE + 0.5)}
    tables = frames(
        odd | {"crp": np.where(COUNT == 3, "ND", WHOLE + COUNT % 7 / 8)}, {"a": FLAG, "b": CLASSES}
    )
    message = refused(*tables)
    for option in ("--src-labels b", "--drop n", "--missing -999", "--missing ND"):
        assert option in message
    pair = prepare(*tables, labels="b", drop=("n",), missing=("-999", "ND"))
    assert pair.filled == {"depth": 2, "crp": 2}
    assert prepare(*tables, labels="b", drop=("n",), missing=("ND", "none")).filled == {"crp": 2}


@pytest.mark.parametrize("form", ["£{:.2f}", "{:.2f} kg", "{:,.2f}", "${:,.2f}", "{:.2f}%"])
def test_a_number_in_one_unit_is_that_number(form):
    numbers = (3000 * np.random.default_rng(0).random(ROWS)).round(2)
    cells = [f"{'<' if i == 4 else ''}{form.format(x)}" for i, x in enumerate(numbers)]
    np.testing.assert_array_equal(prepare(*frames({"a": cells}, LABEL)).features[0][:, 0], numbers)


def test_spaces_may_mark_thousands():
    speeds = 1480 + COUNT * 7 % 5
    pair = prepare(*frames({"rpm": [f"{x:,}".replace(",", " ") for x in speeds]}, LABEL))
    np.testing.assert_array_equal(pair.features[0][:, 0], speeds)


def test_units_that_differ_between_the_domains_are_refused():
    source, target = frames({"load": [f"{w} kg" for w in WHOLE]}, LABEL)
    assert "is in lb" in refused(source, target.assign(load=[f"{w} lb" for w in WHOLE]))


@pytest.mark.parametrize("blind", [False, True])
def test_gaps_are_filled_with_the_median_which_the_model_keeps(blind):
    source, target = frames({}, LABEL)
    source.loc[:4, "mass"], target["mass"] = np.nan, (target.mass + 3).where(COUNT > 1)
    result = dasuite.run("nn", source, "label", target, blind=blind, preprocess="none")
    median = (source if blind else pd.concat([source, target])).mass.median()
    assert result.filled == {"mass": 7} == result.records[0].filled
    with pytest.warns(UserWarning, match="2 missing value"):
        ((rows, _),) = result.predictor.blocks(target)
        assert result.predict(target).tolist() == result.predictions.tolist()
    np.testing.assert_allclose(rows[:, 2], target.mass.fillna(median))
    arrays = source[MEASURES].to_numpy(), CLASSES, target[MEASURES].to_numpy()
    from_arrays = dasuite.run("nn", *arrays, blind=blind, preprocess="none")
    assert from_arrays.predictions.tolist() == result.predictions.tolist()


def test_a_tick_or_a_blank_is_not_filled_into_a_constant():
    pair = prepare(*frames({"smokes": np.where(FLAG, 1, np.nan)}, LABEL))
    np.testing.assert_array_equal(pair.features[0][:, 1], FLAG)


def test_a_row_of_units_and_a_repeated_header_are_skipped():
    source, target = frames({}, LABEL)
    header, *rows = source.to_csv(index=False).splitlines()
    lines = [header, "m,cm,kg,", *rows[:30], "Second plot", header, "m,cm,kg,", *rows[30:]]
    pair = prepare(write("long.csv", "\n".join(lines)), target)
    assert_plain(pair)
    assert "skipped line(s) 2, 33, 34, 35" in pair.notes[0]


def test_a_row_of_dashes_is_no_sample():
    source, target = frames({}, LABEL)
    header, *rows = source.to_csv(index=False).splitlines()
    assert_plain(prepare(write("long.csv", "\n".join([header, "-,-,-,", *rows])), target))


def test_a_first_line_of_numbers_is_a_sample_unless_it_is_unlike_the_rest():
    source, target = frames({}, {"kind": SPECIES})
    target.loc[0, "kind"] = "fraud"
    assert len(prepare(source, target, headed=False).features[1]) == ROWS
    target.loc[0] = [np.nan, np.nan, np.nan, "ash"]
    assert len(prepare(source, target, headed=False).features[1]) == ROWS
    numbered = dict(zip(MEASURES, ("450", "532", "1064"), strict=True))
    source, target = (x.rename(columns=numbered) for x in frames({}, {"kind": SPECIES}))
    unlabelled = target.drop(columns="kind")
    assert_plain(prepare(source, target))
    assert asked(source, unlabelled) == {"header": ["--header yes", "--header no"]}
    assert_plain(prepare(source, unlabelled, header="yes"), labelled=False)
    assert list(asked(source.iloc[:, 1:], target.iloc[:, 1:])) == ["header"]
    assert load(source, target, header="no", labels="last")[1].rows == ROWS + 1


def test_ids_stay_as_written_however_late_they_differ():
    tables = [pd.concat([each] * 5, ignore_index=True) for each in frames({}, LABEL)]
    ids = [*map(str, range(1000, 1298)), "00012", "1" * 20]
    tables[1].insert(1, "ticket", ids)
    assert prepare(*tables, id="ticket").ids.tolist() == ids


def one_table():
    table = pd.concat(
        [x.assign(site=site) for x, site in zip(frames({}, LABEL), "ab", strict=True)]
    )
    table.to_csv("all.csv", index=False)
    return table


def test_one_table_with_a_domain_column_is_a_benchmark():
    table, split = one_table(), ("--file", "all.csv", "--domain-column", "site")
    expected = dasuite.run("nn", measures(0), CLASSES, measures(1), CLASSES).accuracy
    found = records("sweep", "leaderboard", "--method", "nn", "--jobs", 1, *split)
    assert [(each["source"], each["target"]) for each in found] == [("a", "b"), ("b", "a")]
    assert found[0]["accuracy"] == expected
    assert records("run", "nn", "--src", "a", "--tgt", "b", *split)[0]["accuracy"] == expected
    assert "known: a, b" in refusal("run", "nn", "--src", "a", "--tgt", "amazon", *split)
    in_python = dasuite.sweep({"methods": ["nn"]}, file=table, domain_column="site", jobs=1)
    assert in_python[0].accuracy == expected


def test_the_domains_of_one_table_may_have_different_classes():
    table = one_table()
    table["label"] += table.site == "b"
    found = dasuite.sweep({"methods": ["nn"]}, file=table, domain_column="site", jobs=1)
    assert [each.status for each in found] == ["ok", "ok"]


def test_a_domain_of_one_class_does_not_stop_the_other_tasks():
    table = one_table()
    pd.concat([table, measures(2).assign(label=0, site="c")]).to_csv("all.csv", index=False)
    split = "--file", "all.csv", "--domain-column", "site", "--jobs", 1
    found = records("sweep", "all12", "--method", "nn", *split)
    assert [each["source"] + each["target"] for each in found] == ["ab", "ac", "ba", "bc"]


def test_python_is_told_what_was_left_out_and_filled():
    source, target = frames({"seen": DAYS}, LABEL)
    source.loc[0, "mass"] = np.nan
    (record,) = dasuite.sweep({"methods": ["nn"]}, src=source, tgt=target, jobs=1, out="out")
    assert (record.left_out, record.filled) == ({"seen": "dates"}, {"mass": 1})
    X, T = source.drop(columns="label"), target.drop(columns="label")
    with pytest.warns(UserWarning, match="left out 'seen'|filled 1"):
        estimator = dasuite.Estimator("nn").fit(X, CLASSES, target=T)
    assert estimator.feature_names_in_.tolist() == MEASURES and estimator.n_features_in_ == 3
    assert estimator.left_out_ == {"seen": "dates"}


def test_inspect_shows_roles_values_and_questions():
    source, target = frames({"n": COUNT, "sex": SEX}, LABEL)
    source.assign(mass=source.mass.where(COUNT > 1)).to_csv("s.csv", index=False)
    target.drop(columns="label").to_csv("t.csv", index=False)
    shown = " ".join(invoke("data", "inspect", "s.csv", "t.csv").stdout.split())
    assert "label label headed as a label 0 to 2 absent" in shown and "; 2 missing" in shown
    assert "sex feature categories 2 different: 'female', 'male'" in shown
    assert "Question: s.csv: 'n' tells the label" in shown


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
    ],
    ids=lambda columns: ",".join(columns),
)
def test_the_label_is_found(before, after):
    assert_plain(prepare(*frames(before, after)))


@pytest.mark.parametrize(
    ("before", "after", "label"),
    [
        ({"sex": SEX}, {"diagnosis": CLASSES}, "diagnosis"),
        ({"category": FLAG}, {"species": SPECIES}, "species"),
        ({"visits": WHOLE}, {"label": CLASSES, "flag": FLAG}, "label"),
        ({"x": WHOLE / 7, "y": WHOLE / 9}, {"tree": SPECIES}, "tree"),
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
        ({"sex": SEX}, {"outcome": [None] * ROWS}, ["'outcome' is empty"]),
        ({}, {name: (name == SPECIES) * 1 for name in ("ash", "elm", "oak")}, ["'oak'"]),
        ({name: (name == SPECIES) * 1 for name in ("ash", "elm")}, LABEL, ["--drop elm"]),
        ({"leak": 7 - CLASSES}, LABEL, ["gives the label away", "--drop leak"]),
        ({"flag": FLAG}, {"target": RNG.normal(size=ROWS)}, ["continuous"]),
        ({"fee": [f"USD {x:.2f}" for x in RNG.random(ROWS)]}, LABEL, ["--drop fee"]),
        ({"crp": np.where(COUNT % 9 < 5, "ND", RNG.random(ROWS))}, LABEL, ["--missing ND"]),
        ({"kids": np.where(COUNT == 3, "two", COUNT % 4)}, LABEL, ["--missing two"]),
        ({"bp": [f"{100 + w}/{60 + i}" for i, w in enumerate(WHOLE)]}, LABEL, ["--drop bp"]),
        ({"load": [f"{i * 7 % 61} {'kg' if i % 9 else 'lb'}" for i in COUNT]}, LABEL, ["one unit"]),
        ({"height": np.where(COUNT == 7, -1, 140 + WHOLE)}, LABEL, ["--missing -1"]),
        ({"depth": np.where(COUNT == 7, -999, WHOLE)}, LABEL, ["line 9", "-999", "missing"]),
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
    assert "--src-labels" in refused(*tables, headed=header)
    pair = prepare(*tables, headed=header, labels="first" if label_first else "last")
    np.testing.assert_array_equal(pair.features[1], counts[1])
    np.testing.assert_array_equal(pair.encoding.target, CLASSES)


def test_a_column_that_is_empty_at_first_is_a_feature():
    tables = [pd.concat([each] * 5) for each in frames({}, {"late": 1.5} | LABEL)]
    for table in tables:
        table["late"] = np.where(np.arange(5 * ROWS) < 250, np.nan, RNG.random(5 * ROWS))
    assert prepare(*tables).filled == {"late": 500}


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
    telling = source.assign(sex=np.where(COUNT < 27, "male", "female"))
    assert list(asked(telling, target.assign(sex=FLAG))) == ["identifier"]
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
    assert_plain(prepare(source, target), labelled=False)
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
    assert "--shared-columns" in refusal("run", "nn", "--src", "s.csv", "--tgt", "t.csv")
    assert prepare("s.csv", "t.csv", shared_columns=True).columns.headings == ("girth", "mass")
    assert_plain(prepare(source, target.assign(depth=RNG.random(ROWS))))


def test_a_table_without_headings_follows_the_source():
    source, target = frames({"id": COUNT}, LABEL)
    source.to_csv("source.csv", index=False)
    assert_plain(prepare("source.csv", target, headed=False))
    for columns in (["id", *MEASURES], MEASURES):
        assert_plain(prepare("source.csv", target[columns], headed=False), labelled=False)
    source[[*MEASURES, "label"]].to_csv("plain.csv", index=False, header=False)
    assert "column 1" in refused("plain.csv", frames({"subject": CLASSES})[1], headed=False)
    assert_plain(prepare("source.csv", target.drop(columns="id"), headed=False))
    short = target[["girth", "mass", "label"]]
    assert "the labels could be column 3" in refused("source.csv", short, headed=False)


def test_the_header_states_the_roles_and_the_class_counts():
    load(*frames({"id": COUNT, "date": DAYS}, {"label": SPECIES}))
    shown = " ".join(invoke("run", "nn", "--src", "s.csv", "--tgt", "t.csv").stdout.split())
    assert (
        "t.csv: labels 'label'; id 'id'; 3 features 'length', 'girth', 'mass'; "
        "left out 'date' (dates); 3 classes: ash (20), elm (20), oak (20)"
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


def test_the_columns_of_plain_arrays_are_features_unless_they_are_dropped():
    rows = np.c_[COUNT, FLAG, 2 * CLASSES]
    assert dasuite.run("nn", rows, SPECIES, rows + 0.1).records[0].widths == [3, 3]
    result = dasuite.run("nn", rows, SPECIES, rows + 0.1, drop=3)
    assert result.records[0].widths == [2, 2]
    assert result.predict(rows + 0.1).tolist() == result.predictions.tolist()


def test_a_target_with_other_features_does_not_give_up_one_as_its_label():
    source, target = frames({"sex": SEX})
    source["label"] = SPECIES
    assert list(asked(source, target.drop(columns="mass"))) == ["unshared"]


def test_a_feature_is_not_the_label_for_want_of_a_better_one():
    source, target = frames({"sex": SEX}, {"price": RNG.random(ROWS)})
    assert "label" in asked(source, target.drop(columns="price"))


def test_a_coordinate_called_y_is_a_feature_beside_a_matrix():
    np.savez("s.npz", X=measures(0), y=CLASSES)
    assert_plain(prepare("s.npz", measures(1).set_axis(list("wxy"), axis=1)), labelled=False)
