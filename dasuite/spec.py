"""A run's options, declared once and grouped by subject.

A field here becomes a command-line option with its help, a YAML key and a Python keyword. A field
of `Protocol` is also stored in each record, and is part of the key by which results are reused.
"""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias, TypeVar, dataclass_transform

from msgspec import Meta

from dasuite.declarations import Parameter, declared
from dasuite.errors import InputError
from dasuite.metrics import METRICS

MAX_TRIALS = 10_000
NAMED_SPLITS = ("open", "open-caltech", "universal")  # of the classes, for an open set
NOTHING = "none"  # the value of an option such as --tgt-labels, when there is nothing to name

Value = TypeVar("Value")
Count = Annotated[int, Meta(ge=1)]
Words: TypeAlias = tuple[str, ...]  # typed as a list, or as text with commas
SplitsName: TypeAlias = Literal["random", "official", "open", "open-caltech", "universal"]
Side: TypeAlias = Literal["source", "target"]


def option(default: Value, help: str, **details: Any) -> Value:
    """A field that is an option. `details` may hold these:

    metavar      What the help calls its value.
    repeatable   It may be given several times on the command line, as `Words` always may.
    choices      The values that it may have, where a `Literal` cannot list them.
    suffixes     It names a file to write, which must end in one of these.
    read         A function that turns what the user typed into its value.
    per_side     It is typed as --src-NAME for the sources and --tgt-NAME for the target.
    varies       A sweep may list several values, and runs each of them.
    """
    return field(default=default, metadata={"help": help, **details})


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True)
class Options:
    """A group of options. A subclass is a frozen dataclass."""

    heading: ClassVar[str]  # under which --help lists them

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True)

    @classmethod
    def declared(cls) -> tuple[Parameter, ...]:
        group: type = cls
        return declared(group)

    @classmethod
    def names(cls) -> tuple[str, ...]:
        return tuple(each.name for each in cls.declared())

    @classmethod
    def given(cls, keys: Mapping[str, Any]) -> dict[str, Any]:
        """The options of this group that are set in `keys`, checked and converted."""
        return {
            each.name: each.convert(keys[each.name])
            for each in cls.declared()
            if keys.get(each.name) is not None
        }

    @classmethod
    def of(cls, keys: Mapping[str, Any]) -> Self:
        return cls(**cls.given(keys))


class Domains(Options):
    """Which tasks to run. What these names mean depends on the config; see `task_list.py`."""

    heading = "Where the domains are"

    src: Any = option(
        None, "The labelled source; repeat for several.", metavar="DOMAIN", repeatable=True
    )
    tgt: Any = option(None, "The target, whose rows are to be labelled.", metavar="DOMAIN")
    benchmark: Any = option(
        None,
        "Whose domains and defaults to use. A sweep may have several.",
        metavar="NAME",
        repeatable=True,
    )
    file: Any = option(None, "One table that holds every domain.", metavar="FILE")
    domain_column: Any = option(
        None, "The column of --file whose values are the domains.", metavar="COLUMN"
    )


def _read_encoding(value: Any) -> str:
    try:
        "".encode(str(value))
    except LookupError:
        raise InputError(f"unknown encoding '{value}'; give one such as cp1252 or utf-16") from None
    return codecs.lookup(str(value)).name


