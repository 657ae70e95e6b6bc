"""The options of reports and checks, for the commands and for Python. This imports no NumPy."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from msgspec import Meta

from dasuite.declarations import as_words
from dasuite.errors import InputError, unknown
from dasuite.metrics import METRICS
from dasuite.spec import Options, option

TABLES = as_words("results, summary, ranks, settings, iterations, runtime, classes, distances")
FIGURES = as_words("protocol, iterations, convergence, sensitivity, heatmap, critical-difference")
TASK_FIGURES = ["embedding", "confusion"]

# The options that the commands `sweep` and `run` share with `report`.
SWEEP_OPTIONS = ("format", "decimals", "spread", "table", "iterations")
RUN_OPTIONS = (
    *("format", "decimals", "spread", "changes"),
    *("plot", "figure", "colour_by", "color_by", "no_titles", "width"),
)


def _names(help: str, metavar: str) -> Sequence[str]:
    """A repeatable option whose values may hold commas, as a label may."""
    return option((), help, metavar=metavar, repeatable=True, read=_listed)


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _kinds(name: str, known: Sequence[str], default: str) -> Sequence[str]:
    def read(value: object) -> list[str]:
        kinds = [word.lower().replace("_", "-") for word in as_words(value)]
        for kind in kinds:
            if kind not in known:
                raise unknown(f"--{name}", kind, known)
        return kinds

    help = f"Only this kind of {name}; repeatable. The kinds are {', '.join(known)}.{default}"
    return option((), help, metavar="KIND", repeatable=True, read=read)


class _OutputOptions(Options):
    heading = "Output"

    metric: str | None = option(
        None, "The figure to use.  [default: the sweep's]", choices=tuple(METRICS)
    )

    @classmethod
    def of_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        for name in keywords:
            if name not in cls.names():
                raise unknown("option", name, cls.names())
        return cls.of(keywords)

    @classmethod
    def take(cls, keys: dict[str, Any], names: Sequence[str]) -> Self:
        """Move these options out of a command's `keys`."""
        return cls.of({name: keys.pop(name, None) for name in names})


class CheckOptions(_OutputOptions):
    tolerance: Annotated[float, Meta(ge=0)] | None = option(
        None,
        "Largest difference allowed.  [default: a published figure's own; 0 between results]",
        metavar="POINTS",
    )
    allow_better: bool = option(False, "Let a figure rise by any amount, but not fall.")
    format: str = option("table", "A line for each difference, or JSON.", choices=("table", "json"))


class ReportOptions(_OutputOptions):
    default_figures: ClassVar[Sequence[str]] = FIGURES

    format: str = option(
        "table",
        "Output format. html is one page, and bibtex gives the references.",
        choices=as_words("table, markdown, latex, html, csv, json, bibtex"),
    )
    benchmark: Sequence[str] = _names("Only this one; repeatable.", "NAME")
    method: Sequence[str] = _names("Only this label or method; repeatable.", "LABEL")
    select: str | None = option(
        None,
        "Choose again among the stored runs by this rule; none shows every grid point.",
        metavar="RULE",
    )
    pool_seeds: bool = option(False, "Take sweeps that differ only in --seed as trials of one.")
    baseline: str | None = option(
        None, "Test each method against this, paired by task.", metavar="LABEL"
    )
    table: Sequence[str] = _kinds("table", TABLES, "")
    iterations: bool = option(False, "Add the tables of accuracy per iteration.")
    decimals: Annotated[int, Meta(ge=0, le=6)] | None = option(
        None, "Decimal places of the figures in tables.  [default: 2]", metavar="N"
    )
    spread: str = option(
        "standard-error",
        "What follows ± over several trials.",
        choices=("standard-error", "standard-deviation"),
    )
    order: str = option(
        "mean", "Put the best method first, or keep the config's order.", choices=("mean", "config")
    )
    caption: str = option("", "Begin each table's caption with this.")
    caption_latex: str = option(
        "", "In LaTeX, begin each caption with this source, in place of --caption."
    )
    label: str = option("", "In LaTeX, label the table tab:NAME.", metavar="NAME")

    plot: Path | None = option(None, "Draw a figure.", suffixes=(".png", ".svg", ".pdf"))
    figure: Sequence[str] = _kinds(
        "figure", FIGURES + TASK_FIGURES, "  [default: all but the last two]"
    )
    task: Sequence[str] = _names(
        "Draw only this task, such as 'C->A'; repeatable.  [default: all, but for embedding and "
        "confusion the first]",
        "'SOURCE->TARGET'",
    )
    per_task: bool = option(False, "Draw every task on its own.")
    colour_by: str | None = option(
        None, "What an embedding's colours show.  [default: class]", choices=("class", "domain")
    )
    color_by: str | None = option(None, "The same as --colour-by.", choices=("class", "domain"))
    no_titles: bool = option(False, "Replace a figure's titles by short headings.")
    width: Annotated[float, Meta(ge=2, le=20)] | None = option(
        None,
        "Width of the figure, or of the page's text for LaTeX tables.  [default: 7 and 6.5]",
        metavar="INCHES",
    )

    def __post_init__(self) -> None:
        for name in ("figure", "task", "per_task", "colour_by", "color_by", "no_titles"):
            if getattr(self, name) and not self.plot and self.format != "html":
                raise InputError(
                    f"--{name.replace('_', '-')} changes what --plot draws; give --plot FILE too"
                )
        if self.colours and "embedding" not in self.figures:
            raise InputError("--colour-by colours an embedding; give --figure embedding")
        if "%" in re.sub(r"\\.", "", self.caption_latex):
            raise InputError(r"--caption-latex: LaTeX would drop the text after %; write \%")

    @property
    def figures(self) -> Sequence[str]:
        return self.figure or self.default_figures

    @property
    def colours(self) -> str | None:
        return self.colour_by or self.color_by

    @property
    def spread_name(self) -> str:
        return self.spread.replace("-", " ")


class RunOptions(ReportOptions):
    """One run has only the figures of one task."""

    default_figures = TASK_FIGURES

    changes: bool = option(False, "Without target labels, show the rows that each step relabels.")
    figure: Sequence[str] = _kinds("figure", TASK_FIGURES, "")
