"""A task's domains: loading them together, and finding the benchmark that they belong to."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from dasuite.arrays import Indices
from dasuite.data.benchmarks import Benchmark, NamedDomain
from dasuite.data.contents import Input, Table, Variables
from dasuite.data.domain import Domain
from dasuite.data.named import identify
from dasuite.data.names import Names
from dasuite.data.readers import read_input
from dasuite.data.roles import require_named_columns, settle, settled_alone
from dasuite.data.sources import DomainSource, Loading, as_images
from dasuite.errors import InputError
from dasuite.spec import Side

IMAGE_STEPS = ("l2",)
FOLDER_IMAGE_SHAPE = (32, 32, 3)

Kind = TypeVar("Kind")


class GivenRows(NamedTuple):
    """Rows that are given rather than drawn, as places in their files."""

    source: Indices | None  # None for all of them
    shots: Indices


class Transfer(NamedTuple, Generic[Kind]):
    sources: tuple[Kind, ...]
    target: Kind

    @property
    def domains(self) -> tuple[Kind, ...]:
        return (*self.sources, self.target)


def load_transfers(
    transfers: Sequence[Transfer[DomainSource]], loading: Loading
) -> list[Transfer[Domain]]:
    """Read each domain once, or once for each side if its file may hold one for each."""
    everything = {each for transfer in transfers for each in transfer.domains}
    distinct = {(each.name, each.path, each.names.features) for each in everything}
    files_called = Counter(name for name, _, _ in distinct)
    with_named_columns: list[Input] = []
    tables: dict[DomainSource, Input] = {}

    @cache
    def load(source: DomainSource, side: Side) -> Input | Domain:
        if not source.is_feature_file:
            if source.names.set_aside:
                with_named_columns.append(
                    Input(source.name, Variables({}), side, source.names, from_file=False)
                )
            return load(source, "source") if side == "target" else source.load(side, loading)
        if source in tables:
            return replace(tables[source], side=side)
        assert source.path
        name, variable = source.name, source.names.features
        if files_called[name] > 1:
            name = f"{source.path}:{variable}" if variable else str(source.path)
        given = read_input(name, source.path, side, source.names, source.base)
        if isinstance(given.contents, Table) and not given.contents.sheet and not given.labels:
            tables[source] = given
        if source.names.set_aside:
            with_named_columns.append(given)
        return settled_alone(given)

    inputs = [
        [*(load(source, "source") for source in sources), load(target, "target")]
        for sources, target in transfers
    ]
    require_named_columns(with_named_columns)
    shared: dict[object, Domain] = {}
    settled = ([shared.setdefault(_identity(x), x) for x in settle(each)] for each in inputs)
    return [Transfer(tuple(sources), target) for *sources, target in settled]


def _identity(domain: Domain) -> object:
    """A domain that several tasks read alike is held, and preprocessed, once."""
    columns = domain.columns and tuple(vars(domain.columns).values())
    return domain.name, domain.checksum, domain.roles, domain.unmatched, columns


def transfer_from_arrays(
    source: object,
    source_labels: object,
    target: object,
    target_labels: object,
    names: Names,
    shots: object = None,
    shot_labels: object = None,
    trusted: bool = False,
) -> Transfer[Domain]:
    """Arrays, sparse matrices or data frames; for several sources, lists of them and their labels.

    `names` has the id and the columns to drop. `shots` become the target's first rows, and its
    only labelled ones. `trusted` labels are not refused for looking continuous or mistaken.
    """
    from dasuite.data.readers.objects import given_inputs, shots_first

    inputs = given_inputs(source, source_labels, target, target_labels, shots, shot_labels, names)
    require_named_columns(inputs)
    domains = [replace(domain, roles="", trusted=trusted) for domain in settle(inputs)]
    if shots is not None:
        domains[-2:] = [shots_first(*domains[-2:])]
    return Transfer(tuple(domains[:-1]), domains[-1])


@dataclass(frozen=True)
class Scope:
    """What the user said of the benchmark that some tasks are in."""

    own_name: str = ""  # of one that a config declares
    built_in: Benchmark | None = None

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
    return [
        benchmark_task(loaded, scope, given, loading.image_shape)
        for given, loaded in zip(transfers, load_transfers(transfers, loading), strict=True)
    ]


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
        from dasuite.data.images.agreement import require_one_backbone

        width = domains[0].width
        require_one_backbone({each.name: each.backbone for each in domains if each.width == width})
        steps: set[tuple[str, ...]] = {IMAGE_STEPS}
    else:
        defaults_from = [scope.built_in] if scope.built_in else defaults_from
        steps = {each.preprocess for each in defaults_from}
    task = BenchmarkTask(transfer, name, known, steps.pop() if len(steps) == 1 else None)
    if len(defaults_from) != 1:
        return replace(task, image_shape=image_shape)
    (benchmark,) = defaults_from
    return replace(
        task, settings=benchmark.settings, image_shape=image_shape or benchmark.image_shape
    )
