"""Write the page that sets our figures beside the published ones, on all the data that is here.

Usage: python scripts/reproduction.py docs/reproduction.md [--method NAME]... [--out FOLDER]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import dasuite
from dasuite.data.benchmarks import DEFAULT, Benchmark, Published, feature_benchmarks
from dasuite.data.named import NotFoundError, find
from dasuite.experiment.records import Record
from dasuite.report.grid import by_task
from dasuite.report.options import ReportOptions
from dasuite.report.published import quote_for, quoted_mean
from dasuite.report.references import cite_quoted, references

Figures = dict[str, tuple[list[float], Published | None]]  # by method: ours, and the paper's

OTHER_SETTINGS = "We do not know whether the paper used our settings on this benchmark."
# Why a method's figures on the default benchmark are not a paper's.
REASONS = {
    "svm": "We do not know whether the paper used our settings. Our C is 0.01 on these features, "
    "a value that we chose by looking at target accuracy.",
    "bda": "The paper chose `mu` for each task by target accuracy. Ours is 0.5 throughout, which "
    "makes it equal to `jda`.",
    "gfk": "The paper does not state the dimension for its table. Ours is 20.",
    "sa": "Papers choose the dimension in different ways and give means from 41.5 to 47.9 "
    "(quoted). Ours is 30.",
    "coral": "C comes from a random two-fold split of the source, on which 0.001 and 0.01 nearly "
    "tie. Each published figure is within 0.1 of ours at one of those two values.",
    "meda": "`mu` is estimated with a linear SVM, which in the authors' program is randomised.",
    "ot": "Ours is the entropic transport, and is not tuned. OT-GL, quoted below, is a different "
    "transport with a group lasso.",
    "tpn": "The paper trains CNNs on images and has no SURF figure; see [networks](networks.md).",
    "aelm": "We found no SURF figure from the paper.",
    "agecs": "We use the authors' released settings, which do not give the figures in their log.",
    "loop": "This is the project's own method; see [loop](loop.md).",
}
ELSEWHERE = {
    ("digits", "dice"): "The paper's figures need 30 dimensions on one task and 10 on the other.",
    ("coil", "gfk"): "The paper does not state the dimension for its table.",
    ("digits", "gfk"): "The paper does not state the dimension for its table.",
}

PAGE = """\
# Reproduction

This page compares our accuracy (%) with the published figures, for each benchmark and method.
`make docs` generates it from `dasuite sweep leaderboard --benchmark NAME`, which runs each method
with its default hyperparameters for that benchmark.

Every published figure is quoted, not measured here. Where a paper prints no mean, the quoted mean
is that of its figures for the tasks. A benchmark's first table gives the means, and its second
gives each task, where `C->A` means source C and target A. In the first table:

- **Tasks equal** counts the tasks on which we match the paper to the precision that it prints.
- **Tolerance** is the difference on a task, in points of accuracy, that
  `dasuite check RESULTS --against published` allows. A method without one is not checked.

