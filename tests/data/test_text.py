"""Text as a domain, through the default character n-grams."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import dasuite
from dasuite import InputError
from dasuite.data.text import features
from own_files import asked, load, refused
from sentences import FILES, messages, save_messages
from support import invoke, records, refusal, write

SOURCE, TARGET = messages(0), messages(1)
RNG = np.random.default_rng(0)


def strings(source, target, **options):
    return [domain.texts.strings.tolist() for domain in load(source, target, **options)]


def fitted(target=TARGET, **options):
    return dasuite.run("logistic", SOURCE, None, target, **options).predictor.preprocessing.ngrams


@pytest.mark.parametrize("first_letter", "aаα一ก")  # noqa: RUF001
def test_prose_alone_is_the_features_in_any_script(first_letter):
    space = " " if first_letter < "ก" else ""
    source, target = (messages(seed, first_letter=first_letter, space=space) for seed in (0, 1))
    source.insert(0, "id", RNG.permutation(len(source)))
    assert dasuite.run("logistic", source, None, target).accuracy > 90


def test_the_features_keep_the_inner_products_of_scikit_learns_tf_idf(monkeypatch):
    monkeypatch.setattr(features, "BLOCK_TEXTS", 7)
    texts = np.array([*SOURCE.text, "", "A a\tAB abab ababab"], object)
    plain = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    expected, rows = plain.fit_transform(texts).toarray(), features.fit_ngrams(texts)(texts)
    np.testing.assert_allclose(rows @ rows.T, expected @ expected.T, atol=1e-4)


def test_the_fit_is_bounded_and_takes_no_notice_of_order(monkeypatch):
    monkeypatch.setattr(features, "MOST_FITTED_TEXTS", 20)
    monkeypatch.setattr(features, "MOST_NGRAMS", 50)
    one, other = (features.fit_ngrams(RNG.permutation(SOURCE.text)) for _ in range(2))
    assert len(one.axes) == 50 and one.axes.shape[1] <= 20 and np.array_equal(one.axes, other.axes)


def test_prose_beside_other_features_is_a_question_that_either_option_answers():
    source, target = (x.assign(hours=RNG.random(len(x))) for x in (SOURCE, TARGET))
    assert asked(source, target) == {"prose": ["--text text", "--drop text"]}
    assert strings(source, target, text=("text",))[1] == TARGET.text.tolist()
    assert load(source, target, drop=("text",))[0].texts is None


def test_several_columns_are_one_text_in_the_sources_order():
    source, target = (x.assign(subject=["Help", None, "7"] * 20) for x in (SOURCE, TARGET))
    _, found = strings(source, target.iloc[:, ::-1], text=("subject", "text"))
    assert found[:3] == [f"{TARGET.text[0]}\nHelp", TARGET.text[1], f"{TARGET.text[2]}\n7"]


def test_texts_that_recur_in_one_class_are_no_leak():
    assert strings(pd.concat([SOURCE] * 3), TARGET)[0] == SOURCE.text.tolist() * 3


@pytest.mark.parametrize("telling", ["text", "columns"])
def test_neither_the_text_nor_the_other_columns_drown_the_other(telling):
    tables = []
    for seed, table in enumerate((messages(0, 150), messages(1, 150))):
        numbers = np.random.default_rng(seed).normal(size=(len(table), 5))
        if telling == "columns":
            numbers += 2 * pd.factorize(table.label, sort=True)[0][:, None]
            table["text"] = RNG.permutation(table.text)
        tables.append(table.join(pd.DataFrame(1000 * numbers).add_prefix("x")))
    result = dasuite.run("logistic", tables[0], None, tables[1], text="text")
    assert result.accuracy > 90
    rows = np.vstack([block for table in tables for block, _ in result.predictor.blocks(table)])
    columns, text = np.hsplit(rows - rows.mean(axis=0), [5])
    assert np.linalg.norm(columns, 2) == pytest.approx(np.linalg.norm(text, 2))


LINES = [f'Well, {text} "so" it{", is; it" * (at % 3)}' for at, text in enumerate(TARGET.text)]
LINES[3:6] = "Fine", '"An open quote, and no end to it', "# 1 of all, at 1,000 each"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", "\n".join(LINES)),
        ("t.txt", "\r\n\r\n".join(LINES)),
        ("t.csv", "\n".join(LINES)),
        ("t.csv", "\n".join(["text", *LINES])),
        ("t.csv", pd.DataFrame({"text": LINES}).to_csv(index=False)),
    ],
    ids=range(5),
)
def test_a_file_of_one_text_a_line_is_read_whole(name, content):
    Path(name).write_bytes(content.encode())
    assert strings(SOURCE, name)[1] == LINES


@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_stays_one_whatever_its_texts_hold(separator):
    texts = [f"{text} |{' |' * (at % 2)} and, then\nmore of it" for at, text in enumerate(LINES)]
    for column in (texts, [text.replace("\n", " ").replace(",", "") for text in texts]):
        TARGET.assign(text=column).to_csv("t.tsv", sep=separator, index=False)
        assert strings(SOURCE, "t.tsv")[1] == column


def test_a_stray_quote_between_tabs_swallows_no_line():
    write("t.txt", "\n".join(f"{x}\t{y}" for x, y in zip(LINES, TARGET.label, strict=True)))
    assert strings(SOURCE, "t.txt")[1] == LINES


@pytest.mark.parametrize("separator", [" ", ", "])
def test_a_table_of_words_is_not_taken_for_sentences(separator):
    rows = RNG.choice(["red", "green", "blue"], (40, 6))
    write("w.txt", "\n".join(map(separator.join, rows)))
    domain, _ = load("w.txt", "w.txt", src={"labels": "last"})
    assert domain.texts is None and domain.width == 15


def test_a_table_with_unquoted_commas_is_refused_so_that_no_label_is_read_as_text():
    write("t.csv", "\n".join(["text,label", *(f"{line},bug" for line in LINES[6:])]))
    assert "line" in refused(SOURCE, "t.csv")


def test_every_interface_gives_the_same_predictions():
    xs, ys, xt = SOURCE.text.tolist(), SOURCE.label.tolist(), TARGET.text.tolist()
    save_messages()
    for name, lines in {"s.txt": xs, "y.txt": ys, "t.txt": xt}.items():
        write(name, "\n".join(lines))
    expected = dasuite.run("logistic", "s.csv", None, "t.csv").probabilities
    for given in (
        ("s.txt", "y.txt", "t.txt"),
        (xs, ys, xt),
        (SOURCE.text, SOURCE.label, np.array(xt)),
        (SOURCE, None, xt),
        (*dasuite.load("s.csv"), "t.csv"),
    ):
        np.testing.assert_array_equal(dasuite.run("logistic", *given).probabilities, expected)
    result = dasuite.run("loop", xs, ys, xt)
    estimator = dasuite.Estimator("loop").fit(xs, ys, target=xt)
    assert estimator.transduction_.tolist() == result.predictions.tolist()
    assert estimator.predict(xt[:1]).tolist() == result.predict(xt[:1]).tolist()
    assert dasuite.run("loop", [xs[:30], xs[30:]], [ys[:30], ys[30:]], xt, TARGET.label).score > 90


@pytest.mark.parametrize("options", [{"blind": True}, {"holdout": 0.25}])
def test_rows_that_are_hidden_reach_neither_the_vocabulary_nor_the_reduction(options):
    hidden = dasuite.run("logistic", SOURCE, None, TARGET, **options).rows
    changed = TARGET.copy()
    changed.loc[hidden, "text"] += " zzzzz"
    assert "zzz" in fitted(changed).vocabulary
    before, after = fitted(**options), fitted(changed, **options)
    assert "zzz" not in after.vocabulary and np.array_equal(before.axes, after.axes)
    assert dasuite.run("logistic", SOURCE, None, TARGET, **options).accuracy > 90


@pytest.mark.parametrize("options", [(), ("--preprocess", "zscore"), ("--text", "text")])
def test_a_saved_model_gives_the_runs_probabilities(options):
    save_messages(**({"hours": RNG.random(60), "desk": [*"ab"] * 30} if "text" in options else {}))
    outputs = "--save-model", "m.npz", "--predictions", "p.csv", "--probabilities"
    invoke("run", "logistic", *FILES, *options, *outputs)
    assert (
        invoke("predict", "m.npz", "t.csv", "--probabilities").stdout == Path("p.csv").read_text()
    )
    with np.load("m.npz", allow_pickle=False) as arrays:
        assert all(arrays[name].dtype.kind in "fiUS" for name in arrays)


def test_a_model_takes_any_lines_but_no_numbers_and_labels_no_empty_text():
    model = dasuite.run("logistic", SOURCE, None, TARGET).predictor
    for texts in (["Thanks, all"], ["Total"], ["a b", "c d", "Average"]):
        assert model.predict(write("new.txt", "\n".join(texts))).tolist() == [*model.predict(texts)]
    with pytest.warns(UserWarning, match="no prediction"):
        assert model.predict([TARGET.text[0], None]).tolist() == [TARGET.label[0], None]
    with pytest.raises(InputError, match="reads text"):
        model.predict(np.ones((3, 1)))


def test_suggest_shows_the_texts_and_its_file_is_read_back():
    texts = [f"={text};\n{'; and' * (at % 3)}".strip() for at, text in enumerate(TARGET.text)]
    save_messages()
    TARGET.assign(text=texts).to_csv("t.csv", index=False)
    shown = pd.read_csv(io.StringIO(invoke("suggest", *FILES, "--rows", 6).stdout))
    assert shown.text.tolist() == ["'" + " ".join(texts[row].split()) for row in shown.row]
    shown.assign(label=TARGET.label[shown.row].tolist()).to_csv("known.csv", index=False)
    (record,) = records("run", "loop", *FILES, "--known-labels", "known.csv")[:1]
    assert record["protocol"]["known_labels"] == {str(x): TARGET.label[x] for x in shown.row}


def test_a_record_is_reused_only_for_the_same_texts():
    save_messages(subject=SOURCE.text[::-1].tolist())
    write("c.yaml", "src: s.csv\ntgt: t.csv\ntgt_labels: none\nmethods: [nn]")

    def is_reused(*options):
        return (
            "1 runs reused" in invoke("sweep", "c.yaml", "--out", "o", "--jobs", 1, *options).stderr
        )

    body, subject = ("--text", "text", "--drop", "subject"), ("--text", "subject", "--drop", "text")
    assert [is_reused(*x) for x in (body, body, subject)] == [False, True, False]


def test_what_cannot_be_read_as_text_is_refused():
    with pytest.raises(InputError, match="holds text and"):
        dasuite.run("nn", SOURCE, None, np.ones((9, 1)))
    with pytest.raises(InputError, match="every text is empty"):
        dasuite.run("nn", [""] * 4, [0, 1, 0, 1], [" "])
    assert "same rows" in refused(SOURCE, SOURCE[::-1])
    save_messages(hours=RNG.random(60))
    assert "--text" in refusal("run", "nn", *FILES, "--drop", "text", "--backbone", "minilm")
