"""Which benchmark a task belongs to, and the defaults that follow from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dasuite.data.benchmarks import Benchmark, NamedDomain
from dasuite.data.domain import Domain
from dasuite.data.named import identify
from dasuite.data.sources import DomainSource, Loading, as_images
from dasuite.errors import InputError
from dasuite.experiment.protocols.splits import GivenRows
from dasuite.experiment.protocols.transfers import Transfer, load_transfers

IMAGE_STEPS = ("l2",)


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
    given: GivenRows | None = None  # where the caller has chosen the shots


def load_tasks(
    transfers: Sequence[Transfer[DomainSource]], scope: Scope, loading: Loading
) -> list[BenchmarkTask]:
    transfers = [with_images(transfer, loading) for transfer in transfers]
    sources = dict.fromkeys(source for transfer in transfers for source in transfer.domains)
    if images := [source for source in sources if source.holds_images]:
        from dasuite.data.images import check_folder

        backbone = loading.network  # first, so that a missing extra is met before a download
        for source in images:  # and a bad image before hours of extraction
            check_folder(source.image_folder(loading), backbone)
    return [
        place(loaded, scope, given)
        for given, loaded in zip(transfers, load_transfers(transfers, loading), strict=True)
    ]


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


def place(
    transfer: Transfer[Domain], scope: Scope, given: Transfer[DomainSource] | None = None
) -> BenchmarkTask:
    """A domain is a benchmark's by the name that it was `given` under, or by its content."""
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
    if any(domain.backbone for domain in domains):
        from dasuite.data.images.agreement import require_one_backbone

        width = domains[0].width
        require_one_backbone({each.name: each.backbone for each in domains if each.width == width})
        return BenchmarkTask(transfer, name, known, IMAGE_STEPS)
    lenders = [scope.built_in] if scope.built_in else owners if all_known else []
    steps = {each.preprocess for each in lenders}
    settings = lenders[0].settings if len(lenders) == 1 else {}
    return BenchmarkTask(transfer, name, known, steps.pop() if len(steps) == 1 else None, settings)
