"""A task's domains: loading them together, and finding the benchmark that they belong to."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, TypeVar

from dasuite.arrays import Indices, Labels
from dasuite.data.assembly import assemble
from dasuite.data.benchmarks import Benchmark, ClassSplit, NamedDomain, class_splits_of
from dasuite.data.class_names import NO_NAMES, ClassNames
from dasuite.data.domain import Domain
from dasuite.data.labels import encode
from dasuite.data.named import identify
from dasuite.data.sources import DomainSource, Loading, as_images, load_domains
from dasuite.errors import InputError, some
from dasuite.spec import FileOptions

IMAGE_STEPS = ("l2",)
FOLDER_IMAGE_SHAPE = (32, 32, 3)

Kind = TypeVar("Kind")

log = logging.getLogger(__name__)


class GivenRows(NamedTuple):
    """Rows that are given rather than drawn, as places in their files."""

    source: Indices | None  # None for all of them
    shots: Indices
    known_labels: Labels | None = None  # of the shots, if they are not from the target's own labels


class Transfer(NamedTuple, Generic[Kind]):
    sources: tuple[Kind, ...]
    target: Kind

    @property
    def domains(self) -> tuple[Kind, ...]:
        return (*self.sources, self.target)


def load_transfers(
    transfers: Sequence[Transfer[DomainSource]], loading: Loading
) -> list[Transfer[Domain]]:
    tasks = load_domains([transfer.domains for transfer in transfers], loading)
    return [Transfer(tuple(sources), target) for *sources, target in tasks]


def transfer_from_arrays(
    source: object,
    source_labels: object,
    target: object,
    target_labels: object,
    options: FileOptions,
    shots: object = None,
    shot_labels: object = None,
) -> Transfer[Domain]:
    """Arrays, sparse matrices or data frames; for several sources, lists of them and their labels.

    `shots` become the target's first rows, and its only labelled ones.
    """
    from dasuite.data.readers.objects import given_inputs, shots_first

    inputs = given_inputs(source, source_labels, target, target_labels, shots, shot_labels, options)
    (domains,) = assemble([inputs])
    if shots is not None:
        domains[-2:] = [shots_first(*domains[-2:])]
    return Transfer(tuple(domains[:-1]), domains[-1])


@dataclass(frozen=True)
class Scope:
    """What the user said of the benchmark that some tasks are in."""

    own_name: str = ""  # of one that a config declares
    built_in: Benchmark | None = None
    class_names: ClassNames = NO_NAMES  # those that the config declares

    @property
    def name(self) -> str:
        return self.built_in.name if self.built_in else self.own_name


@dataclass(frozen=True, eq=False)
class BenchmarkTask:
    transfer: Transfer[Domain]
    benchmark: str = ""
    known_as: Mapping[str, NamedDomain] = field(default_factory=dict)
    preprocess: tuple[str, ...] | None = None  # None where the features are of no known kind
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by method
    given: GivenRows | None = None  # if the caller has chosen the shots
    image_shape: tuple[int, ...] | None = None  # if its rows are pixels
    trusts_labels: bool = False  # as scikit-learn's estimators must, however the labels look
    class_splits: Mapping[str, ClassSplit] = field(default_factory=dict)
    class_names: ClassNames = NO_NAMES
    listed_under: str = ""  # the benchmark that the user named, or else the one that it is in


def load_tasks(
    transfers: Sequence[Transfer[DomainSource]],
    scope: Scope,
    loading: Loading,
    pixels: bool = False,
) -> list[BenchmarkTask]:
    """`pixels` is for methods that take the images themselves, and not a backbone's features."""
    if pixels:
        loading = _as_pixels(transfers, loading)
    transfers = [with_images(transfer, loading) for transfer in transfers]
    sources = dict.fromkeys(source for transfer in transfers for source in transfer.domains)
    if images := [source for source in sources if source.holds_images]:
        from dasuite.data.images import check_folder

        # A missing extra is reported before any download, and a bad image before any extraction.
        backbone = loading.network
        for source in images:
            check_folder(source.image_folder(loading), backbone)
    tasks = [
        benchmark_task(loaded, scope, given, loading.image_shape)
        for given, loaded in zip(transfers, load_transfers(transfers, loading), strict=True)
    ]
    loaded = dict.fromkeys(domain for task in tasks for domain in task.transfer.domains)
    if unused := scope.class_names.unused(loaded):
        log.info("%s: classes names labels that no domain has: %s", scope.name, some(unused))
    return _runnable(tasks) if transfers[0].target.domain_column else tasks


