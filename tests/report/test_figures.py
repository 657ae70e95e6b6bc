from itertools import product
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from dasuite.report import run_plot
from made_up import record, row, saved, unfinished
from support import blobs, invoke, refusal, write


@pytest.fixture
def drawn(monkeypatch):
    """The figures that commands draw, which are not rendered."""
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    return figures


def curves(figure):
    return [[list(line.get_ydata()) for line in axes.lines] for axes in figure.axes]


def iterative():
    return [
        record("A", 30.0, "s->t", iterations=[10.0, 20.0, 30.0], objectives=[None, 4.0, 2.0]),
        record("A", 60.0, "t->s", iterations=[50.0, 60.0], objectives=[None, 6.0]),
        record("1-NN", 5.0, "s->t", method="nn"),
        record("1-NN", 7.0, "t->s", method="nn"),
    ]


def grid():
    values = {"a": [1, 2], "b": [10, 20]}
    return [
        record("G", float(a + b), task, params={"a": a, "b": b}, grid=values)
        for a in values["a"]
        for b in values["b"]
        for task in ("s->t", "t->s")
    ]


def plot(records, kind, *options):
    invoke(
        "report",
        saved(records),
        "--table",
        "results",
        "--plot",
        "f.png",
        "--figure",
        kind,
        *options,
    )


def test_curves_are_means_or_one_for_each_task(drawn):
    plot(iterative(), "iterations")
    plot(iterative(), "iterations", "--per-task")
    assert curves(drawn[0]) == [[[30, 40, 45], [6, 6]]]
    assert curves(drawn[1]) == [[[10, 20, 30], [5, 5]], [[50, 60], [7, 7]]]
    assert [axes.get_title() for axes in drawn[1].axes] == ["s→t", "t→s"]


def test_convergence_draws_the_objective(drawn):
    plot(iterative(), "convergence")
    np.testing.assert_equal(curves(drawn[0]), [[[np.nan, 5, 4]]])
    options = ["--plot", "f.png", "--figure", "convergence"]
    assert "give an objective" in invoke("report", saved(grid()), *options, status=2).stderr


def test_sensitivity_follows_each_parameter(drawn):
    plot(grid(), "sensitivity")
    assert curves(drawn[0]) == [[[11, 12], [21, 22]], [[11, 21], [12, 22]]]


def test_a_lost_grid_point_leaves_a_gap_and_not_a_biased_mean(drawn):
    values = {"a": [1, 2], "b": [1, 2], "c": [1]}
    points = [dict(zip(values, each, strict=True)) for each in product(*values.values())]
    runs = [record("G", 50.0, params=point, grid=values) for point in points[1:]]
    plot([*runs, unfinished("G", params=points[0], grid=values)], "sensitivity")
    np.testing.assert_equal(curves(drawn[0])[0], [[np.nan, 50]])


def test_the_heat_map_is_darker_where_better(drawn):
    plot(row("A", [10, 90]) + row("B", [20, 30]), "heatmap")
    (axes,) = drawn[0].axes
    assert axes.images[0].get_array().argmax(axis=0).tolist() == [1, 0, 0]
    assert [text.get_text() for text in axes.texts][:3] == ["10.0", "90.0", "50.0"]


def test_the_critical_difference_figure_puts_each_name_at_its_rank(drawn):
    plot(row("A", [1, 1, 9]) + row("B", [5, 5, 5]), "critical-difference", "--order", "config")
    (axes,) = drawn[0].axes
    for name, mean_rank in [("B (1.33)", 4 / 3), ("A (1.67)", 5 / 3)]:
        x, y = next(text for text in axes.texts if text.get_text() == name).get_position()
        leads = [line.get_xydata() for line in axes.lines if len(line.get_xdata()) == 3]
        lead = min(leads, key=lambda points: np.abs(points[-1] - (x, y)).sum())
        assert lead[0, 0] == pytest.approx(mean_rank)


def test_titles_can_be_left_off_and_a_legend_covers_no_data(drawn):
    plot(iterative(), "iterations")
    plot(iterative(), "iterations", "--no-titles", "--width", 3.2)
    titled, plain = (figure.subfigs[0] for figure in drawn)
    assert "Protocol" in titled.get_suptitle() and not plain.get_suptitle()
    drawn[1].draw_without_rendering()
    legend = plain.legends[0].get_window_extent()
    assert legend.y0 >= 0 and legend.y1 <= plain.axes[0].get_tightbbox().y0
    assert drawn[1].get_figwidth() == 3.2
    assert "give --plot" in refusal("report", "r.json", "--no-titles")


def test_one_file_holds_every_kind():
    invoke("report", saved(iterative() + grid()), "--plot", "all.svg")
    kinds = ("Accuracy by iteration", "objective by", "grid point", "Darker is", "Mean rank over")
    assert all(text in Path("all.svg").read_text() for text in kinds)


def test_a_runs_confusion_matrix_has_a_line_for_each_true_class(drawn, monkeypatch):
    monkeypatch.setattr(run_plot, "_flatten", lambda rows: rows[:, :2])
    plugin = """
        import numpy as np
        from dasuite import Method, Model

        class Last(Method):
            def fit(self, task):
                def predict(rows):
                    return np.full(len(rows), 2)

                yield Model(predict(task.target), predict, embed=lambda rows: 0 * rows + 7)
    """
    xs, ys, xt, yt = blobs()
    target = np.c_[xt, yt].astype(str)
    target[:2, -1] = ""
    header = ",".join([*(f"x{i}" for i in range(xs.shape[1])), "label"])
    for name, lines in [("s.csv", np.c_[xs, ys]), ("t.csv", target)]:
        np.savetxt(name, lines, "%s", ",", header=header, comments="")
    files = ["--src", "s.csv", "--tgt", "t.csv", "--plot", "f.png"]
    invoke("run", f"{write('last.py', plugin)}:Last", *files)
    _, after, confusion = drawn[0].axes[:3]
    counts = [text.get_text() for text in confusion.texts]
    assert counts == ["", "", "10", "", "", "12", "", "", "12"]
    assert confusion.get_ylabel() == "True class" and after.get_title() == "After (t-SNE)"
    assert {*after.collections[1].get_offsets().ravel()} == {7}
