"""The figures of one task: embeddings and confusion matrices, from `report` and from `run`."""

import numpy as np
import pytest

from dasuite.experiment import views
from drawings import packed, panels, plot, texts, view
from made_up import as_published, record, saved
from support import blobs, invoke, refusal, write

CLASSES = ["mug", "bike"]


def embedded():
    return [
        record(label, score, task, classes=CLASSES, before=view([0, 1]), after=after)
        for task, shift in [("s->t", 0), ("t->s", 100)]
        for label, score, after in [
            ("plain", 90.0, None),
            ("A", 10.0, view([0, 1], 10 + shift)),
            ("B", 20.0, view([0, 1], 20 + shift)),
        ]
    ]


def points(axes):
    """The colour and the fill of each point, by its place."""
    return {
        tuple(place): (line.get_color(), line.get_markerfacecolor() != "none")
        for line in axes.lines
        for place in line.get_xydata().tolist()
    }


def key(figure):
    (legend,) = panels(figure)[0].legends
    entries = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text().strip(): handle.get_color() for text, handle in entries}


def test_embeddings_begin_with_the_features_and_share_a_legend_of_names(drawn):
    result = plot(embedded(), "embedding", "--no-titles")
    (figure,) = drawn
    assert [axes.get_title() for axes in figure.axes] == ["Before adaptation", "B", "A"]
    assert "not drawn: plain" in result.stderr and "s→t" in panels(figure)[0].get_suptitle()
    colours = key(figure)
    assert list(colours) == ["source", "target", "bike", "mug"]
    for axes, x in zip(figure.axes, (0, 20, 10), strict=True):
        assert points(axes) == {
            (x + number, is_target): (colours[name], is_target)
            for number, name in enumerate(CLASSES)
            for is_target in (False, True)
        }


@pytest.mark.parametrize("option", ["--colour-by", "--color-by"])
def test_colours_can_show_the_domain(drawn, option):
    plot(embedded(), "embedding", option, "domain", "--task", "t->s")
    source, target = key(drawn[0]).values()
    found = {place: colour for place, (colour, _) in points(drawn[0].axes[1]).items()}
    assert found == {(120, 0): source, (121, 0): source, (120, 1): target, (121, 1): target}
    assert source != target


def test_a_row_without_a_label_is_given_no_class(drawn):
    plot([record(classes=CLASSES, before=view([0, 1, -1]))], "embedding")
    colours = key(drawn[0])
    assert points(drawn[0].axes[0])[-1, 1][0] == colours["no label"] != colours["bike"]


def test_too_many_classes_are_coloured_by_domain(drawn):
    many = [record(classes=[f"c{number}" for number in range(100)], before=view(range(100)))]
    plot(many, "embedding")
    assert list(key(drawn[0])) == ["source", "target"]
    asked = ["--plot", "f.png", "--figure", "embedding", "--colour-by", "class"]
    assert "--colour-by domain" in invoke("report", saved(many), *asked, status=2).stderr


@pytest.mark.parametrize("task", ["C->W", "caltech->webcam"])
def test_a_benchmarks_task_has_two_spellings(drawn, task):
    records = as_published(classes=CLASSES, packed_confusion=packed(np.eye(2)))
    plot(records, "confusion", "--task", task)
    plot(records, "confusion")
    (chosen,), (first,) = (panels(figure) for figure in drawn)
    assert "C→W" in chosen.get_suptitle() and "C→A" in first.get_suptitle()


def test_confusion_adds_the_trials_and_sorts_the_classes_with_unknown_last(drawn):
    fields = {"classes": ["z10", "z9", "unknown"], "protocol": {"trials": 2, "open_set": True}}
    trials = [[[3, 1, 0], [0, 1, 1], [0, 0, 0]], [[4, 0, 2], [0, 2, 0], [0, 0, 0]]]
    records = [
        record(label, 40.0 + trial, trial=trial, packed_confusion=packed(counts), **fields)
        for label in "AB"
        for trial, counts in enumerate(trials)
    ]
    plot(records, "confusion")
    first, second, _colour_bar = drawn[0].axes
    assert (first.get_title(), second.get_title()) == ("A (40.5%)", "B (40.5%)")
    assert [text.get_text() for text in first.get_yticklabels()] == ["z9", "z10", "unknown"]
    expected = [[0.75, 0, 0.25], [0.1, 0.7, 0.2], [0, 0, 0]]
    np.testing.assert_allclose(first.collections[0].get_array(), expected)
    assert [text.get_text() for text in first.texts] == ["75", "25", "10", "70", "20"]