class FileOptions(Options):
    """What is where in one of the user's files. These are also the keys under `domains:`.

    A column is named by its heading, by its number from 1, or as `first` or `last`.
    """

    heading = "Reading your own files"

    features: str | None = option(
        None, "Variable or sheet of the {side}'s features.", metavar="NAME", read=str, per_side=True
    )
    labels: str | None = option(
        None,
        "Variable, column or file of the {side}'s labels; none if it has none.",
        metavar="NAME",
        read=str,
        per_side=True,
    )
    id: str | None = option(
        None,
        "Column that identifies the rows; none keeps every column of numbers.",
        metavar="COLUMN",
        read=str,
    )
    drop: Words = option((), "Columns to leave out.", metavar="COLUMN,...")
    keep: Words = option((), "Columns that are features, however they look.", metavar="COLUMN,...")
    categorical: Words = option(
        (), "Columns whose values are categories, even if they are numbers.", metavar="COLUMN,..."
    )
    text: Words = option(
        (), "Columns of text, which are read together as one text.", metavar="COLUMN,..."
    )
    missing: Words = option(
        (),
        "Other marks for a missing value, such as -999; none says that such numbers are real.",
        metavar="MARK,...|none",
    )
    encoding: str | None = option(
        None, "Encoding of text files.  [default: utf-8]", metavar="NAME", read=_read_encoding
    )
    header: Literal["yes", "no"] | None = option(
        None, "Whether a table's first row holds its headings.", choices=("yes", "no")
    )
    decimal: Literal[".", ","] | None = option(
        None, "The decimal mark of numbers in text files.", choices=(".", ",")
    )
    shared_columns: bool = option(False, "Use only the columns that every table has.")

    @property
    def unlabelled(self) -> bool:
        return (self.labels or "").lower() == NOTHING

    @property
    def keeps_numbers(self) -> bool:
        """Whether the user says that no column of numbers is an identifier."""
        return (self.id or "").lower() == NOTHING

    @property
    def columns(self) -> Words:
        """The columns that any of the options name, apart from the labels."""
        named_id = [self.id] if self.id and not self.keeps_numbers else []
        return (*named_id, *self.drop, *self.keep, *self.categorical, *self.text)

    @classmethod
    def for_side(cls, keys: Mapping[str, Any], side: Side) -> dict[str, Any]:
        """The options in `keys` that apply to the sources' files, or to the target's."""
        prefix = SIDE_PREFIXES[side]
        return cls.given({key.removeprefix(prefix): value for key, value in keys.items()})


def _read_image_shape(value: Any) -> list[int]:
    text = "x".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    sizes = re.fullmatch(r"([1-9]\d{0,3})x([1-9]\d{0,3})(?:x([13]))?", text.strip().lower())
    if not sizes:
        raise InputError(
            f"image_shape cannot be {value!r}; give the height, the width and 1 or 3 channels, "
            "as in 28x28 or 32x32x3"
        )
    return [int(size) for size in sizes.groups(default="1")]


class LoadingOptions(Options):
    heading = "Benchmarks' files and backbones"

    data: Path | None = option(
        None, "Folder to search first for a benchmark's files.", metavar="FOLDER"
    )
    backbone: str | None = option(
        None,
        "Extract features from images with resnet50, dinov2-small, dinov2-base or any timm "
        "model; or from text with minilm or any sentence-transformers model.  "
        "[default for folders: dinov2-small]",
        metavar="NAME",
    )
    weights: Path | None = option(
        None,
        "The backbone's weights, if not from the model hub.",
        metavar="FILE",
    )
    device: str = option("cpu", "Where a backbone or a network runs, such as cuda.", metavar="NAME")
    image_shape: tuple[int, ...] | None = option(
        None,
        "For --network cnn: the shape of the images in a file's rows, or that a folder's images "
        "are resized to.  [default: the benchmark's; 32x32x3 for folders]",
        metavar="HxW[xC]",
        read=_read_image_shape,
    )

    def __post_init__(self) -> None:
        if self.data and not self.data.is_dir():
            raise InputError(
                f"--data: {self.data} is not a folder; give the one that holds the files"
            )


def _read_known_labels(value: Any) -> str | dict[str, str]:
    if isinstance(value, Mapping):
        return {str(row): str(label) for row, label in value.items()}
    if not isinstance(value, str | Path):
        raise InputError(
            f"known_labels is {value!r:.60}; give a file, or a mapping of row to label"
        )
    return str(value)


def _read_classes(words: list[str]) -> tuple[str, ...]:
    return tuple(sorted(set(words)))


