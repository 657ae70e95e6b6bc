"""Generated tables, and reading two files as a task would without running a method."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dasuite import InputError
from dasuite.data.sources import DomainSource, Loading
from dasuite.experiment.class_choice import ClassChoice
from dasuite.experiment.pairs import Preparer
from dasuite.experiment.tasks import Transfer, load_transfers
from dasuite.spec import FileOptions

ROWS = 60
CLASSES = np.repeat([0, 1, 2], ROWS // 3)  # sorted, so that any row number gives them away
SPECIES = np.array(["ash", "elm", "oak"])[CLASSES]
MEASURES = ["length", "girth", "mass"]


def measures(seed):
    noise = np.random.default_rng(seed).normal(size=(ROWS, 3))
    return pd.DataFrame((10 + 2 * CLASSES[:, None] + noise).round(3), columns=MEASURES)


def frames(before=None, after=None):
    """A source and a target of `MEASURES`, with the same other columns on either side."""
    return [
        pd.concat([pd.DataFrame(before), measures(seed), pd.DataFrame(after)], axis=1)
        for seed in (0, 1)
    ]


def load(source, target, src=None, tgt=None, header=True, **shared):
    """The two domains. Frames are saved as CSV first; `src` and `tgt` are their own options."""
    sources = []
    for name, given, own in (("s.csv", source, src), ("t.csv", target, tgt)):
        if isinstance(given, pd.DataFrame):
            given.to_csv(name, index=False, header=header)
        path = Path(name if isinstance(given, pd.DataFrame) else given)
        sources.append(DomainSource(path.name, path, FileOptions(**shared | (own or {}))))
    return load_transfers([Transfer((sources[0],), sources[1])], Loading())[0]


def prepare(source, target, steps=(), classes=(), **options):
    return Preparer().pair(
        load(source, target, **options), steps, False, None, ClassChoice(target=classes)
    )


def refused(source, target, **options):
    with pytest.raises(InputError) as caught:
        prepare(source, target, **options)
    (line,) = str(caught.value).splitlines()
    return line


def assert_plain(pair, labelled=True):
    """That exactly the measures are the features, and the classes the labels."""
    for seed, features in enumerate(pair.features):
        np.testing.assert_array_equal(features, measures(seed))
    np.testing.assert_array_equal(pair.encoding.sources[0], CLASSES)
    np.testing.assert_array_equal(pair.encoding.target, CLASSES if labelled else None)
