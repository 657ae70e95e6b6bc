"""The figure of one run: both domains before and after adaptation, and the confusion matrix."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.lines import Line2D
from scipy.linalg import block_diag
from threadpoolctl import threadpool_limits

from dasuite.arrays import Labels, Matrix
from dasuite.experiment.execution.runner import Outcome
from dasuite.report.figures import CHARACTER_WIDTH, caption, drawing, heat_map
from dasuite.report.sections import make_sections

MAX_POINTS = 500  # of each domain
MAX_NAMED_CLASSES = 20
MATRIX_WIDTH = 2.9  # inches


def plot_run(path: Path, outcome: Outcome) -> None:
    task, record, arrays = outcome.split.task, outcome.record, outcome.arrays()
    truth = outcome.split.truth
    classes = outcome.labels if truth is None else np.where(truth < 0, outcome.labels, truth)
    views = [("Before", task.source, task.source_labels, outcome.split.features)]
    if "Zs" in arrays and "Zt" in arrays:
        views.append(("After", arrays["Zs"], task.labels[-len(arrays["Zs"]) :], arrays["Zt"]))
    palette = colormaps["tab10" if len(outcome.class_names) <= 10 else "tab20"]
    with drawing(path, 3.5 if truth is None else 6.8) as figure:
        panels = figure.subfigures(1 if truth is None else 2, squeeze=False)[:, 0]
        plots = panels[0].subplots(1, len(views), squeeze=False)[0]
        for axes, (title, source, labels, target) in zip(plots, views, strict=True):
            axes.set_title(f"{title} (t-SNE)")
            _scatter(axes, palette, (source, labels), (target, classes))
        handles = [Line2D([], [], color="grey", marker=m, linestyle="", markersize=5) for m in "ox"]
        names = ["source", "target"]
        if truth is None or truth.min() < 0:
            names[1] += " (predicted)" if truth is None else " (some predicted)"
        if len(outcome.class_names) <= MAX_NAMED_CLASSES:
            names += map(str, outcome.class_names)
            handles += [
                Line2D([], [], color=palette(i), marker="s", linestyle="", markersize=5)
                for i in range(len(names) - 2)
            ]
        plots[-1].legend(
            handles, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=7, labelspacing=0.2
        )
        if truth is not None:
            _confusion(panels[1].subplots(), outcome, truth)
        trial = ", first trial" if record.protocol.trials > 1 else ""
        caption(figure, make_sections([record])[0].caption(f"{record.name}, {record.task}{trial}"))


def _scatter(axes: Axes, palette: Colormap, *domains: tuple[Matrix, Labels]) -> None:
    rng = np.random.default_rng(0)
    kept = [rng.permutation(len(labels))[:MAX_POINTS] for _, labels in domains]
    source, target = (rows[chosen] for (rows, _), chosen in zip(domains, kept, strict=True))
    # Domains of different widths share no space, so each is drawn in a block of its own.
    stacked = (
        np.vstack([source, target])
        if source.shape[1] == target.shape[1]
        else block_diag(source, target)
    )
    parts = np.split(_flatten(stacked), [len(source)])
    for points, (_, labels), chosen, marker in zip(parts, domains, kept, "ox", strict=True):
        axes.scatter(
            points[:, 0],
            points[:, 1],
            color=palette(labels[chosen] % palette.N),
            marker=marker,
            s=7,
            linewidths=0.6 if marker == "x" else 0,
            alpha=0.8,
        )
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="lightgrey")


def _flatten(rows: Matrix) -> Matrix:
    from sklearn.manifold import TSNE

    layout = TSNE(
        perplexity=min(30, (len(rows) - 1) / 3), max_iter=400, init="random", random_state=0
    )
    with threadpool_limits(1):  # The layout would depend on the number of threads.
        points: Matrix = layout.fit_transform(rows)
    return points


def _confusion(axes: Axes, outcome: Outcome, truth: Labels) -> None:
    from sklearn.metrics import confusion_matrix

    names = outcome.class_names
    order = sorted(range(len(names)), key=lambda i: (isinstance(names[i], str), names[i]))
    counts = confusion_matrix(truth[truth >= 0], outcome.labels[truth >= 0], labels=order)
    proportions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ticks = [str(names[i]) for i in order]
    texts = [[str(count or "") for count in line] for line in counts]
    image = heat_map(
        axes,
        proportions,
        texts,
        ticks,
        ticks,
        MATRIX_WIDTH + CHARACTER_WIDTH * max(map(len, ticks)),
    )
    if len(ticks) > MAX_NAMED_CLASSES:
        axes.set(xticks=[], yticks=[])
    axes.set(xlabel="Predicted class", ylabel="True class", aspect="equal")
    axes.set_title(f"Target rows: accuracy {outcome.record.accuracy:.2f}%")
    axes.figure.colorbar(
        image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label="Proportion of the true class"
    )
