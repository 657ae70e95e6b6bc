"""Data frames, from pandas or from any library whose frames have named columns."""

from typing import Any

import numpy as np

from dasuite.arrays import AnyArray
from dasuite.data.cells import Column
from dasuite.data.contents import Table
from dasuite.errors import InputError


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and not isinstance(value, np.ndarray)


def frame_table(name: str, frame: Any) -> Table:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        headings = getattr(frame, "column_names", frame.columns)
        frame = pd.DataFrame({heading: np.asarray(frame[heading]) for heading in headings})
    if 0 in frame.shape:
        raise InputError(f"{name} is a data frame of shape {frame.shape}; give a row per sample")
    columns = [
        Column(place, str(heading).strip(), cells_of(series), nominal=series.dtype == "category")
        for place, (heading, series) in enumerate(frame.items())
    ]
    counted = frame.index.equals(pd.RangeIndex(len(frame)))
    index = None if counted else np.array(list(map(str, frame.index)))
    return Table(columns, np.arange(1, len(frame) + 1), "row", index)


def cells_of(series: Any) -> AnyArray:
    """A pandas column as numbers, or else as trimmed text."""
    cells: AnyArray
    if series.dtype.kind not in "biuf":
        text = series.astype(str).to_numpy(object, na_value="")
        cells = np.fromiter(map(str.strip, text), object, len(text))
    elif isinstance(series.dtype, np.dtype):
        cells = series.to_numpy()
    else:
        cells = series.to_numpy(float, na_value=np.nan)
    return np.asarray(cells)
