import re
from itertools import product
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from PIL import Image

from drawings import along, panels, plot, texts
from made_up import record, row, saved, unfinished
from support import invoke, refusal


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


def test_curves_are_means_or_one_for_each_task(drawn):
    plot(iterative(), "iterations")
    plot(iterative(), "iterations", "--per-task")
    assert curves(drawn[0]) == [[[30, 40, 45], [6, 6, 6]]]
    assert curves(drawn[1]) == [[[10, 20, 30], [5, 5, 5]], [[50, 60, 60], [7, 7, 7]]]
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
    assert axes.collections[0].get_array().argmax(axis=0).tolist() == [1, 0, 0]
    assert [text.get_text() for text in axes.texts][:3] == ["10.0", "90.0", "50.0"]


def test_the_critical_difference_figure_puts_each_name_at_its_rank(drawn):
    plot(row("A", [1, 1, 9]) + row("B", [5, 5, 5]), "critical-difference", "--order", "config")
    (axes,) = drawn[0].axes
    for name, mean_rank in [("B (1.33)", 4 / 3), ("A (1.67)", 5 / 3)]:
        x, y = next(text for text in axes.texts if text.get_text() == name).get_position()
        leads = [line.get_xydata() for line in axes.lines if len(line.get_xdata()) == 3]
        lead = min(leads, key=lambda points: np.abs(points[-1] - (x, y)).sum())
        assert lead[0, 0] == pytest.approx(mean_rank)


def test_the_critical_difference_has_a_ruler_of_its_length(drawn):
    plot(row("A", [1] * 8) + row("B", [2] * 8) + row("C", [3] * 8), "critical-difference")
    (axes,) = drawn[0].axes
    (ruler,) = (line for line in axes.lines if line.get_marker() == "|")
    # Demsar's table 5 gives q = 2.343 for three methods, and eight tasks halve that.
    assert ruler.get_xdata() == pytest.approx([1, 1 + 2.343 / 2], abs=1e-3)
    assert "CD = 1.17" in texts(drawn[0])


def test_titles_can_be_left_off_and_a_legend_covers_no_data(drawn):
    plot(iterative(), "iterations")
    plot(iterative(), "iterations", "--no-titles", "--width", 3.2)
    titled, plain = (panels(figure)[0] for figure in drawn)
    assert "Protocol" in titled.get_suptitle() and "Protocol" not in plain.get_suptitle()
    drawn[1].draw_without_rendering()
    legend = plain.legends[0].get_window_extent()
    assert legend.y0 >= 0 and legend.y1 <= plain.axes[0].get_tightbbox().y0
    assert drawn[1].get_figwidth() == 3.2
    assert "give --plot" in refusal("report", "r.json", "--no-titles")


def test_one_file_holds_every_kind():
    invoke("report", saved(iterative() + grid()), "--plot", "all.svg")
    kinds = ("(%) by iteration", "objective by", "grid point", "Darker is", "Mean rank over")
    assert all(text in Path("all.svg").read_text() for text in kinds)


def looks(figure):
    """For each panel, the colour and marker of each name in its legend."""
    return [
        {
            text.get_text().strip(): (line.get_color(), line.get_marker())
            for text, line in zip(panel.legends[0].get_texts(), panel.axes[0].lines, strict=True)
        }
        for panel in panels(figure)
    ]


def two_benchmarks():
    """The best method on one is the worst on the other, where another is absent."""
    scores = {"one": {"A": 10.0, "B": 20.0, "C": 30.0}, "two": {"B": 20.0, "C": 5.0}}
    return [
        record(label, score, task, benchmark=name, iterations=[1.0, score], objectives=[2.0, 1.0])
        for name, own in scores.items()
        for label, score in own.items()
        for task in ("s->t", "t->s")
    ]


def test_a_method_keeps_its_look_in_every_panel_and_however_the_results_are_narrowed(drawn):
    plot(two_benchmarks(), "iterations")
    plot(two_benchmarks(), "iterations", "--benchmark", "two")
    plot(two_benchmarks(), "iterations", "--method", "C")
    first, *others = (panel for figure in drawn for panel in looks(figure))
    assert len(set(first.values())) == 3 and len(others) == 4
    assert all(other.items() <= first.items() for other in others)

    plot(two_benchmarks(), "convergence", "--method", "C")
    plot(two_benchmarks(), "critical-difference", "--benchmark", "two")
    convergence, ranks = (
        {(line.get_color(), line.get_marker()) for line in figure.axes[0].lines}
        for figure in drawn[3:]
    )
    assert convergence == {first["C"]}
    assert ranks & set(first.values()) == {first["B"], first["C"]}


def headings(figure):
    return [panel.get_suptitle() for panel in panels(figure)]


def test_without_titles_a_panel_says_what_tells_it_from_the_others(drawn):
    plot(two_benchmarks(), "iterations", "--no-titles")
    plot(two_benchmarks(), "convergence", "--no-titles", "--benchmark", "two", "--task", "t->s")
    assert headings(drawn[0]) == ["one", "two"]
    assert headings(drawn[1]) == ["two: t→s"]
    assert [axes.get_title() for axes in drawn[1].axes] == ["B", "C"]

    protocols = [{}, {"blind": True}, {"preprocess": ("l2",)}]
    plot([record(protocol=each) for each in protocols], "heatmap", "--no-titles")
    plain, blind, scaled = headings(drawn[2])
    assert "unsupervised" in plain and "zscore" in plain and "blind" in blind and "l2" in scaled


