"""What a method is given, what it declares, and what it yields."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, dataclass_transform, final

import numpy as np

from dasuite.arrays import AnyArray, Indices, Labels, Matrix
from dasuite.declarations import validate
from dasuite.errors import InputError
from dasuite.memory import FLOAT_BYTES
from dasuite.methods.cache import Cache
from dasuite.numerics.folds import ranks_in_class

FEWEST_SAMPLED = 50

# What any built-in method may hold at once. `scripts/benchmark.py memory` measures their peaks.
COPIES_OF_ROWS, COPIES_OF_SCORES, FLOATS_PER_ROW, GRAM_MATRICES = 5, 20, 200, 7


@dataclass(frozen=True)
class Task:
    """Everything a method may see. The labels that are scored have no field here."""

    source: Matrix
    source_labels: Labels  # Every class occurs.
    origins: Indices  # which source each row came from
    target: Matrix  # the rows to label; none under the blind protocol
    shots: Matrix  # labelled target rows; none except under the few-shot protocol
    shot_labels: Labels
    seed: int = 0
    shared: Cache = field(default_factory=Cache)
    image_shape: tuple[int, ...] | None = None  # height, width and channels, if the rows are pixels
    device: str = "cpu"  # where a network is to be trained
    preprocessing: tuple[str, ...] = ()  # the steps that the rows have been through
    open_set: bool = False  # whether a row may be answered `unknown`

    @cached_property
    def classes(self) -> int:
        return int(self.source_labels.max()) + 1

    @property
    def unknown(self) -> int:
        """The class number for a row of none of the source's classes, in an open set."""
        return self.classes

    @property
    def answers(self) -> int:
        """How many answers there are for a row: the classes, and `unknown` in an open set."""
        return self.classes + 1 if self.open_set else self.classes

    @cached_property
    def labelled(self) -> Matrix:
        """Every row that has a label: the sources pooled, then the shots."""
        return np.vstack([self.source, self.shots]) if len(self.shots) else self.source

    @cached_property
    def labels(self) -> Labels:
        """The labels of `labelled`."""
        return np.concatenate([self.source_labels, self.shot_labels])

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def hiding_shots(self, hidden: AnyArray) -> "Task":
        """The task in which the shots marked `hidden` are unlabelled, after the target's rows."""
        return replace(
            self,
            target=np.vstack([self.target, self.shots[hidden]]),
            shots=self.shots[~hidden],
            shot_labels=self.shot_labels[~hidden],
        )

    def sampled(self, most: int) -> "Task":
        """The task with at most this many rows of each domain, and all of its shots.

        The sources are sampled together. They keep their class proportions, except that no class is
        cut below `FEWEST_SAMPLED` rows. The target is shuffled, so its first rows are a sample.
        """
        target, most = self.target[:most], most * (self.origins.max() + 1)
        if len(self.source) <= most:
            return replace(self, target=target)
        sizes = np.bincount(self.source_labels)
        floors = np.minimum(sizes, np.clip(most // (2 * len(sizes)), 1, FEWEST_SAMPLED))
        shares = sizes * most // sizes.sum()
        # The classes above their floor give up the rows that the others gain.
        spare, room = (shares - floors).clip(0), max(0, most - floors.sum())
        quotas = floors + np.minimum(spare, spare * room // max(1, spare.sum()))
        kept = ranks_in_class(self.source_labels, self.rng()) < quotas[self.source_labels]
        return replace(
            self,
            source=self.source[kept],
            source_labels=self.source_labels[kept],
            origins=self.origins[kept],
            target=target,
        )

    def limit(self, parameter: str, asked: int, rank: int) -> int:
        """Lower `asked` to the data's rank if need be, and have the record say so."""
        require_variation(rank)
        if rank < asked:
            warnings.warn(RankWarning(parameter, rank), stacklevel=2)
        return min(asked, rank)


class RankWarning(UserWarning):
    """A parameter was lowered to the data's rank. The runner puts this in the record."""

    def __init__(self, parameter: str, rank: int) -> None:
        super().__init__(parameter, rank)
        self.parameter, self.rank = parameter, rank

    def __str__(self) -> str:
        return f"{self.parameter} is above the data's rank; {self.rank} was used"


def require_variation(rank: int) -> None:
    if rank < 1:
        raise InputError("the rows are all alike after preprocessing; give features that vary")


@dataclass(frozen=True)
class Model:
    """A method's state after one iteration.

    It can be saved, and gives probabilities, if `predict` is one of `dasuite.models`' classifiers.
    """

    labels: Labels  # of the task's target rows; in a transductive method, `predict` may differ
    predict: Callable[[Matrix], Labels]  # labels new rows like the target's
    embed: Callable[[Matrix], Matrix] | None = None
    # For --save and --plot. Zs embeds the labelled rows and Zt the target; A is the projection.
    arrays: Callable[[], Mapping[str, AnyArray]] = dict
    # The target rows' probabilities, if `labels` differ from what `predict` gives for those rows.
    probabilities: Callable[[], Matrix] | None = None
    objective: float | None = None  # the value of what the method optimises
    finding: str = ""  # a line on what the fit found in the data, which `run` prints in its header


@dataclass(frozen=True)
class Needs:
    """What a method asks of an experiment. Its default protocol follows from this."""

    target: Literal["required", "optional", "hidden"] = "required"  # unlabelled target rows
    shots: bool = False
    equal_widths: bool = True
    pixels: bool = False  # rows are images of `task.image_shape`, by default not preprocessed


class Size(NamedTuple):
    """A task's dimensions, known before anything is allocated."""

    labelled: int
    target: int
    width: int  # the larger of the two domains'
    classes: int
    shots: int = 0  # how many of the target's rows are labelled, at most
    sources: int = 1

    @property
    def rows(self) -> int:
        return self.labelled + self.target

    @property
    def rank(self) -> int:
        """The most that the rows' rank can be, which is the side of their smaller Gram matrix."""
        return min(self.rows, self.width)


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A subclass is a frozen dataclass: its annotated fields are the method's parameters."""

    step: ClassVar[str] = "iteration"  # what one yield is called
    tuned: ClassVar[bool] = False  # whether target accuracy was looked at to choose a default
    savable: ClassVar[bool] = False  # whether a plug-in's `predict` is a fitted classifier
    # Whether `fit` rejects rows itself in an open set. If not, its probabilities are thresholded.
    answers_unknown: ClassVar[bool] = False
    # Whether the work that it shares is on each domain alone, and not on the two together.
    shares_by_domain: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ or "No description."  # Otherwise dataclass makes one up.
        cls.tuned = vars(cls).get("tuned", False)  # Only a class's own author can say that.
        dataclass(cls, frozen=True, kw_only=True)

    def __post_init__(self) -> None:
        validate(self)

    @property
    def needs(self) -> Needs:
        return Needs()

    @property
    def inactive(self) -> set[str]:
        """The parameters that have no effect at these settings, which headers leave out."""
        return set()

    @property
    def traits(self) -> tuple[str, ...]:
        """What tables must say about the method at these settings, such as "source-free"."""
        return ()

    def check(self) -> None:  # noqa: B027 (most methods have nothing to check)
        """Raise `InputError` if the method cannot run here. It is called before any run."""

    @abstractmethod
    def fit(self, task: Task) -> Iterator[Model]:
        """Yield one fitted model per iteration. The last one is the result."""

    def extra_floats(self, size: Size) -> int:
        """The floats in any matrices of rows by rows, or of rows by hidden units."""
        return 0

    def sample_size(self, size: Size) -> Size:
        """The part of the task that the method is fitted on. It only labels the rest."""
        return size

    @final
    def memory(self, whole: Size) -> int:
        """An upper estimate of the peak bytes of `fit`, to which a method adds `extra_floats`."""
        size, scores = self.sample_size(whole), COPIES_OF_SCORES * whole.classes
        floats = whole.rows * scores + size.rows * (COPIES_OF_ROWS * size.width + FLOATS_PER_ROW)
        floats += GRAM_MATRICES * size.rank**2 + self.extra_floats(size)
        return FLOAT_BYTES * floats