def test_a_benchmarks_classes_keep_its_order(drawn):
    fields = {"classes": ["two", "zero", "one"], "packed_confusion": packed(np.eye(3))}
    plot(as_published("digits", **fields), "confusion")
    assert [text.get_text() for text in drawn[0].axes[0].get_yticklabels()] == [
        "zero",
        "one",
        "two",
    ]


def test_a_method_without_counts_is_left_out_with_a_note(drawn):
    counted = record("new", classes=CLASSES, packed_confusion=packed(np.eye(2)))
    assert "not drawn: old" in plot([record("old"), counted], "confusion").stderr
    assert drawn[0].axes[0].get_title() == "new (50.0%)"


def test_names_that_do_not_fit_the_axes_go_in_a_numbered_legend(drawn):
    classes = [f"class of things {number}" for number in range(101, 132)]
    records = [record(classes=classes, packed_confusion=packed(np.eye(31)))]
    plot(records, "confusion", "--width", 3.2)
    assert list(key(drawn[0]))[4] == "5 class of things 105"
    (axes, _colour_bar) = drawn[0].axes
    ticks = {text.get_text(): text.get_position()[1] for text in axes.get_yticklabels()}
    edges = axes.collections[0].get_coordinates()[:, 0, 1]
    assert edges[9] < ticks["10"] < edges[10]


@pytest.mark.parametrize(
    ("kind", "remedy"), [("embedding", "--embeddings`"), ("confusion", "`dasuite sweep")]
)
def test_results_that_lack_a_figure_are_told_the_command(kind, remedy):
    asked = ["report", saved([record()]), "--plot", "f.png", "--figure", kind]
    assert remedy in invoke(*asked, status=2).stderr


def test_colours_are_an_option_of_embeddings_alone():
    assert "--figure embedding" in refusal(
        "report", "r.json", "--plot", "f.png", "--colour-by", "domain"
    )


@pytest.fixture
def run_last(monkeypatch):
    """Runs a method that predicts the last class, on a target with some labels left blank."""
    monkeypatch.setattr(views, "_tsne", lambda *domains: np.vstack(domains)[:, :2])
    plugin = """
        import numpy as np
        from dasuite import Method, Model

        class Last(Method):
            def fit(self, task):
                def predict(rows):
                    return np.full(len(rows), 2)

                yield Model(predict(task.target), predict, embed=lambda rows: 0 * rows + 7)
    """

    def run(*options, blank=2, status=0):
        xs, ys, xt, yt = blobs()
        names = np.array(["ant", "bee", "cow"])
        target = np.c_[xt, names[yt]]
        target[:blank, -1] = ""
        header = ",".join([*(f"x{i}" for i in range(xs.shape[1])), "label"])
        for name, lines in [("s.csv", np.c_[xs, names[ys]]), ("t.csv", target)]:
            np.savetxt(name, lines, "%s", ",", header=header, comments="")
        files = ["--src", "s.csv", "--tgt", "t.csv", "--plot", "f.png"]
        return invoke("run", f"{write('last.py', plugin)}:Last", *files, *options, status=status)

    return run


def test_a_run_draws_its_embedding_and_its_confusion_matrix(drawn, run_last):
    run_last()
    _before, after, confusion, _colour_bar = drawn[0].axes
    assert confusion.collections[0].get_array().tolist() == [[0, 0, 1]] * 3
    assert [text.get_text() for text in confusion.get_yticklabels()] == ["ant", "bee", "cow"]
    assert list(points(after)) == [(7, 7)] and "target (some predicted)" in key(drawn[0])


def test_a_run_takes_the_options_of_a_figure(drawn, run_last):
    run_last("--figure", "embedding", "--colour-by", "domain", "--no-titles", "--width", 3.2)
    run_last("--figure", "confusion")
    embedding, confusion = drawn
    assert embedding.get_figwidth() == 3.2 and list(key(embedding)) == ["source", "target"]
    assert "Protocol" not in "".join(texts(embedding)) and "True class" not in texts(embedding)
    assert "True class" in texts(confusion) and "Before adaptation" not in texts(confusion)


def test_a_target_without_labels_is_coloured_by_its_predictions(drawn, run_last):
    run_last(blank=99)
    colours = key(drawn[0])
    assert {colour for colour, filled in points(drawn[0].axes[0]).values() if filled} == {
        colours["cow"]
    }
    assert "target (predicted)" in colours and len(panels(drawn[0])) == 1
    assert "target's labels" in run_last("--figure", "confusion", blank=99, status=2).stderr