The protocol is unsupervised domain adaptation, except that `aelm` never sees the target (domain
generalisation). `pa`, `covboost` and its baselines need labelled target samples, so their figures
are in [methods](methods.md#measured-figures).

{benchmarks}

## Not yet run

We have not run these benchmarks, because some of their files were missing when this page was
generated.

{not_run}

## Why other ports miss JDA's table

JDA projects the samples on eigenvectors, and an eigenvector can be scaled to any length. The
length matters here. The projected samples go to a nearest-neighbour classifier, so each
eigenvector's length sets the weight of its direction in the distances.

The paper's constraint, `A'K'HKA = I` ([notation](methods.md#jda-tca-and-bda)), gives every
direction unit variance, so the noisy directions count as much as the leading ones. GNU Octave's
`eigs` returns that scaling, and the mean accuracy on SURF is then {variance:.2f}
(`scaling: variance`). Eigenvectors of unit length give the published table, with its mean of
{unit:.2f} (`scaling: unit`, the default). The published figures of `tca`, `tjm` and `jgsa` also
come from eigenvectors of unit length.

The Python port in jindongwang/transferlearning differs for another reason: it overwrites the
vector of the marginal MMD inside its loop over the classes.

## The papers quoted

{papers}

We read the figures of Long et al. 2013, Sun et al. 2016 and Zhang et al. 2017 from copies of
their tables. The figures of SPL are as Wang et al. 2021 quote them. AGLSP uses its own
preprocessing. A star after a method's name is the paper's own mark for a variant.

The quoted figures are stored in `dasuite/data/benchmarks/`, each with its precision and tolerance.
"""


def figures(records: list[Record], benchmark: Benchmark) -> Figures:
    found = {}
    for grid in by_task(records, ReportOptions()):
        for line in grid.lines:
            *scores, mean = grid.scores(line)
            if isinstance(mean, str) or len(scores) != len(benchmark.tasks):
                reason = next((each.error for each in line.records if each.error), "no result")
                raise SystemExit(f"{line.name} did not finish {benchmark.name}: {reason}")
            quote = quote_for(line.first)
            found[line.name] = [score.mean for score in scores], quote.published if quote else None
    return dict(sorted(found.items(), key=lambda item: -fmean(item[1][0])))


def mean_line(method: str, ours: list[float], paper: Published | None, reason: str) -> list[str]:
    if paper is None:
        return [method, f"{fmean(ours):.2f}", "", "", "", reason]
    # Some one-decimal tables were rounded from two decimals, hence the extra 0.006.
    precision = 0.006 if paper.decimals == 2 else 0.056
    equal = sum(abs(a - b) <= precision for a, b in zip(ours, paper.cells, strict=True))
    quoted = [f"{quoted_mean(paper)} ({cite_quoted(paper.table)})", f"{equal} of {len(ours)}"]
    why = "" if equal == len(ours) else reason or OTHER_SETTINGS
    return [method, f"{fmean(ours):.2f}", *quoted, str(paper.tolerance or ""), why]


def table(header: list[str], lines: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *lines])


def section(benchmark: Benchmark, splits: str, found: Figures) -> Iterator[str]:
    main = benchmark.name == DEFAULT and splits == "random"
    official = splits == "official"
    yield f"## {benchmark.title}: official splits" if official else f"## {benchmark.title}"
    trials = ". Figures are means of 20 published trials, with no target labels" if official else ""
    steps = ",".join(benchmark.preprocess)
    yield f"`{benchmark.name}` has {len(benchmark.tasks)} tasks, preprocessed by `{steps}`{trials}."
    means, cells = [], []
    for method, (ours, paper) in found.items():
        reason = REASONS.get(method) if main else ELSEWHERE.get((benchmark.name, method))
        means.append(mean_line(method, ours, paper, reason or ""))
        if paper or main:
            cells.append([f"**{method}**", *(f"{value:.2f}" for value in ours)])
        if paper:
            cells.append(
                [
                    f"quoted, {cite_quoted(paper.table)}",
                    *(f"{cell:.{paper.decimals}f}" for cell in paper.cells),
                ]
            )
    yield table(["Method", "Ours", "Quoted", "Tasks equal", "Tolerance", "Why they differ"], means)
    if cells:
        yield table(["Method", *benchmark.tasks], cells)
    shown = [each for _, each in found.values()]
    if others := [r for r in benchmark.published if r.splits == splits and r not in shown]:
        yield f"Other quoted means: {list_means(others)}."


def list_means(quoted: list[Published]) -> str:
    listed = ", ".join(
        f"{each.name} {quoted_mean(each)} ({cite_quoted(each.table)})" for each in quoted
    )
    return listed.replace("*", r"\*")


def quoted_papers() -> str:
    lines = []
    for key, quoted in references().quoted.items():
        title = str(references().papers[quoted.paper]["title"])
        lines.append([cite_quoted(key), title.replace("{", "").replace("}", "")])
    return table(["Cited as", "Paper"], sorted(lines))


def page(methods: list[str], out: Path | None) -> str:
    parts, not_run = [], []
    for benchmark in feature_benchmarks():
        if not benchmark.files:
            continue
        for splits in ("random", "official") if benchmark.splits else ("random",):
            quoted = [each for each in benchmark.published if each.splits == splits]
            chosen = methods
            if splits == "official":  # This is 20 times the work, so run only what is published.
                chosen = [
                    r.method for r in quoted if r.method and r.method in (methods or [r.method])
                ]
                if not chosen:
                    continue
            records = run(benchmark, splits, chosen, out)
            if records:
                parts += section(benchmark, splits, figures(records, benchmark))
            else:
                title = benchmark.title + (", official splits" if splits == "official" else "")
                not_run.append([f"`{benchmark.name}`", title, list_means(quoted)])
    scalings = {"methods": [{"jda": {"scaling": ["variance", "unit"]}}]}
    variance, unit = by_task(dasuite.sweep(scalings), ReportOptions())[0].lines
    return PAGE.format(
        benchmarks="\n\n".join(parts),
        papers=quoted_papers(),
        not_run=table(["Benchmark", "Data", "Quoted means"], not_run),
        variance=fmean(record.accuracy for record in variance.records),
        unit=fmean(record.accuracy for record in unit.records),
    )


def run(benchmark: Benchmark, splits: str, methods: list[str], out: Path | None) -> list[Record]:
    """No records if a file is not here."""
    if not all(find(member, None) for member in benchmark.members):
        return []
    try:
        return dasuite.sweep(
            "leaderboard", methods, out=out, benchmark=benchmark.name, splits=splits
        )
    except NotFoundError:
        return []


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("--method", action="append", default=[], help="run only this; repeatable")
    parser.add_argument("--out", type=Path, help="store results here, and reuse those stored")
    given = parser.parse_args()
    given.page.write_text(page(given.method, given.out), encoding="utf-8")
