"""Made-up results to draw, and ways to read what was drawn."""

import numpy as np
from matplotlib.text import Text

from dasuite.experiment.records import COUNT_TYPE, View, pack
from made_up import record, saved
from support import invoke


def plot(records, kind, *options):
    arguments = ["--table", "results", "--plot", "f.png", "--figure", kind, *options]
    return invoke("report", saved(records), *arguments)


def panels(figure):
    return [panel for row in figure.subfigs for panel in row.subfigs if panel.axes]


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


def along(option, trials_by_value, label="A"):
    """A method's trials at each listed value of an option of the protocol."""
    return [
        record(
            label,
            float(score),
            trial=trial,
            varied=[option],
            protocol={option: value, "trials": len(scores)},
        )
        for value, scores in trials_by_value.items()
        for trial, score in enumerate(scores)
    ]


def view(classes, offset=0):
    """A source point and a target point of each class. Class c lies at x = c + offset."""
    numbers, is_target = np.tile(classes, 2), np.repeat([False, True], len(classes))
    return View().with_points(np.c_[numbers + offset, is_target], numbers, is_target)


def packed(counts):
    return pack(np.array(counts), COUNT_TYPE)
