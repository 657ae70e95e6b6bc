"""Files for other programs: predictions, a run's arrays, and preprocessed features."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import savemat

from dasuite.experiment.single import Trials
from dasuite.files import replacing
from dasuite.report.formats import as_csv


def write_predictions(path: Path, trials: Trials) -> None:
    lines = [
        (trial, row, label)
        for trial, (rows, labels) in enumerate(trials.predictions)
        for row, label in zip(rows.tolist(), labels, strict=True)
    ]
    with replacing(path) as stream:
        stream.write(as_csv([("trial", "row", "prediction"), *lines]).encode())


def write_run(path: Path, trials: Trials) -> None:
    """The first trial's last model."""
    first = trials.first
    arrays = {
        "predictions": np.array(first.predictions),
        "rows": first.split.rows,
        "Ys": np.array([first.class_names[label] for label in first.split.task.labels]),
        "accuracies": np.array(first.record.iterations, dtype=float),
    }
    write_arrays(path, {**first.arrays(), **arrays})


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as stream:
        if path.suffix.lower() == ".npz":
            np.savez(stream, **arrays)
        else:  # MATLAB keeps strings of different lengths in a cell array
            cells = {
                k: v.astype(object) for k, v in arrays.items() if np.asarray(v).dtype.kind == "U"
            }
            savemat(stream, {**arrays, **cells}, oned_as="column")  # type: ignore[arg-type]