class Protocol(Options):
    """Which rows and labels a method gets. Some defaults depend on the method and the data."""

    heading = "Which rows and labels the method gets"

    preprocess: Words = option(
        (),
        "Steps such as sum,zscore or l2, or none.  [default: the benchmark's; for your own files "
        "joint, one map for both domains]",
        metavar="STEPS",
    )
    source_per_class: Count | dict[str, Count] | None = option(
        None, "Use at most this many source rows of each class.", metavar="INTEGER", varies=True
    )
    shots: Annotated[int, Meta(ge=0)] = option(
        0, "Label this many target rows of each class; they are not scored.", varies=True
    )
    # Planning reads the file, so a record holds the labels themselves, by row.
    known_labels: str | dict[str, str] | None = option(
        None,
        "Labels of some target rows, in the form that `suggest` writes. Methods learn from them, "
        "and they are not scored.",
        metavar="FILE",
        read=_read_known_labels,
    )
    blind: bool = option(False, "Hide the target from fitting and preprocessing.")
    trials: Annotated[int, Meta(ge=1, le=MAX_TRIALS)] = option(1, "Repeat with this many splits.")
    seed: Annotated[int, Meta(ge=0, lt=2**62)] = option(
        0, "Seed of the splits and of the method.  [default: 0]"
    )
    splits: SplitsName = option(
        "random",
        "official takes the benchmark's published trials; the others are its open-set classes.",
    )
    target_classes: Words = option(
        (), "Keep only these classes in the target.", metavar="A,B", read=_read_classes
    )
    source_classes: Words = option(
        (), "Keep only these classes in the source.", metavar="A,B", read=_read_classes
    )
    open_set: bool = option(False, "Let the method answer unknown, for classes the source lacks.")
    label_shift: Annotated[float, Meta(ge=0.001, le=1e6)] | None = option(
        None,
        "Thin the target to random class proportions; the lower ALPHA, the more uneven.",
        metavar="ALPHA",
        varies=True,
    )

    holdout: Annotated[float, Meta(gt=0, lt=1)] | None = option(
        None,
        "Keep this share of the target from preprocessing, fitting and selection; score only it.",
        metavar="SHARE",
    )
    equal_priors: bool = option(False, "Predict as if the classes were equally common.")

    def source_limit(self, domain: str) -> int | None:
        """The most rows of each class that this source gives."""
        if not isinstance(self.source_per_class, dict):
            return self.source_per_class
        file = domain.rpartition(":")[0]  # A file that holds two domains names them FILE:SIDE.
        return self.source_per_class.get(domain, self.source_per_class.get(file))


class Outputs(Options):
    heading = "Output"

    metric: str | None = option(
        None,
        "The figure to report, and that oracle chooses by.  [default: accuracy; hos if open-set]",
        choices=tuple(METRICS),
    )
    predictions: Path | None = option(
        None, "Write each target row's prediction.", suffixes=(".csv",)
    )
    probabilities: bool = option(False, "Add each class's probability to the predictions.")
    save_model: Path | None = option(
        None, "Write a model for `dasuite predict`.", suffixes=(".npz",)
    )

    @property
    def files(self) -> list[Path]:
        return [file for file in (self.predictions, self.save_model) if file]


class Execution(Options):
    """Where a sweep runs and is stored. `run` has only `jobs`. None of these changes a result."""

    heading = "Execution"

    jobs: Count | None = option(None, "Processes to use.  [default: all cores]", metavar="INTEGER")
    out: Path | None = option(
        None, "Store results here, and reuse those already stored.", metavar="FOLDER"
    )
    fresh: bool = option(False, "Compute every run again, even if it is stored.")
    embeddings: bool = option(
        False,
        "Also store t-SNE points and distances between the domains, before and after adaptation.",
    )
    scheduler: str | None = option(None, "Run on this Dask cluster.", metavar="ADDRESS")


SIDE_PREFIXES: dict[Side, str] = {"source": "src_", "target": "tgt_"}
RUN_GROUPS = (Domains, FileOptions, LoadingOptions, Protocol, Outputs)
SWEEP_GROUPS = (*RUN_GROUPS, Execution)


def keys_of(*groups: type[Options]) -> tuple[str, ...]:
    """The groups' options, as YAML keys and Python keywords."""
    return tuple(
        prefix + each.name
        for group in groups
        for each in group.declared()
        for prefix in (SIDE_PREFIXES.values() if each.details.get("per_side") else [""])
    )


# The rest of the protocol is for experiments, and not for picking rows to label.
SUGGEST_KEYS = (
    *keys_of(Domains, FileOptions),
    *("data", "backbone", "weights", "device", "preprocess", "known_labels", "seed"),
)
