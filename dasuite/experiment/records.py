"""The stored format: the record of one run, a document of many, and a folder's sweeps."""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import DTypeLike

from dasuite.arrays import AnyArray, Labels, Matrix
from dasuite.metrics import METRICS, Scores
from dasuite.spec import Protocol

SCHEMA = 1
PACKED_TYPE = "<u2"
COUNT_TYPE = "<u4"
POINT_TYPE = np.dtype([("place", "<f2", 2), ("class", "<i4"), ("is_target", "?")])

KNOWN_LABELS = "known-labels"
# These rules choose among all of a sweep's candidates, and the others within one method's grid.
RULES_ACROSS_METHODS = (KNOWN_LABELS, "consensus")
# These choose by the candidates' records. Any other rule is a function that scores each one.
RULES_ON_RECORDS = (*RULES_ACROSS_METHODS, "oracle")

Value = TypeVar("Value")
Key = TypeVar("Key", bound=Hashable)


class TaskName(NamedTuple):
    sources: tuple[str, ...]
    target: str

    def __str__(self) -> str:
        return f"{'+'.join(self.sources)}->{self.target}"


class View(msgspec.Struct, frozen=True):
    """Both domains in one space, as `experiment/views.py` measures and draws them.

    The distances are None if the domains differ in width, or if one has a single row. Only a
    task's first trial has points.
    """

    proxy_a_distance: float | None = None
    mmd: float | None = None
    packed_points: bytes = b""

    @property
    def points(self) -> Matrix:
        """The t-SNE coordinates of a sample of both domains' rows: points x 2."""
        return _unpack(self.packed_points, POINT_TYPE)["place"].astype(float)

    @property
    def classes(self) -> Labels:
        """Each point's true class number, or -1 if it is not known."""
        return _unpack(self.packed_points, POINT_TYPE)["class"].astype(np.intp)

    @property
    def is_target(self) -> AnyArray:
        return _unpack(self.packed_points, POINT_TYPE)["is_target"].copy()

    def with_points(self, points: Matrix, classes: Labels, is_target: AnyArray) -> "View":
        table = np.empty(len(points), POINT_TYPE)
        table["place"], table["class"], table["is_target"] = points, classes, is_target
        return msgspec.structs.replace(self, packed_points=pack(table, POINT_TYPE))


class FittedRows(Scores, frozen=True):
    """The outcome on the rows that were not held out. Selection goes by this."""

    packed_labels: bytes = b""

    @property
    def labels(self) -> Labels:
        return _unpack(self.packed_labels, PACKED_TYPE).astype(np.intp)