def test_a_task_is_chosen_by_its_name(drawn):
    plot(iterative(), "iterations", "--task", "T → S")
    assert curves(drawn[0]) == [[[50, 60, 60], [7, 7, 7]]]
    asked = ["report", saved(iterative()), "--plot", "f.png", "--task"]
    assert "known: s->t, t->s" in invoke(*asked, "x->y", status=2).stderr
    assert "in quotes" in invoke(*asked, "s-", status=2).stderr


def test_a_list_of_shots_gives_a_curve_with_standard_errors(drawn):
    records = along("shots", {5: [60, 70], 1: [10, 14], 2: [30, 30]})
    plot(records + along("shots", {2: [1, 3], 5: [5, 7]}, "B"), "protocol")
    (axes,) = drawn[0].axes
    means = [list(line.get_ydata()) for line in axes.lines if line.get_marker() != "_"]
    np.testing.assert_equal(means, [[12, 30, 65], [np.nan, 2, 6]])
    assert list(axes.lines[0].get_xdata()) == [1, 2, 5]
    bars = [segment[:, 1].tolist() for segment in axes.collections[0].get_segments()]
    np.testing.assert_allclose(bars, [[10, 14], [30, 30], [60, 70]])
    assert (
        "--shots 1,3,5"
        in invoke(
            "report", saved(iterative()), "--plot", "f.png", "--figure", "protocol", status=2
        ).stderr
    )


@pytest.mark.parametrize(
    ("values", "positions", "scale"),
    [([0.1, 1, 10, 1000], np.log([0.1, 1, 10, 1000]), "log"), ([1, 2, None], [1, 2, 3], "not to")],
)
def test_an_axis_that_is_not_linear_says_so(drawn, values, positions, scale):
    plot(along("label_shift", {value: [1, 2] for value in values}), "protocol")
    np.testing.assert_allclose(drawn[0].axes[0].lines[0].get_xdata(), positions)
    assert f"({scale} scale)" in drawn[0].axes[0].get_xlabel()


def test_a_narrow_heat_map_is_split_and_keeps_every_number(drawn):
    plot(row("A", range(10, 40)) + row("B", range(50, 80)), "heatmap", "--width", 3.2)
    assert len(drawn[0].axes) > 1
    assert {f"{x}.0" for x in [*range(10, 40), *range(50, 80)]} <= set(texts(drawn[0]))


def three_trials():
    """Every figure is 0, 3 or 6 above its base, so its standard deviation is 3."""
    return [
        record(
            "G",
            10.0 * a + 3 * trial,
            iterations=[3.0 * trial, 10.0 * a + 3 * trial],
            objectives=[3.0 * trial + 1, 3.0 * trial],
            params={"a": a},
            grid={"a": [1, 2]},
            trial=trial,
            protocol={"trials": 3},
        )
        for a in (1, 2)
        for trial in range(3)
    ]


@pytest.mark.parametrize("kind", ["iterations", "convergence", "sensitivity"])
@pytest.mark.parametrize(("spread", "half"), [("error", 3**0.5), ("deviation", 3)])
def test_a_curve_has_the_bars_that_its_title_names(drawn, kind, spread, half):
    plot(three_trials(), kind, "--spread", f"standard-{spread}")
    bars = drawn[0].axes[0].collections[0].get_segments()
    np.testing.assert_allclose([np.ptp(bar[:, 1]) for bar in bars], [2 * half] * 2)
    assert f"± standard {spread}" in " ".join(headings(drawn[0])[0].split())


def test_a_figure_without_bars_claims_none(drawn):
    plot(three_trials(), "heatmap")
    assert (
        "3 trials" in " ".join(headings(drawn[0])[0].split()) and "±" not in headings(drawn[0])[0]
    )


@pytest.mark.parametrize(("methods", "benchmarks"), [(8, 1), (1, 6), (2, 4)])
def test_many_curves_are_laid_out_in_a_grid_that_fits_a_page(drawn, methods, benchmarks):
    runs = [
        record(f"m{method}", benchmark=f"b{benchmark}", objectives=[2.0, 1.0])
        for method in range(methods)
        for benchmark in range(benchmarks)
    ]
    plot(runs, "convergence")
    assert len(drawn[0].axes) == methods * benchmarks and drawn[0].get_figheight() < 9


def test_only_the_font_comes_from_a_users_matplotlibrc():
    def picture(settings):
        with mpl.rc_context(settings):
            plot(iterative(), "iterations", "--width", 3)
        return np.asarray(Image.open("f.png"))

    plain = picture({})
    unruly = {
        "text.usetex": True,
        "axes.formatter.use_mathtext": True,
        "savefig.bbox": "tight",
        "savefig.dpi": 50,
        "font.size": 30,
        "axes.facecolor": "black",
    }
    assert plain.shape[1] == 900 and np.array_equal(picture(unruly), plain)
    assert not np.array_equal(picture({"font.family": "serif"}), plain)


@pytest.mark.filterwarnings("error")
def test_characters_that_the_font_lacks_get_one_note():
    said = plot(row("儿童", [1, 2]) + row("≥65 童", [3, 4]), "heatmap").stderr
    assert re.fullmatch("note: the figure's font lacks (儿童|童儿);.*matplotlibrc.*\n", said)
