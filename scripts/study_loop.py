"""Print the tables of docs/loop.md. It needs the named benchmarks, and takes some minutes.

A set whose files are not given is left out. `--only surf` keeps the rows whose names start so.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy.io import loadmat
from tabulate import tabulate

import dasuite
from dasuite.experiment.results.records import Record

Domain = tuple[Any, Any]  # features and labels, or a path and None
Study = dict[str, Any]  # a sweep's config; or `pairs` of domains, with the options of a run

METHODS = ["loop", "nn", "logistic"]
ABLATIONS: list[dict[str, Any]] = [
    {"iterations": 1},
    {"target_weight": 0},
    {"smooth": 0},
    {"smooth": 0.6},
    {"balance": 0},
]
ABLATED = ["surf", "digits", "coil"]
SHARED_WITH_CALTECH = [0, 1, 5, 10, 11, 12, 15, 16, 17, 22]  # of Office-31's classes, sorted
FIELDS = 29


def all_pairs(domains: Sequence[Domain]) -> list[tuple[Domain, Domain]]:
    return list(permutations(domains, 2))


def with_classes(domain: Domain, places: Sequence[int]) -> Domain:
    features, labels = domain
    kept = np.isin(labels, np.unique(labels)[places])
    return features[kept], labels[kept]


def studies(given: argparse.Namespace) -> Iterator[tuple[str, Study]]:
    for name in ("surf", "digits", "coil", "reviews", "msrc-voc", "demo"):
        yield name, {"benchmark": name}
    yield "decaf6, webcam and dslr", {"benchmark": "decaf6", "tasks": ["W->D", "D->W"]}
    yield "surf, sum,sqrt,zscore", {"preprocess": "sum,sqrt,zscore"}
    yield "surf, official splits", {"splits": "official"}
    for name, files in (("gas drift", given.gas), ("AEEEM", given.aeeem)):
        if files:
            yield name, {"pairs": all_pairs([(str(file), None) for file in files])}
    if given.landmine:
        cells = loadmat(given.landmine, simplify_cells=True)
        fields = list(zip(cells["feature"], cells["label"], strict=True))
        # Each field is a source twice, for targets on both kinds of ground.
        places = [(i, (11 * i + step) % FIELDS) for i in range(FIELDS) for step in (3, 9)]
        yield "landmine", {"pairs": [(fields[i], fields[j]) for i, j in places if i != j]}
    if given.office31:
        pairs = all_pairs([dasuite.load(str(file)) for file in given.office31])
        yield "Office-31", {"pairs": pairs, "preprocess": "l2"}
        cut = [(source, with_classes(target, SHARED_WITH_CALTECH)) for source, target in pairs]
        yield "Office-31, ten classes in the target", {"pairs": cut, "preprocess": "l2"}


def records(method: str, study: Study, **settings: Any) -> list[Record]:
    options = dict(study)
    if pairs := options.pop("pairs", None):
        runs = (dasuite.run(method, *s, *t, **options, **settings) for s, t in pairs)
        return [run.records[0] for run in runs]
    return dasuite.sweep({"methods": [{method: settings}], **options})


def mean(found: list[Record], metric: str = "accuracy") -> float:
    return fmean(getattr(record, metric) for record in found)


def show(lines: list[list[Any]], headings: list[str]) -> None:
    if lines:
        print(tabulate(lines, headings, "github", floatfmt=".2f"), end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gas", nargs="+", type=Path, help="batch1.dat to batch5.dat")
    parser.add_argument("--aeeem", nargs="+", type=Path, help="EQ, JDT, Lucene and PDE, as ARFF")
    parser.add_argument("--landmine", type=Path, help="LandmineData.mat")
    parser.add_argument("--office31", nargs="+", type=Path, help="each domain's features")
    parser.add_argument("--only", nargs="+", default=[""], help="how rows' names start")
    given = parser.parse_args()

    lines = []
    for name, study in studies(given):
        if name.startswith(tuple(given.only)):
            found = [records(method, study) for method in METHODS]
            cells = [f"{mean(each):.2f} ({mean(each, 'balanced_accuracy'):.1f})" for each in found]
            lines.append([name, *cells])
    show(lines, ["Data", *METHODS])

    lines = []
    for settings in ABLATIONS:
        ((parameter, value),) = settings.items()
        if (name := f"{parameter}={value}").startswith(tuple(given.only)):
            means = [mean(records("loop", {"benchmark": each}, **settings)) for each in ABLATED]
            lines.append([name, *means])
    show(lines, ["Change", *ABLATED])


if __name__ == "__main__":
    main()