class Record(Scores, msgspec.Struct, frozen=True, kw_only=True):
    """One method, setting, task and trial. Accuracies are percentages."""

    method: str
    params: dict[str, Any]
    source: str  # several are joined by +
    target: str
    sources: list[str] = []
    benchmark: str = ""  # a built-in one or the config's own; empty for other files
    trial: int = 0
    status: Literal["ok", "failed", "missing"]

    iterations: list[float | None] = []
    open_set_iterations: list[dict[str, float | None]] = []  # HOS and its two parts, at each
    objectives: list[float | None] = []  # at each iteration, if the method reports any
    changed: list[float] = []  # the percentage of rows relabelled by each iteration after the first
    seconds: float = 0.0
    standalone_seconds: float | None = None  # with the shared work that it reused
    limited: dict[str, int] = {}  # parameters lowered to the data's rank
    warnings: list[str] = []
    finding: str = ""  # what the method found in the data, such as the kind of shift
    error: str | None = None
    predictions: list[Any] | None = None  # only if the target has no labels
    labelled_rows: int | None = None  # how many rows were scored, if the others have no label
    packed_labels: bytes = b""  # the predicted class numbers, which consensus compares
    packed_confusion: bytes = b""
    before: View | None = None  # of the preprocessed features, if the sweep asked for embeddings
    after: View | None = None  # of the method's embedding, if it has one
    fitted_rows: FittedRows | None = None  # only if some rows were held out
    validation_scores: dict[str, float] = {}  # by rule, so that none is computed twice
    known_hits: list[bool] | None = None  # whether each known label was predicted while hidden
    selection_score: float | None = None

    label: str = ""  # the method's name in tables
    latex: str = ""  # the same as LaTeX source, if the user gave that
    inactive: list[str] = []  # parameters with no effect at these settings
    per_benchmark: list[str] = []  # parameters that the config sets by benchmark; not in the label
    step: str = "iteration"
    tuned: bool = False
    traits: list[str] = []  # what tables say about the method, such as "source-free"
    grid: dict[str, list[Any]] = {}
    select: str | None = None
    metric: str = "accuracy"  # the one that oracle chooses by, and that reports show by default
    selected: bool = False

    protocol: Protocol = Protocol()
    varied: list[str] = []  # the protocol's fields for which the config listed several values
    classes: list[str] = []  # the name of each class number, with `unknown` last in an open set
    preprocessing: dict[str, tuple[str, ...]] = {}  # the steps that each domain went through
    widths: list[int] = []  # each source's, then the target's
    checksums: dict[str, str] = {}
    known_as: dict[str, str] = {}  # for each domain of a built-in benchmark, its name there
    backbone: dict[str, str] = {}  # name, weights, transform and, for images, precision
    label_column: str = ""  # the heading of the source's labels, if it has one
    roles: dict[str, str] = {}  # for each of the user's files, what was taken as what
    left_out: dict[str, str] = {}  # the columns of those files that are not features, and why
    filled: dict[str, int] = {}  # for each column with missing values, how many were filled in
    notes: list[str] = []
    version: str = ""
    libraries: dict[str, str] = {}  # the versions of Python and of the numerical libraries
    modules: dict[str, str] = {}  # the hash of each of the user's modules that a plug-in imported
    code: str = ""  # a fingerprint of the package's code and the plug-in's
    key: str = ""  # of everything that the result depends on

    @property
    def task(self) -> str:
        return f"{self.source}->{self.target}"

    @property
    def task_name(self) -> TaskName:
        return TaskName(tuple(self.sources), self.target)

    @property
    def name(self) -> str:
        return self.label or self.method

    @property
    def labels(self) -> Labels:
        """The predicted class numbers."""
        return _unpack(self.packed_labels, PACKED_TYPE).astype(np.intp)

    @property
    def confusion(self) -> AnyArray | None:
        """The numbers of scored rows, true class x predicted class, in the order of `classes`."""
        if not self.packed_confusion:
            return None
        counts = _unpack(self.packed_confusion, COUNT_TYPE).astype(np.intp)
        return counts.reshape(math.isqrt(len(counts)), -1)

    def checked(self) -> "Record":
        """It, unless it is damaged in a way that its types allow. zlib has its own checksum."""
        views = [view.packed_points for view in (self.before, self.after) if view]
        fitted = self.fitted_rows or self
        for packed in (self.packed_labels, fitted.packed_labels, self.packed_confusion, *views):
            _unpack(packed, np.uint8)
        if not all(self.grid.values()) or self.metric not in METRICS:
            raise ValueError(f"the record of {self.name} is damaged")
        return self

    def trace(self, metric: str) -> list[float | None]:
        """An open-set metric at each iteration. For any other metric, it is the accuracy."""
        if METRICS[metric].open_set:
            return [scores[metric] for scores in self.open_set_iterations]
        return self.iterations

    def with_outcome_of(self, stored: "Record") -> "Record":
        return msgspec.structs.replace(self, **{name: getattr(stored, name) for name in OUTCOME})


# The fields that running fills in. The others are known when a run is planned.
OUTCOME = (
    "status",
    *METRICS,
    "iterations",
    "open_set_iterations",
    "objectives",
    "changed",
    "seconds",
    "standalone_seconds",
    "libraries",
    "packed_labels",
    "packed_confusion",
    "before",
    "after",
    "validation_scores",
    "known_hits",
    "fitted_rows",
    "modules",
    "limited",
    "warnings",
    "finding",
    "error",
    "predictions",
    "labelled_rows",
)


