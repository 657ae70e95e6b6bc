"""Data frames, from pandas, from a Parquet file, or from any library that names their columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dasuite.data.inputs import Table
from dasuite.data.readers import Request
from dasuite.errors import InputError


def read(request: Request) -> Iterator[Table]:
    try:
        frame = pd.read_parquet(request.path)
    except ImportError:
        raise InputError(f"{request.name} is Parquet, which needs pyarrow; install that") from None
    yield frame_table(request.name, frame)


def text_table(name: str, texts: Any, heading: str = "") -> Table:
    column = pd.Series(texts, dtype=object)
    return frame_table(name, column.to_frame(heading))._replace(is_text=True)


def frame_table(name: str, frame: Any) -> Table:
    if not isinstance(frame, pd.DataFrame):
        headings = getattr(frame, "column_names", frame.columns)
        frame = pd.DataFrame({heading: np.asarray(frame[heading]) for heading in headings})
    if 0 in frame.shape:
        raise InputError(f"{name} has the shape {frame.shape}; give a row per sample")
    is_counted = frame.index.equals(pd.RangeIndex(len(frame)))
    names = None if is_counted else np.array(list(map(str, frame.index)))
    frame = frame.set_axis([str(heading).strip() for heading in frame.columns], axis=1)
    return Table(frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row")), row_names=names)
