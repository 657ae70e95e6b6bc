"""Write the page that sets our figures beside the published ones. Needs the real data.

Usage: python scripts/reproduction.py docs/reproduction.md
"""

import sys
from itertools import permutations
from pathlib import Path
from statistics import fmean

import dasuite
from dasuite.experiment.results.records import Record, group
from dasuite.report.published import Published, published_rows

REASONS = {
    "svm": "The paper's settings are not known to be ours. Our C is 0.01 on these features, a "
    "value picked by looking at target accuracy.",
    "bda": "The paper chose `mu` for each task by target accuracy. Ours is 0.5 throughout, which "
    "is `jda`.",
    "gfk": "The table does not state its dimension. Ours is 20; six tasks agree exactly.",
    "sa": "Papers choose the dimension in different ways and give means from 41.5 to 47.9 "
    "(quoted). Ours is 30.",
    "coral": "C comes from a random two-fold split of the source, on which 0.001 and 0.01 nearly "
    "tie. Each published cell is within 0.1 of ours at one of those two values.",
    "meda": "`mu` is estimated with a linear SVM, which in the authors' program is randomised.",
    "ot": "Ours is POT's entropic transport, untuned. The OT-GL row below is a different, "
    "group-lasso transport.",
    "tpn": "The paper trains CNNs on images and has no SURF figure.",
    "aelm": "No SURF figure from the paper was found. It runs blind, unlike the rest.",
    "loop": "This project's own; see [loop](loop.md).",
}

PAGE = """\
# Reproduction

`make docs` generates this page from `dasuite sweep leaderboard`: the 12 SURF tasks, `sum,zscore`,
each method at its defaults. Every published figure is quoted, not measured here.
`dasuite check RESULTS --against published` checks the rows that have a tolerance.

## Means

{means}

`pa`, `covboost` and its baselines need labelled target rows; their figures are in
[methods](methods.md#measured-figures).

## Every task

{cells}

## Why other ports miss JDA's table

An eigenvector has no natural length, and the length matters here: the rows of `KA` go to a
nearest-neighbour classifier, so it sets each direction's weight. The paper's constraint,
`A'K'HKA = I`, gives every direction unit variance, which lifts the noisy ones to the level of the
leading ones. GNU Octave's `eigs` returns that scaling, and the mean is then {variance:.2f}
(`scaling: variance`). The published table is what eigenvectors of unit length give
(`scaling: unit`, the default): {unit:.2f}. The published rows of `tca`, `tjm` and `jgsa` rest on
unit length too.

The Python port in jindongwang/transferlearning differs for another reason: it overwrites the
marginal MMD vector inside its loop over classes.

## Other published rows

{others}

## The tables quoted

| Name | Source |
|---|---|
| JDA13 | Long et al., ICCV 2013 |
| CORAL16 | Sun et al., AAAI 2016 |
| JGSA17 | Zhang et al., CVPR 2017 |
| BDA17 | Wang et al., ICDM 2017 |
| MEDA18 | Wang et al., ACM MM 2018 |
| DICE19 | Liang et al., TPAMI 2019 |
| PACET19 | Liang et al., Pattern Recognition 2019 |
| EasyTL-log | The log of EasyTL's Python port |
| AGECS23, AGLSP24 | Their authors' result files; AGLSP has its own preprocessing |

The first three were read from copies of the tables. The figures ship in
`dasuite/report/published.csv`, each row with its precision and tolerance.
"""


def accuracies(records: list[Record]) -> list[float]:
    found = [record.accuracy for record in records if record.accuracy is not None]
    if len(found) != 12:
        raise SystemExit(f"{records[0].method} did not finish every task")
    return found


def mean_line(method: str, ours: list[float], row: Published | None) -> list[str]:
    if row is None:
        return [method, f"{fmean(ours):.2f}", "", "", "", REASONS[method]]
    # Some one-decimal tables were rounded from two decimals, hence the extra 0.006.
    precision = 0.006 if row.decimals == 2 else 0.056
    equal = sum(abs(a - b) <= precision for a, b in zip(ours, row.cells.values(), strict=True))
    quoted = [f"{row.mean:.2f} ({row.table})", f"{equal} of 12", str(row.tolerance or "")]
    return [method, f"{fmean(ours):.2f}", *quoted, "" if equal == 12 else REASONS[method]]


def table(lines: list[list[str]], header: list[str]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *lines])


def page() -> str:
    by_method = group(dasuite.sweep("leaderboard"), lambda record: record.method)
    ours = {method: accuracies(records) for method, records in by_method.items()}
    theirs = {row.method: row for row in published_rows()}
    tasks = [name.replace("-", "->") for name in published_rows()[0].cells]
    means, cells = [], []
    for method in sorted(ours, key=lambda method: -fmean(ours[method])):
        means.append(mean_line(method, ours[method], theirs.get(method)))
        cells.append([f"**{method}**", *(f"{value:.2f}" for value in ours[method])])
        if row := theirs.get(method):
            cells.append([f"quoted, {row.table}", *map(row.show, row.cells.values())])
    others = [
        [row.name, row.table, f"{row.mean:.2f}"] for row in published_rows() if not row.method
    ]
    data = [dasuite.load(name) for name in "CAWD"]
    variance = [
        dasuite.run("jda", *s, *t, scaling="variance").iterations[-1]
        for s, t in permutations(data, 2)
    ]
    header = ["Method", "Ours", "Quoted", "Tasks equal", "Tolerance", "Why they differ"]
    return PAGE.format(
        means=table(means, header),
        cells=table(cells, ["Method", *tasks]),
        others=table(others, ["Method", "Table", "Quoted mean"]),
        variance=fmean(variance),
        unit=fmean(ours["jda"]),
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), encoding="utf-8")