NO_OUTCOME = Record(method="", params={}, source="", target="", status="missing")


class Results(msgspec.Struct):
    schema: int
    results: Annotated[list[Record], msgspec.Meta(min_length=1)]
    planned: dict[str, list[str]] = {}  # each method's tasks, by which a lost record is noticed
    baseline: list[Record] = []  # from `run`: the same splits with no adaptation
    diagnostics: dict[str, Any] = {}  # from `run`

    @property
    def record_lists(self) -> list[list[Record]]:
        return [self.results, self.baseline]


class Input(msgspec.Struct, frozen=True):
    """A file that a sweep read."""

    path: str  # from the results folder
    fingerprint: str  # by which records refer to it, in their `checksums`


class Provenance(msgspec.Struct, frozen=True):
    """Where a sweep's runs came from."""

    config: str = ""  # its path from the results folder, or a shipped config's name
    mapping: str = ""  # a fingerprint of a config that Python gave as a mapping
    options: str = ""  # a fingerprint of the command's options and methods
    inputs: list[Input] = []


class StoredSweep(msgspec.Struct):
    schema: int
    started: float
    runs: Annotated[list[Record], msgspec.Meta(min_length=1)]  # as planned, with no outcomes
    provenance: Provenance = msgspec.field(default_factory=Provenance)

    @property
    def command(self) -> tuple[str, str, str | float]:
        """What a repeat of the sweep has in common with it. Up to 0.2.0, none was recorded."""
        origin = self.provenance
        return origin.config, origin.mapping, origin.options or self.started

    @property
    def record_lists(self) -> list[list[Record]]:
        return [self.runs]


def document(records: list[Record], baseline: Iterable[Record] = ()) -> Results:
    by_name = group(records, lambda record: record.name)
    planned = {name: list(group(own, lambda record: record.task)) for name, own in by_name.items()}
    return Results(SCHEMA, records, planned, list(baseline))


def notes_of(records: Iterable[Record]) -> list[str]:
    """What to tell the user about these runs, with each thing said once."""
    notes, too_large, ranks = [], [], set()
    for record in records:
        notes += [*record.notes, *(f"{record.method}: {warning}" for warning in record.warnings)]
        for name, rank in record.limited.items():
            too_large.append(f"{record.method}: {name} {record.params.get(name)}")
            ranks.add(rank)
        if record.protocol.open_set and record.accuracy is not None and record.hos is None:
            kind = "an unknown" if record.unknown_accuracy is None else "a known"
            notes.append(f"a trial of {record.task} has no scored row of {kind} class, so no HOS")
    if ranks:
        used = " to ".join(map(str, sorted({min(ranks), max(ranks)})))
        notes.append(
            f"{', '.join(dict.fromkeys(too_large))} is above the data's rank; {used} was used"
        )
    return list(dict.fromkeys(notes))


def pack(values: AnyArray, kind: DTypeLike = PACKED_TYPE) -> bytes:
    return zlib.compress(values.astype(kind).tobytes())


def _unpack(packed: bytes, kind: DTypeLike) -> AnyArray:
    return np.frombuffer(zlib.decompress(packed) if packed else b"", kind)


def canonical(*values: object) -> bytes:
    """A key that is equal for equal values, dictionaries included."""
    return msgspec.json.encode(values, order="sorted")


def group(values: Iterable[Value], key: Callable[[Value], Key]) -> dict[Key, list[Value]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return dict(groups)


def at_step(trace: Sequence[Value], step: int) -> Value:
    """A run that stopped early keeps its last value."""
    return trace[min(step, len(trace) - 1)]


def mean_trace(records: Iterable[Record], metric: str = "accuracy") -> list[float]:
    """The mean of the records' `trace` at each iteration."""
    traces = [[value for value in each.trace(metric) if value is not None] for each in records]
    if not all(traces):
        return []
    steps = range(max(map(len, traces), default=0))
    return [fmean(at_step(trace, step) for trace in traces) for step in steps]
