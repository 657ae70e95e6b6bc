"""The figure of one run: both domains before and after adaptation, and the confusion matrix."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from dasuite.errors import InputError
from dasuite.experiment.trials import Trials
from dasuite.report.confusion_plot import confusion_panels
from dasuite.report.embedding_plot import embedding_panels
from dasuite.report.figures import Panel, PlotOptions, save_figure
from dasuite.report.sections import make_sections


def plot_run(path: Path, trials: Trials, options: PlotOptions) -> None:
    panels: list[Panel] = []
    if options.kind != "confusion":
        panels += _embedding_panels(trials, options)
    if options.kind != "embedding":
        (section,) = make_sections(trials.records)
        panels += confusion_panels(section, trials.records[0].metric, options)
    if not panels:
        raise InputError(
            "--figure confusion needs the target's labels, and it has none; give --figure embedding"
        )
    save_figure(path, panels, options)


def _embedding_panels(trials: Trials, options: PlotOptions) -> list[Panel]:
    """A target row without a label takes the colour of the class that was predicted for it."""
    outcome = trials.first
    truth, classes, target = outcome.split.truth, outcome.labels, "target (predicted)"
    if truth is not None:
        classes = np.where(truth < 0, outcome.labels, truth)
        target = "target (some predicted)" if truth.min() < 0 else "target"
    record = replace(outcome.record, before=outcome.before(classes), after=outcome.after(classes))
    (section,) = make_sections([record])
    return list(embedding_panels(section, record.metric, options, target))
