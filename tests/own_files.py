"""Generated tables, and reading two files as a task would without running a method."""

from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dasuite import InputError
from dasuite.data.classes import encode_domains
from dasuite.data.overlap import check_overlap
from dasuite.data.sources import DomainSource, LoadOptions, load_domains
from dasuite.data.tables.questions import OpenQuestionsError
from dasuite.experiment.columns import column_report, fill_gaps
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


def load(source, target, src=None, tgt=None, headed=True, **shared):
    """The two domains. Frames are saved as CSV first; `src` and `tgt` are their own options."""
    sources = []
    for name, given, own in (("s.csv", source, src), ("t.csv", target, tgt)):
        if isinstance(given, pd.DataFrame):
            given.to_csv(name, index=False, header=headed)
        path = Path(name if isinstance(given, pd.DataFrame) else given)
        sources.append(DomainSource(path.name, path, FileOptions(**shared | (own or {}))))
    return load_domains([sources], LoadOptions())[0]


def prepare(source, target, confirmed=False, **options):
    """The two domains as a method would get them before preprocessing, and what is said of them."""
    domains = source, target = load(source, target, **options)
    encoding, notes = encode_domains([source], target, confirmed)
    notes += check_overlap([source], target, encoding, np.arange(target.rows))
    report, (filled, schema) = column_report(domains, encoding), fill_gaps(tuple(domains), False)
    return SimpleNamespace(
        **report._asdict() | {"notes": [*report.notes, *source.notes, *target.notes, *notes]},
        features=[each.features for each in filled],
        widths=[each.width for each in domains],
        checksums=[each.checksum for each in domains],
        encoding=encoding,
        columns=schema,
        ids=target.ids,
    )


def asked(source, target, **options):
    """The options that answer each kind of question that the tables raise."""
    with pytest.raises(OpenQuestionsError) as caught:
        load(source, target, **options)
    answers = defaultdict(list)
    for question in caught.value.questions:
        answers[question.kind] += question.options
    return dict(answers)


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