def _runnable(tasks: list[BenchmarkTask]) -> list[BenchmarkTask]:
    """Among the tasks of one table, a domain with one class or no labels must not stop the rest."""

    def can_run(transfer: Transfer[Domain]) -> bool:
        labels = [source.labels for source in transfer.sources if source.labels is not None]
        if len(labels) < len(transfer.sources):
            return False
        _, classes, _, target = encode(labels, transfer.target.labels)
        return classes > 1 and (target is None or bool(((target >= 0) & (target < classes)).any()))

    kept = [task for task in tasks if can_run(task.transfer)]
    skipped = [task.transfer for task in tasks if task not in kept]
    if kept and skipped:
        names = [f"{'+'.join(x.name for x in sources)}->{to.name}" for sources, to in skipped]
        why = "whose source has under two classes, or none of the target's"
        log.info("skipped %d task(s) %s: %s", len(skipped), why, some(names))
    return kept or tasks


def _as_pixels(transfers: Sequence[Transfer[DomainSource]], loading: Loading) -> Loading:
    """Images are resized by a backbone that has no network. Files of pixels are read as usual."""
    sources = (source for transfer in transfers for source in transfer.domains)
    if not any(
        each.holds_images or (each.named and each.named.benchmark.images) for each in sources
    ):
        return loading
    shape = loading.image_shape or FOLDER_IMAGE_SHAPE
    name = f"pixels-{'x'.join(map(str, shape))}"
    return replace(loading, backbone=name, weights=None, image_shape=shape)


def with_images(transfer: Transfer[DomainSource], loading: Loading) -> Transfer[DomainSource]:
    """Under a backbone, or beside a folder of images, a benchmark's domain means its images."""
    if not loading.wants_images and not any(each.holds_images for each in transfer.domains):
        return transfer
    *sources, target = domains = [as_images(each) for each in transfer.domains]
    if not any(each.holds_images for each in domains):
        raise InputError(
            f"--backbone extracts features from images, and {target.name} is a feature file; "
            "give folders of images, or leave --backbone out"
        )
    return Transfer(tuple(sources), target)


def _steps_beside_standardised(
    domains: Sequence[Domain], known: Mapping[str, NamedDomain]
) -> tuple[str, ...] | None:
    """A benchmark's domain beside a standardised file goes through its benchmark's steps."""
    raw = [known.get(domain.name) for domain in domains if not domain.is_standardised]
    steps = {named.benchmark.preprocess if named else () for named in raw}
    is_mixed = len(raw) < len(domains)
    return steps.pop() if is_mixed and len(steps) == 1 and "zscore" in min(steps) else None


def _declared_names(
    domains: Sequence[Domain], sources: Sequence[DomainSource], known: Mapping[str, NamedDomain]
) -> ClassNames:
    """A benchmark's names are for its own labels, and not for others given with its features."""
    declared = [
        named.benchmark.classes
        for domain, source in zip(domains, sources, strict=True)
        if (named := known.get(domain.name))
        and (domain.checksum == named.entry.checksum if named.entry.checksum else source.named)
    ]
    agree = declared and all(each == declared[0] for each in declared)
    return ClassNames.declared(declared[0]) if agree else NO_NAMES


def benchmark_task(
    transfer: Transfer[Domain],
    scope: Scope,
    given: Transfer[DomainSource] | None = None,
    image_shape: tuple[int, ...] | None = None,
) -> BenchmarkTask:
    """Find the task's benchmark, from the names it was `given` under or from its content."""
    domains = transfer.domains
    sources = given.domains if given else [DomainSource(domain.name) for domain in domains]
    known = {
        domain.name: named
        for domain, source in zip(domains, sources, strict=True)
        if (named := source.named or identify(domain, source.path))
    }
    owners = list(dict.fromkeys(named.benchmark for named in known.values()))
    all_known = all(domain.name in known for domain in domains)
    name = scope.own_name or ("+".join(each.name for each in owners) if all_known else "")
    defaults_from = owners if all_known else []
    if any(domain.backbone for domain in domains):
        from dasuite.data.images import require_one_backbone

        width = domains[0].width
        require_one_backbone({each.name: each.backbone for each in domains if each.width == width})
        steps: set[tuple[str, ...]] = {IMAGE_STEPS}
    else:
        defaults_from = [scope.built_in] if scope.built_in else defaults_from
        steps = {each.preprocess for each in defaults_from}
    usual = steps.pop() if len(steps) == 1 else _steps_beside_standardised(domains, known)
    names = scope.class_names
    if names is NO_NAMES:
        names = _declared_names(domains, sources, known)
    task = BenchmarkTask(
        transfer, name, known, usual, class_names=names, listed_under=scope.name or name
    )
    if scope.built_in or (all_known and len(owners) == 1):
        task = replace(task, class_splits=class_splits_of(scope.built_in or owners[0]))
    if len(defaults_from) != 1:
        return replace(task, image_shape=image_shape)
    (benchmark,) = defaults_from
    return replace(
        task, settings=benchmark.settings, image_shape=image_shape or benchmark.image_shape
    )
